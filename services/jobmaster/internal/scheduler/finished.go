package scheduler

import (
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// finished ignores everything. As SUSPENDED it is never stored: the job goes on elsewhere.
type finished struct{ as protocol.JobStatus }

func (*finished) name() store.SchedulerState   { return store.Finished }
func (f *finished) status() protocol.JobStatus { return f.as }

func (f *finished) handle(s *Scheduler, event Event) state {
	if _, ok := event.(entered); ok && f.as.Ended() {
		s.abandonRescale()
		if f.as == protocol.StatusFinished {
			s.emit(StopTasks{Layout: s.schedule.Layout})
		}
	}
	return f
}

// endWithoutTasks handles the events that end a job with nothing to stop. It returns nil for any other.
func (s *Scheduler) endWithoutTasks(event Event) state {
	switch event := event.(type) {
	case GlobalFailure:
		return s.failWithoutTasks(event.Failure)
	case Cancel:
		return &finished{as: protocol.StatusCanceled}
	case Suspend:
		return &finished{as: protocol.StatusSuspended}
	}
	return nil
}

func (s *Scheduler) failWithoutTasks(failure protocol.Failure) state {
	s.recordException(failure)
	s.schedule.Failure = describe(failure)
	return &finished{as: protocol.StatusFailed}
}
