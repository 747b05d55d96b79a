package scheduler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Shortage says what a job lacks to start, or to rescale, and how to provide it. It is empty if the job lacks nothing.
func (s *Scheduler) Shortage() string {
	switch {
	case s.State() != store.WaitingForResources:
		return s.refusal
	case len(s.slots) >= s.needs.sufficient():
		return s.misfit()
	}
	return s.describeShortage()
}

// lacksFunctions reports whether no taskmanager can run the graph in force.
func (s *Scheduler) lacksFunctions() bool {
	return s.coverage.Unmet && slices.Equal(s.coverage.Functions, s.functions)
}

func (s *Scheduler) describeTimeout() string {
	const orWait = ", or raise jobmanager.adaptive-scheduler.submission.resource-wait-timeout"
	if overreach := s.needs.describeOverreach(); overreach != "" {
		return overreach
	}
	if s.lacksFunctions() {
		return fmt.Sprintf("after %s of waiting, %s%s", s.timers.WaitTimeout, DescribeUnmet(s.coverage), orWait)
	}
	remedy := "add taskmanagers"
	if len(s.functions) > 0 {
		remedy += " that have " + nameFunctions(s.functions)
	}
	return fmt.Sprintf("the job needs %d slots, the sum of its slot-sharing groups' minimums, and so many were not free within %s; %s%s",
		s.needs.sufficient(), s.timers.WaitTimeout, remedy, orWait)
}

func (s *Scheduler) describeShortage() string {
	if overreach := s.needs.describeOverreach(); overreach != "" {
		return overreach
	}
	if s.lacksFunctions() {
		return DescribeUnmet(s.coverage)
	}
	sufficient, inReach := s.needs.sufficient(), len(s.slots)
	if s.coverage.Spare < sufficient { // Otherwise it answers an earlier minimum.
		inReach = max(inReach, s.coverage.Spare)
	}
	lack := fmt.Sprintf("the job needs %d more slots", sufficient-inReach)
	if sufficient-inReach == 1 {
		lack = "the job needs 1 more slot"
	}
	if inReach > 0 {
		lack += fmt.Sprintf(" to reach its minimum of %d", sufficient)
	}
	if len(s.functions) == 0 {
		return lack + "; start a taskmanager with 'neap taskmanager'"
	}
	return fmt.Sprintf("%s, on taskmanagers that have %s; start one from a program that registers %s",
		lack, nameFunctions(s.functions), pronoun(s.functions))
}

// DescribeUnmet says why no taskmanager can run a graph, and what to do about it.
func DescribeUnmet(coverage protocol.Coverage) string {
	switch {
	case len(coverage.Missing) == 0:
		return fmt.Sprintf("no single taskmanager has all of %s; start one from a program that registers them all", nameFunctions(coverage.Functions))
	case len(coverage.Missing) < len(coverage.Functions):
		return fmt.Sprintf("no taskmanager has %s; start one from a program that registers %s, and the job's other functions too",
			nameFunctions(coverage.Missing), pronoun(coverage.Missing))
	}
	return fmt.Sprintf("no taskmanager has %s; start one from a program that registers %s", nameFunctions(coverage.Missing), pronoun(coverage.Missing))
}

// nameFunctions gives, for instance, `the Go functions "score" (process) and "pager" (sink)`.
func nameFunctions(functions []string) string {
	names := make([]string, len(functions))
	for i, function := range functions {
		operator, name, _ := strings.Cut(function, " ")
		names[i] = fmt.Sprintf("%q (%s)", name, operator)
	}
	last := len(names) - 1
	if last == 0 {
		return "the Go function " + names[0]
	}
	return "the Go functions " + strings.Join(names[:last], ", ") + " and " + names[last]
}

func pronoun(functions []string) string {
	if len(functions) == 1 {
		return "it"
	}
	return "them"
}

// noteWaiting keeps the stored reason true. It follows every step.
func (s *Scheduler) noteWaiting() {
	reason := s.Shortage()
	if reason == "" && s.State() == store.WaitingForResources {
		reason = fmt.Sprintf("the job has enough slots, and waits up to %s in case more arrive; "+
			"to start sooner, lower jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout", s.timers.SubmissionStabilization)
	}
	if reason != s.schedule.Waiting {
		s.schedule.Waiting, s.changed = reason, true
	}
}
