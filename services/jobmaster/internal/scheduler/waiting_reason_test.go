package scheduler

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

func TestAWaitingJobSaysWhatItLacks(t *testing.T) {
	both := []string{"process score", "sink pager"}
	for _, c := range []struct {
		functions []string
		offer     SlotsChanged
		want      string
	}{
		{nil, slots(0), "the job needs 3 more slots; start a taskmanager with 'neap taskmanager'"},
		{nil, SlotsChanged{Coverage: protocol.Coverage{Spare: 1}}, "the job needs 2 more slots to reach its minimum of 3; start"},
		{nil, slots(2), "the job needs 1 more slot to reach its minimum of 3; start"},
		{nil, slots(3), "the job has enough slots, and waits up to 1s in case more arrive"},
		{both, slots(0), `the job needs 3 more slots, on taskmanagers that have the Go functions "score" (process) and "pager" (sink); start`},
		{both, unmet(both, both...), `no taskmanager has the Go functions "score" (process) and "pager" (sink); start one from a program that registers them`},
		{both, unmet(both, both[1]), `no taskmanager has the Go function "pager" (sink); start one from a program that registers it, and the job's other`},
		{both, unmet(both), "no single taskmanager has all of the Go functions"},
		{nil, unmet(both, both...), "the job needs 3 more slots;"}, // The answer is about an earlier graph.
	} {
		p := planOf(bounded("default", 3, 4))
		p.Settings.Scheduling.SubmissionStabilization = time.Second
		r := newRig(t, p)
		r.functions = c.functions
		r.play(Start{}, c.offer)
		if schedule, _ := r.Snapshot(); !strings.HasPrefix(schedule.Waiting, c.want) {
			t.Errorf("the reason is %q, want %q", schedule.Waiting, c.want)
		}
		r.play(Cancel{})
		if schedule, _ := r.Snapshot(); schedule.Waiting != "" {
			t.Errorf("a cancelled job waits because %q", schedule.Waiting)
		}
	}
}

func unmet(functions []string, missing ...string) SlotsChanged {
	return SlotsChanged{Coverage: protocol.Coverage{Functions: functions, Unmet: true, Missing: missing}}
}

func TestAJobThatWaitsTooLongForAFunctionFailsWithItsName(t *testing.T) {
	p := planOf(bounded("default", 1, 1))
	p.Settings.Scheduling.WaitTimeout = time.Minute
	r := newRig(t, p)
	r.functions = []string{"sink pager"}
	r.play(Start{}, unmet(r.functions, r.functions...))
	r.at("1m").play(Tick{})
	if result := r.Result(); result == nil || !strings.Contains(result.Failure, `after 1m0s of waiting, no taskmanager has the Go function "pager"`) {
		t.Errorf("the result is %+v", result)
	}
}
