package runner

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/cespare/xxhash/v2"

	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// stage is how far an operation has come. None of it is stored: a successor starts the operation again.
type stage int

const (
	preparing     stage = iota // the target folder is being made
	ready                      // the job's tasks are not all running yet
	checkpointing              // until the checkpoint is stored and its output committed
	exporting
	switching // the old graph's tasks are stopping
)

type operation struct {
	protocol.Operation
	stage stage
	// restarts is the job's count when the operation began.
	restarts int
	// next is an upgrade's plan.
	next *plan.Plan

	// The checkpoint is the first to complete from the id from, in the given deployment.
	deployment protocol.DeploymentID
	from       protocol.CheckpointID
	manifest   *protocol.Manifest
	// checkpointFailure is set if one failed instead.
	checkpointFailure string
	savepoint         string
}

func (o *operation) halts() bool { return o.Kind == protocol.StopJob || o.Kind == protocol.UpgradeJob }

// tendOperation takes the operation a step further, if anything allows it.
func (r *Runner) tendOperation() {
	if trial := r.scheduler.Trial(); trial != nil {
		r.tendTrial(*trial)
		return
	}
	if r.operation == nil && r.mayTakeOperation() {
		r.takeOperation()
	}
	op := r.operation
	if op == nil {
		return
	}
	if reason := r.obstacleTo(op); reason != "" {
		r.failOperation(reason)
		return
	}
	if op.stage == checkpointing && op.deployment != r.tasks.layout.Number {
		op.stage, op.manifest = ready, nil // A rescale came between, so it tries again.
	}
	committed := func(report protocol.Report) bool { return report.Committed >= op.manifest.Checkpoint }
	switch {
	case op.stage == ready && r.tasks.running && r.tasks.goal == execute && r.move == nil:
		if !r.mayBegin() {
			return
		}
		op.stage, op.deployment, op.from = checkpointing, r.tasks.layout.Number, r.coordinator.NextID()
		if op.halts() {
			r.schedule(scheduler.Stop{Drain: op.Drain})
		} else {
			r.coordinate(checkpoint.Expedite{})
		}
	case op.stage == ready && op.AwaitSlots:
		r.refuseQueued()
	case op.stage == checkpointing && op.manifest != nil && r.allHosts(committed):
		r.export(op)
	case op.stage == switching && r.canReplan():
		r.beginTrial(op)
	}
}

func (r *Runner) takeOperation() {
	asked := r.assignment.Operation
	if r.scheduler.Draining() && !asked.Drain { // A new dispatcher has put it before the drain.
		r.completeOperation(protocol.Completion{Trigger: asked.Trigger, Failure: "the job is being drained, and will end; see the savepoint of that stop"})
		return
	}
	op := &operation{Operation: *asked, stage: ready, restarts: r.scheduler.Restarts()}
	r.operation = op
	if op.Kind == protocol.TakeCheckpoint {
		return
	}
	if op.Kind == protocol.UpgradeJob {
		// The dispatcher has checked this, but perhaps before another upgrade.
		var err error
		if op.next, err = plan.Load(op.Graph); err == nil {
			err = op.next.CheckFit(r.plan.StateShapes(), op.DropState)
		}
		if err != nil {
			r.failOperation(err.Error())
			return
		}
	}
	// The commonest fault shows before the job is disturbed.
	op.stage = preparing
	r.onFiles(op, func(env Env) error { return env.folder(op.Directory, op.Within).Prepare() }, func() { op.stage = ready }, nil)
}

// obstacleTo says why an operation can no longer succeed, or returns "".
func (r *Runner) obstacleTo(op *operation) string {
	state := r.scheduler.State()
	switch {
	case op.stage == exporting && !op.halts():
		return ""
	case state == store.Canceling || state == store.Failing || state == store.Finished:
		return "the job is ending; 'neap status' says why"
	case op.stage == switching:
		return ""
	case op.checkpointFailure != "":
		return op.checkpointFailure
	case r.scheduler.Restarts() != op.restarts:
		return "the job had a failure meanwhile, and is restarting; try again when it runs"
	case op.halts() && op.stage >= checkpointing && state != store.StopWithSavepoint:
		return "a taskmanager left meanwhile, and the job is restarting; try again when it runs"
	case op.AwaitSlots:
		return ""
	case op.stage == ready && r.blockage() != "":
		return r.blockage()
	default:
		return r.slotShortage()
	}
}

// pinForOperation follows each completed checkpoint, and comes before the pruning that goes with it.
func (r *Runner) pinForOperation() {
	if op := r.operation; op != nil && op.stage == checkpointing && op.manifest == nil && r.coordinator.LatestID() >= op.from {
		op.manifest = r.coordinator.Latest()
	}
}

// pinnedParts lists what must not be swept, since an export or a standby is to read it.
func (r *Runner) pinnedParts() (parts []protocol.Part) {
	if r.operation != nil && r.operation.manifest != nil {
		parts = append(parts, r.operation.manifest.Parts...)
	}
	if r.move != nil && r.move.follow != nil {
		parts = append(parts, r.move.follow.Parts...)
	}
	return parts
}

func (r *Runner) blameOperation(failed checkpoint.Failed) {
	if op := r.operation; op != nil && op.stage == checkpointing && op.manifest == nil && failed.ID >= op.from {
		op.checkpointFailure = fmt.Sprintf("checkpoint %d failed: %s", failed.ID, failed.Reason)
	}
}

func (r *Runner) export(op *operation) {
	if op.Kind == protocol.TakeCheckpoint {
		r.completeOperation(protocol.Completion{Trigger: op.Trigger, Checkpoint: op.manifest.Checkpoint})
		return
	}
	kind := snapshot.KindSavepoint
	switch {
	case op.Drain:
		kind = snapshot.KindDrained
	case op.Kind == protocol.StopJob:
		kind = snapshot.KindStopped
	}
	// No two exports share a checkpoint's id, whichever jobmaster makes them.
	unique := xxhash.Sum64String(fmt.Sprint(r.run.Token, op.Trigger, op.manifest.Checkpoint))
	location := blobpath.Join(op.Directory, fmt.Sprintf("savepoint-%.6s-%012x", r.run.Job, unique>>16))
	metadata, source, state := metadataOf(r.run, r.plan, kind, *op.manifest), r.job.CheckpointDir, r.plan.Confinement.State
	op.stage = exporting
	r.onFiles(op, func(env Env) error {
		return snapshot.Export(env.folder(source, state), metadata, env.folder(location, op.Within))
	},
		func() {
			op.savepoint = location
			r.exported(op)
		},
		// It would claim that the job had stopped there.
		func(env Env) error { return env.folder(location, op.Within).DeleteAll() })
}

func (r *Runner) exported(op *operation) {
	if op.Kind == protocol.UpgradeJob {
		op.stage = switching
		r.schedule(scheduler.SavepointTaken{Then: protocol.StatusRestarting})
		return
	}
	r.completeOperation(protocol.Completion{Trigger: op.Trigger, Checkpoint: op.manifest.Checkpoint, Savepoint: op.savepoint})
	switch {
	case op.Cancel:
		r.schedule(scheduler.SavepointTaken{Then: protocol.StatusCanceled})
	case op.halts():
		r.schedule(scheduler.SavepointTaken{Then: protocol.StatusFinished})
	}
}

// onFiles does an operation's work on files, once. If the operation has failed by the time that succeeds, undo runs instead of then.
func (r *Runner) onFiles(op *operation, work func(Env) error, then func(), undo func(Env) error) {
	var failure error
	r.tenure.Do("write a savepoint", func(_ context.Context, env Env) error {
		failure = work(env)
		return nil
	}, func(error) {
		switch {
		case r.operation == op && failure != nil:
			r.failOperation("cannot write the savepoint: " + failure.Error())
		case r.operation == op:
			then()
		case failure == nil && undo != nil:
			r.onFiles(op, undo, nil, nil)
		}
	})
}

func (r *Runner) failOperation(reason string) {
	op := r.operation
	r.completeOperation(protocol.Completion{Trigger: op.Trigger, Savepoint: op.savepoint, Failure: reason})
	r.schedule(scheduler.SavepointFailed{Reason: reason})
}

func (r *Runner) completeOperation(completion protocol.Completion) {
	r.operation = nil
	attrs := []slog.Attr{r.jobAttr(), machine.Attr("trigger", completion.Trigger)}
	if completion.Savepoint != "" {
		attrs = append(attrs, slog.String("savepoint", completion.Savepoint))
	}
	if completion.Failure == "" {
		r.turn.Info("operation completed", attrs...)
	} else {
		r.turn.Warn("operation failed", append(attrs, slog.String("error", completion.Failure))...)
	}
	r.schedule(scheduler.OperationDone{Done: store.Done{Completion: completion, Seen: r.assignment.Stamp}})
}
