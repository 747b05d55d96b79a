package scheduler

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

func (r *rig) wantRescales(want ...string) {
	r.t.Helper()
	var got []string
	_, history := r.Snapshot()
	for _, rescale := range history.Rescales {
		got = append(got, fmt.Sprintf("%d %s %s pause %s", rescale.Deployment, rescale.Cause, rescale.Status, rescale.Pause))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Error(diff)
	}
}

func TestARescaleIsRecordedFromItsCheckpointUntilItsTasksRun(t *testing.T) {
	r := running(t, planOf(bounded("", 1, 4)), 2)
	r.at("10s").play(slots(4))
	r.at("12s").play(CheckpointCompleted{HaltedAt: second(11)})
	r.at("13s").play(TasksStopped{})
	r.at("14s").play(Built{Restore: 7})
	r.at("16s").play(TasksRunning{RestoredBytes: 900})
	want := store.Rescale{
		Deployment: 2, Cause: store.NewResourceAvailable, Status: store.RescaleCompleted, StartedAt: second(10), EndedAt: second(16),
		Before: map[string]int{"v0": 2}, After: map[string]int{"v0": 4}, Restored: 7, BytesMoved: 900, Pause: 5 * time.Second,
		States: []store.StateEntry{
			{State: store.Executing, At: second(10)}, {State: store.Restarting, At: second(12)},
			{State: store.CreatingExecutionGraph, At: second(13)}, {State: store.Executing, At: second(14)},
		},
	}
	_, history := r.Snapshot()
	if diff := cmp.Diff(want, history.Rescales[1]); diff != "" {
		t.Error(diff)
	}
}

func TestEachDeploymentHasItsCause(t *testing.T) {
	r := running(t, planOf(bounded("", 1, 4)), 2)
	r.at("10s").play(slots(1), r.halted(), TasksStopped{}, Built{})
	// This deployment fails before it runs, so the pause goes on into the next.
	r.at("12s").play(TaskFailed{boom}, TasksStopped{}, Built{})
	r.at("15s").play(TasksRunning{})
	// This one never gets a deployment, and leaves no record.
	r.at("20s").play(TasksInterrupted{}, slots(0), TasksStopped{}, Cancel{})
	r.wantRescales(
		"1 INITIAL_SCHEDULE COMPLETED pause 0s",
		"2 RESOURCE_WITHDRAWN ABANDONED pause 0s",
		"3 RECOVERABLE_FAILOVER COMPLETED pause 5s",
	)
}

func TestASuccessorCompletesARescaleAndAddsNoneForAdopting(t *testing.T) {
	r := running(t, planOf(bounded("", 1, 4)), 2)
	r.at("10s").play(slots(4), r.halted(), TasksStopped{}, Built{})
	for _, at := range []string{"17s", "30s"} {
		r = r.at(at).successor()
		r.play(Start{}, TasksRunning{})
		r.wantRescales("1 INITIAL_SCHEDULE COMPLETED pause 0s", "2 NEW_RESOURCE_AVAILABLE COMPLETED pause 7s")
	}
}

func TestHistoriesAreBounded(t *testing.T) {
	p := planOf(bounded("", 1, 4))
	p.Settings.RescaleHistory, p.Settings.ExceptionHistory = 2, 3
	p.Settings.Restart = jobspec.Restart{Kind: jobspec.FixedDelay, Attempts: 9}
	r := running(t, p, 2)
	for crash := 1; crash <= 4; crash++ {
		for task := range 40 {
			r.play(TaskFailed{protocol.Failure{Kind: protocol.TaskFailure, Message: fmt.Sprint(crash, "/", task)}})
		}
		r.play(TasksStopped{}, Built{}, TasksRunning{})
		if _, history := r.Snapshot(); history.ExceptionsTruncated != (crash > 3) {
			t.Errorf("after %d crashes, truncated is %t", crash, history.ExceptionsTruncated)
		}
	}
	r.wantRescales("4 RECOVERABLE_FAILOVER COMPLETED pause 0s", "5 RECOVERABLE_FAILOVER COMPLETED pause 0s")
	_, history := r.Snapshot()
	if oldest := history.Exceptions[0]; len(history.Exceptions) != 3 || oldest.Message != "2/0" || len(oldest.Concurrent) != maxConcurrentExceptions {
		t.Errorf("%d exceptions, the oldest %+v", len(history.Exceptions), oldest)
	}
}

// A snapshot is written by another goroutine, and only if the version has risen.
func TestSnapshotsAreFrozenAndVersioned(t *testing.T) {
	p := planOf(bounded("", 1, 4))
	p.Settings.Restart = jobspec.Restart{Kind: jobspec.FailureRate, Attempts: 2, Interval: time.Second}
	r := newRig(t, p)
	type snapshot struct {
		Schedule store.Schedule
		History  store.History
	}
	text := func(s snapshot) string {
		encoded, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	var taken []snapshot
	var texts []string
	for i, event := range []Event{
		Start{}, Tick{}, slots(2), Built{}, SplitsDiscovered{}, TasksRunning{}, CheckpointCompleted{}, TaskFailed{boom}, TaskFailed{permanent},
		TasksStopped{}, Built{}, TaskFailed{boom}, TasksStopped{}, Built{}, TasksRunning{}, slots(4), r.halted(), TasksStopped{}, Cancel{},
	} {
		r.elapsed += time.Second
		before := r.Version()
		r.play(event)
		var s snapshot
		s.Schedule, s.History = r.Snapshot()
		taken, texts = append(taken, s), append(texts, text(s))
		if i > 0 && r.Version() == before && texts[i] != texts[i-1] {
			t.Errorf("step %d (%T) changed the snapshot and not the version", i, event)
		}
	}
	for i, s := range taken {
		if diff := cmp.Diff(texts[i], text(s)); diff != "" {
			t.Errorf("later steps changed snapshot %d: %s", i, diff)
		}
	}
}
