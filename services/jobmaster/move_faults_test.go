package jobmaster_test

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func TestTroubleWhileWarmingLeavesTheJobRunning(t *testing.T) {
	for name, trouble := range map[string]func(*cluster){
		"the receiver fails":          func(c *cluster) { c.failStandby(c.b) },
		"it cannot reach the giver":   func(c *cluster) { c.failStandby(c.b, "a") },
		"it falls silent":             func(c *cluster) { c.b.dead = true; c.Advance(protocol.HeartbeatTimeout) },
		"its connections break":       func(c *cluster) { c.b.dead = true; c.failStandby(c.a, "b") },
		"it never loads":              func(c *cluster) { c.Advance(5 * time.Second) },
		"the jobmaster is taken over": (*cluster).failOver,
	} {
		t.Run(name, func(t *testing.T) {
			c := warmingCluster(t, map[string]string{"restart-strategy.type": "none", "execution.checkpointing.timeout": "5s"})
			trouble(c)
			c.wantRunning(1, 1)
			c.b.dead, c.b.slowToWarm = false, false
			c.Advance(5 * time.Second)
			c.wantRunning(3, 2) // The abandoned move has used up its number.
			c.wantMoves()
		})
	}
}

func TestNeitherAMoveNorItsCutIsSentBeforeItIsStored(t *testing.T) {
	c := runningCluster(t, nil)
	c.store.refuseSchedules, c.a.slowToWarm = true, true
	c.grant(c.a)
	if c.Advance(3 * time.Second); c.a.told.Move != nil {
		t.Fatal("the move was sent while it could not be stored")
	}
	c.store.refuseSchedules = false
	c.Advance(3 * time.Second)
	c.store.refuseSchedules, c.a.slowToWarm = true, false
	if c.Advance(3 * time.Second); !c.a.told.Barrier.Warming {
		t.Fatalf("while the cut cannot be stored, a is told %+v", c.a.told.Barrier)
	}
	c.store.refuseSchedules = false
	c.Advance(3 * time.Second)
	c.wantRunning(2, 1)
}

func TestPromotionWaitsForTheCutsCheckpoint(t *testing.T) {
	c, cut := cuttingCluster(t, nil)
	c.store.refuseCompletions, c.a.slowToCut = true, false
	if c.Advance(3 * time.Second); c.b.told.Number != 1 || c.a.told.Stored == cut || len(c.demand().Used) != 2 {
		t.Fatalf("while the cut is in doubt, b is told %+v, and the job uses %v", c.b.told, c.demand().Used)
	}
	c.store.refuseCompletions = false
	c.Advance(3 * time.Second)
	c.wantRunning(2, 2)
	c.wantRestored(c.b, cut)
}

func TestAChangeOfSlotsQueuesBehindTheCut(t *testing.T) {
	c, _ := cuttingCluster(t, noRestarts)
	c.grant(c.a, c.join("c"))
	if c.Advance(3 * time.Second); c.b.told.Move == nil || c.b.told.Move.Number != 2 {
		t.Fatalf("b is told %+v", c.b.told)
	}
	c.a.slowToCut = false
	c.Advance(time.Second)
	c.wantRunning(3, 2)
	if moves := c.wantMoves(); moves != 2 {
		t.Errorf("%d rescales", moves)
	}
}

func TestTroubleAfterTheCutIsARecoveryFromBeforeIt(t *testing.T) {
	for name, trouble := range map[string]func(*cluster){
		"a task fails":     func(c *cluster) { c.fail(c.a, protocol.TaskFailure) },
		"a standby fails":  func(c *cluster) { c.failStandby(c.b) },
		"a receiver exits": func(c *cluster) { c.Receive(protocol.Farewell{TaskManager: "b"}) },
		"the checkpoint is declined": func(c *cluster) {
			c.a.Ack = &protocol.Ack{Checkpoint: c.a.told.Barrier.Checkpoint, Declined: "gave up", Blameless: true}
			c.Step(c.a.report())
		},
		"the jobmaster is taken over": (*cluster).failOver,
	} {
		t.Run(name, func(t *testing.T) {
			c, cut := cuttingCluster(t, nil)
			trouble(c)
			c.wantState(store.Executing)
			if c.wantRestored(c.a, cut-1); c.a.Number != 3 || c.a.Standby != nil {
				t.Errorf("a reports %+v", c.a.Report)
			}
		})
	}
}

func TestASuccessorPromotesIfTheCutLanded(t *testing.T) {
	c, cut := cuttingCluster(t, noRestarts)
	c.store.refuseCompletions, c.store.loseReplies, c.a.slowToCut = true, true, false
	c.Advance(time.Second)
	c.store.refuseCompletions = false
	c.failOver()
	c.wantRunning(2, 2)
	c.wantRestored(c.b, cut)
	c.wantMoves()
}

func TestCancelEndsAMoveAndItsStandbys(t *testing.T) {
	c := warmingCluster(t, nil)
	c.assignment.Cancel = true
	c.assign()
	if c.wantResult(protocol.StatusCanceled); c.a.Standby != nil || c.b.Standby != nil {
		t.Errorf("the standbys are %+v and %+v", c.a.Standby, c.b.Standby)
	}
}

func TestADrainRestartsTheJobIfItsMoveFails(t *testing.T) {
	c := runningCluster(t, noRestarts)
	c.a.slowToWarm, c.b.Draining = true, true
	c.Step(c.b.report())
	c.failStandby(c.a)
	c.wantRunning(3, 1)
	c.wantFailures()
}

func TestAFailedMoveIsForgottenWithItsCause(t *testing.T) {
	c := warmingCluster(t, noRestarts)
	c.failStandby(c.b)
	c.grant(c.a)
	c.grant(c.join("c"))
	c.wantRunning(3, 1)
	c.wantMoves()
}
