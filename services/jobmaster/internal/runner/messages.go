package runner

import (
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
)

// orders is the part of a directive whose change is worth a message at once.
type orders struct {
	number    protocol.DeploymentID
	execute   bool
	hasSplits bool
	barrier   protocol.Barrier
	stored    protocol.CheckpointID
	move      moveOrders
}

func (r *Runner) stamp() protocol.Stamp {
	r.version++
	return protocol.Stamp{Epoch: r.Fence().Epoch, Version: r.version}
}

// sendDirectives addresses the hosts, any other taskmanager that still has tasks,
// and the silent ones, whose answer would make their slots usable again.
func (r *Runner) sendDirectives(heartbeat bool) {
	for _, id := range r.peerIDs() {
		p, involved := r.peers[id], r.tasks.involve(id)
		if p.departed || (!involved && !r.move.involves(id) && !p.busy() && !p.silent) {
			continue
		}
		want := orders{number: r.tasks.layout.Number, stored: r.coordinator.LatestID(), move: r.move.ordersFor(id)}
		if involved && r.tasks.goal == execute {
			want.execute, want.hasSplits, want.barrier = true, r.tasks.splits != nil, r.tasks.barrier
		}
		if !involved && want.move.number != 0 && r.tasks.barrier.Cut != 0 {
			want.barrier = r.tasks.barrier // A standby times the pause from it.
		}
		if (want.barrier.Drain || want.barrier.Cut != 0) && !r.scheduleSaved() {
			want.barrier = p.told.barrier // A successor must know that the tasks cannot go on.
		}
		if heartbeat || want != p.told {
			p.told = want
			directive := r.directive(want, r.reportOf(id))
			if want.move.number != 0 {
				directive.Move = r.moveDirective(id)
			}
			r.turn.Send(protocol.ToTaskManager(id), directive)
		}
	}
}

func (r *Runner) directive(want orders, report protocol.Report) protocol.Directive {
	directive := protocol.Directive{
		Run: r.run, Stamp: r.stamp(), DispatcherEpoch: r.assignment.Stamp.Epoch,
		Number: want.number, Execute: want.execute, Barrier: want.barrier, Stored: want.stored,
	}
	if want.execute && report.Number != want.number {
		// No checkpoint completes until every host has the deployment, so all get the same one to restore.
		directive.Deployment = &protocol.Deployment{Layout: r.tasks.layout, Graph: r.job.Graph, CheckpointDir: r.job.CheckpointDir}
		directive.Deployment.Restore, directive.Deployment.Inherited = r.restorePoint()
	}
	if want.hasSplits && !report.HasSplits {
		directive.Splits = r.tasks.splits
	}
	return directive
}

func (r *Runner) restorePoint() (*protocol.Manifest, *protocol.Inheritance) {
	latest, revision := r.coordinator.Latest(), r.scheduler.Revision()
	switch {
	case latest == nil && r.job.Origin != nil:
		return &r.job.Origin.Manifest, &r.job.Origin.Inheritance
	case latest != nil && revision != nil && latest.Checkpoint == revision.From:
		return latest, &protocol.Inheritance{DropState: revision.DropState}
	default:
		return latest, nil
	}
}

func (r *Runner) sendDemand(heartbeat bool) {
	demand := protocol.Demand{Run: r.run, JobMaster: r.master, Seen: r.assignment.Stamp, Completion: r.records.completion, Result: r.result}
	if r.scheduler != nil {
		demand.Min, demand.Max = r.scheduler.Requirements()
		demand.Functions, demand.UpgradeFunctions = r.functions, r.upgradeFunctions()
		// Tasks that have stopped hold nothing, so nobody waits out this job's backoff for a slot.
		if layout, inUse := r.scheduler.Layout(); inUse && (r.building || r.tasks.goal != nothing) {
			if r.move != nil {
				layout.Chains = slices.Concat(layout.Chains, r.move.layout.Chains)
			}
			demand.Used = layout.Slots()
		}
	}
	last := r.demand
	if !heartbeat && demand.Seen == last.Seen && demand.Min == last.Min && demand.Max == last.Max &&
		demand.Completion == last.Completion && demand.Result == last.Result && slices.Equal(demand.Used, last.Used) &&
		slices.Equal(demand.Functions, last.Functions) && slices.Equal(demand.UpgradeFunctions, last.UpgradeFunctions) {
		return
	}
	if r.scheduler != nil {
		demand.Chains = r.scheduler.Chains()
	}
	demand.Stamp = r.stamp()
	r.demand = demand
	r.turn.Send(protocol.ToDispatchers, demand)
}
