package runner

import (
	"fmt"
	"log/slog"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

func (r *Runner) jobAttr() slog.Attr { return machine.Attr("job", r.run.Job) }

// logState tells the states that a person watches for, and leaves the passing ones to the debug level.
func (r *Runner) logState(entered scheduler.Entered) {
	line := machine.Log{Level: slog.LevelDebug, Message: "scheduler state", Attrs: []slog.Attr{
		r.jobAttr(), machine.Attr("state", entered.State), machine.Attr("status", entered.Status),
	}}
	if entered.State == store.Executing {
		layout, _ := r.scheduler.Layout()
		line.Level, line.Message = slog.LevelInfo, "job deployed"
		line.Attrs = []slog.Attr{
			r.jobAttr(), slog.Int64("deployment", int64(layout.Number)), slog.Int("slots", len(layout.Slots())),
			slog.Int("taskmanagers", len(layout.TaskManagers())), slog.Int64("checkpoint", int64(r.coordinator.LatestID())),
		}
	}
	r.turn.Do(line)
}

// logWait tells each reason for a wait once, and none that is gone by the next heartbeat.
func (r *Runner) logWait() {
	shortage := r.scheduler.Shortage()
	switch {
	case shortage == "":
		r.loggedShortage = ""
	case shortage == r.shortage && shortage != r.loggedShortage:
		r.loggedShortage = shortage
		r.turn.Info("job is waiting: "+shortage, r.jobAttr())
	}
	r.shortage = shortage
}

func (r *Runner) taskFailed(failure protocol.Failure) {
	if r.tasks.goal == execute || failure.Kind != protocol.ConnectionLost {
		attrs := []slog.Attr{r.jobAttr(), machine.Attr("taskmanager", failure.TaskManager), slog.String("error", failure.Message)}
		if failure.Vertex != "" {
			attrs = append(attrs, slog.String("vertex", failure.Vertex))
		}
		r.turn.Warn("task failed", attrs...)
	}
	r.schedule(scheduler.TaskFailed{Failure: failure})
}

func (r *Runner) checkpointFailed(failed checkpoint.Failed) scheduler.Event {
	message := fmt.Sprintf("checkpoint %d failed: %s", failed.ID, failed.Reason)
	r.turn.Warn(message, r.jobAttr())
	if failed.TooMany {
		return scheduler.GlobalFailure{Failure: protocol.Failure{Kind: protocol.CheckpointFailure, Message: message}}
	}
	return scheduler.CheckpointFailed{}
}
