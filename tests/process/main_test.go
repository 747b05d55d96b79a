// Package process tests the neap binary as real processes, with nothing installed but Go.
//
// Tests that keep the cores busy run one at a time. Those that mostly wait run together, afterwards.
package process

import (
	"os"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

var workloads = map[string]func(*harness.Sandbox) *harness.Workload{
	"synthetic": harness.Synthetic,
	"real":      harness.RealCase,
}

func example(t *testing.T) string {
	t.Helper()
	return harness.InRepository(t, "examples/top-speed-windowing.yaml")
}

func requireMentions(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s does not mention %q:\n%s", what, want, text)
		}
	}
}
