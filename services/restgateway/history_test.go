package restgateway_test

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func startWithHistory(t *testing.T) *gatewaytest.Cluster {
	cluster := gatewaytest.Start(t)
	parts := []protocol.Part{{StateBytes: 100, WrittenBytes: 10}, {StateBytes: 200, WrittenBytes: 20}}
	cluster.Put(gatewaytest.Job{
		ID: someID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running(),
		Checkpoints: []store.Checkpoint{
			{ID: 7, Status: store.CheckpointCompleted, TriggeredAt: at(700), EndedAt: at(710), Parts: parts, CompletedSoFar: 5},
			{ID: 8, Status: store.CheckpointCompleted, TriggeredAt: at(800), EndedAt: at(830), Parts: parts, CompletedSoFar: 6},
			{ID: 9, Status: store.CheckpointFailed, TriggeredAt: at(900), EndedAt: at(950), Failure: "disk full", CompletedSoFar: 6},
			{ID: 10, Status: store.CheckpointInProgress, TriggeredAt: at(1000), CompletedSoFar: 6},
		},
		History: store.History{
			Rescales: []store.Rescale{
				{
					Deployment: 1, Cause: store.InitialSchedule, Status: store.RescaleCompleted, StartedAt: at(0), EndedAt: at(150),
					After:  map[string]int{"cars": 2},
					States: []store.StateEntry{{State: store.WaitingForResources, At: at(0)}, {State: store.Executing, At: at(100)}},
				},
				{Cause: store.ResourceWithdrawn, Status: store.RescaleAbandoned, StartedAt: at(200), EndedAt: at(300)},
				{
					Deployment: 2, Cause: store.RecoverableFailover, Status: store.RescaleInProgress, StartedAt: at(960),
					Before: map[string]int{"cars": 2}, After: map[string]int{"cars": 1}, Restored: 8, BytesMoved: 300, Pause: time.Second,
					States: []store.StateEntry{{State: store.Restarting, At: at(960)}},
				},
			},
			Exceptions: []store.Exception{
				{Failure: protocol.Failure{Kind: protocol.CheckpointFailure, Message: "older"}, At: at(950)},
				{
					Failure: protocol.Failure{Kind: protocol.TaskFailure, Message: "newer", Vertex: "out", TaskManager: "a"}, At: at(960),
					Concurrent: []store.Exception{{Failure: protocol.Failure{Kind: protocol.ConnectionLost, Message: "too"}, At: at(961)}},
				},
			},
			ExceptionsTruncated: true,
		},
	})
	return cluster
}

func cancelAt(t *testing.T, cluster *gatewaytest.Cluster, ended time.Time) {
	must(t, cluster.Store.RecordResult(t.Context(), cluster.Fence, someID, protocol.Result{Status: protocol.StatusCanceled, EndedAt: ended}))
}

func TestCheckpoints(t *testing.T) {
	cluster := startWithHistory(t)
	must(t, cluster.Store.PruneCheckpoints(t.Context(), cluster.Fence, someID, 8, 7))
	got := get[api.Checkpoints](t, cluster, somePath+"/checkpoints")
	wantEqual(t, "counts", got.Counts, api.CheckpointCounts{Total: 10, Completed: 6, InProgress: 1, Failed: 3, Restored: 1})
	wantEqual(t, "latest", got.Latest, api.LatestCheckpoints{
		Completed: &api.Checkpoint{
			Id: 8, Status: "COMPLETED", CheckpointType: "CHECKPOINT", TriggerTimestamp: millis(800), LatestAckTimestamp: millis(830),
			EndToEndDuration: 30, StateSize: 300, CheckpointedSize: 30, ExternalPath: new(gatewaytest.CheckpointDir),
		},
		Failed: &api.Checkpoint{
			Id: 9, Status: "FAILED", CheckpointType: "CHECKPOINT", TriggerTimestamp: millis(900), LatestAckTimestamp: -1,
			EndToEndDuration: 50, FailureTimestamp: new(millis(950)), FailureMessage: new("disk full"),
		},
		Restored: &api.RestoredCheckpoint{Id: 8, RestoreTimestamp: millis(960)},
	})
	if oldest := got.History[3]; oldest.Id != 7 || !oldest.Discarded || oldest.ExternalPath != nil {
		t.Errorf("checkpoint 7 should be last, discarded and without a path: %+v", oldest)
	}

	cancelAt(t, cluster, at(2000))
	got = get[api.Checkpoints](t, cluster, somePath+"/checkpoints")
	wantEqual(t, "counts after the end", got.Counts, api.CheckpointCounts{Total: 10, Completed: 6, Failed: 4, Restored: 1})
	wantEqual(t, "latest failed after the end", got.Latest.Failed.Id, 10)
}

func TestRescales(t *testing.T) {
	cluster := startWithHistory(t)
	open := get[api.Rescales](t, cluster, somePath+"/rescales").Rescales[1]
	if open.Status != api.RescaleStatusINPROGRESS || open.EndTime != -1 {
		t.Errorf("the second deployment should be in progress: %+v", open)
	}
	cancelAt(t, cluster, at(2000))
	wantEqual(t, "rescales", get[api.Rescales](t, cluster, somePath+"/rescales").Rescales, []api.Rescale{
		{
			Deployment: 1, Cause: "INITIAL_SCHEDULE", Status: "COMPLETED", StartTime: millis(0), EndTime: millis(150),
			ParallelismBefore: map[string]int{}, ParallelismAfter: map[string]int{"cars": 2},
			States: []api.StateSpan{{State: "WaitingForResources", Duration: 100}, {State: "Executing", Duration: 50}},
		},
		{
			Deployment: 2, Cause: "RECOVERABLE_FAILOVER", Status: "ABANDONED", StartTime: millis(960), EndTime: millis(2000),
			ParallelismBefore: map[string]int{"cars": 2}, ParallelismAfter: map[string]int{"cars": 1},
			States: []api.StateSpan{{State: "Restarting", Duration: 1040}}, RestoredCheckpoint: new(int64(8)), BytesMoved: 300, Pause: 1000,
		},
	})
}

func TestExceptions(t *testing.T) {
	got := get[api.Exceptions](t, startWithHistory(t), somePath+"/exceptions")
	wantEqual(t, "exceptions", got.ExceptionHistory, api.ExceptionHistory{Truncated: true, Entries: []api.Exception{
		{
			ExceptionName: "TaskFailure", Stacktrace: "newer", Timestamp: millis(960), TaskName: new("out"), TaskManagerId: new("a"),
			ConcurrentExceptions: []api.Exception{{ExceptionName: "ConnectionLost", Stacktrace: "too", Timestamp: millis(961)}},
		},
		{ExceptionName: "CheckpointFailure", Stacktrace: "older", Timestamp: millis(950)},
	}})
}
