// Package sim runs the decision code of a whole cluster on one goroutine, among faults drawn from a seed.
//
// The dispatchers, jobmasters and taskmanagers are the real machines, over the
// real in-memory store and checkpoint format. Clocks, the bus, the disk, the
// client and the tasks are models. A run is a storm of faults, during which
// every [Rule] but [Settles] is checked, and then a calm in which the cluster
// must come to rest.
//
// A run depends on its [Options] alone: nothing here reads the wall clock or
// acts in map order, and tracing draws no random numbers.
package sim

import (
	"fmt"
	"runtime/debug"
	"time"
)

const (
	stormLength = 30 * time.Second
	// retention outlasts every repeat of a submission, which would rightly run again once its job is forgotten.
	retention = 55 * time.Second
	// settleLimit outlasts the longest restart backoff.
	settleLimit = 150 * time.Second
)

// Options picks a run.
type Options struct {
	Seed  uint64
	Trace bool

	// NoFencing and CommitEarly break the models, to show that the checks notice. With the first, the
	// store takes a write under any epoch. With the second, sinks commit when they answer a barrier.
	NoFencing, CommitEarly bool
	// ClaimEveryFunction breaks them too: taskmanagers announce functions that they lack.
	ClaimEveryFunction bool
}

// Outcome is what came of a run.
type Outcome struct {
	// Violation is the first, which ended the run. It is nil if every rule held.
	Violation *Violation
	// Trace is empty unless it was asked for.
	Trace []string
	// Reached counts how often the run met each situation of interest.
	Reached map[string]int
}

// Rule is something that must hold.
type Rule string

// The rules.
const (
	OneLeader      Rule = "only one leader's writes land"
	OneSlotOwner   Rule = "a slot has one owner"
	OneGroupOwner  Rule = "a key group has one owner"
	RightFunctions Rule = "tasks start only where their functions are"
	NothingLost    Rule = "nothing acknowledged is lost"
	NoRerun        Rule = "no ended job reruns"
	FilesKept      Rule = "no needed file is deleted"
	ExactOutput    Rule = "committed output has no gap or repeat"
	SoundMove      Rule = "a cut finds its standbys warm, and ends in promotion or recovery"
	Seamless       Rule = "without faults, no record is read twice and no failure is recorded"
	RightAnswers   Rule = "requests and jobs end as they should"
	SoundMachines  Rule = "no service panics, spins or gives up"
	Settles        Rule = "the cluster settles once faults stop"
)

// Violation is a broken rule.
type Violation struct {
	Rule   Rule
	At     time.Duration
	Detail string
}

func (v *Violation) String() string {
	return fmt.Sprintf("at %.3fs, against %q: %s", v.At.Seconds(), v.Rule, v.Detail)
}

// Run simulates one cluster.
func Run(options Options) Outcome {
	w := newWorld(options)
	w.play()
	return w.outcome
}

func (w *world) play() {
	defer func() {
		if cause := recover(); cause != nil {
			w.violate(SoundMachines, "panic: %v\n%s", cause, debug.Stack())
		}
	}()
	w.startCluster()
	w.client.plan()
	w.planIncidents()
	w.runUntil(stormLength)
	w.calm()
	w.awaitRest()
}
