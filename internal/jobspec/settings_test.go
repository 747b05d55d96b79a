package jobspec_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
)

// withConfig returns a job with these config lines, in which * stands for the adaptive scheduler's prefix.
func withConfig(lines string) string {
	lines = strings.ReplaceAll(lines, "*", "jobmanager.adaptive-scheduler")
	return "config:\n  " + strings.ReplaceAll(lines, "\n", "\n  ") + "\n" + jobspectest.Job
}

func TestDefaultSettings(t *testing.T) {
	want := jobspec.Settings{
		Reactive: true,
		Scheduling: jobspec.Scheduling{
			Live: true, WaitTimeout: jobspec.Forever, ExecutingStabilization: time.Second, MaxCheckpointFailures: 2, MaxTriggerDelay: 30 * time.Second,
		},
		Checkpointing: jobspec.Checkpointing{Interval: 2 * time.Second, Timeout: 10 * time.Minute, Retained: 1, History: 10},
		Restart: jobspec.Restart{
			Attempts: math.MaxInt32, Delay: time.Second, MaxBackoff: time.Minute, Multiplier: 1.5, Jitter: 0.1, ResetAfter: time.Hour,
		},
		HeartbeatInterval: time.Second, HeartbeatTimeout: 5 * time.Second, ExceptionHistory: 16, RescaleHistory: 100,
	}
	if diff := cmp.Diff(want, jobspec.DefaultSettings()); diff != "" {
		t.Error(diff)
	}
}

func TestSettings(t *testing.T) {
	const s = time.Second
	for config, change := range map[string]func(*jobspec.Settings){
		"jobmanager.scheduler: adaptive\nscheduler-mode: REACTIVE\nexecution.checkpointing.mode: EXACTLY_ONCE\npipeline.max-parallelism: -1": func(*jobspec.Settings) {},
		"scheduler-mode: adaptive": func(c *jobspec.Settings) {
			c.Reactive, c.Scheduling.WaitTimeout, c.Scheduling.SubmissionStabilization = false, 5*time.Minute, s
		},
		"scheduler-mode: adaptive\n*.resource-wait-timeout: -1\n*.resource-stabilization-timeout: 0\n*.scaling-interval.min: 3s": func(c *jobspec.Settings) {
			c.Reactive, c.Scheduling.Cooldown = false, 3*s
		},
		`rescale-mode: restart
*.submission.resource-wait-timeout: 1s
*.submission.resource-stabilization-timeout: 2s
*.executing.resource-stabilization-timeout: 3s
*.executing.cooldown-after-rescaling: 4s
*.rescale-trigger.max-checkpoint-failures: 5
*.rescale-trigger.max-delay: 6s`: func(c *jobspec.Settings) {
			c.Scheduling = jobspec.Scheduling{
				WaitTimeout: s, SubmissionStabilization: 2 * s, ExecutingStabilization: 3 * s, Cooldown: 4 * s, MaxCheckpointFailures: 5, MaxTriggerDelay: 6 * s,
			}
		},
		`execution.checkpointing.interval: 0
execution.checkpointing.min-pause: 2s
execution.checkpointing.timeout: 3s
execution.checkpointing.tolerable-failed-checkpoints: 4
execution.checkpointing.num-retained: 5
web.checkpoints.history: 6
state.checkpoints.dir: /saved
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION`: func(c *jobspec.Settings) {
			c.Checkpointing = jobspec.Checkpointing{
				MinPause: 2 * s, Timeout: 3 * s, TolerableFailures: 4, Retained: 5, History: 6, Dir: "/saved", RetainOnCancellation: true,
			}
		},
		"parallelism.default: 1\npipeline.max-parallelism: 2\nweb.exception-history-size: 3\nweb.adaptive-scheduler.rescale-history.size: 4": func(c *jobspec.Settings) {
			c.DefaultParallelism, c.MaxParallelism, c.ExceptionHistory, c.RescaleHistory = 1, 2, 3, 4
		},
		"heartbeat.timeout: 1s":    func(c *jobspec.Settings) { c.HeartbeatInterval, c.HeartbeatTimeout = s/5, s },
		"heartbeat.timeout: 50000": func(c *jobspec.Settings) { c.HeartbeatTimeout = 50 * s },
		"heartbeat.interval: 2s":   func(c *jobspec.Settings) { c.HeartbeatInterval = 2 * s },
		"restart-strategy: off":    func(c *jobspec.Settings) { c.Restart = jobspec.Restart{Kind: jobspec.NoRestart} },
		"restart-strategy.type: fixeddelay\nrestart-strategy.fixed-delay.attempts: 3": func(c *jobspec.Settings) {
			c.Restart = jobspec.Restart{Kind: jobspec.FixedDelay, Attempts: 3, Delay: s}
		},
		"restart-strategy.type: failure-rate\nrestart-strategy.failure-rate.delay: 2s": func(c *jobspec.Settings) {
			c.Restart = jobspec.Restart{Kind: jobspec.FailureRate, Attempts: 1, Delay: 2 * s, Interval: time.Minute}
		},
		"restart-strategy.type: exponential-delay":            func(c *jobspec.Settings) { c.Restart.Kind = jobspec.ExponentialDelay },
		"restart-strategy.exponential-delay.jitter-factor: 0": func(c *jobspec.Settings) { c.Restart.Jitter = 0 },
	} {
		want := jobspec.DefaultSettings()
		change(&want)
		got, err := parse(t, withConfig(config), jobspec.Options{}).Settings()
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", config, err, diff)
		}
	}
}

func TestOverridesBeatTheFileAcrossAliases(t *testing.T) {
	job := parse(t, withConfig("execution.checkpointing.dir: a\nrestart-strategy: bad"), jobspec.Options{
		Config: map[string]string{"state.checkpoints.dir": "b", "restart-strategy.type": "none"},
	})
	if diff := cmp.Diff(map[string]string{jobspec.CheckpointDirKey: "b", "restart-strategy.type": "none"}, job.Config); diff != "" {
		t.Error(diff)
	}
}

func TestConfigProblems(t *testing.T) {
	for config, want := range map[string]string{
		"§execution.checkpoint.interval: 1s":                                    `config.execution.checkpoint.interval: unknown key; did you mean "execution.checkpointing.interval"?`,
		"§checkpointing.interval: 1s":                                           `"execution.checkpointing.interval"`,
		"§heartbeat.speed: 1s":                                                  `the choices are "heartbeat.interval" and "heartbeat.timeout"`,
		"§colour: red":                                                          "unknown key; docs/jobs.md lists the keys",
		"§execution.checkpointing.incremental: true":                            "Neap has no use for this Flink option; remove it",
		"§execution.savepoint.path: a":                                          "Neap has no use for this Flink option",
		"§taskmanager.numberOfTaskSlots: 2":                                     "--slots",
		"§execution: {checkpointing: {interval: 1s}}":                           "config keys are not nested",
		"§scheduler-mode:":                                                      "expected a single value, found nothing",
		"scheduler-mode: §reactiv":                                              `did you mean "reactive"?`,
		"jobmanager.scheduler: §Default":                                        `the only choice is "Adaptive"`,
		"execution.checkpointing.mode: §AT_LEAST_ONCE":                          `the only choice is "EXACTLY_ONCE"`,
		"execution.checkpointing.interval: §5ms":                                "must be at least 10ms, or 0",
		"state.checkpoints.dir: §hdfs://host":                                   `config.state.checkpoints.dir: a URL that starts with "hdfs://"`,
		"web.adaptive-scheduler.rescale-history.size: §0":                       "must be from 1",
		"*.executing.cooldown-after-rescaling: §-1s":                            "must not be negative",
		"heartbeat.timeout: §5":                                                 "500ms",
		"heartbeat.interval: §5s":                                               "heartbeat.timeout (5s) must be longer than heartbeat.interval (5s)",
		"heartbeat.interval: 9s\nheartbeat.timeout: §1s":                        "must be longer than",
		"heartbeat.interval: 9s\nheartbeat.timeout: §long":                      "is not a duration",
		"restart-strategy: none\n§restart-strategy.type: none":                  `is another name for "restart-strategy"`,
		"restart-strategy.fixed-delay.attempts: §3":                             "set restart-strategy.type: fixed-delay",
		"restart-strategy.exponential-delay.max-backoff: §10ms":                 "initial-backoff (1s) must not be longer than max-backoff (10ms)",
		"restart-strategy.exponential-delay.jitter-factor: §2":                  "must be at most 1",
		"restart-strategy: §fixd-delay\nrestart-strategy.fixed-delay.delay: 1s": `did you mean "fixed-delay"?`,
	} {
		t.Run(config, func(t *testing.T) { expect(t, withConfig(config), jobspec.Options{}, want) })
	}
	expect(t, jobspectest.Job, jobspec.Options{Config: map[string]string{"heartbeat.timout": "1s", "parallelism.default": "x"}},
		`-D: heartbeat.timout: unknown key; did you mean "heartbeat.timeout"?`, `-D: parallelism.default: "x" is not a whole number`)
}

func TestSettingsOfAStoredJobAreChecked(t *testing.T) {
	job := jobspec.Job{Config: map[string]string{"colour": "red", "heartbeat.timeout": "x"}}
	jobspectest.Expect(t, "", func([]byte) error { _, err := job.Settings(); return err },
		"config.colour: unknown key", `config.heartbeat.timeout: "x" is not a duration`)
}

func TestFoldersArePathsOrFileURLs(t *testing.T) {
	for given, want := range map[string]string{
		"a/b": "a/b", "file:/a": "/a", "file:///a/b": "/a/b", "file://localhost/a": "/a", "file://host/a": "",
		"s3://bucket/a": "s3://bucket/a", "s3://key:secret@bucket": "", "s3:/bucket": "",
	} {
		job := jobspec.Job{Config: map[string]string{"state.savepoints.dir": given, jobspec.CheckpointDirKey: given}}
		settings, err := job.Settings()
		if got := settings.Checkpointing; got.SavepointDir != want || got.Dir != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %+v and %v, want %q", given, got, err, want)
		}
	}
}
