package machine

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func second(n int64) time.Time { return time.Unix(n, 0) }

func wantWake(t *testing.T, turn *Turn, at time.Time) {
	t.Helper()
	if diff := cmp.Diff([]Effect{Wake{At: at}}, turn.Finish()); diff != "" {
		t.Error(diff)
	}
}

func TestATurnAsksForItsEarliestDeadline(t *testing.T) {
	turn := &Turn{Now: second(10)}
	if !turn.Due(second(10)) || turn.Due(second(30)) || turn.Due(second(20)) {
		t.Error("a deadline is due from its own time on, and not before")
	}
	turn.WakeAt(time.Time{})
	wantWake(t, turn, second(20))
	if effects := turn.Finish(); len(effects) > 0 {
		t.Errorf("the next turn begins with %v", effects)
	}
}

func TestAPeriodicDutyAlwaysAsksForItsNextTime(t *testing.T) {
	var turn Turn
	var next time.Time
	for _, step := range []struct {
		now, wake int64
		due       bool
	}{{10, 15, true}, {12, 15, false}, {15, 20, true}, {99, 104, true}} {
		if turn.Now = second(step.now); turn.Every(&next, 5*time.Second) != step.due {
			t.Errorf("at %d, due is not %t", step.now, step.due)
		}
		wantWake(t, &turn, second(step.wake))
	}
}

func TestTrackSeparatesOnePartsWakeUp(t *testing.T) {
	var turn Turn
	turn.WakeAt(second(1))
	if got := turn.Track(func() { turn.WakeAt(second(2)) }); !got.Equal(second(2)) {
		t.Errorf("the part asked for %s", got)
	}
	wantWake(t, &turn, second(1))
}
