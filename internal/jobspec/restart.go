package jobspec

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// restartSpellings maps Flink's other names for the strategies.
var restartSpellings = map[string]RestartKind{
	"off": NoRestart, "disable": NoRestart,
	"fixeddelay": FixedDelay, "failurerate": FailureRate, "exponentialdelay": ExponentialDelay,
}

func parseRestartKind(text string) (RestartKind, error) {
	if kind, ok := restartSpellings[strings.ToLower(text)]; ok {
		return kind, nil
	}
	name, err := choice(string(NoRestart), string(FixedDelay), string(FailureRate), string(ExponentialDelay))(text)
	return RestartKind(name), err
}

func restartKey(kind RestartKind, name string) string {
	return restartPrefix + string(kind) + "." + name
}

func (r *configReader) restart() Restart {
	kind := setting(r, restartTypeKey, DefaultRestart, parseRestartKind)
	selected := cmp.Or(kind, ExponentialDelay)
	strategies := map[RestartKind]Restart{
		FixedDelay: {
			Attempts: setting(r, restartKey(FixedDelay, "attempts"), 1, integer(0, math.MaxInt32)),
			Delay:    setting(r, restartKey(FixedDelay, "delay"), time.Second, ParseDuration),
		},
		FailureRate: {
			Attempts: setting(r, restartKey(FailureRate, "max-failures-per-interval"), 1, integer(1, math.MaxInt32)),
			Interval: setting(r, restartKey(FailureRate, "failure-rate-interval"), time.Minute, durationFrom(time.Millisecond)),
			Delay:    setting(r, restartKey(FailureRate, "delay"), time.Second, ParseDuration),
		},
		ExponentialDelay: r.exponentialDelay(),
	}
	for _, other := range slices.Sorted(maps.Keys(strategies)) {
		if other != selected {
			r.refuseKeysOf(other)
		}
	}
	restart := strategies[selected]
	restart.Kind = kind
	return restart
}

func (r *configReader) exponentialDelay() Restart {
	initialKey, maxKey := restartKey(ExponentialDelay, "initial-backoff"), restartKey(ExponentialDelay, "max-backoff")
	positive := durationFrom(time.Millisecond)
	restart := Restart{
		Delay:      setting(r, initialKey, time.Second, positive),
		MaxBackoff: setting(r, maxKey, time.Minute, positive),
		Multiplier: setting(r, restartKey(ExponentialDelay, "backoff-multiplier"), 1.5, number(1, math.Inf(1))),
		Jitter:     setting(r, restartKey(ExponentialDelay, "jitter-factor"), 0.1, number(0, 1)),
		ResetAfter: setting(r, restartKey(ExponentialDelay, "reset-backoff-threshold"), time.Hour, positive),
		Attempts:   setting(r, restartKey(ExponentialDelay, "attempts-before-reset-backoff"), math.MaxInt32, integer(1, math.MaxInt32)),
	}
	if restart.Delay > restart.MaxBackoff {
		r.conflict(initialKey, maxKey, "initial-backoff (%v) must not be longer than max-backoff (%v)", restart.Delay, restart.MaxBackoff)
	}
	return restart
}

// refuseKeysOf reports the first key that is set for a strategy which is not selected.
func (r *configReader) refuseKeysOf(kind RestartKind) {
	for _, key := range slices.Sorted(maps.Keys(r.config)) {
		if strings.HasPrefix(key, restartKey(kind, "")) {
			r.conflict(key, restartTypeKey, "has no effect, because that strategy is not selected; set %s: %s", restartTypeKey, kind)
			return
		}
	}
}
