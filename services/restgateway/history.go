package restgateway

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func (g *gateway) GetRescales(ctx context.Context, request api.GetRescalesRequestObject) (api.GetRescalesResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	if job.unreadable != nil {
		return nil, storeRefusal(job.unreadable)
	}
	return api.GetRescales200JSONResponse{Rescales: convert(job.deployments(), job.rescale)}, nil
}

// deployments leaves out the rescales that never got as far as one.
func (v jobView) deployments() []store.Rescale {
	return slices.DeleteFunc(slices.Clone(v.history.Rescales), func(r store.Rescale) bool { return r.Deployment == 0 })
}

func (v jobView) rescale(stored store.Rescale) api.Rescale {
	if stored.Status == store.RescaleInProgress && v.ended() {
		stored.Status, stored.EndedAt = store.RescaleAbandoned, v.endedAt()
	}
	rescale := api.Rescale{
		Deployment:         int64(stored.Deployment),
		Cause:              api.RescaleCause(stored.Cause),
		Live:               stored.Live,
		Status:             api.RescaleStatus(stored.Status),
		StartTime:          epochMillis(stored.StartedAt),
		EndTime:            epochMillis(stored.EndedAt),
		ParallelismBefore:  maps.Collect(maps.All(stored.Before)), // Never nil.
		ParallelismAfter:   maps.Collect(maps.All(stored.After)),
		States:             make([]api.StateSpan, len(stored.States)),
		RestoredCheckpoint: optional(int64(stored.Restored)),
		BytesMoved:         stored.BytesMoved,
		Pause:              stored.Pause.Milliseconds(),
	}
	left := cmp.Or(stored.EndedAt, v.now)
	for i, entry := range slices.Backward(stored.States) {
		rescale.States[i] = api.StateSpan{State: api.SchedulerState(entry.State), Duration: millisBetween(entry.At, left)}
		left = entry.At
	}
	return rescale
}

func (g *gateway) GetExceptions(ctx context.Context, request api.GetExceptionsRequestObject) (api.GetExceptionsResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	stored := job.history.Exceptions
	if len(stored) == 0 && job.status() == protocol.StatusFailed {
		// The job failed outside any scheduler, for example because its graph could not be read.
		stored = []store.Exception{{Failure: protocol.Failure{Kind: protocol.PermanentFailure, Message: job.failure()}, At: job.endedAt()}}
	} else if job.unreadable != nil {
		return nil, storeRefusal(job.unreadable)
	}
	entries := convert(stored, exception)
	slices.Reverse(entries)
	return api.GetExceptions200JSONResponse{
		ExceptionHistory: api.ExceptionHistory{Entries: entries, Truncated: job.history.ExceptionsTruncated},
	}, nil
}

func exception(stored store.Exception) api.Exception {
	return api.Exception{
		ExceptionName:        string(stored.Kind),
		Stacktrace:           stored.Message,
		Timestamp:            epochMillis(stored.At),
		TaskName:             optional(stored.Vertex),
		TaskManagerId:        optional(string(stored.TaskManager)),
		ConcurrentExceptions: convert(stored.Concurrent, exception),
	}
}
