package scheduler

import (
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// failing stops the tasks of a job that will not restart.
type failing struct{ stopping }

func (*failing) name() store.SchedulerState { return store.Failing }
func (*failing) status() protocol.JobStatus { return protocol.StatusFailing }

func (f *failing) handle(s *Scheduler, event Event) state {
	f.observe(s, event)
	switch event.(type) {
	case TasksStopped:
		return &finished{as: protocol.StatusFailed}
	case Cancel:
		s.schedule.Failure = ""
		return &canceling{f.stopping}
	case Suspend:
		return &finished{as: protocol.StatusSuspended}
	}
	return f
}
