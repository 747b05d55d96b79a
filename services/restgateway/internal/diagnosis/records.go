package diagnosis

import (
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// checkpointGrace is how long past its time a checkpoint is missed. It outlasts the change of a jobmaster.
const checkpointGrace = 15 * time.Second

func (j Job) ended() *api.Diagnosis {
	switch j.Status {
	case protocol.StatusFinished:
		return finding(api.DiagnosisCauseENDED, "the job has finished")
	case protocol.StatusCanceled:
		return finding(api.DiagnosisCauseENDED, "the job was cancelled")
	case protocol.StatusFailed:
		return finding(api.DiagnosisCauseENDED, "the job has failed: %s", firstLine(j.Failure))
	case protocol.StatusFailing:
		return finding(api.DiagnosisCauseNOTRUNNING, "the job is failing: %s", firstLine(j.Failure))
	case protocol.StatusCancelling:
		return finding(api.DiagnosisCauseNOTRUNNING, "the job is being cancelled")
	}
	return nil
}

// firstLine leaves out the stack of a panic.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (j Job) waiting() *api.Diagnosis {
	switch {
	case j.Waiting == "":
	case j.State == store.Created:
		return finding(api.DiagnosisCauseNOTRUNNING, "%s", j.Waiting)
	case j.State == store.WaitingForResources:
		return finding(api.DiagnosisCauseWAITINGFORSLOTS, "%s", j.Waiting)
	}
	return nil
}

// blocked prefers a sink, which holds up all before it.
func (j Job) blocked() (found *api.Diagnosis) {
	for _, vertex := range j.Plan.Vertices {
		switch reason := j.Schedule.Blocked[vertex.ID]; {
		case reason == "":
		case vertex.Sink != nil:
			return findingAt(vertex, api.DiagnosisCauseSINKBLOCKED, "%s is blocked, and keeps trying: %s", name(vertex), firstLine(reason))
		case found == nil:
			found = findingAt(vertex, api.DiagnosisCauseSOURCEBLOCKED, "%s is blocked, and keeps trying: %s", name(vertex), firstLine(reason))
		}
	}
	return found
}

// sinceCompleted lists the checkpoints after the newest that completed, and has that one's end, or zero.
func (j Job) sinceCompleted() (later []store.Checkpoint, completedAt time.Time) {
	for i, checkpoint := range j.Checkpoints {
		if checkpoint.Status == store.CheckpointCompleted {
			return j.Checkpoints[:i], checkpoint.EndedAt
		}
	}
	return j.Checkpoints, time.Time{}
}

// checkpointsFailing passes over one failure that a restart has followed, since that may have mended it.
func (j Job) checkpointsFailing() *api.Diagnosis {
	if reason := j.Schedule.Unpublished; reason != "" {
		return finding(api.DiagnosisCauseCHECKPOINTSFAILING, "checkpoints are held up; %s", firstLine(reason))
	}
	var failed []store.Checkpoint
	later, _ := j.sinceCompleted()
	for _, checkpoint := range later {
		if checkpoint.Status == store.CheckpointFailed && checkpoint.Failure != store.JobMasterStopped && checkpoint.Failure != store.TasksStopped {
			failed = append(failed, checkpoint)
		}
	}
	if len(failed) == 0 || len(failed) == 1 && failed[0].Deployment != j.Schedule.Layout.Number {
		return nil
	}
	effect := "a restart would repeat all output since the last that completed"
	if slices.ContainsFunc(j.Plan.Vertices, mayDefer) {
		effect = "no output is committed"
	}
	return finding(api.DiagnosisCauseCHECKPOINTSFAILING, "checkpoints are failing, so %s; checkpoint %d failed because %s",
		effect, failed[0].ID, firstLine(failed[0].Failure))
}

// mayDefer reports whether a vertex is a sink whose rows may wait for a checkpoint. One that is written in Go decides that itself.
func mayDefer(vertex *plan.Vertex) bool {
	sink := vertex.Sink
	return sink != nil && sink.Delivery == jobspec.ExactlyOnce && sink.Print == nil && sink.Discard == nil
}

// recentFailures lists those that no checkpoint has completed after.
func (j Job) recentFailures() []store.Exception {
	_, completedAt := j.sinceCompleted()
	first := len(j.Exceptions)
	for first > 0 && j.Exceptions[first-1].At.After(completedAt) {
		first--
	}
	return j.Exceptions[first:]
}

func (j Job) restarting() *api.Diagnosis {
	switch failures := j.recentFailures(); {
	case len(failures) > 1:
		return keepsRestarting(failures)
	case len(failures) == 1:
		return finding(api.DiagnosisCauseNOTRUNNING, "the job is restarting after a failure: %s", firstLine(failures[0].Message))
	}
	return finding(api.DiagnosisCauseNOTRUNNING, "the job's tasks are starting")
}

// failingRepeatedly is for the moments between restarts.
func (j Job) failingRepeatedly() *api.Diagnosis {
	if failures := j.recentFailures(); len(failures) > 1 && j.Now.Sub(j.Schedule.RunningSince) < checkpointGrace {
		return keepsRestarting(failures)
	}
	return nil
}

func keepsRestarting(failures []store.Exception) *api.Diagnosis {
	return finding(api.DiagnosisCauseNOTRUNNING, "the job keeps restarting, and has completed no checkpoint in between; it last failed because %s",
		firstLine(failures[len(failures)-1].Message))
}

// awaitingCheckpoint is for a sink that holds rows back.
func (j Job) awaitingCheckpoint(sink *plan.Vertex, pending int64) *api.Diagnosis {
	const sooner = "set execution.checkpointing.interval to a shorter time, or the sink's delivery to at-least-once"
	holds := name(sink) + " holds " + rows(pending) + " until the next checkpoint"
	settings, dueFrom := j.Plan.Settings.Checkpointing, j.Schedule.RunningSince
	if len(j.Checkpoints) > 0 {
		newest := j.Checkpoints[0]
		if age := j.Now.Sub(newest.TriggeredAt); newest.Status == store.CheckpointInProgress && age < settings.Timeout+checkpointGrace {
			return findingAt(sink, api.DiagnosisCauseAWAITINGCHECKPOINT, "%s, which has been under way for %s", holds, lasting(age))
		}
		if newest.TriggeredAt.After(dueFrom) {
			dueFrom = newest.TriggeredAt
		}
	}
	switch left := dueFrom.Add(max(settings.Interval, settings.MinPause)).Sub(j.Now); {
	case settings.Interval == 0:
		return findingAt(sink, api.DiagnosisCauseAWAITINGCHECKPOINT,
			"%s, and the job takes none by itself; set execution.checkpointing.interval, or the sink's delivery to at-least-once", holds)
	case left > checkpointGrace:
		return findingAt(sink, api.DiagnosisCauseAWAITINGCHECKPOINT, "%s, which is due within %s; to see them sooner, %s", holds, lasting(left), sooner)
	case left > -checkpointGrace-settings.MinPause:
		return findingAt(sink, api.DiagnosisCauseAWAITINGCHECKPOINT, "%s, which is due in a moment", holds)
	default:
		return findingAt(sink, api.DiagnosisCauseCHECKPOINTSFAILING,
			"%s, which is %s overdue; check that a jobmaster is running and can reach NATS and Postgres", holds, lasting(-left))
	}
}
