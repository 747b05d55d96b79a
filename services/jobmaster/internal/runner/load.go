package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// storedJob is all that the store has on a job.
type storedJob struct {
	job         store.Job
	plan        *plan.Plan
	schedule    store.Schedule
	history     store.History
	checkpoints []store.Checkpoint
	// newest is the completed checkpoint that must be published before the job goes on, and unwritable why the disk refused it.
	newest     store.Checkpoint
	unwritable error
}

func (s *storedJob) read(ctx context.Context, env Env, id protocol.JobID) (err error) {
	if s.job, err = env.Job(ctx, id); err != nil || s.job.Result != nil {
		return err
	}
	if s.job.Damage != "" {
		return fmt.Errorf("%w: %s", store.ErrUnreadable, s.job.Damage)
	}
	if s.schedule, s.history, err = env.Schedule(ctx, id); err != nil {
		return err
	}
	if s.schedule.Revision != nil {
		s.job.Graph = s.schedule.Revision.Graph
	}
	if s.plan, err = plan.Load(s.job.Graph); err != nil {
		return fmt.Errorf("%w: the job's graph: %w", store.ErrUnreadable, err)
	}
	if layout := s.schedule.Layout; len(layout.Chains) > 0 && len(layout.Chains) != len(s.plan.Chains) {
		return fmt.Errorf("%w: the job's schedule does not match its graph", store.ErrUnreadable)
	}
	if s.checkpoints, err = env.Checkpoints(ctx, id); err != nil {
		return err
	}
	// The last jobmaster may have stored a checkpoint and not published it. One of an earlier graph is published.
	i := slices.IndexFunc(s.checkpoints, func(c store.Checkpoint) bool { return c.Status == store.CheckpointCompleted })
	if i < 0 || (s.schedule.Revision != nil && s.schedule.Revision.From == s.checkpoints[i].ID) {
		return nil
	}
	s.newest = s.checkpoints[i]
	if err = publish(env, s.job, s.plan, s.newest); errors.Is(err, blob.ErrUnwritable) {
		s.unwritable, err = err, nil
	}
	return err
}

func (r *Runner) load() {
	id, stored := r.run.Job, &storedJob{}
	r.call("load the job", func(ctx context.Context, env Env) error { return stored.read(ctx, env, id) }, func(err error) {
		switch {
		case err != nil:
			r.result = &protocol.Result{Status: protocol.StatusFailed, Failure: err.Error(), EndedAt: r.turn.Now}
		case stored.job.Result != nil:
			r.result = stored.job.Result
		case stored.unwritable != nil:
			r.awaitDisk(stored)
		default:
			r.begin(stored)
		}
	})
}

// awaitDisk stores why the job waits, and begins it once its newest checkpoint is published.
// No directive is sent until then, since it would let the sinks commit that checkpoint.
func (r *Runner) awaitDisk(stored *storedJob) {
	fence := r.Fence()
	stored.schedule.Unpublished = whyUnpublished(stored.newest.ID, stored.unwritable)
	stored.schedule.Version++
	r.records.awaitsDisk = true
	r.write("publish a checkpoint", func(ctx context.Context, env Env) error {
		if err := env.SaveSchedule(ctx, fence, stored.job.Run.Job, stored.schedule, stored.history); err != nil {
			return err
		}
		return publish(env, stored.job, stored.plan, stored.newest)
	}, func() {
		if r.records.awaitsDisk = false; r.result == nil {
			r.begin(stored)
		}
	})
}

// cancelUnloaded ends a cancelled job that waits for its disk. The dispatcher then evicts its tasks.
func (r *Runner) cancelUnloaded() {
	if r.records.awaitsDisk && r.assignment.Cancel && r.result == nil {
		r.result = &protocol.Result{Status: protocol.StatusCanceled, EndedAt: r.turn.Now}
	}
}

func (r *Runner) begin(stored *storedJob) {
	r.job, r.plan, r.functions = stored.job, stored.plan, stored.plan.Functions()
	r.coordinator = checkpoint.New(r.plan.Settings.Checkpointing, stored.checkpoints, r.turn.Now)
	r.scheduler = scheduler.New(r.plan, stored.schedule, stored.history, xxhash.Sum64String(r.run.Token))
	r.tasks.layout = stored.schedule.Layout
	r.noteStored(stored.schedule)
	r.offerBounds()
	r.schedule(scheduler.Start{Restore: r.coordinator.LatestID()})
	if r.tasks.goal != nothing {
		r.adopt()
	}
	if stored.schedule.Unpublished != "" { // Loading has published it.
		r.schedule(scheduler.CheckpointUnpublished{})
	}
}
