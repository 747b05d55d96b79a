package runner

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// goal is what the scheduler wants of the newest deployment's tasks.
type goal int

const (
	nothing goal = iota
	execute
	stop
)

// tasks is the runner's picture of the newest deployment that may have been sent.
type tasks struct {
	goal   goal
	layout protocol.Layout
	hosts  []protocol.TaskManagerID
	// stopSince is when the goal became stop.
	stopSince time.Time
	// adopted says that another jobmaster deployed the tasks.
	adopted bool
	// splits is set once the table is stored.
	splits  protocol.SplitTable
	running bool
	barrier protocol.Barrier
	// firstCheckpoint is the first that this runner has asked of the running tasks, or will.
	firstCheckpoint protocol.CheckpointID
	// finalFrom is the first checkpoint that follows the end of all input; 0 until that end.
	finalFrom protocol.CheckpointID
}

func (t *tasks) involve(id protocol.TaskManagerID) bool {
	_, hosts := slices.BinarySearch(t.hosts, id)
	return hosts && t.goal != nothing
}

func (r *Runner) deploy(layout protocol.Layout) {
	r.coordinate(checkpoint.Deactivate{}) // After a cut, the last deployment was never stopped.
	r.tasks = tasks{goal: execute, layout: layout, hosts: layout.TaskManagers()}
	for _, id := range r.tasks.hosts {
		r.peer(id).heardAt = r.turn.Now
	}
}

func (r *Runner) adopt() {
	r.tasks.adopted, r.tasks.splits = true, r.scheduler.Splits()
	if r.tasks.goal == execute {
		r.offered = scheduler.SlotsChanged{Slots: r.tasks.layout.Slots(), Coverage: protocol.Coverage{Functions: r.functions}}
	}
	if r.scheduler.State() == store.Executing {
		// A new barrier ends any halt or alignment that the last jobmaster left behind.
		r.coordinate(checkpoint.Expedite{})
	}
}

func (r *Runner) stopTasks(layout protocol.Layout) {
	r.tasks.goal, r.tasks.layout, r.tasks.hosts, r.tasks.stopSince = stop, layout, layout.TaskManagers(), r.turn.Now
	for _, id := range r.tasks.hosts {
		r.peer(id)
	}
	r.coordinate(checkpoint.Deactivate{})
}

// reportOf returns a host's report if it is about the newest deployment, or else a zero one.
func (r *Runner) reportOf(id protocol.TaskManagerID) protocol.Report {
	if p := r.peers[id]; p != nil && p.report.Number == r.tasks.layout.Number {
		return p.report
	}
	return protocol.Report{}
}

func (r *Runner) allHosts(holds func(protocol.Report) bool) bool {
	return !slices.ContainsFunc(r.tasks.hosts, func(id protocol.TaskManagerID) bool { return !holds(r.reportOf(id)) })
}

func (r *Runner) watchTasks() {
	switch r.tasks.goal {
	case execute:
		r.watchStart()
		r.forwardAcks()
		r.watchEnd()
	case stop:
		stillRunning := func(id protocol.TaskManagerID) bool {
			return !r.peers[id].gone() && r.reportOf(id).Phase != protocol.PhaseStopped
		}
		if !slices.ContainsFunc(r.tasks.hosts, stillRunning) {
			r.tasks.goal = nothing
			r.schedule(scheduler.TasksStopped{})
		}
	}
}

func (r *Runner) watchForLosses() {
	if r.tasks.goal == nothing {
		return
	}
	// Those that have left come first, so that the connections which they broke count as no failure.
	for _, left := range []bool{true, false} {
		for _, id := range r.tasks.hosts {
			if r.hasLeft(id) == left {
				r.watchForLoss(id)
			}
		}
	}
}

// hasLeft reports whether a host has given up its tasks without a fault. When a drain runs out
// of time, the peers' word of the broken connections may outrun the host's own.
func (r *Runner) hasLeft(id protocol.TaskManagerID) bool {
	p := r.peers[id]
	return hasLetGo(r.reportOf(id).Phase) || p.departed || (p.cutOff && p.report.Draining)
}

func (r *Runner) watchForLoss(id protocol.TaskManagerID) {
	p, report := r.peers[id], r.reportOf(id)
	// A host that was already gone at the takeover went down with the rest of the cluster.
	goneBefore := p.silent && r.tasks.adopted && p.report.Version == 0
	switch {
	case p.mourned == r.tasks.layout.Number:
		return
	case report.Failure != nil:
		r.taskFailed(*report.Failure)
	case r.hasLeft(id) || goneBefore:
		r.schedule(scheduler.TasksInterrupted{})
	case p.cutOff && r.tasks.goal == stop: // It may only have been the first to obey.
		return
	case p.silent:
		r.taskFailed(r.lossOf(id))
	default:
		return
	}
	p.mourned = r.tasks.layout.Number
}

func (r *Runner) watchStart() {
	if r.scheduler.Splits() == nil {
		if splits, ok := r.discovered(r.tasks.hosts, func(id protocol.TaskManagerID) protocol.Progress { return r.reportOf(id).Progress }); ok {
			r.schedule(scheduler.SplitsDiscovered{Splits: splits})
		}
	}
	if r.tasks.running || !r.allHosts(func(report protocol.Report) bool { return report.Phase == protocol.PhaseRunning }) {
		return
	}
	r.tasks.running, r.tasks.firstCheckpoint = true, r.coordinator.NextID()
	var running scheduler.TasksRunning
	for _, id := range r.tasks.hosts {
		report := r.reportOf(id)
		running.RestoredBytes, running.Pause = running.RestoredBytes+report.RestoredBytes, max(running.Pause, report.Pause)
	}
	r.coordinate(checkpoint.Activate{Deployment: r.tasks.layout.Number, TaskManagers: r.tasks.hosts})
	if r.scheduler.Trial() != nil || r.coordinator.LatestID() == 0 && startsAtTheLatest(r.plan) {
		r.coordinate(checkpoint.Expedite{})
	}
	r.schedule(running)
}

// discovered returns the splits of every source, or false until some hosts have reported them all.
func (r *Runner) discovered(hosts []protocol.TaskManagerID, progressOf func(protocol.TaskManagerID) protocol.Progress) (map[string][]string, bool) {
	splits := map[string][]string{}
	for _, id := range hosts {
		maps.Copy(splits, progressOf(id).Discovered)
	}
	for _, chain := range r.plan.Chains {
		if _, known := splits[chain.ID()]; chain.Head.Source != nil && !known {
			return nil, false
		}
	}
	return splits, true
}

func (r *Runner) forwardAcks() {
	for _, id := range r.tasks.hosts {
		if ack := r.reportOf(id).Ack; ack != nil && ack.Checkpoint > r.coordinator.LatestID() {
			r.coordinate(checkpoint.Acknowledged{From: id, Ack: *ack})
		}
	}
}

// watchEnd finishes a bounded job: end of input, then a checkpoint, then its commits.
func (r *Runner) watchEnd() {
	switch {
	case !r.tasks.running || r.scheduler.State() != store.Executing || r.operation != nil:
	case r.tasks.finalFrom == 0:
		if r.allHosts(func(report protocol.Report) bool { return report.Exhausted }) {
			r.tasks.finalFrom = r.coordinator.NextID()
			r.coordinate(checkpoint.Expedite{Final: true})
		}
	case r.allHosts(func(report protocol.Report) bool { return report.Committed >= r.tasks.finalFrom }):
		r.schedule(scheduler.TasksFinished{})
	}
}
