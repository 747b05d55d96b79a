package jobmaster_test

import (
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
)

// taskManager answers each directive with a report, and does at once what it is told.
type taskManager struct {
	protocol.Report
	// told is the newest directive, and deployments lists every one that was started.
	told        protocol.Directive
	deployments []protocol.Deployment
	counts      map[string]protocol.RowCounts
	// writes is how many bytes each of its parts claims to add.
	writes int64

	dead, slowToWarm, slowToAck, slowToCut, slowToCommit, slowToStop bool
}

func (c *cluster) obey(tm *taskManager, directive protocol.Directive) {
	tm.told = directive
	if directive.Number > tm.Number {
		tm.Number, tm.Phase, tm.Progress = directive.Number, protocol.PhaseDeploying, protocol.Progress{}
		if directive.Execute {
			tm.deployments = append(tm.deployments, *directive.Deployment)
			tm.Discovered = map[string][]string{"cars": c.splits}
		}
		if directive.Execute && tm.Standby != nil && tm.Standby.Number == directive.Number {
			tm.Phase, tm.HasSplits, tm.Discovered = protocol.PhaseRunning, true, nil
		}
	}
	c.standBy(tm, directive.Move)
	if tm.Ack != nil && tm.Ack.Checkpoint == directive.Stored && !tm.slowToCommit {
		tm.Committed = directive.Stored
	}
	switch id := directive.Barrier.Checkpoint; {
	case !directive.Execute && tm.slowToStop:
		tm.Phase = protocol.PhaseStopping
	case !directive.Execute:
		tm.Phase = protocol.PhaseStopped
	case directive.Splits != nil:
		tm.Phase, tm.HasSplits, tm.Discovered = protocol.PhaseRunning, true, nil
	case id > 0 && !tm.slowToAck && (directive.Barrier.Cut == 0 || !tm.slowToCut) && (tm.Ack == nil || tm.Ack.Checkpoint < id):
		nothing, err := snapshot.Open(c.folder, nil)
		must(c.t, err)
		part, err := snapshot.NewWriter(nothing, tm.TaskManager).Write(directive.Barrier, nil)
		must(c.t, err)
		part.Counts, part.WrittenBytes = tm.counts, max(part.WrittenBytes, tm.writes)
		tm.Ack = &protocol.Ack{Checkpoint: id, Part: &part}
	}
	c.Step(tm.report())
}

func (tm *taskManager) report() machine.Event {
	tm.Version++
	return machine.Received{Message: tm.Report}
}

// join adds a taskmanager that the job has not been granted yet.
func (c *cluster) join(id protocol.TaskManagerID) *taskManager {
	tm := &taskManager{Report: protocol.Report{Run: run, TaskManager: id}}
	c.others = append(c.others, tm)
	return tm
}

// standBy replaces the report's standby, since the jobmaster may still hold the last one.
func (c *cluster) standBy(tm *taskManager, move *protocol.Move) {
	if move == nil {
		tm.Standby = nil
		return
	}
	standby := protocol.Standby{Number: move.Number, Phase: protocol.PhaseDeploying}
	if move.Deployment == nil {
		standby = *tm.Standby
	}
	standby.Discovered, standby.HasSplits = map[string][]string{"cars": c.splits}, standby.HasSplits || move.Splits != nil
	if move.Follow != nil && !tm.slowToWarm {
		standby.Warm = move.Follow.Checkpoint
	}
	tm.Standby = &standby
}
