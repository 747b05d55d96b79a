package dispatcher_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func operate(run protocol.Run, kind protocol.OperationKind) protocol.Operate {
	return protocol.Operate{Job: run.Job, Operation: protocol.Operation{Trigger: protocol.TriggerFor(kind, run.Token), Kind: kind}}
}

func (c *cluster) wantOffered(run protocol.Run, want protocol.TriggerID) {
	c.t.Helper()
	var got protocol.TriggerID
	if op := c.assignment(run).Operation; op != nil {
		got = op.Trigger
	}
	if got != want {
		c.t.Fatalf("the assignment offers %q, want %q", got, want)
	}
}

func (c *cluster) complete(run protocol.Run, request protocol.Operate, result *protocol.Result) {
	demand := c.demand(run)
	demand.Completion, demand.Result = &protocol.Completion{Trigger: request.Operation.Trigger, Savepoint: "/somewhere"}, result
	c.Receive(demand)
}

func TestOperationsGoOneAtATimeAndOutliveTheLeader(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submit(1)
	savepoint, stop := operate(run, protocol.TakeSavepoint), operate(run, protocol.StopJob)
	for _, request := range []protocol.Operate{savepoint, stop, savepoint} {
		c.wantAnswer(request, protocol.Accepted, "")
	}
	wantStopQueued := func() {
		t.Helper()
		if got := c.assignment(run).Queued; len(got) != 1 || got[0] != stop.Operation.Queued() {
			t.Fatalf("the queue is %+v", got)
		}
	}
	wantStopQueued()
	c.failOver()
	wantStopQueued()
	c.wantOffered(run, savepoint.Operation.Trigger)
	if got := c.assignment(run).Operation.Directory; got != filepath.Join(c.options.CheckpointDir, "savepoints") {
		t.Errorf("the savepoint goes to %s", got)
	}
	c.complete(run, savepoint, nil)
	c.wantAnswer(savepoint, protocol.Accepted, "")
	c.wantOffered(run, stop.Operation.Trigger)

	finished := &protocol.Result{Status: protocol.StatusFinished}
	c.complete(run, stop, finished)
	if stored, err := c.store.Operation(t.Context(), run.Job, stop.Operation.Trigger); err != nil || stored.Completion == nil || c.stored(run).Result != nil {
		t.Fatalf("the completion must be stored before the result, and is %+v (%v)", stored, err)
	}
	c.complete(run, stop, finished)
	c.wantAnswer(stop, protocol.Accepted, "")
	c.wantAnswer(operate(run, protocol.TakeCheckpoint), protocol.Conflict, "already ended")
}

func TestBadOperationsAreRefused(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submit(1)
	for reason, directory := range map[string]string{
		"--allow-path": t.TempDir(), "names no folder": "hdfs://host/savepoints", "deleted with the job": c.stored(run).CheckpointDir + "/mine",
	} {
		request := operate(run, protocol.TakeSavepoint)
		request.Operation.Directory = directory
		c.wantAnswer(request, protocol.Invalid, reason)
	}
	upgrade := operate(run, protocol.UpgradeJob)
	upgrade.Operation.Graph = submission(t, 1, jobspec.Options{Params: map[string]string{"in": "other.csv"}}).Graph
	c.wantAnswer(upgrade, protocol.Invalid, "--drop-state rows")
	c.wantOffered(run, "")
	c.wantAnswer(protocol.Require{Job: run.Job}, protocol.Conflict, "reactive")
}

func TestAnUpgradeReplacesTheGraphAndItsRequirements(t *testing.T) {
	c := newCluster(t, nil)
	adaptive := map[string]string{"scheduler-mode": "adaptive"}
	first := submission(t, 1, jobspec.Options{Config: adaptive})
	next := submission(t, 1, jobspec.Options{Config: adaptive, Params: map[string]string{"out": "this&that"}})
	run := runOf(first)
	c.wantAnswer(first, protocol.Accepted, "")
	c.wantAnswer(protocol.Require{Job: run.Job, Chains: map[string]protocol.Bounds{"rows": {Min: 2, Max: 3}}}, protocol.Accepted, "")
	upgrade := operate(run, protocol.UpgradeJob)
	upgrade.Operation.Graph = next.Graph
	c.wantAnswer(upgrade, protocol.Accepted, "")
	if c.failOver(); c.assignment(run).Requirements.Chains["rows"].Max != 3 {
		t.Fatalf("the assignment is %+v", c.assignment(run))
	}
	c.complete(run, upgrade, nil)
	if !bytes.Contains(c.stored(run).Graph, []byte("this&that")) || len(c.assignment(run).Requirements.Chains) > 0 {
		t.Errorf("the graph is %s, and the assignment %+v", c.stored(run).Graph, c.assignment(run))
	}
	c.wantAnswer(next, protocol.Accepted, "")
}

func TestEndedJobsAreForgottenAfterTheRetentionTime(t *testing.T) {
	c := newCluster(t, nil)
	c.options.Retention = time.Hour
	c.failOver()
	failed, running := c.submit(1), c.submit(2)
	file := c.checkpoint(failed)
	demand := c.demand(failed)
	demand.Result = &protocol.Result{Status: protocol.StatusFailed, EndedAt: c.Now}
	c.Receive(demand)
	if c.Advance(59 * time.Minute); !exists(file) || !c.stored(failed).Clean {
		t.Fatal("the job went early")
	}
	c.Advance(3 * time.Minute)
	if _, err := c.store.Job(t.Context(), failed.Job); !errors.Is(err, store.ErrNotFound) || exists(file) || c.stored(running).Clean {
		t.Errorf("reading the job gives %v, and its file exists: %t", err, exists(file))
	}
}

func TestAJobKeepsItsSlotsWhenItsMinimumIsRaisedOutOfReach(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submit(1)
	c.announce("a", 2)
	c.Receive(c.demand(run))
	demand := c.demand(run, c.assignment(run).Slots...)
	demand.Min = 3
	if c.Receive(demand); len(c.assignment(run).Slots) != 2 {
		t.Errorf("it is granted %v", c.assignment(run).Slots)
	}
}
