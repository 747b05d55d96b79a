package runner

import (
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
)

// openOperations lists those whose completion the dispatcher has not stored.
func (r *Runner) openOperations() []protocol.QueuedOperation {
	first := r.assignment.Operation
	if first == nil {
		return nil
	}
	return append([]protocol.QueuedOperation{first.Queued()}, r.assignment.Queued...)
}

// unrecorded returns the operation that has ended here, and is still open to the dispatcher.
func (r *Runner) unrecorded() (protocol.QueuedOperation, bool) {
	if done := r.scheduler.Done(); done != nil {
		for _, op := range r.openOperations() {
			if op.Trigger == done.Trigger {
				return op, true
			}
		}
	}
	return protocol.QueuedOperation{}, false
}

// mayTakeOperation is false until the dispatcher has stored the last one's end. The schedule
// holds only one completion, and an operation whose completion was overwritten would run again.
func (r *Runner) mayTakeOperation() bool {
	done := r.scheduler.Done()
	_, open := r.unrecorded()
	return r.assignment.Operation != nil && !open && (done == nil || done.Seen.Before(r.assignment.Stamp))
}

// slotShortage says why no operation can proceed until the job gets more slots, or returns "".
func (r *Runner) slotShortage() string {
	shortage := r.scheduler.Shortage()
	if shortage == "" || !r.demandAnswered() {
		return ""
	}
	return "the job is waiting for slots: " + shortage + ", and try again"
}

// refuseQueued fails an operation that would otherwise hang behind one that awaits slots.
// That one has done nothing yet, so it is let go, and taken again once the refusal is stored.
func (r *Runner) refuseQueued() {
	shortage := r.slotShortage()
	if shortage == "" {
		return
	}
	open := r.openOperations()
	if i := slices.IndexFunc(open, func(op protocol.QueuedOperation) bool { return !op.AwaitSlots }); i >= 0 {
		r.completeOperation(protocol.Completion{Trigger: open[i].Trigger, Failure: shortage})
	}
}
