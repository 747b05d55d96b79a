package jobspec

import "time"

// Forever is a timeout that never expires.
const Forever time.Duration = -1

// Settings is a job's config, typed and with the defaults filled in.
type Settings struct {
	// Reactive jobs run on as many slots as they can get; the others obey their vertices' bounds.
	Reactive bool
	// DefaultParallelism and MaxParallelism apply to vertices that set none. Zero means not set.
	DefaultParallelism int
	MaxParallelism     int

	Scheduling    Scheduling
	Checkpointing Checkpointing
	Restart       Restart

	HeartbeatInterval time.Duration
	HeartbeatTimeout  time.Duration

	ExceptionHistory int
	RescaleHistory   int
}

// Scheduling holds the AdaptiveScheduler's timers.
type Scheduling struct {
	// Live says that a rescale moves the running job, and does not restart it.
	Live bool
	// WaitTimeout fails a job that stays below its minimum. It may be Forever.
	WaitTimeout             time.Duration
	SubmissionStabilization time.Duration
	ExecutingStabilization  time.Duration
	Cooldown                time.Duration
	// A rescale goes ahead without its checkpoint after this many failures or this delay.
	MaxCheckpointFailures int
	MaxTriggerDelay       time.Duration
}

// Checkpointing configures the checkpoint coordinator.
type Checkpointing struct {
	// Interval is zero when there are no periodic checkpoints.
	Interval          time.Duration
	MinPause          time.Duration
	Timeout           time.Duration
	TolerableFailures int
	Retained          int
	History           int
	// Dir replaces the dispatcher's checkpoint folder for this job.
	Dir string
	// SavepointDir replaces the dispatcher's savepoint folder for this job.
	SavepointDir         string
	RetainOnCancellation bool
}

// RestartKind names a restart strategy.
type RestartKind string

// The restart strategies. DefaultRestart is what a job gets when it names none:
// a first restart at once, then ExponentialDelay, starting over after each completed checkpoint.
const (
	DefaultRestart   RestartKind = ""
	NoRestart        RestartKind = "none"
	FixedDelay       RestartKind = "fixed-delay"
	FailureRate      RestartKind = "failure-rate"
	ExponentialDelay RestartKind = "exponential-delay"
)

// Restart configures the restart strategy.
type Restart struct {
	Kind RestartKind

	// Attempts is the limit of FixedDelay, the failures per Interval of FailureRate,
	// and the attempts before a reset of ExponentialDelay and DefaultRestart.
	Attempts int
	// Delay is the wait of FixedDelay and FailureRate, and the first backoff of the others.
	Delay    time.Duration
	Interval time.Duration

	MaxBackoff time.Duration
	Multiplier float64
	Jitter     float64
	ResetAfter time.Duration
}
