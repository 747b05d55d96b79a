package jobmaster_test

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func (c *cluster) accuse(by, of *taskManager) {
	by.Lost = []protocol.TaskManagerID{of.TaskManager}
	c.fail(by, protocol.ConnectionLost)
}

func TestAKilledTaskManagerIsNeitherAwaitedNorDeployedOnto(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(2 * time.Second)
	c.b.dead = true
	c.accuse(c.a, c.b)
	c.wantRunning(2, 1) // No time has passed, and the dispatcher has not noticed.
	c.wantRestored(c.a, 1)

	c.Step(c.b.report()) // Its last report was still on the way.
	c.Advance(time.Minute)
	c.wantRunning(2, 1)
	if schedule, _ := c.stored(); schedule.Restarts != 1 || schedule.Rescales != 0 {
		t.Errorf("%d restarts and %d rescales", schedule.Restarts, schedule.Rescales)
	}
}

func TestAWronglyAccusedTaskManagerComesBack(t *testing.T) {
	c := runningCluster(t, nil)
	c.b.dead = true
	c.accuse(c.a, c.b)
	c.wantRunning(2, 1)
	c.b.dead = false
	c.Advance(3 * time.Second)
	c.wantRunning(3, 2)
}

func TestTaskManagersThatAccuseEachOtherBothComeBack(t *testing.T) {
	c := runningCluster(t, nil)
	c.a.Lost, c.b.Lost = []protocol.TaskManagerID{"b"}, []protocol.TaskManagerID{"a"}
	c.Step(c.a.report(), c.b.report())
	c.Advance(3 * time.Second)
	if schedule, _ := c.stored(); schedule.Restarts != 1 || len(c.demand().Used) != 2 {
		t.Errorf("after %d restarts, the job uses %v", schedule.Restarts, c.demand().Used)
	}
}

func TestTheFirstToObeyAStopIsNoFailure(t *testing.T) {
	c := runningCluster(t, nil)
	c.a.slowToStop, c.b.dead, c.assignment.Cancel = true, true, true
	c.assign()
	c.a.Lost = []protocol.TaskManagerID{"b"}
	c.Step(c.a.report())
	c.wantState(store.Canceling)
	c.wantFailures()
}

// stopWithOneUnheard restarts the job. The word of b's broken connections comes before b's own answer to the stop.
func stopWithOneUnheard(t *testing.T) *cluster {
	t.Helper()
	c := runningCluster(t, nil)
	c.a.slowToStop, c.b.dead = true, true
	c.fail(c.a, protocol.TaskFailure)
	c.a.Phase, c.a.Lost, c.a.slowToStop = protocol.PhaseStopped, []protocol.TaskManagerID{"b"}, false
	c.Step(c.a.report())
	return c
}

func TestTheFirstToObeyAStopKeepsItsPlaceThoughItIsHeardLast(t *testing.T) {
	c := stopWithOneUnheard(t)
	c.Advance(protocol.HeartbeatInterval / 2)
	c.wantState(store.Restarting)
	c.b.dead = false
	c.obey(c.b, protocol.Directive{Number: 1})
	c.wantRunning(2, 2)
}

func TestATaskManagerKilledDuringAStopIsAwaitedForOneHeartbeat(t *testing.T) {
	c := stopWithOneUnheard(t)
	c.Advance(protocol.HeartbeatInterval)
	c.wantRunning(2, 1)
}

func TestAGiverKilledDuringTheCutIsNotAwaited(t *testing.T) {
	c, cut := cuttingCluster(t, nil)
	c.a.dead = true
	c.failStandby(c.b, "a")
	c.wantRunning(3, 1)
	c.wantRestored(c.b, cut-1)
}

func TestADrainThatRunsOutOfTimeIsNoFailureWhoeverSaysSoFirst(t *testing.T) {
	for _, leaverFirst := range []bool{true, false} {
		c := runningCluster(t, noRestarts)
		leaver, peer := c.a, c.b
		if !leaverFirst {
			leaver, peer = peer, leaver
		}
		peer.slowToWarm, leaver.Draining = true, true
		c.Step(leaver.report())
		leaver.dead = true
		c.accuse(peer, leaver)
		c.wantFailures()
		c.wantRunning(3, 1)
	}
}
