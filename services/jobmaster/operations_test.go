package jobmaster_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
)

func (c *cluster) ask(op protocol.Operation) {
	op.Trigger = protocol.TriggerFor(op.Kind, c.Now.String())
	if op.Directory == "" {
		op.Directory = c.t.TempDir()
	}
	c.assignment.Operation = &op
	c.assign()
	c.Advance(time.Millisecond)
}

// wantCompletion checks what the dispatcher has been told of the latest operation. An empty failure means success.
func (c *cluster) wantCompletion(failure string) protocol.Completion {
	c.t.Helper()
	got := c.demand().Completion
	if got == nil || got.Trigger != c.assignment.Operation.Trigger || !strings.Contains(got.Failure, failure) || (failure == "") != (got.Failure == "") {
		c.t.Fatalf("the completion is %+v, want one with failure %q", got, failure)
	}
	return *got
}

func (c *cluster) wantNoCompletion() {
	c.t.Helper()
	if got := c.demand().Completion; got != nil {
		c.t.Fatalf("the operation has completed early: %+v", got)
	}
}

func TestAStopWaitsForItsCommitsAndOutlivesItsJobMaster(t *testing.T) {
	c := runningCluster(t, nil)
	c.b.slowToCommit = true
	c.ask(protocol.Operation{Kind: protocol.StopJob})
	c.Advance(4 * time.Second)
	c.wantState(store.StopWithSavepoint)
	if c.wantNoCompletion(); c.a.told.Barrier != (protocol.Barrier{Checkpoint: 1, Halt: true}) {
		t.Fatalf("the newest barrier is %+v", c.a.told.Barrier)
	}

	c.b.slowToCommit = false
	c.failOver()
	c.Advance(time.Second)
	c.wantResult(protocol.StatusFinished)
	_, metadata, err := snapshot.Locate(blob.Open, c.wantCompletion("").Savepoint)
	if err != nil || metadata.Kind != snapshot.KindStopped || len(c.a.deployments) != 1 {
		t.Errorf("the savepoint is %+v (%v), after %d deployments", metadata, err, len(c.a.deployments))
	}
}

func TestASavepointsFilesOutliveLaterCheckpoints(t *testing.T) {
	c := runningCluster(t, nil)
	c.b.slowToCommit = true
	c.ask(protocol.Operation{Kind: protocol.TakeSavepoint})
	c.Advance(7 * time.Second)
	c.b.slowToCommit = false
	c.Advance(time.Second)
	if got := c.wantCompletion(""); got.Checkpoint != 1 || c.a.told.Stored < 3 {
		t.Errorf("got %+v, with checkpoint %d stored", got, c.a.told.Stored)
	}
	c.wantRunning(1, 2)
}

func TestTheResultWaitsForAnExport(t *testing.T) {
	c := runningCluster(t, nil)
	c.b.slowToCommit = true
	c.ask(protocol.Operation{Kind: protocol.TakeSavepoint})
	c.Hold, c.b.Committed = true, 1
	c.Step(c.b.report())
	c.Hold, c.assignment.Cancel = false, true
	c.assign()
	c.wantState(store.Finished)
	c.wantResult("")
	c.Release()
	c.wantCompletion("")
	c.wantResult(protocol.StatusCanceled)
}

func TestAStopThatCannotWriteLeavesTheJobRunning(t *testing.T) {
	c := runningCluster(t, nil)
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	c.ask(protocol.Operation{Kind: protocol.StopJob, Drain: true, Directory: file})
	c.wantCompletion("cannot write the savepoint")
	if c.wantRunning(1, 2); c.a.told.Barrier.Drain {
		t.Error("the job was drained all the same")
	}
}

func TestAnOperationIsNotRepeatedByASuccessor(t *testing.T) {
	c := runningCluster(t, nil)
	c.ask(protocol.Operation{Kind: protocol.TakeSavepoint})
	first := c.wantCompletion("")
	c.failOver()
	c.Advance(time.Second)
	if again := c.wantCompletion(""); again != first {
		t.Errorf("first %+v, then %+v", first, again)
	}
}

func TestAnOperationFailsWithItsTasks(t *testing.T) {
	c := runningCluster(t, nil)
	c.b.slowToAck = true
	c.ask(protocol.Operation{Kind: protocol.StopJob})
	c.fail(c.b, protocol.TaskFailure)
	c.wantCompletion("had a failure")
	c.wantResult("")
}

func TestADrainWaitsUntilItIsStored(t *testing.T) {
	c := runningCluster(t, nil)
	c.store.refuseSchedules = true
	c.ask(protocol.Operation{Kind: protocol.StopJob, Drain: true})
	c.Advance(3 * time.Second)
	c.wantState(store.Executing)
	for _, directive := range machinetest.Messages[protocol.Directive](c.Sent) {
		if directive.Barrier.Drain {
			t.Fatal("the sources are drained, and a successor would not know")
		}
	}
	c.store.refuseSchedules = false
	c.Advance(3 * time.Second)
	c.wantResult(protocol.StatusFinished)
	if _, metadata, err := snapshot.Locate(blob.Open, c.wantCompletion("").Savepoint); err != nil || metadata.Kind != snapshot.KindDrained {
		t.Errorf("the savepoint is %+v (%v)", metadata, err)
	}
}

// onTrial returns a job whose new graph runs, and has not completed a checkpoint.
func onTrial(t *testing.T) (c *cluster, next []byte) {
	t.Helper()
	c, next = runningCluster(t, map[string]string{"restart-strategy.type": "none"}), graphOf(t, map[string]string{"heartbeat.timeout": "9s"})
	c.b.slowToStop = true
	c.ask(protocol.Operation{Kind: protocol.UpgradeJob, Graph: next, DropState: []string{"cars"}})
	c.b.slowToStop, c.b.slowToAck = false, true
	c.Advance(time.Second)
	got := c.a.deployments[len(c.a.deployments)-1]
	if c.wantNoCompletion(); !bytes.Equal(got.Graph, next) || got.Inherited == nil || len(got.Inherited.DropState) != 1 {
		t.Fatalf("the deployment is %+v", got)
	}
	c.wantRestored(c.a, 1)
	return c, next
}

func TestAnUpgradeSucceedsAtItsFirstCheckpoint(t *testing.T) {
	c, next := onTrial(t)
	c.b.slowToAck = false
	c.failOver()
	c.Advance(time.Second)
	c.wantCompletion("")
	c.fail(c.a, protocol.TaskFailure)
	c.Advance(time.Second)
	if got := c.a.deployments[len(c.a.deployments)-1]; !bytes.Equal(got.Graph, next) || got.Inherited != nil {
		t.Errorf("after a later failure the deployment is %+v", got)
	}
}

func TestAnUpgradeThatFailsGoesBack(t *testing.T) {
	c, _ := onTrial(t)
	c.failOver()
	c.fail(c.a, protocol.PermanentFailure)
	c.Advance(time.Second)
	c.wantCompletion("gone back to the old one: boom")
	c.wantState(store.Executing)
	c.wantRestored(c.a, 1)
	if got := c.a.deployments[len(c.a.deployments)-1]; !bytes.Equal(got.Graph, c.a.deployments[0].Graph) || got.Inherited != nil {
		t.Errorf("the deployment is %+v", got)
	}
}

func TestAnUpgradeDoesNotGoBackWhileItsCheckpointIsInDoubt(t *testing.T) {
	c, next := onTrial(t)
	c.store.refuseCompletions, c.store.loseReplies, c.b.slowToAck = true, true, false
	c.Advance(time.Second)
	c.fail(c.a, protocol.TaskFailure)
	c.Advance(3 * time.Second)
	c.wantNoCompletion()

	c.store.refuseCompletions = false
	c.Advance(3 * time.Second)
	c.wantCompletion("")
	c.wantRestored(c.a, 2)
	if got := c.a.deployments[len(c.a.deployments)-1]; !bytes.Equal(got.Graph, next) {
		t.Errorf("the new graph's checkpoint is restored into %s", got.Graph)
	}
}

func TestAnUpgradeThatLacksSlotsGoesBack(t *testing.T) {
	c := runningCluster(t, nil)
	greedy := bytes.Replace(graphOf(t, map[string]string{"scheduler-mode": "adaptive"}), []byte(`"id":"out"`), []byte(`"id":"out","parallelism":{"min":3}`), 1)
	c.ask(protocol.Operation{Kind: protocol.UpgradeJob, Graph: greedy})
	c.Advance(11 * time.Second)
	c.wantCompletion("after 10s of waiting, the job needs 1 more slot to reach its minimum of 3")
	c.wantState(store.Executing)
}

func TestRequirementsRescaleAnAdaptiveJobOnce(t *testing.T) {
	c := runningCluster(t, map[string]string{"scheduler-mode": "adaptive", "parallelism.default": "2"})
	c.assignment.Requirements = protocol.Requirements{Version: 1, Chains: map[string]protocol.Bounds{"cars": {Min: 1, Max: 1}}}
	c.assign()
	c.Advance(time.Second)
	c.failOver()
	c.Advance(3 * time.Second)
	c.wantRunning(2, 1)
	if _, history := c.stored(); history.Rescales[1].Cause != store.UpdateRequirement || c.demand().Max != 1 {
		t.Errorf("the rescale is %+v, and the demand %+v", history.Rescales[1], c.demand())
	}
}
