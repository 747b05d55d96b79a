package scheduler

import (
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// created has not looked at the job yet.
type created struct{ _ byte } // Not zero-sized, since states are compared by address.

func (*created) name() store.SchedulerState { return store.Created }
func (*created) status() protocol.JobStatus { return protocol.StatusInitializing }

func (c *created) handle(s *Scheduler, event Event) state {
	if start, ok := event.(Start); ok {
		return s.resume(start.Restore)
	}
	if next := s.endWithoutTasks(event); next != nil {
		return next
	}
	return c
}

// resume picks up where the stored schedule left off.
func (s *Scheduler) resume(restore protocol.CheckpointID) state {
	rescale, hasFailed := s.openRescale(), len(s.history.Exceptions) > 0
	failedOver := hasFailed && rescale != nil && rescale.Cause == store.RecoverableFailover
	switch s.schedule.State {
	case store.CreatingExecutionGraph, store.Executing:
		// A stored layout may have been sent, and its tasks may be running.
		s.slots = s.schedule.Layout.Slots()
		return &executing{restored: restore}
	case store.Rescaling:
		return s.takeOverMove(restore)
	case store.StopWithSavepoint:
		s.slots = s.schedule.Layout.Slots()
		s.emit(Deploy{Layout: s.schedule.Layout})
		return &stopWithSavepoint{}
	case store.Restarting:
		return &restarting{backoff: max(0, s.schedule.Backoff.RestartAt.Sub(s.now)), stopping: stopping{hasCause: failedOver}}
	case store.Failing:
		return &failing{stopping{hasCause: hasFailed}}
	case store.Canceling:
		return &canceling{}
	case store.Finished:
		return &finished{as: s.schedule.Status}
	case store.WaitingForResources:
		return &waitingForResources{}
	default:
		s.beginRescale(store.InitialSchedule)
		return &waitingForResources{}
	}
}
