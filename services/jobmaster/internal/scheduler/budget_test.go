package scheduler

import (
	"fmt"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// budgeted offers one slot on each of some taskmanagers, which hold 1000 bytes each.
func budgeted(first, last int) (offer SlotsChanged) {
	for i := first; i <= last; i++ {
		offer.Slots = append(offer.Slots, protocol.Slot{TaskManager: protocol.TaskManagerID(fmt.Sprint("tm", i)), StateBudget: 1000})
	}
	return offer
}

func TestAJobStaysOrWaitsWhileItsStateWouldNotFit(t *testing.T) {
	for _, live := range []bool{true, false} {
		p := planOf(bounded("a", 1, 4))
		p.Settings.Scheduling.Live = live
		r := newRig(t, p)
		r.play(budgeted(1, 4), Start{}, Built{}, TasksRunning{}, StateMeasured{Bytes: map[string]int64{"v0": 2500}})
		r.on(budgeted(1, 2), "wake 1s")
		wantReason := func(part string) {
			t.Helper()
			if schedule, _ := r.Snapshot(); !strings.Contains(schedule.Waiting, part) || (part == "") != (schedule.Waiting == "") {
				t.Fatalf("the reason is %q, want %q", schedule.Waiting, part)
			}
		}
		wantReason("tm1 would hold about 1.2 KiB, and its budget is 1000 B")
		r.play(budgeted(1, 4))
		wantReason("")

		r.play(budgeted(1, 2), TasksInterrupted{}, TasksStopped{})
		r.wantState(store.WaitingForResources)
		wantReason("does not fit")
		r.on(budgeted(3, 5), "CreatingExecutionGraph, build")
	}
}
