package process_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/neap-stream/neap/pkg/sdk"
)

type naiveTimer struct {
	clock sdk.Clock
	at    int64
}

// naiveKey is the model of one key.
type naiveKey struct {
	value int64
	found bool
	list  []string
	pairs map[int64]int64
	// timers has the event time of the call that set each.
	timers    map[naiveTimer]int64
	eventTime int64
	reports   []string
	rejected  int
}

func (k *naiveKey) setValue(n int64)         { k.value, k.found = n, true }
func (k *naiveKey) clearValue()              { k.value, k.found = 0, false }
func (k *naiveKey) appendList(word string)   { k.list = append(k.list, word) }
func (k *naiveKey) dropList(n int)           { k.list = k.list[max(0, min(n, len(k.list))):] }
func (k *naiveKey) clearList()               { k.list = nil }
func (k *naiveKey) setPair(key, value int64) { k.pairs[key] = value }
func (k *naiveKey) deletePair(key int64)     { delete(k.pairs, key) }
func (k *naiveKey) clearPairs()              { clear(k.pairs) }

func (k *naiveKey) deleteOddPairs() {
	maps.DeleteFunc(k.pairs, func(key, _ int64) bool { return key&1 == 1 })
}

func (k *naiveKey) timer(clock sdk.Clock, at int64, set bool) {
	t := naiveTimer{clock: clock, at: at}
	if _, has := k.timers[t]; !set {
		delete(k.timers, t)
	} else if !has {
		k.timers[t] = k.eventTime
	}
}

func (k *naiveKey) report(what string) {
	var pairs []int64
	for _, key := range slices.Sorted(maps.Keys(k.pairs)) {
		pairs = append(pairs, key, k.pairs[key])
	}
	three, hasThree := k.pairs[3]
	k.reports = append(k.reports, fmt.Sprintln(what, k.value, k.found, len(k.list), k.list, len(k.pairs), pairs, three, hasThree))
}

// call works on a copy, which it keeps if all goes well.
func (k *naiveKey) call(eventTime int64, work func(effects) error) {
	trial := *k
	trial.list, trial.pairs, trial.timers, trial.eventTime = slices.Clone(k.list), maps.Clone(k.pairs), maps.Clone(k.timers), eventTime
	if work(&trial) == nil {
		*k = trial
	} else {
		k.rejected++
	}
}

func (k *naiveKey) take(clock sdk.Clock, until int64) (at, setAt int64, found bool) {
	for t, eventTime := range k.timers {
		if t.clock == clock && t.at <= until && (!found || t.at < at) {
			at, setAt, found = t.at, eventTime, true
		}
	}
	if found {
		delete(k.timers, naiveTimer{clock: clock, at: at})
	}
	return at, setAt, found
}

func (k *naiveKey) empty() bool { return !k.found && len(k.list)+len(k.pairs)+len(k.timers) == 0 }
