package scheduler

import (
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const maxConcurrentExceptions = 16

// openRescale returns the record of the deployment that is on its way, or nil.
func (s *Scheduler) openRescale() *store.Rescale {
	if n := len(s.history.Rescales); n > 0 && s.history.Rescales[n-1].Status == store.RescaleInProgress {
		return &s.history.Rescales[n-1]
	}
	return nil
}

func (s *Scheduler) beginRescale(cause store.RescaleCause) {
	s.abandonRescale()
	s.newBounds = false
	if s.pausedSince.IsZero() && cause != store.InitialSchedule {
		s.pausedSince = s.now
	}
	s.history.Rescales = newest(append(s.history.Rescales, store.Rescale{
		Cause: cause, Status: store.RescaleInProgress, StartedAt: s.now, Before: s.vertexParallelism(),
	}), s.plan.Settings.RescaleHistory)
}

// backdateRescale adds the time that Executing spent on the rescale's checkpoint.
func (s *Scheduler) backdateRescale(since time.Time) {
	rescale := s.openRescale()
	rescale.StartedAt, rescale.States = since, []store.StateEntry{{State: store.Executing, At: since}}
}

func (s *Scheduler) abandonRescale() {
	switch rescale := s.openRescale(); {
	case rescale == nil:
	case rescale.Deployment == 0:
		s.history.Rescales = s.history.Rescales[:len(s.history.Rescales)-1]
	default:
		rescale.Status, rescale.EndedAt = store.RescaleAbandoned, s.now
	}
}

func (s *Scheduler) noteState(state store.SchedulerState) {
	if rescale := s.openRescale(); rescale != nil && state != store.Finished {
		rescale.States = append(rescale.States, store.StateEntry{State: state, At: s.now})
	}
}

func (s *Scheduler) noteDeployed(restored protocol.CheckpointID) {
	if rescale := s.openRescale(); rescale != nil && rescale.Deployment == 0 {
		rescale.Deployment, rescale.After, rescale.Restored = s.schedule.Layout.Number, s.vertexParallelism(), restored
	}
}

func (s *Scheduler) noteRunning(running TasksRunning) {
	if !s.schedule.RunningSince.IsZero() {
		return // The tasks were adopted.
	}
	s.schedule.RunningSince, s.changed = s.now, true
	if rescale := s.openRescale(); rescale != nil {
		rescale.Status, rescale.EndedAt, rescale.BytesMoved = store.RescaleCompleted, s.now, running.RestoredBytes
		if s.pausedSince.IsZero() { // Another jobmaster began this rescale.
			s.pausedSince = rescale.StartedAt
		}
		if rescale.Live {
			rescale.Pause = running.Pause
		} else if rescale.Cause != store.InitialSchedule {
			rescale.Pause = s.now.Sub(s.pausedSince)
		}
	}
	s.pausedSince = time.Time{}
}

func (s *Scheduler) vertexParallelism() map[string]int {
	parallelism := map[string]int{}
	for i, chain := range s.schedule.Layout.Chains {
		for _, vertex := range s.plan.Chains[i].Vertices {
			parallelism[vertex.ID] = len(chain.Slots)
		}
	}
	return parallelism
}

func (s *Scheduler) recordException(failure protocol.Failure) {
	all := append(s.history.Exceptions, store.Exception{Failure: failure, At: s.now}) //nolint:gocritic // Trimmed and stored below.
	s.history.Exceptions = newest(all, s.plan.Settings.ExceptionHistory)
	s.history.ExceptionsTruncated = s.history.ExceptionsTruncated || len(s.history.Exceptions) < len(all)
	s.changed = true
}

func (s *Scheduler) noteUnpublished(reason string) {
	if reason == s.schedule.Unpublished {
		return
	}
	if s.schedule.Unpublished, s.changed = reason, true; reason != "" {
		s.recordException(protocol.Failure{Kind: protocol.CheckpointFailure, Message: reason})
	}
}

// recordConcurrent skips a failure that is recorded already, since each new jobmaster hears of it again.
func (s *Scheduler) recordConcurrent(failure protocol.Failure) {
	cause := &s.history.Exceptions[len(s.history.Exceptions)-1]
	same := func(recorded store.Exception) bool { return recorded.Failure == failure }
	if len(cause.Concurrent) < maxConcurrentExceptions && !same(*cause) && !slices.ContainsFunc(cause.Concurrent, same) {
		cause.Concurrent, s.changed = append(cause.Concurrent, store.Exception{Failure: failure, At: s.now}), true
	}
}

func describe(failure protocol.Failure) string {
	if failure.Vertex == "" {
		return failure.Message
	}
	return fmt.Sprintf("vertex %q: %s", failure.Vertex, failure.Message)
}

func newest[T store.Rescale | store.Exception](records []T, limit int) []T {
	return records[max(0, len(records)-limit):]
}
