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
	// Flaw is empty, unless the run is to show that a check can fail.
	Flaw Flaw
}

// Flaw is a way to break a model.
type Flaw string

// The flaws.
const (
	NoFencing          Flaw = "the store takes a write under any epoch"
	CommitEarly        Flaw = "sinks commit when they answer a barrier"
	ClaimEveryFunction Flaw = "taskmanagers announce functions that they lack"
	ClaimEndlessRoom   Flaw = "taskmanagers announce no budget"
	IgnoredGroups      Flaw = "graphs lose their slot-sharing groups"
	StaleJobFile       Flaw = "dispatchers restart with the old job file"
	KeptState          Flaw = "tasks keep state that is to be dropped"
	AllowEveryPath     Flaw = "dispatchers allow every path"
	HarmlessDamage     Flaw = "a damaged savepoint reads as a whole one"
	EmptyRecords       Flaw = "a damaged record of checkpoints reads as an empty one"
	HiddenOutages      Flaw = "a blocked sink does not say so"
	MuteSinks          Flaw = "a full sink asks for no checkpoint"
	LostSamples        Flaw = "no sample is sent"
)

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
	OneLeader        Rule = "only one leader's writes land"
	OneSlotOwner     Rule = "a slot has one owner"
	OneGroupOwner    Rule = "a key group has one owner"
	RightFunctions   Rule = "tasks start only where their functions are"
	NothingLost      Rule = "nothing acknowledged is lost"
	NoRerun          Rule = "no ended job reruns"
	FilesKept        Rule = "no needed file is deleted"
	ExactOutput      Rule = "committed output has no gap or repeat"
	SoundMove        Rule = "a cut finds its standbys warm, and ends in promotion or recovery"
	Seamless         Rule = "without faults, no record is read twice and no failure is recorded"
	RightAnswers     Rule = "requests and jobs end as they should"
	SoundMachines    Rule = "no service panics, spins or gives up"
	RightPlaces      Rule = "a layout keeps to slot-sharing groups and state budgets"
	RightState       Rule = "tasks start from the newest checkpoint, less the state that the user drops"
	RightRefusals    Rule = "a request that must be refused is, with its cause"
	PatientWithSinks Rule = "a checkpoint waits for a blocked sink"
	SoundFigures     Rule = "activity and advice are within their ranges"
	Settles          Rule = "the cluster settles once faults stop"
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

// canShow spares the runs that lack the feature which a flaw breaks.
func (w *world) canShow(flaw Flaw) bool {
	switch flaw {
	case StaleJobFile:
		return w.own != nil && w.own.application
	case EmptyRecords:
		return w.suffersDamage
	case HiddenOutages:
		return w.onlyOutages
	case ClaimEndlessRoom:
		return w.usesBudgets
	case LostSamples:
		return w.usesSamples
	default:
		return true
	}
}

func (w *world) play() {
	defer func() {
		if cause := recover(); cause != nil {
			w.violate(SoundMachines, "panic: %v\n%s", cause, debug.Stack())
		}
	}()
	w.drawRun()
	w.startCluster()
	w.client.plan()
	if !w.canShow(w.options.Flaw) {
		return
	}
	w.planIncidents()
	w.runUntil(stormLength)
	w.calm()
	w.awaitRest()
}
