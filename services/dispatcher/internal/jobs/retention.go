package jobs

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const (
	expiryBatch = 500
	// Ended jobs are looked for at a tenth of the retention time, within these bounds.
	shortestExpiryPeriod, longestExpiryPeriod = time.Second, time.Minute
)

// Expire forgets the jobs that ended longer ago than retention, with the checkpoints of those that failed.
// It is called at every Tick. The job named spared stays, since its row is what keeps it from running again.
func (r *Registry) Expire(retention time.Duration, spared protocol.JobID) {
	period := min(max(retention/10, shortestExpiryPeriod), longestExpiryPeriod)
	if !r.turn.Every(&r.expireAt, period) || r.expiring {
		return
	}
	r.expiring = true
	fence, before := r.tenure.Fence, r.turn.Now.Add(-retention)
	var origins []string
	for _, j := range r.jobs {
		origins = append(origins, j.originDir)
	}
	var undeletable [][]slog.Attr
	r.tenure.Do("forget ended jobs", func(ctx context.Context, env Env) error {
		expired, err := env.ExpiredJobs(ctx, before, expiryBatch)
		for _, job := range expired {
			if job.Run.Job == spared || slices.Contains(origins, job.CheckpointDir) {
				continue
			}
			folder, err := deletedAtExpiry(ctx, env, job)
			if err != nil {
				return err
			}
			// This fenced write comes first, so that a deposed leader deletes no file.
			if folder != nil {
				if err := env.MarkClean(ctx, fence, job.Run.Job, false); err != nil {
					return err
				}
				switch err := folder.DeleteAll(); {
				case errors.Is(err, blob.ErrUnavailable):
					return err // The row stays, since nothing else remembers the folder.
				case err != nil:
					undeletable = append(undeletable, []slog.Attr{machine.Attr("job", job.Run.Job), slog.Any("error", err)})
				}
			}
			if err := env.DeleteJob(ctx, fence, job.Run); err != nil {
				return err
			}
		}
		return err
	}, func(error) {
		r.expiring = false
		for _, attrs := range undeletable {
			r.turn.Warn("cannot delete an expired job's checkpoints; delete the folder by hand", attrs...)
		}
	})
}

// deletedAtExpiry returns a job's folder if that goes with its row, or nil. One on S3 that was deleted when the job ended is
// deleted again, since a straggler's write may have landed afterwards, or the server may have been away.
func deletedAtExpiry(ctx context.Context, env Env, job store.Job) (blob.Folder, error) {
	failed := job.Result.Status == protocol.StatusFailed
	if !failed && !blobpath.IsS3(job.CheckpointDir) {
		return nil, nil
	}
	withGraph, err := env.Job(ctx, job.Run.Job)
	if err != nil || withGraph.Run != job.Run || withGraph.Result == nil || (!failed && keepsCheckpoints(withGraph)) {
		return nil, err
	}
	return checkpointsOf(withGraph, env), nil
}
