package jobmaster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var noRestarts = map[string]string{"restart-strategy.type": "none"}

// warmingCluster runs on a, and is moving to a and b. b has yet to load checkpoint 1.
func warmingCluster(t *testing.T, config map[string]string) *cluster {
	t.Helper()
	c := newCluster(t, graphOf(t, config))
	c.grant(c.a)
	c.b.slowToWarm = true
	c.grant(c.a, c.b)
	c.Advance(time.Second)
	c.wantState(store.Rescaling)
	return c
}

// cuttingCluster has sent that move's cut, which a has yet to answer.
func cuttingCluster(t *testing.T, config map[string]string) (*cluster, protocol.CheckpointID) {
	t.Helper()
	c := warmingCluster(t, config)
	c.b.slowToWarm, c.a.slowToCut = false, true
	if c.Advance(time.Second); c.a.told.Barrier.Cut != 2 {
		t.Fatalf("a is told %+v, want the cut", c.a.told)
	}
	return c, c.a.told.Barrier.Checkpoint
}

func (c *cluster) failStandby(tm *taskManager, lost ...protocol.TaskManagerID) {
	standby := *tm.Standby
	standby.Phase, standby.Failure, standby.Lost = protocol.PhaseFailed, &protocol.Failure{Kind: protocol.ConnectionLost, Message: "boom"}, lost
	tm.Standby = &standby
	c.Step(tm.report())
}

// wantMoves checks that the job has never restarted, and returns how often it has rescaled.
func (c *cluster) wantMoves() int {
	c.t.Helper()
	c.wantFailures()
	c.wantState(store.Executing)
	schedule, _ := c.stored()
	if _, restarted := schedule.Timestamps[protocol.StatusRestarting]; restarted {
		c.t.Fatal("the job has restarted")
	}
	return schedule.Rescales
}

func TestTwentyRescalesRecordNoFailure(t *testing.T) {
	c := runningCluster(t, noRestarts)
	for range 10 {
		c.grant(c.a)
		c.Advance(2 * time.Second)
		c.grant(c.a, c.b)
		c.Advance(2 * time.Second)
	}
	c.wantRunning(21, 2)
	if moves := c.wantMoves(); moves != 20 {
		t.Errorf("%d rescales", moves)
	}
}

func TestTaskManagersThatArriveTogetherShareARescale(t *testing.T) {
	c := runningCluster(t, noRestarts)
	tms := []*taskManager{c.a, c.b}
	for i := range 8 {
		tms = append(tms, c.join(protocol.TaskManagerID(fmt.Sprint("new", i))))
		c.grant(tms...)
		c.Advance(250 * time.Millisecond)
	}
	c.Advance(time.Minute)
	if moves := c.wantMoves(); moves > 3 || len(c.demand().Used) != 10 {
		t.Errorf("%d rescales, to %v", moves, c.demand().Used)
	}
}

func TestAMoveSkipsEveryDrainingTaskManager(t *testing.T) {
	c := newCluster(t, graphOf(t, noRestarts))
	third, fourth := c.join("c"), c.join("d")
	c.grant(c.a, c.b, third, fourth)
	c.a.slowToWarm = true
	for _, tm := range []*taskManager{c.b, third, fourth} {
		tm.Draining = true
		c.Step(tm.report())
	}
	c.a.slowToWarm = false
	if c.Advance(time.Second); c.wantMoves() != 1 || len(c.demand().Used) != 1 {
		t.Fatalf("the job uses %v, after %d rescales", c.demand().Used, c.wantMoves())
	}
	for _, tm := range c.others {
		if tm.Phase != protocol.PhaseStopped || tm.Standby != nil || len(tm.deployments) != 1 {
			t.Errorf("%+v cannot exit, or was deployed onto", tm.Report)
		}
	}
}

func TestTheLastToDrainTakeAFinalCheckpoint(t *testing.T) {
	c := runningCluster(t, noRestarts)
	c.a.slowToWarm = true
	for _, tm := range []*taskManager{c.b, c.a} {
		tm.Draining = true
		c.Step(tm.report())
	}
	c.wantState(store.WaitingForResources)
	c.wantFailures()
	if last := c.a.told.Stored; last != 2 || c.a.Committed != last || c.b.Committed != last {
		t.Errorf("checkpoint %d is stored, and a has committed %d and b %d", last, c.a.Committed, c.b.Committed)
	}
}

func TestAnOperationWaitsForTheMove(t *testing.T) {
	for _, kind := range []protocol.OperationKind{protocol.TakeSavepoint, protocol.StopJob} {
		c := warmingCluster(t, noRestarts)
		c.ask(protocol.Operation{Kind: kind})
		c.b.slowToWarm, c.a.slowToCut = false, true
		c.Advance(3 * time.Second)
		c.wantNoCompletion()
		cut := c.a.told.Barrier.Checkpoint
		c.a.slowToCut = false
		c.Advance(time.Second)
		if got := c.wantCompletion(""); got.Checkpoint != cut+1 || got.Savepoint == "" {
			t.Errorf("after the cut %d, the %s is %+v", cut, kind, got)
		}
	}
}

func TestRoundsEndWhenSmallOrUsedUp(t *testing.T) {
	for writes, cut := range map[int64]protocol.CheckpointID{0: 3, 1 << 30: 5} {
		c := runningCluster(t, map[string]string{"jobmanager.adaptive-scheduler.rescale-trigger.max-delay": "0"})
		c.a.writes = writes
		c.grant(c.a)
		c.wantRestored(c.a, cut)
		c.wantMoves()
	}
}

func TestAJobMayAllowItsRoundsLonger(t *testing.T) {
	for maxDelay, lasts := range map[string]bool{"0": false, "30s": false, "2m": true} {
		c := warmingCluster(t, map[string]string{"jobmanager.adaptive-scheduler.rescale-trigger.max-delay": maxDelay})
		c.b.slowToWarm, c.a.slowToAck = false, true
		c.Advance(45 * time.Second)
		if move := c.a.told.Move; (move != nil && move.Number == 2) != lasts {
			t.Errorf("with max-delay %s, the move after 45 s of one round is %+v", maxDelay, move)
		}
	}
}

func TestAFollowedCheckpointsFilesStay(t *testing.T) {
	c := warmingCluster(t, nil)
	kept := func() bool {
		files, err := c.folder.List()
		must(t, err)
		return slices.Contains(files, "chk-1-a")
	}
	if c.Advance(10 * time.Second); !kept() || c.a.told.Stored < 5 {
		t.Fatalf("with checkpoint %d stored, the followed one is kept: %t", c.a.told.Stored, kept())
	}
	c.b.slowToWarm = false
	if c.Advance(3 * time.Second); kept() {
		t.Error("it is kept after the move")
	}
}
