package scheduler

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// creatingExecutionGraph has fixed a layout, and waits for it to be stored.
type creatingExecutionGraph struct{ _ byte } // Not zero-sized, since states are compared by address.

func (*creatingExecutionGraph) name() store.SchedulerState { return store.CreatingExecutionGraph }
func (*creatingExecutionGraph) status() protocol.JobStatus { return protocol.StatusCreated }

func (c *creatingExecutionGraph) handle(s *Scheduler, event Event) state {
	if next := s.endWithoutTasks(event); next != nil {
		return next
	}
	switch event := event.(type) {
	case entered:
		if misfit := s.misfit(); misfit != "" { // The wait has timed out.
			return s.failWithoutTasks(protocol.Failure{Kind: protocol.NotEnoughResources, Message: misfit})
		}
		layout, ok := s.nextLayout()
		if !ok {
			return s.failWithoutTasks(protocol.Failure{Kind: protocol.NotEnoughResources, Message: s.describeTimeout()})
		}
		s.schedule.Layout, s.schedule.Splits, s.schedule.RunningSince = layout, nil, time.Time{}
		s.newBounds = false
		s.emit(Build{})
	case Replan:
		return s.replan(event)
	case Built:
		if !s.holds(s.schedule.Layout) {
			return &waitingForResources{}
		}
		return &executing{restored: event.Restore}
	}
	return c
}
