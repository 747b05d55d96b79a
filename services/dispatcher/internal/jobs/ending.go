package jobs

import (
	"context"
	"log/slog"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// deleteTries outlasts a straggler that writes into a folder while it is deleted.
const deleteTries = 6

func (r *Registry) end(j *job, result protocol.Result) {
	if j.ending {
		return
	}
	j.ending = true
	fence, id := r.tenure.Fence, j.assignment.Run.Job
	r.tenure.Do("store a job's result", func(ctx context.Context, env Env) error {
		return env.RecordResult(ctx, fence, id, result)
	}, func(error) { // The job's row can only be gone, which ends it too.
		attrs := []slog.Attr{machine.Attr("job", id), machine.Attr("status", result.Status)}
		if result.Failure != "" {
			attrs = append(attrs, slog.String("error", result.Failure))
		}
		r.turn.Info("job ended", attrs...)
		r.moveTo(j, "")
		delete(r.jobs, id)
		r.listener.Ended(id)
		r.cleanUp(id)
	})
}

// cleanUp goes by the stored result, which is the tombstone of the job's checkpoints.
func (r *Registry) cleanUp(id protocol.JobID) {
	fence := r.tenure.Fence
	var stored store.Job
	var undeletable error
	tries := 0
	r.tenure.Do("clean up after a job", func(ctx context.Context, env Env) (err error) {
		if stored, err = env.Job(ctx, id); err != nil || stored.Result == nil || stored.Clean {
			return err
		}
		keep := keepsCheckpoints(stored)
		// A server that hangs uses up the call's time, so the store's turn may come only in a call that leaves the files alone.
		if tries++; tries <= deleteTries {
			if undeletable = deleteCheckpoints(checkpointsOf(stored, env), keep); undeletable != nil && tries < deleteTries {
				return undeletable
			}
		}
		return env.MarkClean(ctx, fence, id, keep)
	}, func(err error) {
		if stored.Result == nil {
			r.turn.Warn("cannot clean up after a job", machine.Attr("job", id), slog.Any("error", err))
			return
		}
		if undeletable != nil {
			r.turn.Warn("cannot delete an ended job's checkpoints; delete the folder by hand", machine.Attr("job", id), slog.Any("error", undeletable))
		}
		r.listener.Cleaned(id, *stored.Result)
	})
}

// deleteCheckpoints deletes a folder that is to be kept only if it is known to be empty.
func deleteCheckpoints(folder blob.Folder, keep bool) error {
	if keep {
		if files, err := folder.List(); err != nil || len(files) > 0 {
			return nil //nolint:nilerr // The folder was to stay.
		}
	}
	return folder.DeleteAll()
}

// keepsCheckpoints holds on to the state of a job that failed, and to any whose config cannot be read.
func keepsCheckpoints(job store.Job) bool {
	if job.Result.Status != protocol.StatusCanceled {
		return job.Result.Status == protocol.StatusFailed
	}
	spec, err := jobspec.Unmarshal(job.Graph)
	if err != nil {
		return true
	}
	settings, err := spec.Settings()
	return err != nil || settings.Checkpointing.RetainOnCancellation
}
