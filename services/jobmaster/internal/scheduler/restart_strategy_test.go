package scheduler

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/store"
)

const refused = time.Duration(-1)

func restartingBy(t *testing.T, strategy jobspec.Restart) *rig {
	t.Helper()
	p := planOf(bounded("", 1, 4))
	p.Settings.Restart = strategy
	return running(t, p, 2)
}

// crash fails a task, waits until the job runs again, and returns how long that took.
func (r *rig) crash() (backoff time.Duration) {
	r.t.Helper()
	if r.play(TaskFailed{boom}); r.State() == store.Failing {
		return refused
	}
	now := start.Add(r.elapsed)
	if wake, waits := r.Step(now, TasksStopped{})[0].(Wake); waits {
		backoff = wake.At.Sub(now)
	}
	r.elapsed += backoff
	r.play(Tick{}, Built{}, TasksRunning{})
	r.wantState(store.Executing)
	return backoff
}

func exponential(kind jobspec.RestartKind, attempts int) jobspec.Restart {
	return jobspec.Restart{
		Kind: kind, Attempts: attempts, Delay: time.Second, MaxBackoff: 5 * time.Second, Multiplier: 2, ResetAfter: time.Hour,
	}
}

func TestRestartStrategies(t *testing.T) {
	const s = time.Second
	// The job runs for a while, perhaps completes a checkpoint, and fails.
	type failure struct {
		after        time.Duration
		checkpointed bool
		want         time.Duration
	}
	rate := jobspec.Restart{Kind: jobspec.FailureRate, Attempts: 2, Interval: time.Minute, Delay: s}
	for name, c := range map[string]struct {
		strategy jobspec.Restart
		failures []failure
	}{
		"none": {jobspec.Restart{Kind: jobspec.NoRestart}, []failure{{want: refused}}},
		"fixed delay never resets": {
			jobspec.Restart{Kind: jobspec.FixedDelay, Attempts: 2, Delay: 3 * s},
			[]failure{{want: 3 * s}, {want: 3 * s}, {after: 999 * time.Hour, checkpointed: true, want: refused}},
		},
		"failure rate, at the interval's edge": {rate, []failure{{want: s}, {want: s}, {after: 58 * s, want: refused}}},
		"failure rate slides":                  {rate, []failure{{want: s}, {want: s}, {after: 59 * s, want: s}, {want: s}, {want: refused}}},
		"exponential up to its maximum and its limit": {
			exponential(jobspec.ExponentialDelay, 5),
			[]failure{{want: s}, {want: 2 * s}, {checkpointed: true, want: 4 * s}, {want: 5 * s}, {want: 5 * s}, {want: refused}},
		},
		"exponential resets after a quiet time": {
			exponential(jobspec.ExponentialDelay, 2),
			[]failure{{want: s}, {after: time.Hour - s, want: 2 * s}, {after: time.Hour, want: s}},
		},
		"the default starts at once, and again after a checkpoint": {
			exponential(jobspec.DefaultRestart, 3),
			[]failure{{want: 0}, {want: s}, {want: 2 * s}, {checkpointed: true, want: 0}, {want: s}, {want: 2 * s}, {want: refused}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := restartingBy(t, c.strategy)
			for i, failure := range c.failures {
				if r.elapsed += failure.after; failure.checkpointed {
					r.play(CheckpointCompleted{})
				}
				// The strategy's memory is stored, so a change of jobmaster makes no difference.
				r = r.successor()
				r.play(Start{})
				if got := r.crash(); got != failure.want {
					t.Fatalf("failure %d waits %s, want %s", i+1, got, failure.want)
				}
			}
		})
	}
}

func TestJitterStaysWithinItsBounds(t *testing.T) {
	strategy := exponential(jobspec.ExponentialDelay, 9999)
	strategy.Jitter = 0.1
	r := restartingBy(t, strategy)
	if first := r.crash(); first < time.Second || first > 1100*time.Millisecond {
		t.Errorf("the first backoff is %s", first)
	}
	if second := r.crash(); second == 2*time.Second || (second-2*time.Second).Abs() > 200*time.Millisecond {
		t.Errorf("the second backoff is %s", second)
	}
	r.crash()
	for range 1100 { // Enough for the power to overflow.
		if got := r.crash(); got != strategy.MaxBackoff {
			t.Fatalf("a late backoff is %s", got)
		}
	}
}

func TestOnlyFailuresConsultTheStrategy(t *testing.T) {
	r := restartingBy(t, jobspec.Restart{Kind: jobspec.NoRestart})
	r.play(slots(4), r.halted(), TasksStopped{})
	r.on(Built{}, "Executing, deploy [4]")
	r.play(slots(1), r.halted(), TasksStopped{})
	r.on(Built{}, "Executing, deploy [1]")
	r.play(TasksInterrupted{}, TaskFailed{boom}, TasksStopped{})
	r.on(Built{}, "Executing, deploy [1]")
	if schedule, _ := r.Snapshot(); schedule.Rescales != 3 || schedule.Restarts != 0 {
		t.Errorf("%d rescales and %d restarts, want 3 and 0", schedule.Rescales, schedule.Restarts)
	}
}

func TestFailuresDuringOneRestartCountOnce(t *testing.T) {
	r := restartingBy(t, jobspec.Restart{Kind: jobspec.FixedDelay, Attempts: 2})
	r.play(TaskFailed{boom}, TaskFailed{boom}, GlobalFailure{boom}, TasksStopped{}, Built{})
	r.on(TaskFailed{boom}, "Restarting, stop")
}
