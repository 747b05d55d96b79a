package scheduler

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var permanent = protocol.Failure{Kind: protocol.PermanentFailure, Vertex: "v0", Message: "bad row"}

// routes leads a job of 2 to 4 subtasks into each state.
var routes = []struct {
	state  store.SchedulerState
	status protocol.JobStatus
	events []Event
}{
	{store.Created, protocol.StatusInitializing, nil},
	{store.WaitingForResources, protocol.StatusCreated, []Event{Start{}}},
	{store.CreatingExecutionGraph, protocol.StatusCreated, []Event{Start{}, slots(2)}},
	{store.Executing, protocol.StatusRunning, []Event{Start{}, slots(2), Built{}}},
	{store.StopWithSavepoint, protocol.StatusRunning, []Event{Start{}, slots(2), Built{}, Stop{}}},
	{store.Restarting, protocol.StatusRestarting, []Event{Start{}, slots(2), Built{}, TaskFailed{boom}}},
	{store.Failing, protocol.StatusFailing, []Event{Start{}, slots(2), Built{}, TaskFailed{permanent}}},
	{store.Canceling, protocol.StatusCancelling, []Event{Start{}, slots(2), Built{}, Cancel{}}},
	{store.Finished, protocol.StatusFinished, []Event{Start{}, slots(2), Built{}, TasksFinished{}}},
}

func inState(t *testing.T, state store.SchedulerState) *rig {
	t.Helper()
	p := planOf(bounded("", 2, 4))
	p.Settings.Restart = jobspec.Restart{Kind: jobspec.FixedDelay, Attempts: 5, Delay: 10 * time.Second}
	r := newRig(t, p)
	for _, route := range routes {
		if route.state == state {
			r.play(route.events...)
		}
	}
	r.wantState(state)
	return r
}

func TestEachStateHasItsStatus(t *testing.T) {
	for _, route := range routes {
		r := inState(t, route.state)
		if got := r.state.status(); got != route.status {
			t.Errorf("%s has status %s, want %s", route.state, got, route.status)
		}
		if ended := r.Result() != nil; ended != (route.state == store.Finished) {
			t.Errorf("%s has result %v", route.state, r.Result())
		}
		idle := slices.Contains([]store.SchedulerState{store.Created, store.WaitingForResources, store.Finished}, route.state)
		if _, inUse := r.Layout(); inUse == idle {
			t.Errorf("%s uses its slots: %t", route.state, inUse)
		}
	}
}

// A cell that is left out of a row has no effect. "recorded" means that the exception history grows.
func TestEveryStateOnEveryEvent(t *testing.T) {
	type cells = map[store.SchedulerState]string
	const (
		created, waiting, creating = store.Created, store.WaitingForResources, store.CreatingExecutionGraph
		executing, restarting      = store.Executing, store.Restarting
		failing, canceling         = store.Failing, store.Canceling
		stopping                   = store.StopWithSavepoint

		failed, canceled, suspended = "Finished(FAILED), recorded", "Finished(CANCELED)", "Finished(SUSPENDED)"
	)
	rows := []struct {
		name  string
		event Event
		want  cells
	}{
		{"start", Start{}, cells{created: "WaitingForResources"}},
		{"tick", Tick{}, nil},
		{"desired slots", slots(4), cells{waiting: "CreatingExecutionGraph, build", executing: "halt, wake 30s"}},
		{"more slots", slots(3), cells{waiting: "CreatingExecutionGraph, build", executing: "wake 1s"}},
		{"too few slots", slots(1), cells{executing: "halt, wake 30s"}},
		{"built", Built{}, cells{creating: "Executing, deploy [2]"}},
		{"splits", SplitsDiscovered{}, nil},
		{"tasks running", TasksRunning{}, nil},
		{"checkpoint completed", CheckpointCompleted{}, nil},
		{"checkpoint failed", CheckpointFailed{}, nil},
		{"task failure", TaskFailed{boom}, cells{
			executing: "Restarting, stop, recorded", restarting: "recorded", failing: "recorded", canceling: "recorded",
			stopping: "Restarting, stop, recorded",
		}},
		{"permanent task failure", TaskFailed{permanent}, cells{
			executing: "Failing, stop, recorded", restarting: "recorded", failing: "recorded", canceling: "recorded",
			stopping: "Failing, stop, recorded",
		}},
		{"lost connection", TaskFailed{protocol.Failure{Kind: protocol.ConnectionLost}}, cells{
			executing: "Restarting, stop, recorded", stopping: "Restarting, stop, recorded",
		}},
		{"global failure", GlobalFailure{boom}, cells{
			created: failed, waiting: failed, creating: failed, stopping: "Restarting, stop, recorded",
			executing: "Restarting, stop, recorded", restarting: "recorded", failing: "recorded", canceling: "recorded",
		}},
		{"cancel", Cancel{}, cells{
			created: canceled, waiting: canceled, creating: canceled, stopping: "Canceling, stop",
			executing: "Canceling, stop", restarting: "Canceling, stop", failing: "Canceling, stop",
		}},
		{"suspend", Suspend{}, cells{
			created: suspended, waiting: suspended, creating: suspended, stopping: suspended,
			executing: suspended, restarting: suspended, failing: suspended, canceling: suspended,
		}},
		{"tasks finished", TasksFinished{}, cells{executing: "Finished(FINISHED), stop"}},
		{"tasks interrupted", TasksInterrupted{}, cells{executing: "Restarting, stop", stopping: "Restarting, stop"}},
		{"lower upper bound", RequirementsChanged{[]protocol.Bounds{{Min: 1, Max: 1}}}, cells{executing: "halt, wake 30s"}},
		{"lower bound above the slots", RequirementsChanged{[]protocol.Bounds{{Min: 3, Max: 4}}}, nil},
		{"stop", Stop{}, cells{executing: "halt, StopWithSavepoint", stopping: "halt"}},
		{"savepoint failed", SavepointFailed{}, cells{stopping: "Executing, resume"}},
		{"savepoint to finish at", SavepointTaken{protocol.StatusFinished}, cells{stopping: "Finished(FINISHED), stop"}},
		{"savepoint to cancel at", SavepointTaken{protocol.StatusCanceled}, cells{stopping: "Canceling, stop"}},
		{"savepoint to upgrade at", SavepointTaken{protocol.StatusRestarting}, cells{stopping: "Restarting, stop"}},
		{"tasks stopped", TasksStopped{}, cells{restarting: "wake 10s", failing: "Finished(FAILED)", canceling: canceled}},
	}
	for _, row := range rows {
		for _, route := range routes {
			t.Run(row.name+"/"+string(route.state), func(t *testing.T) {
				r := inState(t, route.state)
				event := row.event
				// Unlike the failure that led here, so that it is not taken for a repeat.
				switch failure := event.(type) {
				case TaskFailed:
					failure.Failure.TaskManager = "other"
					event = failure
				case GlobalFailure:
					failure.Failure.TaskManager = "other"
					event = failure
				}
				before := r.failuresRecorded()
				got := r.play(event)
				if r.failuresRecorded() > before {
					got = strings.TrimPrefix(got+", recorded", ", ")
				}
				if want := row.want[route.state]; got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func (r *rig) failuresRecorded() (count int) {
	_, history := r.Snapshot()
	for _, exception := range history.Exceptions {
		count += 1 + len(exception.Concurrent)
	}
	return count
}

func TestResults(t *testing.T) {
	r := inState(t, store.Failing)
	r.at("3s").play(TasksStopped{})
	want := protocol.Result{Status: protocol.StatusFailed, Failure: `vertex "v0": bad row`, EndedAt: start.Add(3 * time.Second)}
	if got := r.Result(); *got != want {
		t.Errorf("a failed job has %+v, want %+v", got, want)
	}

	r = inState(t, store.Failing)
	r.play(Cancel{}, TasksStopped{})
	if got := r.Result(); got.Status != protocol.StatusCanceled || got.Failure != "" {
		t.Errorf("a job cancelled while failing has %+v", got)
	}

	r = inState(t, store.Executing)
	if r.play(Suspend{}); r.Result() != nil {
		t.Errorf("a suspended job has %+v", r.Result())
	}
}

func TestCancelDuringTheBackoffHasNothingToStop(t *testing.T) {
	r := inState(t, store.Restarting)
	r.on(TasksStopped{}, "wake 10s")
	r.at("1s").on(Cancel{}, "Canceling, Finished(CANCELED)")
}

func TestResumingFromEachStoredState(t *testing.T) {
	want := map[store.SchedulerState]string{
		store.Created:                "WaitingForResources",
		store.WaitingForResources:    "",
		store.CreatingExecutionGraph: "Executing, deploy [2]",
		store.Executing:              "deploy [2]",
		store.StopWithSavepoint:      "deploy [2]",
		store.Restarting:             "stop",
		store.Failing:                "stop",
		store.Canceling:              "stop",
		store.Finished:               "stop",
	}
	for _, route := range routes {
		t.Run(string(route.state), func(t *testing.T) {
			before := inState(t, route.state)
			after := before.at("4s").successor()
			after.on(Start{}, want[route.state])
			if after.State() == route.state && after.Version() != before.Version() {
				t.Errorf("taking over changed the version from %d to %d", before.Version(), after.Version())
			}
		})
	}
}

func TestResumingKeepsTheRestOfTheBackoff(t *testing.T) {
	r := inState(t, store.Restarting).at("4s").successor()
	r.play(Start{}, slots(2))
	r.on(TasksStopped{}, "wake 10s")
	r.at("10s").on(Tick{}, "WaitingForResources, CreatingExecutionGraph, build")
	if layout, _ := r.Layout(); layout.Number != 2 {
		t.Errorf("the next deployment is number %d, want 2", layout.Number)
	}
}

// Taskmanagers keep reporting a failure, so a new jobmaster hears of it too.
func TestResumingDoesNotRecordAFailureAgain(t *testing.T) {
	for state, failure := range map[store.SchedulerState]protocol.Failure{store.Restarting: boom, store.Failing: permanent} {
		r := inState(t, state).successor()
		if r.play(Start{}, TaskFailed{failure}); r.failuresRecorded() != 1 {
			t.Errorf("%s has %d records of one failure", state, r.failuresRecorded())
		}
	}
}

func TestADrainedJobNeverRunsOn(t *testing.T) {
	for _, event := range []Event{SavepointFailed{Reason: "disk full"}, TaskFailed{boom}, GlobalFailure{boom}, TasksInterrupted{}} {
		r := inState(t, store.Executing)
		r.on(Stop{Drain: true}, "drain, StopWithSavepoint")
		r = r.successor()
		r.on(Start{}, "deploy [2]")
		r.on(event, "Failing, stop")
	}
}
