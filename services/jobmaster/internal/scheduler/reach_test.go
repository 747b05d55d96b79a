package scheduler

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/plan"
)

func TestAJobAsksForNoMoreSlotsThanAMessageHolds(t *testing.T) {
	for _, c := range []struct{ chains, min, max, want int }{
		{2, 1, 128, 128}, {1, 1, 32768, 1365}, {2, 1, 32768, 1024}, {20, 1, 32768, 186},
		{2, 2000, 3000, 2000}, {1, 5000, 6000, 4096},
	} {
		chains := make([]*plan.Chain, c.chains)
		for i := range chains {
			chains[i] = &plan.Chain{Index: i, Min: c.min, Max: c.max}
		}
		n := needsOf(chains)
		if n.most != c.want {
			t.Errorf("%+v: it asks for %d", c, n.most)
		}
		if reason := n.describeOverreach(); strings.Contains(reason, "lower its minimum") != (c.want < c.min) {
			t.Errorf("%+v: its reason to wait is %q", c, reason)
		}
	}
}
