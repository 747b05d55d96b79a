package execution

import (
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// taskListener is an Execution as its tasks see it.
type taskListener Execution

func (l *taskListener) Reached(taken task.Snapshot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if taken.Barrier.Cut != 0 {
		l.atCut = append(l.atCut, taken)
		return
	}
	l.snapshots = append(l.snapshots, taken)
	(*Execution)(l).wake()
}

func (l *taskListener) GaveUp(checkpoint protocol.CheckpointID, waited time.Duration) {
	(*Execution)(l).answer(protocol.Ack{
		Checkpoint: checkpoint, Blameless: true,
		Declined: fmt.Sprintf("a task waited %s for the barrier on one of its inputs", waited),
	})
}

func (l *taskListener) Exhausted() {
	(*Execution)(l).update(func(status *worker.Progressed) {
		l.unfinished--
		status.Exhausted = l.unfinished == 0
	})
}

func (l *taskListener) Needs(checkpoint protocol.CheckpointID) {
	(*Execution)(l).update(func(status *worker.Progressed) { status.Needed = max(status.Needed, checkpoint) })
}

func (l *taskListener) Ordered() protocol.CheckpointID {
	return (*Execution)(l).currentOrders().Barrier.Checkpoint
}

func (e *Execution) answer(ack protocol.Ack) {
	e.update(func(status *worker.Progressed) {
		if status.Ack == nil || status.Ack.Checkpoint < ack.Checkpoint {
			status.Ack = &ack
		}
	})
}

func (e *Execution) takeSnapshots() []task.Snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	taken := e.snapshots
	e.snapshots = nil
	return taken
}
