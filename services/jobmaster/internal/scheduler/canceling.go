package scheduler

import (
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// canceling stops the tasks at the user's request.
type canceling struct{ stopping }

func (*canceling) name() store.SchedulerState { return store.Canceling }
func (*canceling) status() protocol.JobStatus { return protocol.StatusCancelling }

func (c *canceling) handle(s *Scheduler, event Event) state {
	c.observe(s, event)
	if _, ok := event.(Suspend); ok {
		return &finished{as: protocol.StatusSuspended}
	}
	if !c.stoppedAt.IsZero() {
		return &finished{as: protocol.StatusCanceled}
	}
	return c
}
