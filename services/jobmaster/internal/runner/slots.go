package runner

import (
	"slices"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// offerSlots tells the scheduler of the slots that it may use.
func (r *Runner) offerSlots() {
	if usable := r.usableSlots(); !slices.Equal(usable.Slots, r.offered.Slots) || !usable.Coverage.Equal(r.offered.Coverage) {
		r.offered = usable
		r.schedule(usable)
	}
}

// usableSlots is those granted, less those that the runner knows better about. A grant
// that was made for another graph's functions is of no use unless they include this one's.
func (r *Runner) usableSlots() scheduler.SlotsChanged {
	usable := r.offered // Until a dispatcher has made a grant, the job keeps what it has.
	if r.assignment.Granted {
		usable = scheduler.SlotsChanged{Slots: r.assignment.Slots, Coverage: r.assignment.Coverage}
	}
	if !protocol.HasFunctions(usable.Coverage.Functions, r.functions) {
		usable.Slots = nil
	}
	usable.Slots = slices.DeleteFunc(slices.Clone(usable.Slots), func(slot protocol.Slot) bool {
		p := r.peers[slot.TaskManager]
		return p != nil && (p.gone() || p.report.Draining)
	})
	return usable
}

// demandAnswered reports whether the grant was made for the graph in force.
func (r *Runner) demandAnswered() bool {
	return r.assignment.Granted && slices.Equal(r.assignment.Coverage.Functions, r.functions)
}

type measurement struct {
	checkpoint protocol.CheckpointID
	plan       *plan.Plan
}

// offerStateSize tells the scheduler how much state its next layout must have room for.
func (r *Runner) offerStateSize() {
	now := measurement{r.coordinator.LatestID(), r.plan}
	manifest, inherited := r.restorePoint()
	if now == r.measured || manifest == nil {
		return
	}
	r.measured = now
	bytes := map[string]int64{}
	for _, part := range manifest.Parts {
		for vertex, size := range part.KeyedBytes {
			if inherited == nil || !slices.Contains(inherited.DropState, vertex) {
				bytes[vertex] += size
			}
		}
	}
	r.schedule(scheduler.StateMeasured{Bytes: bytes})
}
