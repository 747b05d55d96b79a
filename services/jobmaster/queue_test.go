package jobmaster_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func (c *cluster) newOperation(kind protocol.OperationKind, name string) protocol.Operation {
	op := protocol.Operation{Trigger: protocol.TriggerFor(kind, name), Kind: kind, Directory: c.t.TempDir()}
	if kind == protocol.UpgradeJob {
		op.Graph = graphOf(c.t, map[string]string{"heartbeat.timeout": "9s"})
	}
	return op
}

// offer tells the job of all its open operations, and lets a second pass.
func (c *cluster) offer(first protocol.Operation, others ...protocol.Operation) {
	c.assignment.Operation, c.assignment.Queued = &first, nil
	for _, op := range others {
		c.assignment.Queued = append(c.assignment.Queued, op.Queued())
	}
	c.assign()
	c.Advance(time.Second)
}

func (c *cluster) wantRefusal(op protocol.Operation, reason string) {
	c.t.Helper()
	if got := c.demand().Completion; got == nil || got.Trigger != op.Trigger || !strings.Contains(got.Failure, reason) {
		c.t.Fatalf("the completion is %+v, want the %s to fail with %q", got, op.Kind, reason)
	}
}

func TestEveryOperationFailsAtOnceWithoutSlots(t *testing.T) {
	for _, kind := range []protocol.OperationKind{protocol.TakeCheckpoint, protocol.TakeSavepoint, protocol.StopJob, protocol.UpgradeJob} {
		t.Run(string(kind), func(t *testing.T) {
			c := newCluster(t, graphOf(t, nil))
			c.grant()
			c.offer(c.newOperation(kind, "never ran"))
			c.wantCompletion("waiting for slots: the job needs 1 more slot; start a taskmanager")

			c.grant(c.a)
			c.Advance(2 * time.Second)
			c.a.slowToStop = true
			c.grant()
			c.offer(c.newOperation(kind, "asked on the way down"))
			c.a.slowToStop = false
			c.Advance(time.Second)
			c.wantCompletion("waiting for slots")
			c.wantResult("")
		})
	}
}

func TestTheDispatchersOwnUpgradeAwaitsSlotsAndHoldsNothingUp(t *testing.T) {
	c := newCluster(t, graphOf(t, nil))
	own, later := c.newOperation(protocol.UpgradeJob, "own"), c.newOperation(protocol.UpgradeJob, "after another restart")
	own.AwaitSlots, later.AwaitSlots = true, true
	c.grant()
	c.offer(own, later)
	c.Advance(time.Minute)
	c.wantNoCompletion()

	savepoint, stop := c.newOperation(protocol.TakeSavepoint, ""), c.newOperation(protocol.StopJob, "")
	c.offer(own, later, savepoint, stop)
	c.wantRefusal(savepoint, "waiting for slots")
	c.offer(own, later, stop)
	c.wantRefusal(stop, "waiting for slots")
	c.grant(c.a, c.b)
	c.Advance(3 * time.Second)
	c.wantRefusal(stop, "waiting for slots") // The dispatcher has not stored it yet.

	c.offer(own, later)
	c.Advance(2 * time.Second)
	if c.wantCompletion(""); !bytes.Equal(c.a.deployments[len(c.a.deployments)-1].Graph, own.Graph) {
		t.Error("the job runs its old graph")
	}
}

func TestACompletionStandsUntilADispatcherHasStoredIt(t *testing.T) {
	c := runningCluster(t, nil)
	first, second := c.newOperation(protocol.TakeSavepoint, "first"), c.newOperation(protocol.TakeCheckpoint, "second")
	c.offer(first, second)
	want := c.wantCompletion("")

	c.assignment.Stamp = protocol.Stamp{Epoch: 2}
	c.offer(second, first)
	c.failOver()
	c.Advance(3 * time.Second)
	if got := c.demand().Completion; *got != want {
		t.Fatalf("the completion is %+v, and %+v is lost", got, want)
	}
	c.offer(second)
	c.wantCompletion("")
}

// haltedAndReordered leaves a stop half done, and has new masters offer another operation before it.
func (c *cluster) haltedAndReordered(stop, other protocol.Operation) {
	c.b.slowToCommit = true
	c.offer(stop, other)
	c.wantState(store.StopWithSavepoint)
	c.assignment.Stamp = protocol.Stamp{Epoch: 2}
	c.Now = c.Now.Add(6 * time.Second)
	c.startJobMaster("second")
	c.offer(other, stop)
}

func TestNothingOvertakesADrainThatHasBegun(t *testing.T) {
	c := runningCluster(t, nil)
	drain, upgrade := c.newOperation(protocol.StopJob, ""), c.newOperation(protocol.UpgradeJob, "")
	drain.Drain = true
	c.haltedAndReordered(drain, upgrade)
	c.wantCompletion("being drained")
	c.b.slowToCommit = false
	c.offer(drain)
	c.wantCompletion("")
	c.wantResult(protocol.StatusFinished)
}

func TestADrainThatOvertakesAStopIsStored(t *testing.T) {
	c := runningCluster(t, nil)
	stop, drain := c.newOperation(protocol.StopJob, "stop"), c.newOperation(protocol.StopJob, "drain")
	drain.Drain = true
	c.haltedAndReordered(stop, drain)
	if schedule, _ := c.stored(); !c.a.told.Barrier.Drain || !schedule.Draining {
		t.Errorf("the barrier is %+v, and the schedule says draining: %t", c.a.told.Barrier, schedule.Draining)
	}
}
