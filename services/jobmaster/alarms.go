package jobmaster

import (
	"container/heap"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/store"
)

// alarm is a job's wake-up. It lapses when the job asks for another, or goes.
type alarm struct {
	at    time.Time
	lease store.Lease
}

// alarms is a heap, so that a tick costs nothing for the jobs that are not due.
type alarms []alarm

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].at.Before(a[j].at) }
func (a alarms) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *alarms) Push(added any)    { *a = append(*a, added.(alarm)) }

func (a *alarms) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func (m *Machine) setAlarm(j *job, at time.Time) {
	if !at.IsZero() && !at.Equal(j.wakeAt) {
		heap.Push(&m.alarms, alarm{at: at, lease: j.runner.Fence().Lease})
	}
	j.wakeAt = at
}

// takeDue returns the jobs whose wake-ups have come, in order, and asks for a Tick at the next.
func (m *Machine) takeDue() (due []store.Lease) {
	for len(m.alarms) > 0 {
		next := m.alarms[0]
		if j := m.jobs[next.lease]; j != nil && j.wakeAt.Equal(next.at) {
			if !m.turn.Due(next.at) {
				break
			}
			j.wakeAt, due = time.Time{}, append(due, next.lease)
		}
		heap.Pop(&m.alarms)
	}
	slices.Sort(due)
	return due
}
