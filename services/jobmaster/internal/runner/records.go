package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// records tracks the writes in flight. Each kind goes one at a time, and only its newest waits.
type records struct {
	savedVersion int64
	saving       bool
	// completion is that of the stored schedule. Only what is stored is reported.
	completion *protocol.Completion

	// awaitsDisk says that the job is not loaded yet, since its newest checkpoint cannot be published.
	awaitsDisk bool

	pruning   bool
	nextPrune *checkpoint.Prune
}

// publish comes between storing a checkpoint and committing its output, so that the newest
// metadata in the folder is never behind that output, and the folder alone can be resumed from.
func publish(env Env, job store.Job, p *plan.Plan, record store.Checkpoint) error {
	metadata := metadataOf(job.Run, p, snapshot.KindCheckpoint, protocol.Manifest{Checkpoint: record.ID, Parts: record.Parts})
	if err := snapshot.PublishCheckpoint(env.folder(job.CheckpointDir, p.Confinement.State), metadata); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // With no folder there is nothing to resume from, and a restore says so.
}

func whyUnpublished(id protocol.CheckpointID, unwritable error) string {
	return fmt.Sprintf("checkpoint %d waits, since the jobmaster cannot write to the checkpoint folder: %v", id, unwritable)
}

func metadataOf(run protocol.Run, p *plan.Plan, kind snapshot.Kind, manifest protocol.Manifest) snapshot.Metadata {
	return snapshot.Metadata{Run: run, Name: p.Name, Kind: kind, Manifest: manifest, Vertices: p.StateShapes(), Sinks: p.OutputShapes()}
}

func (r *Runner) scheduleSaved() bool { return r.records.savedVersion == r.scheduler.Version() }

func (r *Runner) saveSchedule() {
	if r.records.saving || r.scheduleSaved() {
		return
	}
	r.records.saving = true
	fence, id := r.Fence(), r.run.Job
	schedule, history := r.scheduler.Snapshot()
	r.write("store the scheduler's state", func(ctx context.Context, env Env) error {
		return env.SaveSchedule(ctx, fence, id, schedule, history)
	}, func() {
		r.records.saving = false
		r.noteStored(schedule)
	})
}

func (r *Runner) noteStored(schedule store.Schedule) {
	r.records.savedVersion = schedule.Version
	if schedule.Layout.Number == r.tasks.layout.Number {
		r.tasks.splits = schedule.Splits
	}
	if r.move != nil && schedule.Move != nil && schedule.Move.Layout.Number == r.move.layout.Number {
		r.move.stored, r.move.splits = true, schedule.Move.Splits
	}
	if schedule.Done != nil {
		r.records.completion = &schedule.Done.Completion
	}
}

func (r *Runner) saveCheckpoint(record store.Checkpoint) {
	fence, job, p := r.Fence(), r.job, r.plan
	save := func(ctx context.Context, env Env) error {
		if err := env.PutCheckpoint(ctx, fence, job.Run.Job, record); err != nil || record.Status != store.CheckpointCompleted {
			return err
		}
		return publish(env, job, p, record)
	}
	// A full or read-only disk lasts until a person mends it, so the job tells of it before it goes on trying.
	var unwritable error
	r.write("store a checkpoint", func(ctx context.Context, env Env) error {
		err := save(ctx, env)
		if errors.Is(err, blob.ErrUnwritable) {
			unwritable, err = err, nil
		}
		return err
	}, func() {
		if unwritable == nil {
			r.coordinate(checkpoint.Written{})
			return
		}
		r.schedule(scheduler.CheckpointUnpublished{Reason: whyUnpublished(record.ID, unwritable)})
		r.write("publish a checkpoint", save, func() {
			r.schedule(scheduler.CheckpointUnpublished{})
			r.coordinate(checkpoint.Written{})
		})
	})
}

func (r *Runner) prune(prune checkpoint.Prune) {
	if r.records.pruning {
		r.records.nextPrune = &prune
		return
	}
	r.records.pruning, r.records.nextPrune = true, nil
	prune.Retained = slices.Concat(prune.Retained, r.pinnedParts())
	fence, id, location, within := r.Fence(), r.run.Job, r.job.CheckpointDir, r.plan.Confinement.State
	var sweepErr error
	r.write("prune checkpoints", func(ctx context.Context, env Env) error {
		if err := env.PruneCheckpoints(ctx, fence, id, prune.RetainFrom, prune.ForgetBelow); err != nil {
			return err
		}
		sweepErr = snapshot.Sweep(env.folder(location, within), prune.SweepBelow, prune.Retained)
		return nil
	}, func() {
		if sweepErr != nil { // The next sweep tries these files again.
			r.turn.Warn("cannot delete old checkpoint files", r.jobAttr(), slog.String("error", sweepErr.Error()))
		}
		if r.records.pruning = false; r.records.nextPrune != nil {
			r.prune(*r.records.nextPrune)
		}
	})
}

// write calls stored once a write has landed. If the job's row is gone, or its folder is out of bounds, it never will, and the job fails.
func (r *Runner) write(what string, work func(context.Context, Env) error, stored func()) {
	r.call(what, work, func(err error) {
		if err == nil {
			stored()
			return
		}
		r.result = &protocol.Result{Status: protocol.StatusFailed, Failure: fmt.Sprintf("cannot %s: %v", what, err), EndedAt: r.turn.Now}
	})
}

// call is Tenure.Do, but does not repeat work whose folder leads out of bounds.
func (r *Runner) call(what string, work func(context.Context, Env) error, then func(error)) {
	var refusal error
	r.tenure.Do(what, func(ctx context.Context, env Env) error {
		err := work(ctx, env)
		if errors.Is(err, confine.ErrOutside) {
			refusal, err = err, nil
		}
		return err
	}, func(err error) { then(cmp.Or(err, refusal)) })
}
