package worker

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

type unsendable struct {
	number  protocol.DeploymentID
	failure *protocol.Failure
}

// tooLarge returns the failure of a deployment whose report was too large, or nil.
func (j *job) tooLarge(number protocol.DeploymentID) *protocol.Failure {
	if i := slices.IndexFunc(j.unsendable, func(u unsendable) bool { return u.number == number }); i >= 0 {
		return j.unsendable[i].failure
	}
	return nil
}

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
	if j.tooLarge(number) != nil {
		return
	}
	splits := 0
	for _, found := range progress.Discovered {
		splits += len(found)
	}
	failure := &protocol.Failure{Kind: protocol.PermanentFailure, TaskManager: w.options.ID, Message: fmt.Sprintf(
		"the taskmanager's report, with %d splits, takes %d bytes, and a NATS message holds %d; "+
			"raise the NATS server's max_payload, or give the job fewer input files", splits, refused.Size, refused.Limit)}
	j.unsendable = slices.DeleteFunc(j.unsendable, func(u unsendable) bool { return u.number < report.Number })
	j.unsendable, j.reportDue = append(j.unsendable, unsendable{number, failure}), true
}

// shorten leaves nothing of a deployment that is too large to report but its failure.
func (j *job) shorten(report *protocol.Report) {
	if failure := j.tooLarge(report.Number); failure != nil {
		report.Phase, report.Progress = protocol.PhaseFailed, protocol.Progress{Failure: failure, Committed: report.Committed}
	}
	standby := report.Standby
	if standby == nil {
		return
	}
	if failure := j.tooLarge(standby.Number); failure != nil {
		if standby.Progress = (protocol.Progress{Failure: failure}); standby.Phase == protocol.PhaseDeploying {
			standby.Phase = protocol.PhaseFailed
		}
	}
}
