package jobspec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

// CheckpointDirKey is the config key of a job's own checkpoint folder.
const CheckpointDirKey = "execution.checkpointing.dir"

// SavepointDirKey is the config key of the folder that a job's savepoints go to by default.
const SavepointDirKey = "execution.checkpointing.savepoint-dir"

const (
	adaptivePrefix    = "jobmanager.adaptive-scheduler."
	checkpointPrefix  = "execution.checkpointing."
	restartPrefix     = "restart-strategy."
	restartTypeKey    = restartPrefix + "type"
	waitTimeoutKey    = adaptivePrefix + "submission.resource-wait-timeout"
	submissionKey     = adaptivePrefix + "submission.resource-stabilization-timeout"
	executingKey      = adaptivePrefix + "executing.resource-stabilization-timeout"
	cooldownKey       = adaptivePrefix + "executing.cooldown-after-rescaling"
	triggerFailureKey = adaptivePrefix + "rescale-trigger.max-checkpoint-failures"
	triggerDelayKey   = adaptivePrefix + "rescale-trigger.max-delay"
	retainedKey       = checkpointPrefix + "num-retained"
)

// aliases maps Flink's older names to the current ones.
var aliases = map[string]string{
	adaptivePrefix + "resource-wait-timeout":          waitTimeoutKey,
	adaptivePrefix + "resource-stabilization-timeout": submissionKey,
	adaptivePrefix + "scaling-interval.min":           cooldownKey,
	"state.checkpoints.num-retained":                  retainedKey,
	"state.checkpoints.dir":                           CheckpointDirKey,
	"state.savepoints.dir":                            SavepointDirKey,
	"restart-strategy":                                restartTypeKey,
}

// unusedKeys are Flink's keys that mean nothing to Neap, by the reason.
var unusedKeys = map[string][]string{
	"set " + executingKey + " instead":      {adaptivePrefix + "scaling-interval.max"},
	"set " + triggerFailureKey + " instead": {adaptivePrefix + "scale-on-failed-checkpoints-count"},
	"set " + triggerDelayKey + " instead":   {adaptivePrefix + "max-delay-for-scale-trigger"},
	"start the taskmanager with --slots":    {"taskmanager.numberOfTaskSlots"},
	"set heartbeat.timeout instead":         {"heartbeat.rpc-failure-threshold"},
	"remove it": {
		adaptivePrefix + "min-parallelism-increase", adaptivePrefix + "prefer-minimal-taskmanagers",
		"taskmanager.load-balance.mode", "slot.idle.timeout", "task.cancellation.timeout", "pipeline.auto-watermark-interval",
		checkpointPrefix + "max-concurrent-checkpoints", checkpointPrefix + "unaligned.enabled", checkpointPrefix + "incremental",
		checkpointPrefix + "checkpoints-after-tasks-finish",
		"execution.state-recovery.path", "execution.savepoint.path",
		"execution.state-recovery.ignore-unclaimed-state", "execution.savepoint.ignore-unclaimed-state",
		"execution.state-recovery.claim-mode", "execution.savepoint-restore-mode",
		"execution.state-recovery.from-local", "state.backend.local-recovery",
	},
}

// configKeys lists the current names, in order: a key exists because the settings reader asks for it.
var configKeys = func() []string {
	var r configReader
	r.settings()
	return slices.Compact(slices.Sorted(slices.Values(r.asked)))
}()

// currentKey returns the current name of a config key.
func currentKey(key string) (string, error) {
	if current, ok := aliases[key]; ok {
		return current, nil
	}
	if slices.Contains(configKeys, key) {
		return key, nil
	}
	for remedy, keys := range unusedKeys {
		if slices.Contains(keys, key) {
			return "", errors.New("Neap has no use for this Flink option; " + remedy)
		}
	}
	if near, ok := suggest.Closest(key, slices.Concat(configKeys, slices.Sorted(maps.Keys(aliases)))); ok {
		return "", fmt.Errorf("unknown key; did you mean %q?", near)
	}
	if related := relatedKeys(key); len(related) > 0 {
		return "", errors.New("unknown key; " + suggest.Hint(key, related))
	}
	return "", errors.New("unknown key; docs/jobs.md lists the keys")
}

// relatedKeys returns the keys that end in key, or else those of its family.
func relatedKeys(key string) []string {
	family := key[:strings.LastIndexByte(key, '.')+1]
	var longer, siblings []string
	for _, known := range configKeys {
		switch {
		case strings.HasSuffix(known, "."+key):
			longer = append(longer, known)
		case family != "" && strings.HasPrefix(known, family):
			siblings = append(siblings, known)
		}
	}
	if len(longer) > 0 {
		return longer
	}
	return siblings
}
