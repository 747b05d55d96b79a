package storetest

import (
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// sampleJob returns a job that is newer the higher n is. Its graph would not survive being reformatted.
func sampleJob(n int) store.Job {
	return store.Job{
		Run:           protocol.Run{Job: jobID(n), Token: fmt.Sprint("token-", n)},
		Name:          fmt.Sprint("größe-", n),
		Graph:         fmt.Appendf(nil, "{ \"z\": 1.50,\n\t\"a\": %d }\n", n),
		CheckpointDir: fmt.Sprint("/checkpoints/", n),
		SubmittedAt:   at(n),
		Origin:        sampleOrigin(),
		Requirements:  sampleRequirements(1),
	}
}

func sampleOrigin() *store.Origin {
	return &store.Origin{
		Inheritance: protocol.Inheritance{Dir: "/savepoints/1", DropState: []string{"speeds"}},
		Manifest:    protocol.Manifest{Checkpoint: 7, Parts: sampleCheckpoint(7, store.CheckpointCompleted).Parts},
	}
}

func sampleRequirements(version int64) protocol.Requirements {
	return protocol.Requirements{Version: version, Chains: map[string]protocol.Bounds{fmt.Sprint("chain-", version): {Min: 1, Max: 3}}}
}

func trigger(n int) protocol.TriggerID { return protocol.TriggerID(jobID(n)) }

func sampleOperation(n int) protocol.Operation {
	return protocol.Operation{
		Trigger: trigger(n), Kind: protocol.UpgradeJob, Directory: fmt.Sprint("/savepoints/", n),
		Drain: true, Cancel: true, Graph: []byte(`{"z":1.50,"a":2}`), DropState: []string{"speeds"},
	}
}

func sampleCompletion(n int) protocol.Completion {
	return protocol.Completion{Trigger: trigger(n), Checkpoint: 7, Savepoint: fmt.Sprint("/savepoints/", n, "/savepoint")}
}

func sampleUpgrade(name string) *store.Upgrade {
	return &store.Upgrade{Name: name, Graph: fmt.Appendf(nil, "{ \"name\": %q }\n", name)}
}

func sampleResult() protocol.Result {
	return protocol.Result{Status: protocol.StatusFailed, Failure: "a bad row", EndedAt: at(50)}
}

func sampleSchedule(version int64) store.Schedule {
	return store.Schedule{
		Version:    version,
		State:      store.Executing,
		Status:     protocol.StatusRunning,
		Timestamps: map[protocol.JobStatus]time.Time{protocol.StatusCreated: at(1), protocol.StatusRunning: at(2)},
		Slots:      2,
		Layout: protocol.Layout{Number: 3, Chains: []protocol.ChainLayout{{
			Chain:     "speeds",
			Slots:     []protocol.Slot{{TaskManager: "a", Address: "a:1"}, {TaskManager: "b", Index: 1, Address: "b:1"}},
			KeyGroups: keygroup.Spread(128, 2),
		}}},
		Splits:       protocol.SplitTable{"cars": {"cars.csv": 1}},
		RunningSince: at(3),
		Restarts:     1,
		Rescales:     2,
		Backoff:      store.Backoff{Attempts: 1, Recent: []time.Time{at(4)}, RestartAt: at(5)},
		Failure:      "a lost taskmanager",
	}
}

func sampleHistory(version int64) store.History {
	failure := protocol.Failure{Kind: protocol.TaskFailure, Message: fmt.Sprint("failure ", version), Vertex: "cars", TaskManager: "a"}
	return store.History{
		Rescales: []store.Rescale{{
			Deployment: 3, Cause: store.NewResourceAvailable, Status: store.RescaleCompleted, StartedAt: at(1), EndedAt: at(3),
			Before: map[string]int{"cars": 1}, After: map[string]int{"cars": 2},
			States:   []store.StateEntry{{State: store.Restarting, At: at(1)}},
			Restored: 7, BytesMoved: 1<<53 + 1, Pause: 1500 * time.Microsecond,
		}},
		Exceptions:          []store.Exception{{Failure: failure, At: at(4), Concurrent: []store.Exception{{Failure: failure, At: at(5)}}}},
		ExceptionsTruncated: true,
	}
}

func sampleCheckpoint(id protocol.CheckpointID, status store.CheckpointStatus) store.Checkpoint {
	checkpoint := store.Checkpoint{ID: id, Deployment: 3, Status: status, TriggeredAt: at(int(id)), CompletedSoFar: int64(id) / 2}
	switch status {
	case store.CheckpointCompleted:
		checkpoint.EndedAt = at(int(id) + 1)
		checkpoint.Parts = []protocol.Part{{
			Index: protocol.Extent{File: "index", Offset: 8, Length: 64, CRC: 0xfedcba98},
			Files: []string{"index", "state"}, StateBytes: 4096, WrittenBytes: 512,
		}}
	case store.CheckpointFailed:
		checkpoint.EndedAt, checkpoint.Failure = at(int(id)+1), "timed out"
	}
	return checkpoint
}
