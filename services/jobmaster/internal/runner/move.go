package runner

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

const (
	// The cut comes after a round that wrote no more than smallRound, or else after maxRounds.
	smallRound = 1 << 20
	maxRounds  = 3
	// roundTimeout bounds how long output goes uncommitted, since no periodic checkpoint follows a round.
	// A job may allow longer.
	roundTimeout = 30 * time.Second
)

// move is the runner's picture of a live rescale. The standbys first load an ordinary checkpoint,
// and then follow rounds: checkpoints that are taken for them, each smaller than the one before.
type move struct {
	layout protocol.Layout
	// participants lists the hosts of either layout, in order.
	participants []protocol.TaskManagerID
	// stored says that the move may be sent. splits is set once the table is stored too.
	stored bool
	splits protocol.SplitTable

	follow *protocol.Manifest
	// awaited is the first checkpoint that will do as the next to follow, or 0.
	awaited protocol.CheckpointID
	rounds  int
	// deadline ends a load or a round that hangs.
	deadline time.Time
}

func (m *move) involves(id protocol.TaskManagerID) bool {
	if m == nil {
		return false
	}
	_, found := slices.BinarySearch(m.participants, id)
	return found
}

func (r *Runner) beginMove(layout protocol.Layout) {
	participants := slices.Concat(r.tasks.hosts, layout.TaskManagers())
	slices.Sort(participants)
	r.move = &move{layout: layout, participants: slices.Compact(participants), deadline: r.turn.Now.Add(r.plan.Settings.Checkpointing.Timeout)}
	for _, id := range r.move.participants {
		if !r.tasks.involve(id) {
			r.peer(id).heardAt = r.turn.Now
		}
	}
	// Segments are told apart by their sequence numbers, which only one deployment never repeats.
	if r.move.awaited = cmp.Or(r.tasks.firstCheckpoint, r.coordinator.NextID()); r.coordinator.LatestID() < r.move.awaited {
		r.coordinate(checkpoint.Expedite{})
	}
}

// standbyOf returns a participant's report on the move, or else a zero one.
func (r *Runner) standbyOf(id protocol.TaskManagerID) protocol.Standby {
	if p := r.peers[id]; p != nil && p.report.Standby != nil && p.report.Standby.Number == r.move.layout.Number {
		return *p.report.Standby
	}
	return protocol.Standby{}
}

func (r *Runner) tendMove() {
	if r.move == nil {
		return
	}
	if failed, ok := r.moveTrouble(); ok {
		if failed.Failure != nil {
			r.turn.Warn("a live rescale has failed", r.jobAttr(),
				machine.Attr("taskmanager", failed.Failure.TaskManager), slog.String("error", failed.Failure.Message))
		}
		r.schedule(failed)
		return
	}
	if r.scheduler.Move().CutFrom == 0 {
		r.warm()
	}
}

func (r *Runner) moveTrouble() (scheduler.MoveFailed, bool) {
	for _, id := range r.move.participants {
		switch p, standby := r.peers[id], r.standbyOf(id); {
		case standby.Failure != nil:
			return scheduler.MoveFailed{Failure: standby.Failure}, true
		case p.departed || standby.Phase == protocol.PhaseStopped:
			return scheduler.MoveFailed{}, true
		case p.silent:
			return scheduler.MoveFailed{Failure: new(r.lossOf(id))}, true
		}
	}
	if r.scheduler.Move().CutFrom == 0 && r.turn.Due(r.move.deadline) {
		message := fmt.Sprintf("the taskmanagers did not load the state of deployment %d in time; see their logs", r.move.layout.Number)
		return scheduler.MoveFailed{Failure: &protocol.Failure{Kind: protocol.TaskFailure, Message: message}}, true
	}
	return scheduler.MoveFailed{}, false
}

func (r *Runner) warm() {
	m := r.move
	if m.awaited > 0 && r.coordinator.LatestID() >= m.awaited {
		m.follow, m.awaited = r.coordinator.Latest(), 0
	}
	if r.scheduler.Move().Splits == nil {
		if splits, ok := r.discovered(m.participants, func(id protocol.TaskManagerID) protocol.Progress { return r.standbyOf(id).Progress }); ok {
			r.schedule(scheduler.MoveSplitsDiscovered{Splits: splits})
		}
	}
	behind := func(id protocol.TaskManagerID) bool {
		standby := r.standbyOf(id)
		return !standby.HasSplits || standby.Warm != m.follow.Checkpoint
	}
	if m.awaited > 0 || slices.ContainsFunc(m.participants, behind) {
		return
	}
	var written int64
	for _, part := range m.follow.Parts {
		written += part.WrittenBytes
	}
	if m.rounds == maxRounds || (m.rounds > 0 && written <= smallRound) {
		r.schedule(scheduler.Warmed{CutFrom: r.coordinator.NextID()})
		return
	}
	timeout := max(roundTimeout, r.plan.Settings.Scheduling.MaxTriggerDelay)
	m.rounds, m.awaited, m.deadline = m.rounds+1, r.coordinator.NextID(), r.turn.Now.Add(timeout)
	r.coordinate(checkpoint.Request{Warming: true})
}

// moveOrders is the part of a move whose change is worth a message at once.
type moveOrders struct {
	number    protocol.DeploymentID
	follow    protocol.CheckpointID
	hasSplits bool
}

func (m *move) ordersFor(id protocol.TaskManagerID) moveOrders {
	if !m.involves(id) || !m.stored {
		return moveOrders{}
	}
	orders := moveOrders{number: m.layout.Number, hasSplits: m.splits != nil}
	if m.follow != nil {
		orders.follow = m.follow.Checkpoint
	}
	return orders
}

func (r *Runner) moveDirective(id protocol.TaskManagerID) *protocol.Move {
	m, standby := r.move, r.standbyOf(id)
	directive := &protocol.Move{Number: m.layout.Number}
	if standby.Number == 0 {
		directive.Deployment = &protocol.Deployment{Layout: m.layout, Graph: r.job.Graph, CheckpointDir: r.job.CheckpointDir, Previous: new(r.tasks.layout)}
	}
	if !standby.HasSplits {
		directive.Splits = m.splits
	}
	if m.follow != nil && standby.Warm != m.follow.Checkpoint {
		directive.Follow = m.follow
	}
	return directive
}
