package restgateway

import (
	"context"
	"errors"
	"net/http"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway/internal/diagnosis"
)

func (g *gateway) GetDiagnosis(ctx context.Context, request api.GetDiagnosisRequestObject) (api.GetDiagnosisResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	checkpoints, err := g.store.Checkpoints(ctx, job.Run.Job)
	if err != nil && !errors.Is(err, store.ErrUnreadable) {
		return nil, jobRefusal(request.Jobid, err)
	}
	jobPlan, err := job.plan()
	if err = errors.Join(job.unreadable, err); err != nil && !job.ended() {
		return nil, refuse(http.StatusInternalServerError, "the job's records cannot be read: %v", err)
	}
	found, err := diagnosis.Diagnose(diagnosis.Job{
		Now: job.now, Status: job.status(), State: job.schedulerState(), Running: job.taskStatus() == api.TaskStatusRUNNING,
		Waiting: job.waiting(), Failure: job.failure(), Schedule: job.schedule, Exceptions: job.history.Exceptions,
		Checkpoints: checkpoints, Plan: jobPlan,
	}, func() (protocol.Activity, error) { return g.inspect(ctx, job, 0) })
	return api.GetDiagnosis200JSONResponse(found), err
}
