package jobmaster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func TestAJobWithNoSlotsWaitsAndAsksForThem(t *testing.T) {
	c := newCluster(t, graphOf(t, nil))
	c.grant()
	c.Advance(10 * time.Minute)
	c.wantState(store.WaitingForResources)
	if demand := c.demand(); demand.Min != 1 || demand.Max != 128 || demand.Seen != c.assignment.Stamp || demand.Result != nil {
		t.Errorf("the demand is %+v", demand)
	}
}

func TestALostDeploymentIsSentAgain(t *testing.T) {
	c := newCluster(t, graphOf(t, nil))
	c.b.dead = true
	c.grant(c.a, c.b)
	c.b.dead = false
	c.Advance(time.Second)
	c.wantRunning(1, 2)
}

func TestADelayedReportIsIgnored(t *testing.T) {
	c := runningCluster(t, nil)
	delayed := c.a.Report
	delayed.Version, delayed.Phase = 1, protocol.PhaseStopped
	c.Receive(delayed)
	c.wantRunning(1, 2)
}

func TestASilentTaskManagerIsLeftOutUntilItSpeaks(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(2 * time.Second)
	c.b.dead = true
	c.Advance(protocol.HeartbeatTimeout - time.Millisecond)
	c.wantRunning(1, 2)
	c.Advance(time.Millisecond)
	c.wantRunning(2, 1) // The dispatcher has not noticed.
	c.wantRestored(c.a, 1)

	c.b.dead = false
	c.Advance(3 * time.Second)
	c.wantRunning(3, 2)
	c.wantFailures(protocol.TaskManagerLost)
}

func TestReportsThatWaitedForASlowJobMasterAreNotSilence(t *testing.T) {
	c := runningCluster(t, map[string]string{"heartbeat.timeout": "2s"})
	c.Now = c.Now.Add(3 * time.Second)
	c.Step(c.a.report(), c.b.report())
	c.wantFailures()
}

func TestADrainingTaskManagerIsNoFailure(t *testing.T) {
	// A move takes a checkpoint to load and one round before its cut.
	for mode, last := range map[string]protocol.CheckpointID{"restart": 1, "live": 3} {
		c := runningCluster(t, map[string]string{"rescale-mode": mode, "restart-strategy.type": "none"})
		c.b.Draining = true
		c.Step(c.b.report())
		c.wantRunning(2, 1)
		c.wantRestored(c.a, last)
		c.wantFailures()
	}
}

func TestAFarewellIsNoFailure(t *testing.T) {
	c := runningCluster(t, map[string]string{"restart-strategy.type": "none"})
	c.b.dead = true
	c.Receive(protocol.Farewell{TaskManager: "b"})
	c.wantRunning(2, 1)
	c.wantFailures()
}

func TestADeclinedCheckpointRestartsTheJob(t *testing.T) {
	c := runningCluster(t, nil)
	c.a.slowToAck = true
	c.Advance(2 * time.Second)
	c.a.Ack = &protocol.Ack{Checkpoint: 1, Declined: "disk full"}
	c.Step(c.a.report())
	c.wantRunning(2, 2)
	c.wantFailures(protocol.CheckpointFailure)
}

func TestAPermanentFailureEndsTheJob(t *testing.T) {
	c := runningCluster(t, nil)
	c.fail(c.a, protocol.PermanentFailure)
	c.Advance(3 * time.Second)
	c.wantResult(protocol.StatusFailed)
	c.wantFailures(protocol.PermanentFailure)
}

func TestAnUnreadableJobFails(t *testing.T) {
	c := newCluster(t, []byte(`{"formatVersion": 999}`))
	c.grant(c.a)
	c.wantResult(protocol.StatusFailed)
	if failure := c.demand().Result.Failure; !strings.Contains(failure, "format version 999") {
		t.Errorf("the failure is %q", failure)
	}
}

func TestCancelWaitsForTheTasks(t *testing.T) {
	c := runningCluster(t, nil)
	c.b.slowToStop, c.assignment.Cancel = true, true
	c.assign()
	c.Advance(time.Minute)
	c.wantState(store.Canceling)
	c.wantResult("")
	c.b.slowToStop = false
	c.Advance(time.Second)
	c.wantResult(protocol.StatusCanceled)
	c.wantFailures()
}

func TestCancelDuringTheBackoffDoesNotWaitForTheDead(t *testing.T) {
	c := runningCluster(t, map[string]string{"restart-strategy.type": "fixed-delay", "restart-strategy.fixed-delay.delay": "1m"})
	c.b.dead = true
	c.Advance(6 * time.Second)
	c.grant(c.a)
	c.assignment.Cancel = true
	c.assign()
	c.wantResult(protocol.StatusCanceled)
	c.wantFailures(protocol.TaskManagerLost)
}

func TestTheJobKeepsItsSlotsWhileANewDispatcherWarmsUp(t *testing.T) {
	c := runningCluster(t, nil)
	deposed := c.assignment
	c.assignment = protocol.Assignment{Run: run, JobMaster: deposed.JobMaster, Stamp: protocol.Stamp{Epoch: 2}}
	c.assign()
	deposed.Stamp.Version, deposed.Slots = 99, nil
	c.Receive(deposed)
	c.Advance(time.Minute)
	c.wantRunning(1, 2)

	c.Sent = nil
	if c.Step(machine.Received{Message: protocol.RollCall{Epoch: 3}}); len(c.demand().Used) != 2 {
		t.Errorf("the answer to a roll call is %+v", c.demand())
	}
}

func TestAHostThatNeverAnswersTimesOutOnTime(t *testing.T) {
	c := newCluster(t, graphOf(t, map[string]string{"heartbeat.interval": "4s"}))
	c.a.dead = true
	c.grant(c.a)
	c.Advance(protocol.HeartbeatTimeout)
	c.wantState(store.WaitingForResources)
	c.wantFailures(protocol.TaskManagerLost)
}

func TestAJobUsesNoSlotDuringItsBackoff(t *testing.T) {
	c := runningCluster(t, map[string]string{"restart-strategy.type": "fixed-delay", "restart-strategy.fixed-delay.delay": "1m"})
	c.b.slowToStop = true
	c.fail(c.a, protocol.TaskFailure)
	if used := c.demand().Used; len(used) != 2 {
		t.Errorf("while its tasks stop, the job uses %v", used)
	}
	c.b.slowToStop = false
	c.Advance(time.Second)
	if c.wantState(store.Restarting); len(c.demand().Used) != 0 {
		t.Errorf("after they have stopped, it uses %v", c.demand().Used)
	}
}
