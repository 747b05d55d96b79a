package dispatcher_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher"
)

// startApplication replaces the dispatcher with one that has this job.
func (c *cluster) startApplication(submit protocol.Submit) {
	submit.Token = protocol.NewRunToken()
	c.options.OwnJob = &dispatcher.OwnJob{Submit: submit, Application: true, BaseDir: "/app"}
	c.failOver()
}

func newApplication(t *testing.T) (*cluster, protocol.Run) {
	c := newCluster(t, nil)
	c.startApplication(submission(t, 1, jobspec.Options{}))
	return c, runOf(c.options.OwnJob.Submit)
}

// wantRefusal also requires that the dispatcher has told no one anything.
func (c *cluster) wantRefusal(mentions ...string) {
	c.t.Helper()
	if c.Exit == nil || !errors.Is(c.Exit.Err, dispatcher.ErrJobRefused) || len(c.Sent) > 0 {
		c.t.Fatalf("the exit is %+v, after sending %+v", c.Exit, c.Sent)
	}
	for _, mention := range mentions {
		if !strings.Contains(c.Exit.Err.Error(), mention) {
			c.t.Errorf("%q is not in %q", mention, c.Exit.Err)
		}
	}
}

// finishUpgrade completes the upgrade that is on offer, and requires what it drops.
func (c *cluster) finishUpgrade(run protocol.Run, dropped ...string) {
	c.t.Helper()
	op := c.assignment(run).Operation
	if op == nil || op.Kind != protocol.UpgradeJob || !slices.Equal(op.DropState, dropped) {
		c.t.Fatalf("the operation is %+v, want an upgrade that drops %q", op, dropped)
	}
	c.complete(run, protocol.Operate{Operation: *op}, nil)
	c.Advance(2 * protocol.HeartbeatInterval)
}

func edited(t *testing.T, in, out string, dropState ...string) protocol.Submit {
	submit := submission(t, 1, jobspec.Options{Params: map[string]string{"in": in, "out": out}})
	submit.DropState = dropState
	return submit
}

func TestAnApplicationDropsOnlyStateThatNoLongerFits(t *testing.T) {
	c, run := newApplication(t)
	c.startApplication(edited(t, "other.csv", "out"))
	c.wantOffered(run, "")

	c.startApplication(edited(t, "other.csv", "out", "rows", "long-gone"))
	c.finishUpgrade(run, "rows")
	c.startApplication(edited(t, "other.csv", "elsewhere", "rows", "long-gone"))
	c.finishUpgrade(run)
}

func TestAFailoverDuringAnApplicationsUpgradeDoesNotRepeatIt(t *testing.T) {
	c, run := newApplication(t)
	for range 2 {
		c.startApplication(edited(t, "other.csv", "out", "rows"))
	}
	c.finishUpgrade(run, "rows")
	c.wantOffered(run, "")
}

func TestAFileThatIsPutBackDuringAnUpgradeIsAppliedAfterIt(t *testing.T) {
	c, run := newApplication(t)
	first := c.stored(run).Graph
	c.startApplication(edited(t, "in.csv", "elsewhere"))
	c.startApplication(edited(t, "in.csv", "out"))
	c.finishUpgrade(run)
	if c.finishUpgrade(run); !bytes.Equal(c.stored(run).Graph, first) {
		t.Errorf("the graph is %s", c.stored(run).Graph)
	}
}

func TestOnlyItsFileUpgradesAnApplication(t *testing.T) {
	c, run := newApplication(t)
	upgrade := func(run protocol.Run) protocol.Operate {
		request := operate(run, protocol.UpgradeJob)
		request.Operation.Graph = edited(t, "in.csv", "elsewhere").Graph
		return request
	}
	c.wantAnswer(upgrade(run), protocol.Conflict, "edit the file")
	c.wantOffered(run, "")
	c.wantAnswer(operate(run, protocol.TakeSavepoint), protocol.Accepted, "")
	c.wantAnswer(upgrade(c.submit(2)), protocol.Accepted, "")

	session := &dispatcher.OwnJob{Submit: submission(t, 1, jobspec.Options{})}
	newCluster(t, session).wantAnswer(upgrade(runOf(session.Submit)), protocol.Accepted, "")
}

func TestAnApplicationDoesNotStartBesideItsFormerSelf(t *testing.T) {
	c, first := newApplication(t)
	second := submission(t, 2, jobspec.Options{})
	second.Graph = bytes.Replace(second.Graph, []byte(`"test"`), []byte(`"renamed"`), 1)
	c.startApplication(second)
	c.wantRefusal("id: "+string(first.Job), `"test"`, "neap stop")
	if _, err := c.store.Job(t.Context(), second.Job); !errors.Is(err, store.ErrNotFound) {
		t.Fatalf("reading the refused job gives %v", err)
	}

	// Both remedies work: keeping the id, and ending the first job.
	pinned := second
	pinned.Job = first.Job
	c.startApplication(pinned)
	if c.finishUpgrade(first); c.stored(first).Name != "renamed" {
		t.Errorf("the job is called %q", c.stored(first).Name)
	}
	c.end(first, protocol.StatusFinished)
	if c.startApplication(second); c.Exit != nil || c.stored(runOf(second)).Result != nil {
		t.Fatalf("the exit is %+v", c.Exit)
	}

	// The ended job's command line does not pass for a success while its successor runs.
	c.startApplication(pinned)
	c.wantRefusal(string(second.Job))
}

func TestAnApplicationIsRefusedAFromThatItWouldIgnore(t *testing.T) {
	const origin = "/app/saved/savepoint-1"
	from := func(path string) protocol.Submit {
		submit := submission(t, 1, jobspec.Options{})
		submit.From = path
		return submit
	}
	c, run := newApplication(t)
	resumed := c.stored(run)
	c.startApplication(from(origin))
	c.wantRefusal(string(run.Job), "leave out --from")
	c.startApplication(from(""))
	c.end(run, protocol.StatusFinished)
	c.startApplication(from(origin))
	c.wantRefusal(string(run.Job), "FINISHED", "another id")

	// A job that did start from there is found again, though the savepoint is gone.
	c = newCluster(t, nil)
	epoch, err := c.store.AcquireLease(t.Context(), "test", "test", time.Hour)
	must(t, err)
	resumed.Origin = &store.Origin{Inheritance: protocol.Inheritance{Dir: origin}}
	_, err = c.store.InsertJob(t.Context(), store.Fence{Lease: "test", Epoch: epoch}, resumed)
	must(t, err)
	for _, path := range []string{origin, "file://" + origin, "saved/savepoint-1/", "saved", origin + "/_metadata"} {
		if c.startApplication(from(path)); c.Exit != nil {
			t.Fatalf("from %s, the exit is %+v", path, c.Exit)
		}
	}
	c.end(run, protocol.StatusFinished)
	if c.startApplication(from(origin)); c.Exit == nil || c.Exit.Err != nil {
		t.Errorf("the exit is %+v", c.Exit)
	}
	c.startApplication(from("saved/savepoint-2"))
	c.wantRefusal(string(run.Job), "saved/savepoint-2", "another id")
}
