package execution

import (
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// move stands in for the jobmaster during a live rescale.
type move struct {
	*rig
	layout protocol.Layout
	// standbys has those of every taskmanager, and takers those with tasks, the first subtask's first.
	standbys, takers []*host
	next             worker.Orders
}

// warm starts the standbys, and has them follow an ordinary checkpoint and then a round.
func (r *rig) warm(subtasks string) *move {
	r.t.Helper()
	deployment := r.nextDeployment(subtasks)
	deployment.Previous = &r.hosts[0].deployment.Layout
	m := &move{rig: r, layout: deployment.Layout}
	ids := slices.Concat([]protocol.TaskManagerID{protocol.TaskManagerID(subtasks[:1])}, m.layout.TaskManagers(), deployment.Previous.TaskManagers())
	for i, id := range ids {
		if slices.Index(ids, id) < i {
			continue
		}
		h := r.launch(id, deployment)
		if m.standbys = append(m.standbys, h); slices.Contains(m.layout.TaskManagers(), id) {
			m.takers = append(m.takers, h)
		}
	}
	r.t.Cleanup(func() { r.retire(m.standbys) })
	m.follow()
	m.next.Splits = protocol.SplitTable{"cars": {}}
	for i, split := range m.takers[0].progress().Discovered["cars"] {
		m.next.Splits["cars"][split] = i % len(subtasks)
	}
	r.warming = true
	m.follow()
	r.warming = false
	r.awaitOn(m.standbys, "the splits", func(p worker.Progressed) bool { return p.HasSplits && p.Discovered == nil })
	return m
}

func (m *move) steerStandbys() {
	for _, h := range m.standbys {
		h.Steer(m.next)
	}
}

func (m *move) follow() {
	m.t.Helper()
	m.commit()
	m.next.Follow = m.stored
	m.steerStandbys()
	m.awaitOn(m.standbys, "warm standbys", func(p worker.Progressed) bool { return p.Warm == m.storedID() })
}

// cut returns the cut's checkpoint, which is not stored yet.
func (m *move) cut() *protocol.Manifest {
	m.t.Helper()
	m.next.Cutting, m.cutTo = true, m.layout.Number
	defer func() { m.cutTo = 0 }()
	m.steerStandbys()
	return m.checkpoint()
}

func resumed(p worker.Progressed) bool { return p.Pause > 0 }

func (m *move) awaitTasks() {
	m.t.Helper()
	m.awaitOn(m.takers, "the standbys' tasks", resumed)
	for _, h := range m.standbys {
		if phase := h.progress().Phase; phase != protocol.PhaseDeploying {
			m.t.Fatalf("a standby is %s before its promotion", phase)
		}
	}
}

// promote stores the cut. The old tasks are stopped without hearing of that, so their output is the new ones' to commit.
func (m *move) promote(cut *protocol.Manifest) {
	m.t.Helper()
	old := slices.Concat(m.hosts, m.standbys[len(m.takers):])
	m.stored, m.next.Cut, m.next.Stored = cut, cut, cut.Checkpoint
	m.hosts, m.orders = m.takers, m.next
	m.steer()
	m.retire(old)
	m.await("promoted standbys", func(p worker.Progressed) bool { return p.Phase == protocol.PhaseRunning && resumed(p) })
}

// retire stops some executions, which may hang up on each other.
func (r *rig) retire(hosts []*host) {
	r.t.Helper()
	for _, h := range hosts {
		h.Steer(worker.Orders{Stop: true})
	}
	stopping := &rig{t: r.t, hosts: hosts, orders: worker.Orders{Stop: true}}
	stopping.await("the stop", func(p worker.Progressed) bool { return p.Phase == protocol.PhaseStopped })
}

// moveTo takes a move in which nothing goes wrong.
func (r *rig) moveTo(subtasks string) {
	r.t.Helper()
	m := r.warm(subtasks)
	cut := m.cut()
	m.awaitTasks()
	m.promote(cut)
}

func (r *rig) runOut() {
	r.t.Helper()
	r.exhaust()
	r.commit()
}
