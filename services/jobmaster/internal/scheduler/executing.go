package scheduler

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// executing has tasks, and watches for a reason to replace them.
//
// A rescale is a move if it can be. One that restarts the job does not wait for the next periodic
// checkpoint, as Flink's does. It asks for one that halts the sources, so that no record is read twice.
type executing struct {
	restored protocol.CheckpointID
	timer    transitionTimer
	// resumed says that the tasks run already, since a stop or a move has failed. backoff delays the next move.
	resumed bool
	backoff time.Duration
	// A move needs running tasks. wantedSince is when it began to wait for them.
	running     bool
	wantedSince time.Time

	// cutSince is when the checkpoint for a rescale was asked for; zero if it was not.
	cutSince    time.Time
	cutFailures int
}

func (*executing) name() store.SchedulerState { return store.Executing }
func (*executing) status() protocol.JobStatus { return protocol.StatusRunning }

func (e *executing) handle(s *Scheduler, event Event) state {
	cutDone := false
	switch event := event.(type) {
	case entered:
		e.timer = transitionTimer{cooldownUntil: s.now.Add(max(s.timers.Cooldown, e.backoff)), stabilization: s.timers.ExecutingStabilization}
		if e.resumed {
			e.running = !s.schedule.RunningSince.IsZero()
			s.emit(Checkpoint{})
			break
		}
		s.moveBackoff = 0
		s.noteDeployed(e.restored)
		s.emit(Deploy{Layout: s.schedule.Layout})
	case RequirementsChanged:
		s.newBounds = true
	case Stop:
		s.pausedSince = time.Time{}
		s.halt(event)
		return &stopWithSavepoint{}
	case SplitsDiscovered:
		if s.schedule.Splits == nil {
			s.schedule.Splits, s.changed = assignSplits(s.plan, s.schedule.Layout, event.Splits), true
		}
	case TasksRunning:
		e.running = true
		s.noteRunning(event)
	case CheckpointCompleted:
		s.forgiveFailures()
		if cutDone = !e.cutSince.IsZero() && !event.HaltedAt.IsZero(); cutDone {
			s.pausedSince = event.HaltedAt
		}
	case CheckpointFailed:
		e.cutFailures++
	case TaskFailed:
		return s.afterFailure(event.Failure)
	case GlobalFailure:
		return s.afterFailure(event.Failure)
	case TasksInterrupted:
		return s.restartBlamelessly(store.ResourceWithdrawn)
	case TasksFinished:
		return &finished{as: protocol.StatusFinished}
	case Cancel:
		return &canceling{}
	case Suspend:
		return &finished{as: protocol.StatusSuspended}
	}
	return e.considerRescale(s, cutDone)
}

func (e *executing) considerRescale(s *Scheduler, cutDone bool) state {
	target, sufficient := s.needs.parallelism(len(s.slots))
	// Someone is waiting for a withdrawn slot, so that rescale skips the timer.
	withdrawn := !s.holds(s.schedule.Layout)
	differs := sufficient && !slices.Equal(target, parallelismOf(s.schedule.Layout))
	fires := e.timer.fires(s, differs)

	cause := store.NewResourceAvailable
	switch {
	case s.newBounds && differs:
		cause = store.UpdateRequirement
	case withdrawn:
		cause = store.ResourceWithdrawn
	}
	if !withdrawn && !differs {
		s.moveBackoff = 0 // What the failed move was for has gone.
	}
	if e.cutSince.IsZero() && (withdrawn || fires) {
		// The job stays where it is for as long as its taskmanagers do, in the hope of more.
		if s.refusal = s.misfit(); s.refusal != "" {
			return e
		}
	}
	// Nobody is kept waiting for a slot while moves fail.
	movable := s.timers.Live && sufficient && s.Trial() == nil && e.cutSince.IsZero() && (!withdrawn || s.moveBackoff == 0)

	switch {
	case e.cutSince.IsZero() && !withdrawn && !fires:
		e.wantedSince = time.Time{}
		return e
	case movable && e.running:
		return s.beginMove(cause)
	case movable && e.awaitsTasks(s):
		return e
	case e.cutSince.IsZero():
		e.cutSince, e.cutFailures = s.now, 0
		s.emit(Checkpoint{Halt: true})
	case !withdrawn && !differs:
		e.cutSince, s.pausedSince = time.Time{}, time.Time{}
		s.emit(Checkpoint{})
		return e
	}
	// Without its checkpoint the rescale still goes ahead, from the one before.
	if !cutDone && e.cutFailures < s.timers.MaxCheckpointFailures && !s.due(e.cutSince.Add(s.timers.MaxTriggerDelay)) {
		return e
	}
	next := s.restartBlamelessly(cause)
	s.backdateRescale(e.cutSince)
	next.target = target
	return next
}

func (e *executing) awaitsTasks(s *Scheduler) bool {
	if e.wantedSince.IsZero() {
		e.wantedSince = s.now
	}
	return !s.due(e.wantedSince.Add(s.timers.MaxTriggerDelay))
}

func (s *Scheduler) restartBlamelessly(cause store.RescaleCause) *restarting {
	s.beginRescale(cause)
	s.schedule.Rescales++
	return &restarting{}
}

// afterFailure asks the restart strategy, unless no restart could help.
func (s *Scheduler) afterFailure(failure protocol.Failure) state {
	s.recordException(failure)
	var backoff time.Duration
	allowed := s.Trial() != nil // Going back to the old graph helps with any failure.
	if allowed {
		s.failTrial(describe(failure))
	} else if failure.Kind != protocol.PermanentFailure {
		backoff, allowed = s.nextRestart()
	}
	if !allowed {
		s.schedule.Failure = describe(failure)
		return &failing{stopping{hasCause: true}}
	}
	s.beginRescale(store.RecoverableFailover)
	s.schedule.Restarts++
	return &restarting{backoff: backoff, stopping: stopping{hasCause: true}}
}
