package scheduler

import (
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// trialWait is how long a new graph waits for slots while the old one could be running.
const trialWait = 10 * time.Second

// Revision returns the graph that has replaced the submitted one, or nil. It never changes in place.
func (s *Scheduler) Revision() *store.Revision { return s.schedule.Revision }

// Trial returns the upgrade that may yet be undone, or nil.
func (s *Scheduler) Trial() *store.Trial {
	if s.schedule.Revision == nil {
		return nil
	}
	return s.schedule.Revision.Trial
}

func (s *Scheduler) replan(replan Replan) state {
	s.plan, s.timers, s.functions = replan.Plan, replan.Plan.Settings.Scheduling, replan.Plan.Functions()
	s.setSlots(replan.Offer)
	s.needs = needsOf(withBounds(s.plan.Chains, replan.Bounds))
	s.schedule.Layout, s.schedule.Splits = protocol.Layout{Number: s.schedule.Layout.Number}, nil
	s.schedule.Revision, s.changed = &replan.Revision, true
	return &waitingForResources{}
}

func (s *Scheduler) setTrial(trial *store.Trial) {
	revision := *s.schedule.Revision
	revision.Trial = trial
	s.schedule.Revision, s.changed = &revision, true
}

// failTrial keeps the first reason.
func (s *Scheduler) failTrial(reason string) {
	if trial := *s.Trial(); trial.Failure == "" {
		trial.Failure = reason
		s.setTrial(&trial)
	}
}

func (s *Scheduler) limitTrialWait(since time.Time) {
	if len(s.slots) < s.needs.sufficient() && s.due(since.Add(trialWait)) {
		s.failTrial(fmt.Sprintf("after %s of waiting, %s", trialWait, s.describeShortage()))
	}
}
