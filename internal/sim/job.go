package sim

import (
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// job is all that is known of one job id.
type job struct {
	id     protocol.JobID
	design design
	output *output
	// from is the saved state that the job resumes, and rowsBefore the output that it found.
	from       string
	rowsBefore int
	// drops says that it resumes without the counts, and application that it follows the dispatchers' job file.
	drops, application bool
	// wantsApart is the design's apart, whatever a flaw has made of that.
	wantsApart bool
	// damaged says that a file in its checkpoint folder has been spoilt, and unreadable which record has.
	damaged    bool
	unreadable record

	// These are what the client has asked for.
	cancelSent bool
	operations []*operation
	resumed    bool

	// These follow the writes that have landed. row is nil before the first.
	row      *store.Job
	deleted  bool
	schedule store.Schedule
	layouts  map[protocol.DeploymentID]protocol.Layout
	// retained lists the completed checkpoints that have no tombstone, oldest first.
	retained []store.Checkpoint
	required []protocol.Requirements
	// highest is the highest number that a stored layout has had.
	highest protocol.DeploymentID
	move    *move
	// completed counts its checkpoints, and savesSinceWeighed its schedules since the size of its state was known.
	completed, savesSinceWeighed int

	// assignment is the newest that any dispatcher has sent.
	assignment protocol.Assignment
	// drained says that a source has sent the last watermark.
	drained bool
	// directed is the stamp of the newest directive since the first move.
	directed protocol.Stamp
	// cutInto gives the successor of each deployment in which a source has met a cut, and cuts that successor's checkpoint.
	cutInto map[protocol.DeploymentID]protocol.DeploymentID
	cuts    map[protocol.DeploymentID]protocol.CheckpointID
	// read is how far the sources have come.
	read positions
	// writtenBy gives the name of the graph that answered each barrier.
	writtenBy map[protocol.CheckpointID]string
}

type operation struct {
	protocol.Operation
	// next is an upgrade's design.
	next   design
	stored bool
	// byFile marks the upgrade that one dispatcher of an application may ask for.
	byFile bool
	// done is what the jobmaster has stored, and completion what the dispatcher has.
	done, completion *protocol.Completion
}

func (o *operation) succeeded() bool { return o.completion != nil && o.completion.Failure == "" }

// operation returns nil for one that should have been refused.
func (j *job) operation(trigger protocol.TriggerID) *operation {
	if i := slices.IndexFunc(j.operations, func(o *operation) bool { return o.Trigger == trigger }); i >= 0 {
		return j.operations[i]
	}
	return nil
}

// ended reports whether either master has stored the job's end.
func (j *job) ended() bool { return j.schedule.Status.Ended() || j.result() != nil }

func (j *job) result() *protocol.Result {
	if j.row == nil {
		return nil
	}
	return j.row.Result
}

// runs reports whether the job still depends on a deployment.
func (j *job) runs(number protocol.DeploymentID) bool {
	return !j.ended() && j.schedule.Layout.Number == number
}

// keepsFiles reports whether the job's checkpoints must be there.
func (j *job) keepsFiles() bool {
	result := j.result()
	return result == nil || result.Status == protocol.StatusFailed || (result.Status == protocol.StatusCanceled && j.design.keeps)
}

func (j *job) latest() protocol.CheckpointID {
	if len(j.retained) == 0 {
		return 0
	}
	return j.retained[len(j.retained)-1].ID
}

// mayEndAs reports whether the client has given the job a reason to end with a status.
func (j *job) mayEndAs(status protocol.JobStatus) bool {
	stopped := func(cancel bool) bool {
		return slices.ContainsFunc(j.operations, func(o *operation) bool {
			return o.Kind == protocol.StopJob && o.Cancel == cancel && o.done != nil && o.done.Failure == ""
		})
	}
	switch status {
	case protocol.StatusFinished:
		return stopped(false) || (j.design.records > 0 && j.output.rows == j.design.records*splitCount)
	case protocol.StatusCanceled:
		return stopped(true) || j.cancelSent
	default:
		return j.failsOfFile() || slices.ContainsFunc(j.operations, func(o *operation) bool { return o.Drain })
	}
}
