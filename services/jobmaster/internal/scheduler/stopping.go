package scheduler

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// stopping is what Restarting, Failing and Canceling share: they stop the tasks,
// and only record the failures that come in meanwhile.
type stopping struct {
	// hasCause says that the newest exception belongs to this stop, so later ones join it.
	hasCause bool
	// stoppedAt is zero until the last task has ended.
	stoppedAt time.Time
}

func (st *stopping) observe(s *Scheduler, event Event) {
	switch event := event.(type) {
	case entered:
		if st.stoppedAt.IsZero() {
			s.emit(StopTasks{Layout: s.schedule.Layout})
		}
	case TasksStopped:
		st.stoppedAt = s.now
	case TaskFailed:
		st.record(s, event.Failure)
	case GlobalFailure:
		st.record(s, event.Failure)
	}
}

func (st *stopping) record(s *Scheduler, failure protocol.Failure) {
	switch {
	case failure.Kind == protocol.ConnectionLost: // Stopping tasks hang up on each other.
	case st.hasCause:
		s.recordConcurrent(failure)
	default:
		s.recordException(failure)
		st.hasCause = true
	}
}
