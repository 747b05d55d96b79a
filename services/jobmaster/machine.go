package jobmaster

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/runner"
)

// releaseTimeout bounds the wait for leases to be released on the way out.
const releaseTimeout = 2 * time.Second

// Env is what a Machine's calls act on.
type Env = runner.Env

// Machine is a jobmaster's decisions: which jobs it holds, and a runner for each.
//
// It holds none while the bus is away. It could neither hear that a job has
// moved nor tell a dead taskmanager from a live one, and adopting the jobs
// again afterwards starts every timer afresh.
type Machine struct {
	id     protocol.JobMasterID
	turn   machine.Turn
	keeper *lease.Keeper[Env]

	jobs            map[store.Lease]*job
	alarms          alarms
	dispatcherEpoch protocol.Epoch
	connected       bool
	presenceAt      time.Time
	// exitBy is set once the jobmaster is shutting down.
	exitBy time.Time
}

type job struct {
	assignment protocol.Assignment
	// runner is nil while the lease is not held.
	runner *runner.Runner
	wakeAt time.Time
}

// NewMachine returns a jobmaster with no jobs.
func NewMachine(id protocol.JobMasterID) *Machine {
	m := &Machine{id: id, jobs: map[store.Lease]*job{}}
	m.keeper = lease.NewKeeper[Env](string(id), &m.turn, (*leaseListener)(m))
	return m
}

// Step implements machine.Machine.
func (m *Machine) Step(now time.Time, event machine.Event) []machine.Effect {
	m.turn.Now = now
	m.keeper.Step(event)
	switch event := event.(type) {
	case machine.Tick:
		m.tick()
	case machine.Received:
		m.receive(event)
	case machine.Oversized:
		if directive, ok := event.Message.(protocol.Directive); ok {
			m.tell(directive.Run, event)
		}
	case lease.Outcome[Env]:
		m.settle(event)
	case machine.Connection:
		m.connected, m.presenceAt = event.Up, now
		if !event.Up {
			m.dropAll()
		}
	case machine.Shutdown:
		m.exitBy, m.presenceAt = now.Add(releaseTimeout), now
		m.dropAll()
	}
	if m.turn.Every(&m.presenceAt, protocol.HeartbeatInterval) {
		m.turn.Send(protocol.ToDispatchers, protocol.Presence{JobMaster: m.id, Leaving: m.leaving()})
	}
	if m.leaving() && (m.keeper.Idle() || m.turn.Due(m.exitBy)) {
		m.turn.Do(machine.Exit{})
	}
	return m.turn.Finish()
}

func (m *Machine) leaving() bool { return !m.exitBy.IsZero() }

func (m *Machine) leases() []store.Lease { return slices.Sorted(maps.Keys(m.jobs)) }

func (m *Machine) step(j *job, event machine.Event) {
	if j.runner != nil {
		m.setAlarm(j, m.turn.Track(func() { j.runner.Step(event) }))
	}
}

func (m *Machine) tick() {
	for _, name := range m.takeDue() {
		m.step(m.jobs[name], machine.Tick{})
	}
}

func (m *Machine) receive(event machine.Received) {
	switch message := event.Message.(type) {
	case protocol.Assignment:
		m.assign(message)
	case protocol.Report:
		m.tell(message.Run, event)
	case protocol.RollCall:
		m.presenceAt = m.turn.Now
		for _, name := range m.leases() {
			m.step(m.jobs[name], event)
		}
	case protocol.Farewell:
		for _, name := range m.jobsOn(message.TaskManager) {
			m.step(m.jobs[name], event)
		}
	}
}

func (m *Machine) tell(run protocol.Run, event machine.Event) {
	if j := m.jobs[store.JobLease(run.Job)]; j != nil && j.assignment.Run == run {
		m.step(j, event)
	}
}

func (m *Machine) jobsOn(id protocol.TaskManagerID) (names []store.Lease) {
	for name, j := range m.jobs {
		if j.runner != nil && j.runner.Knows(id) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (m *Machine) assign(assignment protocol.Assignment) {
	name := store.JobLease(assignment.Run.Job)
	j := m.jobs[name]
	if assignment.Stamp.Epoch < m.dispatcherEpoch || (j != nil && !j.assignment.Stamp.Before(assignment.Stamp)) {
		return
	}
	m.dispatcherEpoch = assignment.Stamp.Epoch
	mine := assignment.JobMaster == m.id && m.connected && !m.leaving()
	switch {
	case j != nil && j.assignment.Run == assignment.Run && mine:
		j.assignment = assignment
		m.step(j, machine.Received{Message: assignment})
	case j != nil && j.assignment.Run == assignment.Run:
		m.drop(name)
	case mine:
		m.drop(name)
		m.jobs[name] = &job{assignment: assignment}
		m.keeper.Want(name)
	}
}

func (m *Machine) settle(outcome lease.Outcome[Env]) {
	j := m.jobs[outcome.Fence.Lease]
	switch {
	case j == nil || j.runner == nil || j.runner.Fence() != outcome.Fence:
	case outcome.Fenced():
		m.keeper.Forfeit(outcome.Fence)
	default:
		m.step(j, outcome)
	}
}

func (m *Machine) drop(name store.Lease) {
	m.keeper.Drop(name)
	delete(m.jobs, name)
}

func (m *Machine) dropAll() {
	for _, name := range m.leases() {
		m.drop(name)
	}
}

// leaseListener keeps the callbacks out of the Machine's exported methods.
type leaseListener Machine

func (m *leaseListener) Gained(fence store.Fence) {
	j := m.jobs[fence.Lease]
	j.runner = runner.Start(j.assignment, fence, &m.turn)
}

func (m *leaseListener) Lost(name store.Lease) {
	j := m.jobs[name]
	j.runner.Suspend()
	j.runner, j.wakeAt = nil, time.Time{}
}
