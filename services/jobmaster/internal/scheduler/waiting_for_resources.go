package scheduler

import (
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// waitingForResources has no tasks. It goes on with the desired slots at once,
// and with sufficient ones when they have stabilized.
type waitingForResources struct {
	since time.Time
	timer transitionTimer
}

func (*waitingForResources) name() store.SchedulerState { return store.WaitingForResources }
func (*waitingForResources) status() protocol.JobStatus { return protocol.StatusCreated }

func (w *waitingForResources) handle(s *Scheduler, event Event) state {
	if next := s.endWithoutTasks(event); next != nil {
		return next
	}
	if replan, ok := event.(Replan); ok {
		return s.replan(replan)
	}
	if _, ok := event.(entered); ok {
		w.since = s.now
		w.timer = transitionTimer{stabilization: s.timers.SubmissionStabilization}
	}
	if w.timer.fires(s, len(s.slots) >= s.needs.sufficient() && s.misfit() == "") {
		return &creatingExecutionGraph{}
	}
	if s.Trial() != nil {
		s.limitTrialWait(w.since)
		return w
	}
	if s.timers.WaitTimeout != jobspec.Forever && s.due(w.since.Add(s.timers.WaitTimeout)) {
		return &creatingExecutionGraph{}
	}
	return w
}
