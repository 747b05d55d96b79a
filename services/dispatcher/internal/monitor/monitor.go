// Package monitor adds up the taskmanagers' samples into what each job is doing, and how many taskmanagers would suit it.
//
// Every dispatcher has a Monitor, so that a new leader has the history too. It sets no timers: time comes with each
// call. Nothing in the cluster acts on what it says.
package monitor

import (
	"cmp"
	"maps"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// memory is how long a job is remembered after it was last heard of.
	memory = time.Hour
	// mostEnded bounds the ended jobs that are remembered, however many end within that time.
	mostEnded = 100
	// staleAfter is how long a task's sample stands for what it is doing.
	staleAfter = 5 * protocol.SampleInterval
)

// Monitor belongs to one goroutine.
type Monitor struct {
	policy Policy
	jobs   map[protocol.Run]*job
	// ended has the oldest first. Each is remembered for afterlife.
	ended     []ending
	afterlife time.Duration
	// slotsEach is the size of the last taskmanager to be heard of.
	slotsEach int
	// lingering is the most slots that were advised when a job ended, until lingerUntil.
	lingering   int
	lingerUntil time.Time
	// lingeredAt is when that was last worked out.
	lingeredAt time.Time
	forgetAt   time.Time
}

type ending struct {
	run protocol.Run
	at  time.Time
}

// job is one run, as far as it has been heard of.
type job struct {
	heardAt time.Time
	demand  protocol.Demand
	// current is the newest deployment of which every task has been heard, and next a newer one. Either may be nil.
	current, next *deployment
	timeline      timeline
	adviser       adviser
}

// New returns a monitor that has heard nothing. retention is how long the store keeps an ended job, or zero for ever.
// Nobody can ask about one after that.
func New(policy Policy, retention time.Duration) *Monitor {
	return &Monitor{policy: policy.withDefaults(), jobs: map[protocol.Run]*job{}, afterlife: min(memory, cmp.Or(retention, memory)), slotsEach: 1}
}

// Hear takes any message to the dispatchers.
func (m *Monitor) Hear(now time.Time, message protocol.Message) {
	switch message := message.(type) {
	case protocol.Announcement:
		m.slotsEach = max(1, message.Slots)
	case protocol.Demand:
		m.hearDemand(now, message)
	case protocol.Sample:
		m.job(now, message.Run).hear(now, message, m.policy)
	}
	m.forget(now)
}

func (m *Monitor) forget(now time.Time) {
	for len(m.ended) > mostEnded || (len(m.ended) > 0 && now.Sub(m.ended[0].at) > m.afterlife) {
		delete(m.jobs, m.ended[0].run)
		m.ended = m.ended[1:]
	}
	if now.Before(m.forgetAt) {
		return
	}
	m.forgetAt = now.Add(time.Minute)
	maps.DeleteFunc(m.jobs, func(_ protocol.Run, j *job) bool {
		// One that never said what it needs has no timeline. It may be the last word from a job that was forgotten.
		undescribed := !j.ended() && len(j.demand.Chains) == 0
		return now.Sub(j.heardAt) > memory || (undescribed && now.Sub(j.heardAt) > staleAfter)
	})
}

func (m *Monitor) job(now time.Time, run protocol.Run) *job {
	if m.jobs[run] == nil {
		m.jobs[run] = &job{}
	}
	m.jobs[run].heardAt = now
	return m.jobs[run]
}

func (m *Monitor) hearDemand(now time.Time, demand protocol.Demand) {
	j := m.job(now, demand.Run)
	if demand.Stamp.Before(j.demand.Stamp) || j.ended() {
		return
	}
	switch {
	case demand.Result != nil:
		m.linger(now)
		*j = job{heardAt: now, demand: protocol.Demand{Result: demand.Result}, timeline: j.timeline}
		m.ended = append(m.ended, ending{run: demand.Run, at: now})
	case len(demand.Chains) > 0: // A jobmaster that is taking over has yet to read the job.
		j.demand = demand
	}
}

func (j *job) ended() bool { return j.demand.Result != nil }

func (j *job) hear(now time.Time, sample protocol.Sample, policy Policy) {
	switch {
	case j.ended():
		return
	case j.current != nil && sample.Number == j.current.number:
		j.current.hear(now, sample)
	case j.current != nil && sample.Number < j.current.number, j.next != nil && sample.Number < j.next.number:
		return
	default:
		if j.next == nil || j.next.number < sample.Number {
			j.next = newDeployment(sample)
		}
		if j.next.hear(now, sample); !j.next.complete() {
			return
		}
		j.current, j.next = j.next, nil
	}
	// What follows takes time in proportion to the job's tasks, so it is not done for each sample.
	if j.timeline.due(now) && j.running(now) {
		j.timeline.add(j.point(now))
		j.adviser.observe(now, j.current, j.demand, policy)
	}
}

// running reports whether the current deployment is known to be at work, and to be of the graph in force.
func (j *job) running(now time.Time) bool {
	return j.current != nil && j.current.fresh(now) && j.current.matches(j.demand.Chains)
}

// Inspect returns what a job is doing.
func (m *Monitor) Inspect(now time.Time, request protocol.Inspect) protocol.Activity {
	j := m.jobs[request.Run]
	if j == nil {
		return protocol.Activity{}
	}
	activity := protocol.Activity{Timeline: j.timeline.since(now.Add(-request.Span))}
	if j.running(now) {
		activity.Vertices, activity.Elapsed, activity.Progress = j.vertices(), j.current.elapsed(), j.current.progress()
		shorten(&activity)
	}
	return activity
}
