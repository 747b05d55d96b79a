package jobspec

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/blobpath"
)

const (
	minCheckpointInterval = 10 * time.Millisecond
	// heartbeatsPerTimeout sets the interval of a job that gives only a short timeout.
	heartbeatsPerTimeout = 5
	// shortestHeartbeatTimeout also catches seconds written as a bare number, which means milliseconds.
	shortestHeartbeatTimeout = 500 * time.Millisecond
	// maxHistory bounds each list of past events, which is stored whole.
	maxHistory = 10000
)

// DefaultSettings returns the settings of a job with no config.
func DefaultSettings() Settings { return new(configReader).settings() }

// Settings returns the job's config, typed and with the defaults filled in. Its error is [Problems].
func (j *Job) Settings() (Settings, error) {
	r := configReader{config: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(j.Config)) {
		if current, err := currentKey(key); err != nil {
			r.fail(key, "%v", err)
		} else {
			r.config[current] = j.Config[key]
		}
	}
	settings := r.settings()
	var problems Problems
	for _, failure := range r.failures {
		problems.Add(Problem{Path: "config." + failure.key, Message: failure.message})
	}
	if err := problems.Err(); err != nil {
		return Settings{}, err
	}
	return settings, nil
}

// configReader turns config into Settings. It asks for every key on every run, whatever is set.
type configReader struct {
	config map[string]string
	asked  []string
	// failures name keys of config only.
	failures []configFailure
	// unsure is set once a value is bad or lost, and stops keys from being checked against each other.
	unsure bool
}

type configFailure struct{ key, message string }

func (r *configReader) fail(key, format string, args ...any) {
	r.failures = append(r.failures, configFailure{key, fmt.Sprintf(format, args...)})
}

// conflict reports that two keys disagree, at the first of them that is set.
func (r *configReader) conflict(key, otherKey, format string, args ...any) {
	if _, set := r.config[key]; !set {
		key = otherKey
	}
	if !r.unsure {
		r.fail(key, format, args...)
	}
}

// setting returns the value of a key, or the fallback.
func setting[T any](r *configReader, key string, fallback T, parse func(string) (T, error)) T {
	r.asked = append(r.asked, key)
	text, set := r.config[key]
	if !set {
		return fallback
	}
	parsed, err := parse(text)
	if err != nil {
		r.fail(key, "%v", err)
		r.unsure = true
		return fallback
	}
	return parsed
}

func (r *configReader) settings() Settings {
	setting(r, "jobmanager.scheduler", "", choice("Adaptive"))
	reactive := setting(r, "scheduler-mode", "reactive", choice("reactive", "adaptive")) == "reactive"
	s := Settings{
		Reactive:           reactive,
		DefaultParallelism: setting(r, "parallelism.default", 0, parseOptionalParallelism),
		MaxParallelism:     setting(r, "pipeline.max-parallelism", 0, parseOptionalParallelism),
		Scheduling:         r.scheduling(reactive),
		Checkpointing:      r.checkpointing(),
		Restart:            r.restart(),
		ExceptionHistory:   setting(r, "web.exception-history-size", 16, integer(1, maxHistory)),
		RescaleHistory:     setting(r, "web.adaptive-scheduler.rescale-history.size", 100, integer(1, maxHistory)),
	}
	s.HeartbeatInterval, s.HeartbeatTimeout = r.heartbeat()
	return s
}

func (r *configReader) scheduling(reactive bool) Scheduling {
	wait, stabilization := 5*time.Minute, time.Second
	if reactive {
		wait, stabilization = Forever, 0
	}
	return Scheduling{
		Live:                    setting(r, "rescale-mode", "live", choice("live", "restart")) == "live",
		WaitTimeout:             setting(r, waitTimeoutKey, wait, parseTimeout),
		SubmissionStabilization: setting(r, submissionKey, stabilization, ParseDuration),
		ExecutingStabilization:  setting(r, executingKey, time.Second, ParseDuration),
		Cooldown:                setting(r, cooldownKey, 0, ParseDuration),
		MaxCheckpointFailures:   setting(r, triggerFailureKey, 2, integer(1, math.MaxInt32)),
		MaxTriggerDelay:         setting(r, triggerDelayKey, 30*time.Second, ParseDuration),
	}
}

func (r *configReader) checkpointing() Checkpointing {
	const retain = "RETAIN_ON_CANCELLATION"
	setting(r, checkpointPrefix+"mode", "", choice("EXACTLY_ONCE"))
	retention := setting(r, checkpointPrefix+"externalized-checkpoint-retention", "",
		choice("NO_EXTERNALIZED_CHECKPOINTS", "DELETE_ON_CANCELLATION", retain))
	return Checkpointing{
		Interval:             setting(r, checkpointPrefix+"interval", 2*time.Second, parseCheckpointInterval),
		MinPause:             setting(r, checkpointPrefix+"min-pause", 0, ParseDuration),
		Timeout:              setting(r, checkpointPrefix+"timeout", 10*time.Minute, durationFrom(minCheckpointInterval)),
		TolerableFailures:    setting(r, checkpointPrefix+"tolerable-failed-checkpoints", 0, integer(0, math.MaxInt32)),
		Retained:             setting(r, retainedKey, 1, integer(1, maxHistory)),
		History:              setting(r, "web.checkpoints.history", 10, integer(1, maxHistory)),
		Dir:                  setting(r, CheckpointDirKey, "", parseFolder),
		SavepointDir:         setting(r, SavepointDirKey, "", parseFolder),
		RetainOnCancellation: retention == retain,
	}
}

func (r *configReader) heartbeat() (interval, timeout time.Duration) {
	const intervalKey, timeoutKey = "heartbeat.interval", "heartbeat.timeout"
	timeout = setting(r, timeoutKey, 5*time.Second, durationFrom(shortestHeartbeatTimeout))
	interval = setting(r, intervalKey, min(time.Second, timeout/heartbeatsPerTimeout), durationFrom(time.Millisecond))
	if timeout <= interval {
		r.conflict(timeoutKey, intervalKey, "%s (%v) must be longer than %s (%v)", timeoutKey, timeout, intervalKey, interval)
	}
	return interval, timeout
}

// parseOptionalParallelism takes Flink's -1 for "not set".
func parseOptionalParallelism(text string) (int, error) {
	if text == "-1" {
		return 0, nil
	}
	return parseParallelism(text)
}

// parseTimeout takes any negative duration for Forever, as Flink does.
func parseTimeout(text string) (time.Duration, error) {
	magnitude, negative := strings.CutPrefix(text, "-")
	if d, err := ParseDuration(magnitude); err == nil && negative && d > 0 {
		return Forever, nil
	}
	return ParseDuration(text)
}

func parseCheckpointInterval(text string) (time.Duration, error) {
	d, err := ParseDuration(text)
	if d > 0 && d < minCheckpointInterval {
		return 0, fmt.Errorf("must be at least %v, or 0 for no periodic checkpoints, not %v", minCheckpointInterval, d)
	}
	return d, err
}

// parseFolder takes a path, a local file: URL or an s3:// location. It refuses other URLs, which would be taken for relative paths.
func parseFolder(text string) (string, error) {
	for _, prefix := range []string{"file://localhost/", "file:///", "file:/"} {
		if path, ok := strings.CutPrefix(text, prefix); ok && !strings.HasPrefix(path, "/") {
			return parseText("/" + path)
		}
	}
	if err := blobpath.Check(text); err != nil {
		return "", err
	}
	return parseText(text)
}
