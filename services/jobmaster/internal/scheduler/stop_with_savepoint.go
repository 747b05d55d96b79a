package scheduler

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// stopWithSavepoint has halted the sources, and waits for that checkpoint to be committed and exported.
// Changes of slots and requirements wait until it is left.
type stopWithSavepoint struct{ haltedAt time.Time }

func (*stopWithSavepoint) name() store.SchedulerState { return store.StopWithSavepoint }
func (*stopWithSavepoint) status() protocol.JobStatus { return protocol.StatusRunning }

// Draining reports whether the sources may have ended their streams, so that the job can only end.
func (s *Scheduler) Draining() bool {
	return s.State() == store.StopWithSavepoint && s.schedule.Draining
}

func (s *Scheduler) halt(stop Stop) {
	s.schedule.Draining, s.changed = s.Draining() || stop.Drain, true
	s.emit(Checkpoint{Halt: true, Drain: stop.Drain})
}

func (st *stopWithSavepoint) handle(s *Scheduler, event Event) state {
	switch event := event.(type) {
	case Stop: // From a jobmaster that took the job over in this state, perhaps for another stop.
		s.halt(event)
	case CheckpointCompleted:
		st.haltedAt = event.HaltedAt
	case SavepointTaken:
		return st.proceed(s, event.Then)
	case SavepointFailed:
		if s.schedule.Draining {
			return s.failDrained(protocol.Failure{Kind: protocol.CheckpointFailure, Message: event.Reason})
		}
		return &executing{resumed: true}
	case TaskFailed:
		return s.afterFailureInStop(event.Failure)
	case GlobalFailure:
		return s.afterFailureInStop(event.Failure)
	case TasksInterrupted:
		if s.schedule.Draining {
			return s.failDrained(protocol.Failure{Kind: protocol.TaskManagerLost, Message: "a taskmanager has left"})
		}
		return s.restartBlamelessly(store.ResourceWithdrawn)
	case Cancel:
		return &canceling{}
	case Suspend:
		return &finished{as: protocol.StatusSuspended}
	}
	return st
}

func (st *stopWithSavepoint) proceed(s *Scheduler, then protocol.JobStatus) state {
	switch then {
	case protocol.StatusRestarting:
		s.pausedSince = st.haltedAt
		return s.restartBlamelessly(store.JobUpgraded)
	case protocol.StatusCanceled:
		return &canceling{}
	default:
		return &finished{as: protocol.StatusFinished}
	}
}

func (s *Scheduler) afterFailureInStop(failure protocol.Failure) state {
	if s.schedule.Draining {
		return s.failDrained(failure)
	}
	return s.afterFailure(failure)
}

// failDrained never restarts: results that the last watermark forced out may be committed, and cannot be taken back.
func (s *Scheduler) failDrained(failure protocol.Failure) state {
	failure.Message += "; the job was being drained, so it cannot go on. Its checkpoint folder is kept"
	s.recordException(failure)
	s.schedule.Failure = describe(failure)
	return &failing{stopping{hasCause: true}}
}
