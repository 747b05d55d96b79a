package restgateway

import (
	"cmp"
	"context"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/store"
)

func (g *gateway) GetCheckpoints(ctx context.Context, request api.GetCheckpointsRequestObject) (api.GetCheckpointsResponseObject, error) {
	// The job is read first: if it has ended, the checkpoints read after it are final.
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	newestFirst, err := g.store.Checkpoints(ctx, job.Run.Job)
	if err != nil {
		return nil, jobRefusal(request.Jobid, err)
	}
	return api.GetCheckpoints200JSONResponse(job.checkpoints(newestFirst)), nil
}

func (v jobView) checkpoints(newestFirst []store.Checkpoint) api.Checkpoints {
	var counts api.CheckpointCounts
	var latest api.LatestCheckpoints
	history := convert(newestFirst, v.checkpoint)
	for i, stored := range newestFirst {
		counts.Total = max(counts.Total, int64(stored.ID))
		counts.Completed = max(counts.Completed, stored.CompletedSoFar)
		switch history[i].Status {
		case api.CheckpointStatusINPROGRESS:
			counts.InProgress++
		case api.CheckpointStatusCOMPLETED:
			latest.Completed = cmp.Or(latest.Completed, &history[i])
		case api.CheckpointStatusFAILED:
			latest.Failed = cmp.Or(latest.Failed, &history[i])
		}
	}
	counts.Failed = max(0, counts.Total-counts.Completed-counts.InProgress)
	for _, rescale := range v.deployments() {
		if restored := v.restored(rescale); restored != nil {
			counts.Restored++
			latest.Restored = restored
		}
	}
	return api.Checkpoints{Counts: counts, Latest: latest, History: history}
}

// restored returns nil for a deployment that started from nothing.
func (v jobView) restored(rescale store.Rescale) *api.RestoredCheckpoint {
	restored := api.RestoredCheckpoint{
		Id:               int64(rescale.Restored),
		RestoreTimestamp: epochMillis(cmp.Or(rescale.EndedAt, rescale.StartedAt)),
	}
	if rescale.Restored == 0 {
		if v.Origin == nil {
			return nil
		}
		// As in Flink, state that a job is given counts as a savepoint, whichever way it was written.
		restored.Id, restored.IsSavepoint, restored.ExternalPath = int64(v.Origin.Manifest.Checkpoint), true, &v.Origin.Dir
	}
	return &restored
}

func (v jobView) checkpoint(stored store.Checkpoint) api.Checkpoint {
	if stored.Status == store.CheckpointInProgress && v.ended() {
		stored.Status, stored.EndedAt = store.CheckpointFailed, v.endedAt()
		stored.Failure = "the job ended before the checkpoint completed"
	}
	checkpoint := api.Checkpoint{
		Id:                 int64(stored.ID),
		Status:             api.CheckpointStatus(stored.Status),
		CheckpointType:     api.CheckpointCheckpointTypeCHECKPOINT,
		TriggerTimestamp:   epochMillis(stored.TriggeredAt),
		LatestAckTimestamp: -1,
		EndToEndDuration:   millisBetween(stored.TriggeredAt, cmp.Or(stored.EndedAt, v.now)),
		Discarded:          stored.Discarded,
	}
	for _, part := range stored.Parts {
		checkpoint.StateSize += part.StateBytes
		checkpoint.CheckpointedSize += part.WrittenBytes
	}
	switch stored.Status {
	case store.CheckpointCompleted:
		checkpoint.LatestAckTimestamp = epochMillis(stored.EndedAt)
		if !stored.Discarded {
			checkpoint.ExternalPath = optional(v.CheckpointDir)
		}
	case store.CheckpointFailed:
		checkpoint.FailureTimestamp = new(epochMillis(stored.EndedAt))
		checkpoint.FailureMessage = optional(stored.Failure)
	}
	return checkpoint
}
