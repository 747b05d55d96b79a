package dedupe_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/services/taskmanager/internal/operator/dedupe"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
)

func newRig(t rapid.TB, timed bool, setting string) *operatortest.Rig {
	return operatortest.New(t, operatortest.EventVertex(t, timed, "dedupe: {key-by: 'k, n > 0'%s}", setting), dedupe.New)
}

func TestDedupeMatchesANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ttl, setting := rapid.SampledFrom([]int64{9, 0, 1, 40}).Draw(t, "ttl"), ""
		if ttl > 0 {
			setting = fmt.Sprintf(", ttl: %dms", ttl)
		}
		events, passed := operatortest.DrawEvents(t, 1), map[string]int64{}
		var want []string
		for _, e := range events {
			key, now := fmt.Sprint(e.Key, e.N > 0, e.N == operatortest.Null), max(e.At, e.Horizon+1)
			if then, seen := passed[key]; !seen || (ttl > 0 && now >= then+ttl) {
				passed[key], want = now, append(want, fmt.Sprint(e, " @", e.At))
			}
		}
		rig := newRig(t, true, setting)
		rig.Play(t, events)
		operatortest.WantRows(t, "rows", rig.Output, want)
	})
}

func TestWithoutEventTimeTheClockEndsATTL(t *testing.T) {
	rig := newRig(t, false, ", ttl: 10ms")
	var want []string
	for _, now := range []int64{100, 109, 110, 119} {
		rig.Now = now
		rig.Restore(2)
		e := operatortest.Event{Serial: now}
		if rig.FeedEvents(e); now%10 == 0 {
			want = append(want, e.String())
		}
	}
	operatortest.WantRows(t, "rows", rig.Output, want)
}

func TestStateIsFreedAsTTLsPass(t *testing.T) {
	newRig(t, true, ", ttl: 30ms").WantFlatState(1)
	newRig(t, false, ", ttl: 30ms").WantFlatState(1)
}
