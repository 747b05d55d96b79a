package worker

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

func TestAReportThatIsTooLargeFailsTheStandbyAndThenTheRunningTasks(t *testing.T) {
	r := warmingRig(t)
	refuse := func(report protocol.Report) { r.step(machine.Oversized{Message: report, Size: 2000, Limit: 1000}) }
	blamed := func(failure *protocol.Failure) bool {
		return failure != nil && strings.Contains(failure.Message, "max_payload")
	}
	r.progress(Progressed{Run: protocol.Run{Job: "a"}, Number: 2, Phase: protocol.PhaseDeploying, Progress: protocol.Progress{Warm: 4}})

	first := r.reports["a"]
	refuse(first)
	refuse(first) // One that was already on its way blames nothing more.
	if r.expectReport("a", 1, protocol.PhaseRunning); !blamed(r.reports["a"].Standby.Failure) {
		t.Fatalf("the standby is reported as %+v", r.reports["a"].Standby)
	}

	refuse(r.reports["a"])
	if r.expectReport("a", 1, protocol.PhaseFailed); !blamed(r.reports["a"].Failure) || !blamed(r.reports["a"].Standby.Failure) {
		t.Fatalf("the report is %+v", r.reports["a"])
	}
}
