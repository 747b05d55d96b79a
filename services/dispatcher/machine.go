package dispatcher

import (
	"time"

	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher/internal/jobs"
	"github.com/neap-stream/neap/services/dispatcher/internal/monitor"
)

// releaseTimeout bounds the wait for the lease to be released on the way out.
const releaseTimeout = 2 * time.Second

// Env is what a Machine's calls act on.
type Env = jobs.Env

// Machine is a dispatcher's decisions: it stands for election, and leads while it holds the lease.
//
// It does not stand while the bus is away. That frees the lease for a replica
// that can be heard, and a new term starts every death timer afresh.
type Machine struct {
	options Options
	turn    machine.Turn
	keeper  *lease.Keeper[Env]
	monitor *monitor.Monitor
	// leader is nil while another replica leads.
	leader *leader

	// expireUploadsAt is zero unless an upload may be open, and by uploadsIdleAt all that were heard of have expired.
	expireUploadsAt, uploadsIdleAt time.Time

	// exitBy is set once the dispatcher is shutting down, and exitErr if that is a failure.
	exitBy  time.Time
	exitErr error
}

// NewMachine returns a dispatcher that does not lead yet.
func NewMachine(id string, options Options) *Machine {
	m := &Machine{options: options, monitor: monitor.New(options.Advice, options.Retention)}
	m.keeper = lease.NewKeeper[Env](id, &m.turn, (*leaseListener)(m))
	return m
}

// Step implements machine.Machine.
func (m *Machine) Step(now time.Time, event machine.Event) []machine.Effect {
	m.turn.Now = now
	m.keeper.Step(event)
	switch event := event.(type) {
	case machine.Connection:
		if event.Up && m.exitBy.IsZero() {
			m.keeper.Want(store.DispatcherLease)
		} else {
			m.keeper.Drop(store.DispatcherLease)
		}
	case machine.Received:
		m.monitor.Hear(now, event.Message)
	case scrape:
		m.turn.Do(event.answer(m.leader))
	case machine.Shutdown:
		m.exit(nil)
	case lease.Outcome[Env]:
		if event.Fenced() {
			m.keeper.Forfeit(event.Fence)
		}
	}
	m.tendUploads(event)
	if m.leader != nil {
		m.leader.step(event)
	}
	if !m.exitBy.IsZero() {
		m.keeper.Drop(store.DispatcherLease)
		if m.keeper.Idle() || m.turn.Due(m.exitBy) {
			m.turn.Do(machine.Exit{Err: m.exitErr})
		}
	}
	return m.turn.Finish()
}

// exit gives up the lease and deletes nothing: jobs run on, for the next leader to recover.
func (m *Machine) exit(err error) {
	if m.exitBy.IsZero() {
		m.exitBy, m.exitErr = m.turn.Now.Add(releaseTimeout), err
	}
}

// leaseListener keeps the callbacks out of the Machine's exported methods.
type leaseListener Machine

func (m *leaseListener) Gained(fence store.Fence) {
	m.leader = lead(m.options, fence, &m.turn, m.monitor, (*Machine)(m).exit)
}

func (m *leaseListener) Lost(store.Lease) { m.leader = nil }
