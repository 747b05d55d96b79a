package restgateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// jobView is a job as users see it at one moment. It joins the dispatcher's
// record and the jobmaster's, which are written apart: either may lag the other.
type jobView struct {
	store.Job
	schedule store.Schedule
	history  store.History
	// unreadable says why schedule and history are empty, if the stored ones are damaged.
	unreadable error
	now        time.Time
}

func jobID(id api.JobId) protocol.JobID { return protocol.JobID(strings.ToLower(id)) }

func (g *gateway) readJob(ctx context.Context, id api.JobId) (jobView, error) {
	job, err := g.store.Job(ctx, jobID(id))
	if err != nil {
		return jobView{}, jobRefusal(id, err)
	}
	schedule, history, err := g.store.Schedule(ctx, job.Run.Job)
	if errors.Is(err, store.ErrUnreadable) {
		return jobView{Job: job, unreadable: err, now: time.Now()}, nil
	}
	if err != nil {
		return jobView{}, jobRefusal(id, err)
	}
	return jobView{Job: job, schedule: schedule, history: history, now: time.Now()}, nil
}

func jobRefusal(id api.JobId, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return refuse(http.StatusNotFound, "there is no job %s", jobID(id))
	}
	return storeRefusal(err)
}

// readJobs returns views that have neither graph nor history, newest first.
func (g *gateway) readJobs(ctx context.Context) ([]jobView, error) {
	summaries, err := g.store.JobSummaries(ctx)
	if err != nil {
		return nil, storeRefusal(err)
	}
	now := time.Now()
	return convert(summaries, func(summary store.JobSummary) jobView {
		return jobView{Job: summary.Job, schedule: summary.Schedule, now: now}
	}), nil
}

func (v jobView) id() api.JobId { return string(v.Run.Job) }

// plan is that of the graph in force, and its chains have the bounds in force.
func (v jobView) plan() (*plan.Plan, error) {
	graph := v.Graph
	if v.schedule.Revision != nil {
		graph = v.schedule.Revision.Graph
	}
	jobPlan, err := plan.Load(graph)
	if err != nil || jobPlan.Settings.Reactive {
		return jobPlan, err
	}
	for _, chain := range jobPlan.Chains {
		bounds := v.Requirements.Of(chain.ID(), protocol.Bounds{Min: chain.Min, Max: chain.Max}, chain.KeyGroups)
		chain.Min, chain.Max = bounds.Min, bounds.Max
	}
	return jobPlan, nil
}

func (v jobView) status() protocol.JobStatus {
	switch {
	case v.Result != nil:
		return v.Result.Status
	case v.CancelRequested && !v.schedule.Status.Ended():
		return protocol.StatusCancelling
	}
	return cmp.Or(v.schedule.Status, protocol.StatusInitializing)
}

func (v jobView) ended() bool { return v.status().Ended() }

func (v jobView) schedulerState() store.SchedulerState {
	if v.Result != nil {
		return store.Finished
	}
	return cmp.Or(v.schedule.State, store.Created)
}

// failure is why the job is failing or has failed, or empty.
func (v jobView) failure() string {
	if v.Result != nil {
		return v.Result.Failure
	}
	return v.schedule.Failure
}

// waiting is why the job has not started or rescaled, with the remedy, or empty.
func (v jobView) waiting() string {
	switch v.schedulerState() {
	case store.Created:
		if v.unreadable == nil {
			return "no jobmaster has taken the job yet; if this lasts, start one with 'neap jobmaster'"
		}
	case store.WaitingForResources, store.Executing:
		return v.schedule.Waiting
	}
	return ""
}

// timestamps gives when each status was last entered.
func (v jobView) timestamps() map[protocol.JobStatus]time.Time {
	entered := map[protocol.JobStatus]time.Time{protocol.StatusInitializing: v.SubmittedAt}
	maps.Copy(entered, v.schedule.Timestamps)
	if v.Result != nil {
		entered[v.Result.Status] = v.Result.EndedAt
	}
	return entered
}

// endedAt is zero until the job has ended.
func (v jobView) endedAt() time.Time {
	if !v.ended() {
		return time.Time{}
	}
	return v.timestamps()[v.status()]
}

// horizon is how far anything still open has lasted: until now, or until the job ended.
func (v jobView) horizon() time.Time { return cmp.Or(v.endedAt(), v.now) }

// layout is empty while the job has no tasks. An ended job keeps its last.
func (v jobView) layout() []protocol.ChainLayout {
	if state := v.schedulerState(); state == store.Created || state == store.WaitingForResources {
		return nil
	}
	return v.schedule.Layout.Chains
}

// taskStatus is the status of all the job's tasks, since they start and stop together.
func (v jobView) taskStatus() api.TaskStatus {
	if v.ended() {
		return api.TaskStatus(v.status()) // The three ends have the same names.
	}
	switch v.schedulerState() {
	case store.CreatingExecutionGraph:
		return api.TaskStatusSCHEDULED
	case store.Executing:
		if v.schedule.RunningSince.IsZero() {
			return api.TaskStatusDEPLOYING
		}
		return api.TaskStatusRUNNING
	case store.Rescaling, store.StopWithSavepoint:
		return api.TaskStatusRUNNING
	case store.Restarting, store.Failing, store.Canceling:
		return api.TaskStatusCANCELING
	}
	return api.TaskStatusCREATED
}
