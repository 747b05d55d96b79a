package dispatcher_test

import (
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func (c *cluster) wantSlots(run protocol.Run, want int) []protocol.Slot {
	c.t.Helper()
	got := c.assignment(run)
	if !got.Granted || len(got.Slots) != want {
		c.t.Fatalf("the assignment is %+v, want %d slots", got, want)
	}
	return got.Slots
}

func TestJobsGoToTheLeastLoadedJobMasterAndMoveOnlyWhenItGoes(t *testing.T) {
	c := newCluster(t, nil)
	first := c.submit(1)
	c.greet("m")
	c.greet("n")
	second := c.submit(2)
	c.wantPlaced(first, "m")
	c.wantPlaced(second, "n")

	c.Advance(3 * time.Second)
	c.greet("n")
	c.Advance(2 * time.Second)
	c.wantPlaced(first, "n")

	c.Receive(protocol.Presence{JobMaster: "n", Leaving: true})
	c.greet("n") // A delayed heartbeat.
	c.wantPlaced(first, "")
	c.greet("o")
	c.wantPlaced(second, "o")
}

func TestARecoveredJobStaysWithTheHolderOfItsLease(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submit(1)
	c.hold(store.JobLease(run.Job), "n")
	c.failOver()
	c.Advance(time.Second)
	c.greet("m")
	c.wantPlaced(run, "n")
	c.Advance(4 * time.Second)
	c.wantPlaced(run, "m")
}

func TestARecoveredJobWithNoHolderGoesToTheHolderOfAnother(t *testing.T) {
	c := newCluster(t, nil)
	unplaced, placed := c.submit(1), c.submit(2)
	c.hold(store.JobLease(placed.Job), "m")
	c.failOver()
	c.greet("m")
	c.wantPlaced(unplaced, "m")
}

func TestANewLeaderGrantsWhatTheJobAlreadyUses(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submit(1)
	c.failOver()
	if machinetest.Last[protocol.RollCall](c.Sent).Epoch == 0 {
		t.Error("there was no roll call")
	}
	used := []protocol.Slot{{TaskManager: "a"}, {TaskManager: "b"}}
	c.announce("a", 1)
	if c.Receive(c.demand(run, used...)); c.assignment(run).Granted {
		t.Fatalf("from half a picture it granted %v", c.assignment(run).Slots)
	}
	if c.announce("b", 1); !slices.Equal(c.wantSlots(run, 2), used) {
		t.Errorf("it granted %v", c.assignment(run).Slots)
	}
}

func TestASlotMovesOnlyOnADemandThatHasSeenItsWithdrawal(t *testing.T) {
	c := newCluster(t, nil)
	c.announce("a", 2)
	first, second := c.submit(1), c.submit(2)
	older, old := c.demand(first), c.demand(first)
	c.Receive(older)
	c.wantSlots(first, 2)
	c.Receive(c.demand(second))
	kept := c.wantSlots(first, 1)
	c.Receive(old)
	c.wantSlots(second, 0)
	c.Receive(c.demand(first, kept...))
	c.wantSlots(second, 1)

	c.end(first, protocol.StatusFinished)
	c.wantSlots(second, 2)
	c.Advance(protocol.HeartbeatTimeout)
	c.wantSlots(second, 0)
}

func TestOnlyTheLeaderAnswers(t *testing.T) {
	c := newCluster(t, nil)
	c.startDispatcher()
	c.wantAnswer(submission(t, 1, jobspec.Options{}), "", "")
	c.Advance(lease.TTL)
	c.submit(1)
}

func TestAFencedWriteEndsTheTerm(t *testing.T) {
	c := newCluster(t, nil)
	// The store's clock alone runs ahead, so the dispatcher believes in its lease.
	c.Now = c.Now.Add(lease.TTL)
	c.hold(store.DispatcherLease, "rival")
	c.Now, c.Sent = c.Now.Add(-lease.TTL), nil
	c.ask(submission(t, 1, jobspec.Options{}))
	c.ask(protocol.Describe{})
	if c.Advance(time.Minute); len(c.Sent) > 0 {
		t.Errorf("a deposed leader sent %+v", c.Sent)
	}
}

func TestLeavingFreesTheLeaseAndKeepsTheJobs(t *testing.T) {
	for _, event := range []machine.Event{machine.Shutdown{}, machine.Connection{Up: false}} {
		c := newCluster(t, nil)
		run := c.submit(1)
		if c.Step(event); (c.Exit != nil) != (event == machine.Shutdown{}) {
			t.Errorf("after %T the exit is %+v", event, c.Exit)
		}
		c.startDispatcher()
		c.greet("m")
		c.wantPlaced(run, "m")
	}
}
