package worker

import (
	"fmt"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// heedOversized fails the deployment whose report cannot be sent. The jobmaster would otherwise take this
// taskmanager for dead, and restart the job for ever. A standby's is blamed first, which spares the running tasks.
func (w *Worker) heedOversized(refused machine.Oversized) {
	report, ok := refused.Message.(protocol.Report)
	j := w.jobs[report.Run]
	if !ok || j == nil {
		return
	}
	number, progress := report.Number, report.Progress
	if standby := report.Standby; standby != nil && standby.Failure == nil {
		number, progress = standby.Number, standby.Progress
	}
	if number <= j.unsendable {
		return
	}
	splits := 0
	for _, found := range progress.Discovered {
		splits += len(found)
	}
	j.unsendable, j.reportDue = number, true
	j.tooLarge = &protocol.Failure{Kind: protocol.PermanentFailure, TaskManager: w.options.ID, Message: fmt.Sprintf(
		"the taskmanager's report, with %d splits, takes %d bytes, and a NATS message holds %d; "+
			"raise the NATS server's max_payload, or give the job fewer input files", splits, refused.Size, refused.Limit)}
}

// shorten leaves nothing of a deployment that is too large to report but its failure.
func (j *job) shorten(report *protocol.Report) {
	failed := protocol.Progress{Failure: j.tooLarge}
	switch standby := report.Standby; {
	case j.tooLarge == nil:
	case report.Number == j.unsendable:
		failed.Committed = report.Committed
		report.Phase, report.Progress = protocol.PhaseFailed, failed
	case standby != nil && standby.Number == j.unsendable:
		if standby.Progress = failed; standby.Phase == protocol.PhaseDeploying {
			standby.Phase = protocol.PhaseFailed
		}
	}
}
