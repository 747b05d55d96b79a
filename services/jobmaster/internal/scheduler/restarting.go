package scheduler

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// restarting stops the tasks, and waits out the backoff from when the last has ended.
type restarting struct {
	stopping
	backoff time.Duration
	// target is the parallelism that a rescale aims at; nil for any other restart.
	target []int
}

func (*restarting) name() store.SchedulerState { return store.Restarting }
func (*restarting) status() protocol.JobStatus { return protocol.StatusRestarting }

func (r *restarting) handle(s *Scheduler, event Event) state {
	r.observe(s, event)
	switch event.(type) {
	case Cancel:
		return &canceling{r.stopping}
	case Suspend:
		return &finished{as: protocol.StatusSuspended}
	}
	if r.stoppedAt.IsZero() || !s.due(r.stoppedAt.Add(r.backoff)) {
		return r
	}
	if achievable, ok := s.needs.parallelism(len(s.slots)); ok && slices.Equal(achievable, r.target) && s.misfit() == "" {
		return &creatingExecutionGraph{}
	}
	return &waitingForResources{}
}
