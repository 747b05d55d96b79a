package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
)

// Job is a job as its gateway shows it. A wait fails at once if the job ends without meeting it.
type Job struct {
	t       testing.TB
	gateway *Gateway
	ID      api.JobId
}

// Detail returns the job as it is now.
func (j *Job) Detail() api.JobDetail {
	j.t.Helper()
	return j.Await("the job's detail", func(api.JobDetail) bool { return true })
}

// Await waits for a condition, and returns the detail that met it.
func (j *Job) Await(awaited string, met func(api.JobDetail) bool) api.JobDetail {
	j.t.Helper()
	request := func(ctx context.Context) (*api.GetJobResponse, error) {
		return j.gateway.API.GetJobWithResponse(ctx, j.ID)
	}
	return await(j.gateway, awaited, request, func(detail api.JobDetail) error {
		switch {
		case met(detail):
			return nil
		case hasEnded(detail):
			return Hopeless(errors.New(describe(detail)))
		}
		return errors.New(describe(detail))
	})
}

// AwaitWhileAlive is [Eventually] for a condition that must come about before the job ends.
func (j *Job) AwaitWhileAlive(awaited string, met func() bool) {
	j.t.Helper()
	var wasMet bool
	j.Await(awaited, func(detail api.JobDetail) bool {
		// The detail that counts is one that was read after the condition held.
		done := wasMet && !hasEnded(detail)
		wasMet = wasMet || met()
		return done
	})
}

func hasEnded(detail api.JobDetail) bool {
	return slices.Contains([]api.JobStatus{api.JobStatusFINISHED, api.JobStatusCANCELED, api.JobStatusFAILED}, detail.State)
}

func describe(detail api.JobDetail) string {
	parts := []string{fmt.Sprintf("the job is %s in %s, with slots %+v", detail.State, detail.SchedulerState, detail.Slots)}
	for _, vertex := range detail.Vertices {
		parts = append(parts, fmt.Sprintf("%s is %s at parallelism %d", vertex.Id, vertex.Status, vertex.Parallelism))
	}
	if detail.Failure != nil {
		parts = append(parts, *detail.Failure)
	}
	return strings.Join(parts, "; ")
}

// AwaitState waits for a job status.
func (j *Job) AwaitState(state api.JobStatus) api.JobDetail {
	j.t.Helper()
	return j.Await("the job to be "+string(state), func(detail api.JobDetail) bool { return detail.State == state })
}

// AwaitSchedulerState waits for a state of the AdaptiveScheduler.
func (j *Job) AwaitSchedulerState(state api.SchedulerState) api.JobDetail {
	j.t.Helper()
	return j.Await("scheduler state "+string(state), func(detail api.JobDetail) bool { return detail.SchedulerState == state })
}

// AwaitReason returns why the job waits, once that includes a phrase. The reason sharpens as the jobmaster learns more.
func (j *Job) AwaitReason(phrase string) string {
	j.t.Helper()
	return *j.Await(fmt.Sprintf("a reason for waiting that says %q", phrase), func(detail api.JobDetail) bool {
		return detail.Waiting != nil && strings.Contains(*detail.Waiting, phrase)
	}).Waiting
}

// AwaitParallelism waits until every vertex has so many subtasks, all RUNNING.
func (j *Job) AwaitParallelism(parallelism int) api.JobDetail {
	j.t.Helper()
	return j.Await(fmt.Sprintf("parallelism %d", parallelism), func(detail api.JobDetail) bool {
		return runsAt(detail, func(string) int { return parallelism })
	})
}

// AwaitVertexParallelism is AwaitParallelism with a number for each vertex.
func (j *Job) AwaitVertexParallelism(byVertex map[string]int) api.JobDetail {
	j.t.Helper()
	return j.Await(fmt.Sprintf("parallelism %v", byVertex), func(detail api.JobDetail) bool {
		return runsAt(detail, func(vertex string) int { return byVertex[vertex] })
	})
}

func runsAt(detail api.JobDetail, parallelismOf func(vertex string) int) bool {
	for _, vertex := range detail.Vertices {
		if want := parallelismOf(vertex.Id); vertex.Parallelism != want || vertex.Tasks[string(api.TaskStatusRUNNING)] != want {
			return false
		}
	}
	return detail.SchedulerState == api.SchedulerStateExecuting && len(detail.Vertices) > 0
}

// Checkpoints returns the job's checkpoint statistics.
func (j *Job) Checkpoints() api.Checkpoints {
	j.t.Helper()
	return await(j.gateway, "the job's checkpoints", func(ctx context.Context) (*api.GetCheckpointsResponse, error) {
		return j.gateway.API.GetCheckpointsWithResponse(ctx, j.ID)
	}, nil)
}

// LatestCheckpoint returns the id of the newest completed checkpoint, or 0.
func (j *Job) LatestCheckpoint() int64 {
	j.t.Helper()
	if latest := j.Checkpoints().Latest.Completed; latest != nil {
		return latest.Id
	}
	return 0
}

// AwaitNewCheckpoint waits for a checkpoint to complete that had not when it was called, and returns its id.
func (j *Job) AwaitNewCheckpoint() int64 {
	j.t.Helper()
	before := j.LatestCheckpoint()
	j.AwaitWhileAlive(fmt.Sprintf("a checkpoint after number %d", before), func() bool { return j.LatestCheckpoint() > before })
	return j.LatestCheckpoint()
}

// Rescales returns the job's deployments, oldest first.
func (j *Job) Rescales() []api.Rescale {
	j.t.Helper()
	return await(j.gateway, "the job's rescales", func(ctx context.Context) (*api.GetRescalesResponse, error) {
		return j.gateway.API.GetRescalesWithResponse(ctx, j.ID)
	}, nil).Rescales
}

// Exceptions returns the job's failures, newest first.
func (j *Job) Exceptions() []api.Exception {
	j.t.Helper()
	return await(j.gateway, "the job's exceptions", func(ctx context.Context) (*api.GetExceptionsResponse, error) {
		return j.gateway.API.GetExceptionsWithResponse(ctx, j.ID)
	}, nil).ExceptionHistory.Entries
}

// RequireExceptions ends the test unless the job has recorded exactly so many failures, and returns them.
func (j *Job) RequireExceptions(count int) []api.Exception {
	j.t.Helper()
	exceptions := j.Exceptions()
	if len(exceptions) != count {
		var messages []string
		for _, exception := range exceptions {
			messages = append(messages, exception.ExceptionName+": "+exception.Stacktrace)
		}
		j.t.Fatalf("the job recorded %d exceptions, want %d: %q", len(exceptions), count, messages)
	}
	return exceptions
}

// Cancel asks for the job to be cancelled, and does not wait for that.
func (j *Job) Cancel() {
	j.t.Helper()
	answer, err := j.gateway.API.CancelJobWithResponse(j.t.Context(), j.ID, &api.CancelJobParams{})
	Must(j.t, err)
	if answer.JSON202 == nil {
		j.t.Fatalf("cancelling the job: the gateway answered %d %s", answer.StatusCode(), answer.Body)
	}
}
