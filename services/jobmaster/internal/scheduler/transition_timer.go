package scheduler

import "time"

// transitionTimer decides when a possible change of parallelism is acted on.
// It does the work of Flink's StateTransitionManager.
//
// Workers tend to arrive together, so unless the job has all that it can use, it
// waits for the stabilization time. That runs from the first change, overlaps
// the cooldown, and starts over only if the change goes away.
type transitionTimer struct {
	cooldownUntil time.Time
	stabilization time.Duration
	possibleSince time.Time
}

func (t *transitionTimer) fires(s *Scheduler, possible bool) bool {
	if !possible {
		t.possibleSince = time.Time{}
		return false
	}
	if t.possibleSince.IsZero() {
		t.possibleSince = s.now
	}
	at := t.possibleSince
	if len(s.slots) < s.needs.most {
		at = at.Add(t.stabilization)
	}
	if at.Before(t.cooldownUntil) {
		at = t.cooldownUntil
	}
	return s.due(at)
}
