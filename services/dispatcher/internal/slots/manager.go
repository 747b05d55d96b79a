// Package slots is the slot manager: it knows the taskmanagers, and decides which
// job may use which slot. It does no I/O and belongs to one goroutine.
//
// A slot has one owner. One that is taken from a job goes to the next only when
// the first has seen its new grant and reports that it has left the slot.
//
// A job gets slots only on taskmanagers that have all its Go functions. Slots that suit the
// same jobs form a pool. Each allocation decides how many slots a job is owed, then in which
// pools, and then which; it is worked out afresh, and comes to rest because staying is cheapest.
package slots

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// Event is something that a Manager hears.
type Event interface{ isEvent() }

type (
	// Announced is a taskmanager's heartbeat.
	Announced struct{ protocol.Announcement }
	// Departed is a taskmanager's farewell.
	Departed struct{ TaskManager protocol.TaskManagerID }
	// JobAdded puts a new job at the end of the queue.
	JobAdded struct{ Job protocol.JobID }
	// JobRemoved frees a job's slots.
	JobRemoved struct{ Job protocol.JobID }
	// Demanded is a job's newest demand. Current says that it was made knowing the job's newest grant.
	Demanded struct {
		Job      protocol.JobID
		Min, Max int
		Used     []protocol.Slot
		Current  bool
		// Functions and UpgradeFunctions are those of a [protocol.Demand].
		Functions, UpgradeFunctions []string
	}
	// Tick says that time has passed.
	Tick struct{}
)

func (Announced) isEvent()  {}
func (Departed) isEvent()   {}
func (JobAdded) isEvent()   {}
func (JobRemoved) isEvent() {}
func (Demanded) isEvent()   {}
func (Tick) isEvent()       {}

// Effect is a decision of a Manager.
type Effect interface{ isEffect() }

type (
	// Grant lists all that a job may use from now on.
	Grant struct {
		Job   protocol.JobID
		Slots []protocol.Slot
		// Coverage and Upgrade are those of a [protocol.Assignment].
		Coverage, Upgrade protocol.Coverage
	}
	// Joined reports a taskmanager that was not known.
	Joined struct{ protocol.Announcement }
	// TimedOut reports a taskmanager that is taken for dead.
	TimedOut struct{ TaskManager protocol.TaskManagerID }
	// Wake asks for a Tick. After a Tick it is repeated for as long as it stands.
	Wake struct{ At time.Time }
)

func (Grant) isEffect()    {}
func (Joined) isEffect()   {}
func (TimedOut) isEffect() {}
func (Wake) isEffect()     {}

// Manager is the slot manager of one leading dispatcher.
type Manager struct {
	timeout time.Duration
	workers map[protocol.TaskManagerID]*worker
	// queue is in order of submission.
	queue []*job
	jobs  map[protocol.JobID]*job

	// warmUntil is zero once the manager has rebuilt its predecessor's picture.
	// Granting from half a picture would make running jobs rescale.
	warmUntil time.Time
	// allHeardAt is when every live taskmanager will have announced itself. owesAnswer says that an upgrade waits for that.
	allHeardAt time.Time
	owesAnswer bool
	// stale says that the grants may no longer be the right ones.
	stale bool
	// restUntil is the earliest for the next allocation.
	restUntil time.Time
	effects   []Effect
}

type worker struct {
	protocol.Announcement
	// functions never change, since a restart makes a new taskmanager.
	functions functionSet
	heardAt   time.Time
	// departed keeps the entry until it times out, so that a delayed announcement cannot revive it.
	departed bool
}

type job struct {
	id        protocol.JobID
	recovered bool
	// demand is nil until the job's jobmaster has spoken.
	demand *Demanded
	needs  functionSet
	// granted is nil before the first grant. leaving is taken from the job, but may still be in its use.
	granted, leaving []protocol.Slot
	// coverage and upgrade went with the newest grant.
	coverage, upgrade protocol.Coverage
}

// New returns a manager for the jobs that were recovered from the store, oldest first.
func New(now time.Time, heartbeatTimeout time.Duration, recovered []protocol.JobID) *Manager {
	m := &Manager{
		timeout: heartbeatTimeout, warmUntil: now.Add(heartbeatTimeout), allHeardAt: now.Add(heartbeatTimeout),
		workers: map[protocol.TaskManagerID]*worker{}, jobs: map[protocol.JobID]*job{},
	}
	for _, id := range recovered {
		m.add(&job{id: id, recovered: true})
	}
	return m
}

// Step applies one event and returns the decisions that follow, in order.
func (m *Manager) Step(now time.Time, event Event) []Effect {
	m.effects = nil
	switch event := event.(type) {
	case Announced:
		m.announce(now, event.Announcement)
	case Departed:
		m.workers[event.TaskManager], m.stale = &worker{heardAt: now, departed: true}, true
		m.emit(Wake{At: now.Add(m.timeout)})
	case JobAdded:
		m.add(&job{id: event.Job})
	case JobRemoved:
		m.queue = slices.DeleteFunc(m.queue, func(j *job) bool { return j.id == event.Job })
		delete(m.jobs, event.Job)
		m.stale = true
	case Demanded:
		m.demand(event)
	case Tick:
		m.expire(now)
	}
	if m.owesAnswer && !now.Before(m.allHeardAt) {
		m.stale = true
	}
	if m.warm(now) && m.stale && m.rested(now) {
		m.stale, m.owesAnswer = false, false
		m.allocate(now)
		m.restUntil = now.Add(time.Duration((len(m.workers)+len(m.queue))/membersPerRest) * rest)
	}
	if m.owesAnswer && now.Before(m.allHeardAt) {
		m.emit(Wake{At: m.allHeardAt})
	}
	return m.effects
}

// An allocation takes time in proportion to the taskmanagers and jobs, and any of them can call for one. So that
// the cost is not their square, it is followed by one rest for every so many of them, and the next takes in all that came meanwhile.
const (
	membersPerRest = 32
	rest           = 4 * time.Millisecond
)

func (m *Manager) rested(now time.Time) bool {
	if now.Before(m.restUntil) {
		m.emit(Wake{At: m.restUntil})
		return false
	}
	return true
}

func (m *Manager) emit(effect Effect) { m.effects = append(m.effects, effect) }

func (m *Manager) add(j *job) { m.queue, m.jobs[j.id] = append(m.queue, j), j }

func (m *Manager) announce(now time.Time, announcement protocol.Announcement) {
	known := m.workers[announcement.TaskManager]
	switch {
	case known == nil:
		known = &worker{functions: setOf(announcement.Functions)}
		m.workers[announcement.TaskManager] = known
		m.emit(Joined{announcement})
		m.emit(Wake{At: now.Add(m.timeout)})
		m.stale = true
	case known.departed || announcement.Version <= known.Version:
		return
	case known.Draining != announcement.Draining:
		m.stale = true
	}
	known.Announcement, known.heardAt = announcement, now
}

func (m *Manager) demand(demand Demanded) {
	j := m.jobs[demand.Job]
	if j == nil {
		return
	}
	last := j.demand
	j.demand = &demand
	if demand.Current && len(j.leaving) > 0 {
		j.leaving, m.stale = nil, true // Those still in use are held through demand.Used.
	}
	switch {
	case last == nil || !slices.Equal(last.Functions, demand.Functions):
		j.needs, m.stale = setOf(demand.Functions), true
	case last.Min != demand.Min || last.Max != demand.Max || !slices.Equal(last.Used, demand.Used),
		!slices.Equal(last.UpgradeFunctions, demand.UpgradeFunctions):
		m.stale = true
	}
}

func (m *Manager) expire(now time.Time) {
	var next time.Time
	var silent []protocol.TaskManagerID
	for id, w := range m.workers {
		if deadline := w.heardAt.Add(m.timeout); !now.Before(deadline) {
			silent = append(silent, id)
		} else if next.IsZero() || deadline.Before(next) {
			next = deadline
		}
	}
	slices.Sort(silent)
	for _, id := range silent {
		w := m.workers[id]
		delete(m.workers, id)
		if !w.departed {
			m.emit(TimedOut{TaskManager: id})
			m.stale = true
		}
	}
	if !next.IsZero() {
		m.emit(Wake{At: next})
	}
}

// warm reports whether every recovered job, and every taskmanager that they use, has spoken or had time to.
func (m *Manager) warm(now time.Time) bool {
	unknown := func(slot protocol.Slot) bool { return m.workers[slot.TaskManager] == nil }
	awaited := func(j *job) bool {
		return j.recovered && (j.demand == nil || slices.ContainsFunc(j.demand.Used, unknown))
	}
	if now.Before(m.warmUntil) && slices.ContainsFunc(m.queue, awaited) {
		m.emit(Wake{At: m.warmUntil})
		return false
	}
	m.warmUntil = time.Time{}
	return true
}

// Cluster describes the live taskmanagers, in order of id.
func (m *Manager) Cluster() protocol.Cluster {
	taken := map[protocol.Slot]bool{}
	for _, j := range m.queue {
		for _, slot := range j.holdings() {
			taken[slot] = true
		}
	}
	cluster := protocol.Cluster{TaskManagers: []protocol.TaskManagerInfo{}}
	for _, id := range slices.Sorted(maps.Keys(m.workers)) {
		w := m.workers[id]
		if w.departed {
			continue
		}
		free := slices.DeleteFunc(w.offer(), func(slot protocol.Slot) bool { return taken[slot] })
		cluster.TaskManagers = append(cluster.TaskManagers, protocol.TaskManagerInfo{
			ID: id, Address: w.Address, Slots: w.Slots, FreeSlots: len(free), Draining: w.Draining, LastHeard: w.heardAt,
		})
	}
	return cluster
}
