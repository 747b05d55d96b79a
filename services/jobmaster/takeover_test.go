package jobmaster_test

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// wantSuspended checks that the jobmaster has let go of the job and left its tasks running.
func (c *cluster) wantSuspended() {
	c.t.Helper()
	c.Sent = nil
	c.Advance(3 * time.Second)
	if len(machinetest.Messages[protocol.Directive](c.Sent))+len(machinetest.Messages[protocol.Demand](c.Sent)) > 0 {
		c.t.Fatalf("the jobmaster still sends %+v", c.Sent)
	}
	if c.wantRunning(1, 2); !c.a.told.Execute {
		c.t.Fatal("the tasks were stopped")
	}
}

func (c *cluster) takeLease() {
	c.t.Helper()
	_, err := c.store.AcquireLease(c.t.Context(), store.JobLease(run.Job), "rival", time.Hour)
	must(c.t, err)
}

func TestASuccessorAdoptsRunningTasks(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(2 * time.Second)
	before := c.a.told.Stamp
	c.failOver()
	c.Advance(time.Minute)
	c.wantRunning(1, 2)
	c.wantFailures()
	if len(c.a.deployments) != 1 || c.a.Committed < 30 || c.a.told.Stamp.Epoch <= before.Epoch {
		t.Errorf("a has had %d deployments, and is told %+v", len(c.a.deployments), c.a.told)
	}
}

func TestASuccessorWaitsForTheLease(t *testing.T) {
	c := runningCluster(t, nil)
	c.startJobMaster("second")
	c.assign()
	c.wantSuspended()
	if c.Advance(lease.TTL); c.demand().JobMaster != "second" {
		t.Errorf("after the lease expired, the demand is %+v", c.demand())
	}
}

func TestASuccessorCarriesOnARescale(t *testing.T) {
	c := runningCluster(t, map[string]string{"rescale-mode": "restart"})
	c.b.slowToStop = true
	c.grant(c.a)
	c.wantState(store.Restarting)
	c.b.slowToStop = false
	c.failOver()
	c.wantRunning(2, 1)
	c.wantRestored(c.a, 1)
}

func TestASuccessorSendsAStoredDeploymentWithItsCheckpoint(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(2 * time.Second)
	c.Hold = true
	c.fail(c.a, protocol.TaskFailure)
	c.Step(c.Perform()) // Restarting is stored.
	c.Perform()         // So is the next layout, and the jobmaster dies before it hears so.
	c.wantState(store.CreatingExecutionGraph)
	c.Hold = false
	c.failOver()
	c.wantRunning(2, 2)
	c.wantRestored(c.a, 1)
	if _, history := c.stored(); history.Rescales[1].Restored != 1 {
		t.Errorf("the record is %+v, want it restored from checkpoint 1", history.Rescales[1])
	}
}

func TestTaskManagersThatWentDownWithTheClusterAreNoFailure(t *testing.T) {
	c := runningCluster(t, map[string]string{"restart-strategy.type": "none"})
	c.Advance(2 * time.Second)
	c.a, c.b.dead = &taskManager{Report: protocol.Report{Run: run, TaskManager: "new"}}, true
	c.assignment.Granted, c.assignment.Slots = false, nil
	c.failOver()
	c.grant(c.a)
	c.Advance(protocol.HeartbeatTimeout)
	c.wantRunning(2, 1)
	c.wantRestored(c.a, 1)
	c.wantFailures()
}

func TestAFencedWriteEndsTheRunner(t *testing.T) {
	c := runningCluster(t, nil)
	// The store's clock alone runs ahead, so the jobmaster believes in its lease.
	c.Now = c.Now.Add(lease.TTL)
	c.takeLease()
	c.Now = c.Now.Add(-lease.TTL)
	c.grant(c.a, c.b, &taskManager{Report: protocol.Report{TaskManager: "c"}})
	c.Sent = nil
	if c.Receive(protocol.RollCall{}); len(machinetest.Messages[protocol.Demand](c.Sent)) > 0 {
		t.Error("the runner outlived its fenced write")
	}
	c.wantSuspended()
}

func TestAThawedJobMasterSendsNothingStale(t *testing.T) {
	c := runningCluster(t, nil)
	c.Now, c.Sent = c.Now.Add(time.Minute), nil
	c.takeLease()
	if c.Step(c.a.report()); len(machinetest.Messages[protocol.Directive](c.Sent)) > 0 {
		t.Errorf("it sent %+v", c.Sent)
	}
	c.wantSuspended()
}

func TestAJobThatMovesIsReleasedAtOnce(t *testing.T) {
	c := runningCluster(t, nil)
	c.assignment.JobMaster = "other"
	c.assign()
	c.takeLease()
	c.wantSuspended()
}

func TestAnOutageOfTheBusIsNoFailure(t *testing.T) {
	c := runningCluster(t, nil)
	c.Step(machine.Connection{Up: false})
	c.wantSuspended()
	c.Advance(time.Minute)
	c.Step(machine.Connection{Up: true})
	c.Receive(c.assignment)
	c.Advance(time.Minute)
	c.wantRunning(1, 2)
	if c.wantFailures(); c.a.Committed == 0 {
		t.Error("the job was not adopted")
	}
}

func TestShutdownOnlySuspends(t *testing.T) {
	c := runningCluster(t, nil)
	c.Step(machine.Shutdown{})
	if c.Exit == nil || c.Exit.Err != nil || !machinetest.Last[protocol.Presence](c.Sent).Leaving {
		t.Fatalf("exit %+v after %+v", c.Exit, machinetest.Last[protocol.Presence](c.Sent))
	}
	c.takeLease()
	c.wantSuspended()
}

func TestShutdownDoesNotWaitLongForTheStore(t *testing.T) {
	c := runningCluster(t, nil)
	c.Hold = true
	if c.Step(machine.Shutdown{}); c.Exit != nil {
		t.Fatal("it did not wait for its lease to be released")
	}
	if c.Advance(2 * time.Second); c.Exit == nil {
		t.Error("it has not exited")
	}
}
