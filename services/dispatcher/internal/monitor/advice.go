package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// Advise takes the jobs that have not ended.
func (m *Monitor) Advise(now time.Time, cluster protocol.Cluster, open []protocol.Run) protocol.Advice {
	var sizes []int
	offered := 0
	for _, taskManager := range cluster.TaskManagers {
		if !taskManager.Draining {
			sizes, offered = append(sizes, taskManager.Slots), offered+taskManager.Slots
		}
	}
	slices.Sort(sizes)
	advice := protocol.Advice{CurrentTaskManagers: len(sizes), SlotsEach: m.slotsEach}
	if len(sizes) > 0 {
		advice.SlotsEach = max(1, sizes[0])
	}
	var unheard bool
	if advice.Jobs, advice.Slots, unheard = m.adviseJobs(now, open); unheard {
		advice.Slots = max(advice.Slots, offered, 1)
	}
	if now.Before(m.lingerUntil) {
		advice.Slots = max(advice.Slots, min(m.lingering, offered))
	}
	// The smallest are counted first, since an autoscaler may remove any.
	lacking := advice.Slots
	for ; lacking > 0 && advice.TaskManagers < len(sizes); advice.TaskManagers++ {
		lacking -= sizes[advice.TaskManagers]
	}
	advice.TaskManagers += (max(0, lacking) + advice.SlotsEach - 1) / advice.SlotsEach
	return advice
}

// adviseJobs returns how many slots give each job its advice. Slots go to jobs in equal shares,
// so every job that can take as many as the neediest has to be given them.
func (m *Monitor) adviseJobs(now time.Time, runs []protocol.Run) (jobs []protocol.JobAdvice, slots int, unheard bool) {
	var demands []protocol.Demand
	level := 0
	for _, run := range runs {
		switch j := m.jobs[run]; {
		case j != nil && j.ended():
		case j == nil || len(j.demand.Chains) == 0:
			unheard = true
			jobs = append(jobs, protocol.JobAdvice{Job: run.Job, Reason: "no jobmaster has said what the job needs, so the cluster keeps what it has"})
		default:
			advice := j.adviser.advise(now, j.demand, m.policy)
			if jobs, demands = append(jobs, advice), append(demands, j.demand); advice.Slots > j.demand.Min {
				level = max(level, advice.Slots)
			}
		}
	}
	for _, demand := range demands {
		slots += clamp(level, demand)
	}
	return jobs, slots, unheard
}

// linger keeps the slots of a job that is about to end for the delay, since another often follows.
func (m *Monitor) linger(now time.Time) {
	// This goes through all the jobs. When many end together, the first finds the most.
	const manyJobs = 32
	if len(m.jobs) >= manyJobs && now.Sub(m.lingeredAt) < protocol.SampleInterval {
		return
	}
	if m.lingeredAt = now; !now.Before(m.lingerUntil) {
		m.lingering = 0
	}
	live := slices.DeleteFunc(slices.Collect(maps.Keys(m.jobs)), func(run protocol.Run) bool { return now.Sub(m.jobs[run].heardAt) > staleAfter })
	if _, slots, _ := m.adviseJobs(now, live); slots >= m.lingering {
		m.lingering, m.lingerUntil = slots, now.Add(m.policy.ScaleDownDelay)
	}
}
