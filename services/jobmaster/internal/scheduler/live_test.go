package scheduler

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// warming returns a job that has begun, at 1s, to move from two slots to three.
func warming(t *testing.T) *rig {
	t.Helper()
	p := planOf(bounded("a", 1, 8))
	p.Settings.Scheduling.Live = true
	r := running(t, p, 2)
	r.on(slots(3), "wake 1s")
	r.at("1s").on(Tick{}, "warm 2 [3], Rescaling")
	return r
}

func cutting(t *testing.T) *rig {
	t.Helper()
	r := warming(t)
	r.on(Warmed{CutFrom: 5}, "cut 2")
	return r
}

func TestAMoveEndsWithItsCutAndIsRecordedAsLive(t *testing.T) {
	r := cutting(t)
	r.on(CheckpointCompleted{ID: 4}, "")
	r.at("2s").on(CheckpointCompleted{ID: 5}, "Executing, deploy [3]")
	r.play(TasksRunning{RestoredBytes: 900, Pause: 7 * time.Millisecond})
	schedule, history := r.Snapshot()
	got := history.Rescales[1]
	if !got.Live || got.Status != store.RescaleCompleted || got.Deployment != 2 || got.Restored != 5 || got.BytesMoved != 900 || got.Pause != 7*time.Millisecond {
		t.Errorf("the rescale is %+v", got)
	}
	if schedule.Move != nil || schedule.Rescales != 1 || schedule.Restarts != 0 || !schedule.Timestamps[protocol.StatusRestarting].IsZero() {
		t.Errorf("the schedule is %+v", schedule)
	}
}

func TestFourSlotsToFiveMovesAFifthOfTheKeyGroups(t *testing.T) {
	p := planOf(bounded("a", 1, 5))
	p.Settings.Scheduling.Live = true
	r := running(t, p, 4)
	r.play(slots(5))
	before, _ := r.Layout()
	old, _ := before.Chains[0].KeyGroups.Owners(128)
	next, _ := r.Move().Layout.Chains[0].KeyGroups.Owners(128)
	moved := 0
	for group := range old {
		if before.Chains[0].Slots[old[group]] != r.Move().Layout.Chains[0].Slots[next[group]] {
			moved++
		}
	}
	if moved != 25 {
		t.Errorf("%d of 128 key groups move", moved)
	}
}

func TestNewSlotsQueueBehindAMove(t *testing.T) {
	r := warming(t)
	r.on(slots(8), "")
	r.play(Warmed{CutFrom: 5})
	r.on(CheckpointCompleted{ID: 5}, "Executing, deploy [3], wake 31s")
	r.on(TasksRunning{}, "warm 3 [8], Rescaling")
}

func TestAMoveThatFailsToWarmLeavesTheJobRunningAndBacksOff(t *testing.T) {
	r := warming(t)
	r.on(MoveFailed{Failure: &boom}, "Executing, resume, wake 2s")
	r.at("2s").on(Tick{}, "warm 3 [3], Rescaling")
	r.on(MoveFailed{Failure: &boom}, "Executing, resume, wake 4s")
	if schedule, history := r.Snapshot(); schedule.Restarts != 0 || len(history.Exceptions) != 0 || len(history.Rescales) != 1 {
		t.Errorf("it left %+v and %+v", schedule, history)
	}
	r.on(slots(1), "wake 4s, halt, wake 32s") // Someone waits for the slot.
}

func TestAMoveWhoseSlotGoesIsReplacedUntilItCuts(t *testing.T) {
	warming(t).on(slots(1), "Executing, resume, wake 2s, warm 3 [1], Rescaling")
	cutting(t).on(slots(1), "")
}

func TestACutEndsOnlyInResumeOrRecovery(t *testing.T) {
	for _, test := range []struct {
		event    Event
		restarts int
	}{{CheckpointFailed{}, 0}, {MoveFailed{}, 0}, {TasksInterrupted{}, 0}, {MoveFailed{Failure: &boom}, 1}, {TaskFailed{Failure: boom}, 1}} {
		r := cutting(t)
		r.on(test.event, "Restarting, stop")
		r.play(TasksStopped{}, Built{})
		if layout, _ := r.Layout(); layout.Number != 3 || r.Restarts() != test.restarts || r.Move() != nil {
			t.Errorf("%T led to deployment %d after %d failures", test.event, layout.Number, r.Restarts())
		}
	}
}

func TestASuccessorGoesByWhatIsStoredOfAMove(t *testing.T) {
	warming(t).successor().on(Start{Restore: 4}, "Executing, deploy [2]")
	cutting(t).successor().on(Start{Restore: 4}, "Restarting, stop")
	cutting(t).successor().on(Start{Restore: 5}, "Executing, deploy [3]")
	cutting(t).successor().on(Start{Restore: 6}, "Executing, deploy [3]")
}
