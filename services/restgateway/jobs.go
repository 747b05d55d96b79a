package restgateway

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

func (g *gateway) ListJobIds(ctx context.Context, _ api.ListJobIdsRequestObject) (api.ListJobIdsResponseObject, error) { //nolint:revive // The generated interface names it.
	jobs, err := g.readJobs(ctx)
	if err != nil {
		return nil, err
	}
	return api.ListJobIds200JSONResponse{Jobs: convert(jobs, func(job jobView) api.JobIdWithStatus {
		return api.JobIdWithStatus{Id: job.id(), Status: api.JobStatus(job.status())}
	})}, nil
}

func (g *gateway) ListJobs(ctx context.Context, _ api.ListJobsRequestObject) (api.ListJobsResponseObject, error) {
	jobs, err := g.readJobs(ctx)
	if err != nil {
		return nil, err
	}
	return api.ListJobs200JSONResponse{Jobs: convert(jobs, jobView.summary)}, nil
}

func (g *gateway) GetJobStatus(ctx context.Context, request api.GetJobStatusRequestObject) (api.GetJobStatusResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	return api.GetJobStatus200JSONResponse{Status: api.JobStatus(job.status())}, nil
}

func (g *gateway) CancelJob(ctx context.Context, request api.CancelJobRequestObject) (api.CancelJobResponseObject, error) {
	const doubt = "the job may still be cancelled, and it is safe to ask again"
	if _, err := g.command(ctx, protocol.Cancel{Job: jobID(request.Jobid)}, doubt); err != nil {
		return nil, err
	}
	return api.CancelJob202JSONResponse{}, nil
}

var applicationStatuses = map[protocol.JobStatus]api.ExecutionResultApplicationStatus{
	protocol.StatusFinished: api.ExecutionResultApplicationStatusSUCCEEDED,
	protocol.StatusCanceled: api.ExecutionResultApplicationStatusCANCELED,
	protocol.StatusFailed:   api.ExecutionResultApplicationStatusFAILED,
}

func (g *gateway) GetExecutionResult(ctx context.Context, request api.GetExecutionResultRequestObject) (api.GetExecutionResultResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	info := api.GetExecutionResult200JSONResponse{Status: queueStatus(job.ended())}
	if !job.ended() {
		return info, nil
	}
	info.JobExecutionResult = &api.ExecutionResult{
		Id:                 job.id(),
		ApplicationStatus:  applicationStatuses[job.status()],
		AccumulatorResults: api.Empty{},
		NetRuntime:         millisBetween(job.SubmittedAt, job.endedAt()),
	}
	if job.status() == protocol.StatusFailed {
		info.JobExecutionResult.FailureCause = failureCause(job.failure())
	}
	return info, nil
}

func (v jobView) summary() api.JobSummary {
	var parallelism, tasks int
	for _, chain := range v.layout() {
		parallelism = max(parallelism, len(chain.Slots))
		tasks += len(chain.Slots)
	}
	in := map[api.TaskStatus]int{v.taskStatus(): tasks}
	return api.JobSummary{
		Jid:              v.id(),
		Name:             v.Name,
		State:            api.JobStatus(v.status()),
		SchedulerState:   api.SchedulerState(v.schedulerState()),
		Parallelism:      parallelism,
		StartTime:        epochMillis(v.SubmittedAt),
		EndTime:          epochMillis(v.endedAt()),
		Duration:         millisBetween(v.SubmittedAt, v.horizon()),
		LastModification: epochMillis(slices.MaxFunc(slices.Collect(maps.Values(v.timestamps())), time.Time.Compare)),
		Tasks: api.TaskCounts{
			Total:     tasks,
			Created:   in[api.TaskStatusCREATED],
			Scheduled: in[api.TaskStatusSCHEDULED],
			Deploying: in[api.TaskStatusDEPLOYING],
			Running:   in[api.TaskStatusRUNNING],
			Finished:  in[api.TaskStatusFINISHED],
			Canceling: in[api.TaskStatusCANCELING],
			Canceled:  in[api.TaskStatusCANCELED],
			Failed:    in[api.TaskStatusFAILED],
		},
	}
}
