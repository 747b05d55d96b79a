package scheduler

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// The wait before another move, after one has failed. It doubles with each failure in a row.
const (
	firstMoveBackoff   = time.Second
	longestMoveBackoff = time.Minute
)

// rescaling moves a running job to another layout, as [protocol.Move] describes.
//
// While it warms, any trouble with the move abandons it, and the job runs on. Once it is
// cutting, some tasks may have ended, so it ends only in the new layout or in a restart.
// Other changes of the slots wait their turn.
type rescaling struct{ _ byte } // Not zero-sized, since states are compared by address.

func (*rescaling) name() store.SchedulerState { return store.Rescaling }
func (*rescaling) status() protocol.JobStatus { return protocol.StatusRunning }

// beginMove needs sufficient slots.
func (s *Scheduler) beginMove(cause store.RescaleCause) state {
	layout, _ := s.nextLayout()
	s.beginRescale(cause)
	s.openRescale().Live, s.pausedSince = true, time.Time{}
	s.schedule.Move = &store.Move{Layout: layout}
	s.emit(Warm{Layout: layout})
	return &rescaling{}
}

// nextLayout takes a number that no deployment has had, not even that of an abandoned move.
func (s *Scheduler) nextLayout() (protocol.Layout, bool) {
	layout, ok := s.needs.place(s.slots, s.schedule.Layout)
	if ok {
		layout.Number = max(layout.Number, s.schedule.LastNumber+1)
		s.schedule.LastNumber = layout.Number
	}
	return layout, ok
}

func (r *rescaling) handle(s *Scheduler, event Event) state {
	move := *s.schedule.Move
	cutting := move.CutFrom > 0
	switch event := event.(type) {
	case RequirementsChanged:
		s.newBounds = true
	case MoveSplitsDiscovered:
		if move.Splits == nil {
			move.Splits = assignSplits(s.plan, move.Layout, event.Splits)
			s.schedule.Move, s.changed = &move, true
		}
	case Warmed:
		move.CutFrom = event.CutFrom
		s.schedule.Move, s.changed = &move, true
		s.emit(Checkpoint{Cut: move.Layout.Number})
		return r
	case CheckpointCompleted:
		if s.forgiveFailures(); cutting && event.ID >= move.CutFrom {
			return s.promote(event.ID)
		}
	case CheckpointFailed:
		if cutting {
			return s.restartBlamelessly(s.moveCause())
		}
	case MoveFailed:
		s.timers.Live = s.timers.Live && !event.TooLarge
		return s.afterMoveFailure(event, cutting)
	case TaskFailed:
		return s.afterFailure(event.Failure)
	case GlobalFailure:
		return s.afterFailure(event.Failure)
	case TasksInterrupted:
		return s.restartBlamelessly(store.ResourceWithdrawn)
	case Cancel:
		return &canceling{}
	case Suspend:
		return &finished{as: protocol.StatusSuspended}
	}
	if !cutting && !s.holds(move.Layout) {
		return s.abandonMove(0)
	}
	return r
}

func (s *Scheduler) afterMoveFailure(event MoveFailed, cutting bool) state {
	switch {
	case cutting && event.Failure != nil:
		return s.afterFailure(*event.Failure)
	case cutting:
		return s.restartBlamelessly(store.ResourceWithdrawn)
	case event.Failure == nil || !s.holds(s.schedule.Move.Layout): // The next move goes elsewhere.
		return s.abandonMove(0)
	}
	s.moveBackoff = min(max(firstMoveBackoff, 2*s.moveBackoff), longestMoveBackoff)
	return s.abandonMove(s.moveBackoff)
}

func (s *Scheduler) abandonMove(backoff time.Duration) state {
	s.abandonRescale()
	return &executing{resumed: true, backoff: backoff}
}

func (s *Scheduler) promote(cut protocol.CheckpointID) state {
	s.schedule.Layout, s.schedule.Splits, s.schedule.RunningSince = s.schedule.Move.Layout, s.schedule.Move.Splits, time.Time{}
	s.schedule.Rescales++
	return &executing{restored: cut}
}

func (s *Scheduler) moveCause() store.RescaleCause {
	if rescale := s.openRescale(); rescale != nil {
		return rescale.Cause
	}
	return store.NewResourceAvailable
}

// takeOverMove follows a jobmaster that stopped in Rescaling. latest is the newest stored checkpoint.
func (s *Scheduler) takeOverMove(latest protocol.CheckpointID) state {
	var next state
	switch move := s.schedule.Move; {
	case move.CutFrom == 0:
		s.abandonRescale()
		next = &executing{restored: latest}
	case latest >= move.CutFrom:
		next = s.promote(latest)
	default: // The cut may have begun, and its checkpoint can no longer complete.
		return s.restartBlamelessly(s.moveCause())
	}
	s.slots = s.schedule.Layout.Slots()
	return next
}

// Move returns the live rescale that is under way, or nil.
func (s *Scheduler) Move() *store.Move { return s.schedule.Move }
