package scheduler

import (
	"math"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/store"
)

// nextRestart tells the restart strategy of a failure, and returns its answer.
// The strategy's memory is in the schedule, so it outlives a jobmaster.
func (s *Scheduler) nextRestart() (backoff time.Duration, allowed bool) {
	config, memory := s.plan.Settings.Restart, &s.schedule.Backoff
	switch config.Kind {
	case jobspec.NoRestart:
		return 0, false
	case jobspec.FixedDelay:
		memory.Attempts++
		backoff, allowed = config.Delay, memory.Attempts <= config.Attempts
	case jobspec.FailureRate:
		recent := append(slices.Clone(memory.Recent), s.now)
		memory.Recent = recent[max(0, len(recent)-1-config.Attempts):]
		tooMany := len(memory.Recent) > config.Attempts && s.now.Sub(memory.Recent[0]) <= config.Interval
		backoff, allowed = config.Delay, !tooMany
	case jobspec.ExponentialDelay, jobspec.DefaultRestart:
		backoff, allowed = s.exponentialDelay(config, memory)
	}
	memory.RestartAt = s.now.Add(backoff)
	return backoff, allowed
}

func (s *Scheduler) exponentialDelay(config jobspec.Restart, memory *store.Backoff) (time.Duration, bool) {
	if s.now.Sub(memory.RestartAt) >= config.ResetAfter {
		memory.Attempts = 0
	}
	exponent := memory.Attempts
	memory.Attempts++
	allowed := memory.Attempts <= config.Attempts
	if config.Kind == jobspec.DefaultRestart {
		if exponent--; exponent < 0 {
			return 0, allowed
		}
	}
	// The power is capped first, since it overflows after enough attempts.
	backoff := min(float64(config.Delay)*math.Pow(config.Multiplier, float64(exponent)), 2*float64(config.MaxBackoff))
	backoff += backoff * config.Jitter * (2*s.jitter.Float64() - 1)
	return time.Duration(min(max(backoff, float64(config.Delay)), float64(config.MaxBackoff))), allowed
}

// forgiveFailures lets the default strategy start over, since a job that completes checkpoints is not in a crash loop.
func (s *Scheduler) forgiveFailures() {
	if s.plan.Settings.Restart.Kind == jobspec.DefaultRestart && s.schedule.Backoff.Attempts > 0 {
		s.schedule.Backoff, s.changed = store.Backoff{}, true
	}
}
