package jobmaster_test

import (
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func TestADeploymentIsNotSentBeforeItIsStored(t *testing.T) {
	c := newCluster(t, graphOf(t, nil))
	c.store.refuseSchedules = true
	c.grant(c.a)
	if c.Advance(3 * time.Second); len(c.a.deployments) != 0 {
		t.Fatal("the deployment was sent while it could not be stored")
	}
	c.store.refuseSchedules = false
	c.Advance(time.Second)
	c.wantRunning(1, 1)
}

func TestSplitsAreNotSentBeforeTheyAreStored(t *testing.T) {
	c := newCluster(t, graphOf(t, nil))
	c.a.dead = true
	c.grant(c.a)
	c.a.dead, c.store.refuseSchedules = false, true
	if c.Advance(3 * time.Second); len(c.a.deployments) != 1 || c.a.HasSplits {
		t.Fatalf("%d deployments, and has splits: %t", len(c.a.deployments), c.a.HasSplits)
	}
	c.store.refuseSchedules = false
	c.Advance(3 * time.Second)
	c.wantRunning(1, 1)
}

func TestNoCommitNoticeBeforeTheCheckpointIsStored(t *testing.T) {
	c := runningCluster(t, nil)
	c.store.refuseCompletions = true
	if c.Advance(5 * time.Second); c.a.told.Barrier.Checkpoint != 1 || c.a.told.Stored != 0 {
		t.Fatalf("while the first row cannot be stored, a is told %+v", c.a.told)
	}
	c.store.refuseCompletions = false
	if c.Advance(time.Second); c.a.Committed == 0 || c.b.Committed == 0 {
		t.Fatalf("a has committed %d and b %d", c.a.Committed, c.b.Committed)
	}
}

func TestARestartWaitsForACheckpointInDoubt(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(2 * time.Second)
	c.store.refuseCompletions, c.store.loseReplies = true, true
	c.Advance(2 * time.Second)
	c.fail(c.a, protocol.TaskFailure)
	c.Advance(time.Second)
	c.wantState(store.CreatingExecutionGraph)
	c.store.refuseCompletions = false
	c.Advance(time.Second)
	c.wantRunning(2, 2)
	c.wantRestored(c.a, 2)
	c.wantRestored(c.b, 2)
}

func TestASuccessorGoesByWhatLanded(t *testing.T) {
	for landed, want := range map[bool]protocol.CheckpointID{true: 2, false: 1} {
		c := runningCluster(t, nil)
		c.Advance(2 * time.Second)
		c.store.refuseCompletions, c.store.loseReplies = true, landed
		c.Advance(2 * time.Second)
		c.store.refuseCompletions, c.a.slowToAck = false, true
		c.failOver()
		if told := c.a.told; told.Stored != want || told.Barrier != (protocol.Barrier{Checkpoint: 3, Base: want}) {
			t.Errorf("if the write landed is %t, a is told %+v", landed, told)
		}
	}
}

func TestFilesAreDeletedOnlyAfterTheirTombstone(t *testing.T) {
	c := runningCluster(t, nil)
	wantFiles := func(want ...string) {
		t.Helper()
		if got, err := c.folder.List(); err != nil || !slices.Equal(got, want) {
			t.Fatalf("the folder has %v (%v), want %v", got, err, want)
		}
	}
	c.Advance(3 * time.Second)
	c.store.refusePrunes = true
	c.Advance(time.Second)
	wantFiles("chk-1-_metadata", "chk-1-a", "chk-1-b", "chk-2-_metadata", "chk-2-a", "chk-2-b")
	c.store.refusePrunes = false
	c.Advance(time.Second)
	wantFiles("chk-2-_metadata", "chk-2-a", "chk-2-b")
}

func TestABoundedJobEndsInOrder(t *testing.T) {
	c := runningCluster(t, nil)
	c.a.Exhausted, c.b.slowToAck, c.b.slowToCommit = true, true, true
	c.Advance(2 * time.Second)

	// Checkpoint 1 began before b's input ended, so it is not the last.
	c.b.Exhausted = true
	c.Step(c.b.report())
	c.b.slowToAck = false
	c.Advance(time.Second)
	if told := c.b.told; told.Stored != 2 || !told.Execute {
		t.Fatalf("b is told %+v, want checkpoint 2 stored and the tasks running", told)
	}
	c.b.Committed = 1
	c.Step(c.b.report())
	c.wantState(store.Executing)

	c.b.Committed, c.store.refuseSchedules = 2, true
	c.Step(c.b.report())
	c.wantResult("")
	c.store.refuseSchedules = false
	c.Advance(time.Second)
	c.wantResult(protocol.StatusFinished)
	if c.a.told.Execute || c.b.told.Execute || len(c.demand().Used) > 0 {
		t.Error("the job keeps its tasks or its slots")
	}
	c.wantFailures()
}

func TestARescaleRestoresFromItsHaltingCheckpoint(t *testing.T) {
	c := newCluster(t, graphOf(t, map[string]string{"rescale-mode": "restart", "execution.checkpointing.interval": "0", "restart-strategy.type": "none"}))
	c.grant(c.a)
	c.a.slowToAck = true
	c.grant(c.a, c.b)
	if c.Advance(time.Second); c.a.told.Barrier != (protocol.Barrier{Checkpoint: 1, Halt: true}) || !c.a.told.Execute {
		t.Fatalf("a is told %+v, want a halting barrier", c.a.told)
	}
	c.a.slowToAck, c.a.slowToStop = false, true
	if c.Advance(time.Second); c.a.Committed != 1 || len(c.b.deployments) != 0 {
		t.Fatalf("while a stops, it has committed %d and b has %d deployments", c.a.Committed, len(c.b.deployments))
	}
	c.a.slowToStop = false
	c.Advance(time.Second)
	c.wantRunning(2, 2)
	c.wantRestored(c.b, 1)
}

func TestAHaltEndsWhenTheRescaleIsCalledOff(t *testing.T) {
	c := runningCluster(t, map[string]string{"rescale-mode": "restart", "execution.checkpointing.interval": "0"})
	c.a.slowToAck = true
	c.grant(c.a)
	c.grant(c.a, c.b)
	c.a.slowToAck = false
	if c.Advance(time.Second); c.a.told.Barrier != (protocol.Barrier{Checkpoint: 2, Base: 1}) {
		t.Errorf("the last barrier is %+v", c.a.told.Barrier)
	}
	c.wantRunning(1, 2)
}
