package sim

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

type flowID struct {
	run    protocol.Run
	number protocol.DeploymentID
}

// flow is the data connections of one deployment.
//
// Records do not travel one by one. Once a barrier has left every source, each
// taskmanager takes in the records before it, which is what alignment comes to.
type flow struct {
	w      *world
	layout protocol.Layout
	hosts  []protocol.TaskManagerID
	// members have started the deployment, in that order. After a move, some only gave.
	members []*execution
	// severed lists the hosts that have stopped, died or been cut off.
	severed []protocol.TaskManagerID
	cuts    map[protocol.CheckpointID]*cut
}

// cut is a barrier's place in every split.
type cut struct {
	barrier protocol.Barrier
	at      positions
	// passed counts the splits that have sent the barrier.
	passed int
}

func (w *world) flowOf(run protocol.Run, layout protocol.Layout) *flow {
	id := flowID{run, layout.Number}
	if w.flows[id] == nil {
		w.flows[id] = &flow{w: w, layout: layout, hosts: layout.TaskManagers(), cuts: map[protocol.CheckpointID]*cut{}}
	}
	return w.flows[id]
}

func (f *flow) connected() bool { return f.joined(f.hosts) }

func (f *flow) joined(ids []protocol.TaskManagerID) bool {
	return !slices.ContainsFunc(ids, func(id protocol.TaskManagerID) bool {
		return !slices.ContainsFunc(f.members, func(member *execution) bool { return member.id == id })
	})
}

func (f *flow) join(e *execution) {
	if slices.ContainsFunc(f.members, func(other *execution) bool { return other.id == e.id }) {
		f.w.violate(OneGroupOwner, "%s starts deployment %d of job %s a second time", e.id, f.layout.Number, e.job.id)
	}
	f.members = append(f.members, e)
	for _, member := range f.members {
		member.after(f.w.moment(), member.proceed)
	}
	for _, id := range e.peers() {
		alive := slices.ContainsFunc(f.w.processes, func(p *process) bool { return p.name == string(id) })
		if !alive || slices.Contains(f.severed, id) {
			e.after(f.w.between(500*time.Millisecond, 2*time.Second), func() { e.lose(id) })
		}
	}
}

func (f *flow) sever(id protocol.TaskManagerID) {
	if slices.Contains(f.hosts, id) {
		f.severed = append(f.severed, id)
	}
	for _, member := range f.members {
		member.after(f.w.between(time.Millisecond, pick(f.w, 20*time.Millisecond, 2*time.Second)), func() { member.lose(id) })
	}
}

func (f *flow) pass(barrier protocol.Barrier, split, position int) {
	c := f.cuts[barrier.Checkpoint]
	if c == nil {
		c = &cut{barrier: barrier}
		f.cuts[barrier.Checkpoint] = c
	}
	c.at[split] = position
	if c.passed++; c.passed == splitCount {
		for _, member := range f.members {
			member.after(f.w.between(time.Millisecond, pick(f.w, 20*time.Millisecond, 600*time.Millisecond)), func() { member.align(c) })
		}
	}
}
