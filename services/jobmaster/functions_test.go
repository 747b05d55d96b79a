package jobmaster_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var pager, mailer = []string{"sink pager"}, []string{"sink mailer"}

// graphWithSink replaces the job's sink with a Go function.
func graphWithSink(t *testing.T, name string) []byte {
	t.Helper()
	return compile(t, strings.Replace(jobFile, "discard: {}", "custom: {function: "+name+"}", 1), nil)
}

// grantFor answers a demand for some functions.
func (c *cluster) grantFor(functions []string, tms ...*taskManager) {
	c.assignment.Coverage = protocol.Coverage{Functions: functions}
	if len(tms) == 0 {
		c.assignment.Coverage.Unmet, c.assignment.Coverage.Missing = true, functions
	}
	c.grant(tms...)
	c.Advance(2 * time.Second)
}

func (c *cluster) wantWaiting(want string) {
	c.t.Helper()
	if schedule, _ := c.stored(); schedule.Waiting != want {
		c.t.Fatalf("the job waits because %q, want %q", schedule.Waiting, want)
	}
}

func (c *cluster) wantDemanded(functions, upgrade []string) {
	c.t.Helper()
	if diff := cmp.Diff([][]string{functions, upgrade}, [][]string{c.demand().Functions, c.demand().UpgradeFunctions}); diff != "" {
		c.t.Fatal(diff)
	}
}

func (c *cluster) wantGraphs(tm *taskManager, want ...[]byte) {
	c.t.Helper()
	if len(tm.deployments) != len(want) {
		c.t.Fatalf("taskmanager %s has had %d deployments, want %d", tm.TaskManager, len(tm.deployments), len(want))
	}
	for i, deployment := range tm.deployments {
		if !bytes.Equal(deployment.Graph, want[i]) {
			c.t.Fatalf("taskmanager %s was given %s, want %s", tm.TaskManager, deployment.Graph, want[i])
		}
	}
}

func TestAWaitingJobSaysWhyOnce(t *testing.T) {
	const noFunction = `no taskmanager has the Go function "pager" (sink); start one from a program that registers it`
	const noSlot = `the job needs 1 more slot, on taskmanagers that have the Go function "pager" (sink); start one from a program that registers it`
	c := newCluster(t, graphWithSink(t, "pager"))
	c.grantFor(pager)
	c.Advance(time.Minute)
	c.wantDemanded(pager, nil)
	c.wantWaiting(noFunction)

	c.assignment.Coverage = protocol.Coverage{Functions: pager}
	c.assign()
	c.Advance(time.Minute)
	c.wantWaiting(noSlot)

	c.grantFor(pager, c.a)
	c.wantRunning(1, 1)
	c.wantWaiting("")
	c.wantLogged("job is waiting", "job is waiting: "+noFunction, "job is waiting: "+noSlot)
}

// upgrading returns a job that runs with the pager on a, and has been asked to change to the mailer.
func upgrading(t *testing.T) (c *cluster, old, next []byte) {
	t.Helper()
	old, next = graphWithSink(t, "pager"), graphWithSink(t, "mailer")
	c = newCluster(t, old)
	c.grantFor(pager, c.a)
	c.ask(protocol.Operation{Kind: protocol.UpgradeJob, Graph: next, DropState: []string{"out"}})
	c.Advance(3 * time.Second)
	c.wantDemanded(pager, mailer)
	c.wantRunning(1, 1)
	return c, old, next
}

// switched takes that upgrade as far as the new graph's wait for slots.
func switched(t *testing.T) (c *cluster, old, next []byte) {
	t.Helper()
	c, old, next = upgrading(t)
	c.assignment.Upgrade = protocol.Coverage{Functions: mailer}
	c.assign()
	c.Advance(3 * time.Second)
	c.wantDemanded(mailer, nil)
	c.wantState(store.WaitingForResources)
	return c, old, next
}

func TestAnUpgradeThatNoTaskManagerCanRunDoesNotDisturbTheJob(t *testing.T) {
	c, _, _ := upgrading(t)
	c.assignment.Upgrade = protocol.Coverage{Functions: mailer, Unmet: true, Missing: mailer}
	c.assign()
	c.wantCompletion(`no taskmanager has the Go function "mailer" (sink)`)
	c.wantDemanded(pager, nil)
	if c.wantRunning(1, 1); c.a.told.Barrier.Halt {
		t.Error("the sources are halted")
	}
}

func TestANewGraphWaitsForSlotsThatHaveItsFunctions(t *testing.T) {
	c, old, next := switched(t)
	c.failOver()
	c.Advance(3 * time.Second)
	c.grantFor(mailer, c.b)
	c.wantCompletion("")
	c.wantGraphs(c.a, old)
	c.wantGraphs(c.b, next)
}

func TestAnUpgradeGoesBackIfItsTaskManagersHaveGone(t *testing.T) {
	c, old, _ := switched(t)
	c.grantFor(mailer)
	c.Advance(10 * time.Second)
	c.wantCompletion(`gone back to the old one: after 10s of waiting, no taskmanager has the Go function "mailer" (sink)`)
	c.wantDemanded(pager, nil)
	c.grantFor(pager, c.a)
	c.wantGraphs(c.a, old, old)
}

func TestGoingBackWaitsForSlotsThatHaveTheOldFunctions(t *testing.T) {
	c, old, next := switched(t)
	c.b.slowToAck = true
	c.grantFor(mailer, c.b)
	c.fail(c.b, protocol.PermanentFailure)
	c.Advance(3 * time.Second)
	c.wantCompletion("gone back to the old one: boom")

	// The job is not short of slots: its demand has only not been answered yet.
	savepoint := c.newOperation(protocol.TakeSavepoint, "")
	c.offer(savepoint)
	c.grantFor(pager, c.a)
	c.wantCompletion("")
	c.wantGraphs(c.a, old, old)
	c.wantGraphs(c.b, next)
}
