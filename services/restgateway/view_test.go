package restgateway_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func TestStatusesFollowTheRecords(t *testing.T) {
	in := func(state store.SchedulerState, status protocol.JobStatus) store.Schedule {
		schedule := gatewaytest.Running()
		schedule.State, schedule.Status = state, status
		schedule.Timestamps[status] = at(5000)
		return schedule
	}
	deploying := gatewaytest.Running()
	deploying.RunningSince = time.Time{}
	cancelled := &protocol.Result{Status: protocol.StatusCanceled, EndedAt: at(5000)}
	for _, test := range []struct {
		job  gatewaytest.Job
		want string
	}{
		{gatewaytest.Job{}, "INITIALIZING Created, CREATED at 0"},
		{gatewaytest.Job{CancelRequested: true}, "CANCELLING Created, CREATED at 0"},
		{gatewaytest.Job{CancelRequested: true, Result: cancelled}, "CANCELED Finished, CANCELED at 0, took 5000"},
		{gatewaytest.Job{Schedule: in(store.WaitingForResources, "CREATED")}, "CREATED WaitingForResources, CREATED at 0"},
		{gatewaytest.Job{Schedule: in(store.CreatingExecutionGraph, "CREATED")}, "CREATED CreatingExecutionGraph, SCHEDULED at 3"},
		{gatewaytest.Job{Schedule: deploying}, "RUNNING Executing, DEPLOYING at 3"},
		{gatewaytest.Job{Schedule: gatewaytest.Running()}, "RUNNING Executing, RUNNING at 3"},
		{gatewaytest.Job{Schedule: gatewaytest.Running(), CancelRequested: true}, "CANCELLING Executing, RUNNING at 3"},
		{gatewaytest.Job{Schedule: gatewaytest.Running(), Result: cancelled}, "CANCELED Finished, CANCELED at 3, took 5000"},
		{gatewaytest.Job{Schedule: in(store.Restarting, "RESTARTING")}, "RESTARTING Restarting, CANCELING at 3"},
		{gatewaytest.Job{Schedule: in(store.Failing, "FAILING")}, "FAILING Failing, CANCELING at 3"},
		{gatewaytest.Job{Schedule: in(store.Canceling, "CANCELLING")}, "CANCELLING Canceling, CANCELING at 3"},
		{gatewaytest.Job{Schedule: in(store.Finished, "FAILED")}, "FAILED Finished, FAILED at 3, took 5000"},
		{gatewaytest.Job{Schedule: in(store.Finished, "FINISHED"), CancelRequested: true}, "FINISHED Finished, FINISHED at 3, took 5000"},
	} {
		t.Run(test.want, func(t *testing.T) {
			cluster := gatewaytest.Start(t)
			test.job.ID, test.job.Source = someID, gatewaytest.TopSpeed
			cluster.Put(test.job)
			job := get[api.JobDetail](t, cluster, somePath)
			last := job.Vertices[2]
			got := fmt.Sprintf("%s %s, %s at %d", job.State, job.SchedulerState, last.Status, last.Parallelism)
			if job.EndTime != -1 {
				got += fmt.Sprint(", took ", job.Duration)
			}
			wantEqual(t, "detail", got, test.want)

			listed := get[api.Jobs](t, cluster, "/jobs/overview").Jobs[0]
			wantEqual(t, "listed parallelism", listed.Parallelism, last.Parallelism)
			wantEqual(t, "the status on the other routes", []api.JobStatus{
				listed.State,
				get[api.JobIds](t, cluster, "/jobs").Jobs[0].Status,
				get[api.JobStatusInfo](t, cluster, somePath+"/status").Status,
			}, []api.JobStatus{job.State, job.State, job.State})
		})
	}
}

func TestRunningJob(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running()})
	job := get[api.JobDetail](t, cluster, somePath)
	wantEqual(t, "mode", job.SchedulerMode, api.JobDetailSchedulerModeAdaptive)
	wantEqual(t, "slots", job.Slots, api.JobSlots{Granted: 3, Sufficient: 2, Desired: 6})
	wantEqual(t, "duration", job.Duration, job.Now-millis(0))
	wantEqual(t, "max parallelism", job.MaxParallelism, -1)
	wantEqual(t, "running vertices", job.StatusCounts["RUNNING"], 3)
	wantEqual(t, "timestamps", job.Timestamps, map[string]int64{
		"INITIALIZING": millis(0), "CREATED": millis(10), "RUNNING": millis(1000), "RESTARTING": 0, "FAILING": 0,
		"CANCELLING": 0, "FINISHED": 0, "CANCELED": 0, "FAILED": 0, "SUSPENDED": 0,
	})
	wantEqual(t, "sink", job.Vertices[2], api.VertexDetail{
		Id: "out", Name: "out", Chain: "fastest", SlotSharingGroupId: "default", MaxParallelism: 128, Parallelism: 3,
		Status: "RUNNING", StartTime: millis(1200), EndTime: -1, Duration: job.Now - millis(1200), Taskmanagers: []string{"a", "b", "a"},
		Tasks: map[string]int{"CREATED": 0, "SCHEDULED": 0, "DEPLOYING": 0, "RUNNING": 3, "FINISHED": 0, "CANCELING": 0, "CANCELED": 0, "FAILED": 0},
	})
	wantEqual(t, "plan", job.Plan.Nodes, []api.PlanNode{
		{Id: "cars", Operator: "source", Parallelism: 2},
		{Id: "fastest", Operator: "window", Parallelism: 3, Inputs: []api.PlanInput{{Id: "cars", ShipStrategy: "HASH"}}},
		{Id: "out", Operator: "sink", Parallelism: 3, Inputs: []api.PlanInput{{Id: "fastest", ShipStrategy: "FORWARD"}}},
	})
	listed := get[api.Jobs](t, cluster, "/jobs/overview").Jobs[0]
	wantEqual(t, "tasks", listed.Tasks, api.TaskCounts{Total: 5, Running: 5})
	wantEqual(t, "last modification", listed.LastModification, millis(1000))
}

func TestUnionInAnotherSlotSharingGroup(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed + `
  - id: both
    input: [cars, fastest]
    slot-sharing-group: apart
    parallelism: {min: 3, max: 4}
    sink: {discard: {}}
`})
	job := get[api.JobDetail](t, cluster, somePath)
	wantEqual(t, "slots", job.Slots, api.JobSlots{Sufficient: 2 + 3, Desired: 6 + 4})
	wantEqual(t, "inputs", job.Plan.Nodes[3].Inputs, []api.PlanInput{
		{Num: 0, Id: "cars", ShipStrategy: "REBALANCE"}, {Num: 1, Id: "fastest", ShipStrategy: "REBALANCE"},
	})
}

type unreadableSchedules struct{ restgateway.Store }

func (unreadableSchedules) Schedule(context.Context, protocol.JobID) (store.Schedule, store.History, error) {
	return store.Schedule{}, store.History{}, fmt.Errorf("%w: it is from a newer release", store.ErrUnreadable)
}

func TestUnreadableRecords(t *testing.T) {
	cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Store = unreadableSchedules{config.Store} })
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Graph: []byte("{torn")})
	wantEqual(t, "listed", get[api.Jobs](t, cluster, "/jobs/overview").Jobs[0].Name, "top-speed")
	job := get[api.JobDetail](t, cluster, somePath)
	for _, phrase := range []string{"graph cannot be shown", "schedule cannot be shown", "newer release"} {
		if job.Failure == nil || !strings.Contains(*job.Failure, phrase) {
			t.Errorf("the detail does not say %q", phrase)
		}
	}
	get[api.Checkpoints](t, cluster, somePath+"/checkpoints")
	for _, path := range []string{"/rescales", "/exceptions"} {
		wantRefusal(t, send(t, cluster, request{path: somePath + path}), http.StatusInternalServerError, "newer release")
	}

	must(t, cluster.Store.RecordResult(t.Context(), cluster.Fence, someID, protocol.Result{Status: "FAILED", Failure: "torn", EndedAt: at(7)}))
	wantEqual(t, "exceptions", get[api.Exceptions](t, cluster, somePath+"/exceptions").ExceptionHistory.Entries,
		[]api.Exception{{ExceptionName: "PermanentFailure", Stacktrace: "torn", Timestamp: millis(7)}})
}
