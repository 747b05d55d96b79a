package execution

import (
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
)

// successor is a standby, as the execution that it is to replace on the same taskmanager sees it.
type successor struct {
	layout protocol.Layout
	owners placement
	links  *exchange.Handovers
	// deliver never blocks.
	deliver func(handover)
}

// handover is what one host of the previous layout held at the cut.
type handover struct {
	from protocol.TaskManagerID
	// states has the logs of the key groups that come from another taskmanager. One that it leaves out is empty.
	states []snapshot.State
	// live has those that stay.
	live map[groupID]*state.Group
	// bytes is how much came over the network.
	bytes int64
}

// taskEnded is the last act of each task's goroutine. The last of them hands over, since the supervisor
// may be waiting for a disk. Only then does the supervisor get the cut's snapshots.
func (e *Execution) taskEnded(locals []localTask) {
	e.mu.Lock()
	e.running--
	last, cut := e.running == 0, e.atCut
	e.mu.Unlock()
	if !last {
		return
	}
	if len(cut) == len(locals) && e.tasksCtx.Err() == nil {
		e.guard(func() error {
			e.handOver(cut, locals)
			return nil
		})
	}
	e.mu.Lock()
	e.snapshots, e.atCut = append(e.snapshots, cut...), nil
	e.mu.Unlock()
	e.wake()
}

func (e *Execution) handOver(cut []task.Snapshot, locals []localTask) {
	barrier := cut[0].Barrier
	next := e.shelf.successorFor(barrier.Cut)
	if next == nil {
		return
	}
	var states []snapshot.State
	for _, taken := range cut {
		states = append(states, taken.States[0])
	}
	base := e.shelf.held(barrier.Base)
	for _, to := range next.layout.TaskManagers() {
		if to == e.host.ID {
			continue
		}
		message, err := snapshot.EncodeHandover(next.share(to, states, base), exchange.MaxHandover)
		if err != nil {
			e.host.Log.Warn("the rescale waits for its checkpoint", "job", e.run.Job, "taskmanager", to, "error", err)
			continue
		}
		next.links.Send(to, message)
	}
	live := map[groupID]*state.Group{}
	for _, local := range locals {
		if local.keyed == nil {
			continue
		}
		for number, group := range local.keyed.Disband() {
			if id := (groupID{local.chain.ID(), number}); next.owners.hostOf(id) == e.host.ID {
				live[id] = group
			}
		}
	}
	for i := range states {
		states[i].KeyGroups = nil
	}
	next.deliver(handover{from: e.host.ID, states: states, live: live})
}

// share leaves out the key groups that go elsewhere, and the data that the receiver has had from the base.
func (s *successor) share(to protocol.TaskManagerID, states []snapshot.State, base *snapshot.Held) []snapshot.State {
	shared := slices.Clone(states)
	for i, whole := range states {
		shared[i].KeyGroups = nil
		for _, log := range whole.KeyGroups {
			if s.owners.hostOf(groupID{whole.Vertex, log.Group}) == to {
				shared[i].KeyGroups = append(shared[i].KeyGroups, base.Without(whole.Vertex, log))
			}
		}
	}
	return shared
}
