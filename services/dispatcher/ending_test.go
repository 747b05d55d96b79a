package dispatcher_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAJobEndsInOrderAndASuccessorFinishesTheCleanUp(t *testing.T) {
	c := newCluster(t, nil)
	c.greet("m")
	run := c.submit(1)
	file := c.checkpoint(run)
	c.store.refuseResults, c.store.refuseCleanMarks = true, true
	c.end(run, protocol.StatusFinished)
	c.Advance(time.Second)
	if c.wantPlaced(run, "m"); !exists(file) {
		t.Fatal("the files went before the result was stored")
	}

	c.store.refuseResults = false
	c.Advance(time.Second)
	if c.wantPlaced(run, ""); exists(file) || c.stored(run).Clean {
		t.Fatalf("the file exists: %t; the job is %+v", exists(file), c.stored(run))
	}

	c.store.refuseCleanMarks = false
	c.failOver()
	if c.greet("m"); !c.stored(run).Clean || c.assignment(run).Run == run {
		t.Errorf("the job is %+v, with assignment %+v", c.stored(run), c.assignment(run))
	}
}

func TestWhichEndingsKeepTheirCheckpoints(t *testing.T) {
	retain := map[string]string{"execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION"}
	c := newCluster(t, nil)
	for i, ending := range []struct {
		status protocol.JobStatus
		config map[string]string
		kept   bool
	}{
		{protocol.StatusFinished, retain, false},
		{protocol.StatusFailed, nil, true},
		{protocol.StatusCanceled, nil, false},
		{protocol.StatusCanceled, retain, true},
	} {
		submit := submission(t, i, jobspec.Options{Config: ending.config})
		c.wantAnswer(submit, protocol.Accepted, "")
		file := c.checkpoint(runOf(submit))
		if c.end(runOf(submit), ending.status); exists(file) != ending.kept || !c.stored(runOf(submit)).Clean {
			t.Errorf("%+v: the file exists: %t", ending, exists(file))
		}
	}
}

func TestThoseWhoMissedAJobsEndAreToldAgain(t *testing.T) {
	c := newCluster(t, nil)
	c.greet("m")
	ended, running := c.submit(1), c.submit(2)
	c.end(ended, protocol.StatusFinished)
	c.Sent = nil
	c.end(ended, protocol.StatusFinished)
	c.wantPlaced(ended, "")
	c.announce("a", 1, ended, running)
	if got := machinetest.Last[protocol.Eviction](c.Sent).Runs; !slices.Equal(got, []protocol.Run{ended}) {
		t.Errorf("it evicts %v", got)
	}
}

func TestAnApplicationEndsWithItsJobAndNeverRunsItTwice(t *testing.T) {
	for status, want := range map[protocol.JobStatus]error{
		protocol.StatusFinished: nil, protocol.StatusCanceled: nil, protocol.StatusFailed: dispatcher.ErrJobFailed,
	} {
		own := &dispatcher.OwnJob{Submit: submission(t, 1, writingTo(t.TempDir())), Application: true}
		run := runOf(own.Submit)
		c := newCluster(t, own)
		own.Submit.Token = protocol.NewRunToken()
		c.failOver()
		if c.end(c.submit(2), protocol.StatusFailed); c.Exit != nil {
			t.Fatalf("it exited early: %+v", c.Exit)
		}
		if c.end(run, status); c.Exit == nil || !errors.Is(c.Exit.Err, want) || !c.stored(run).Clean {
			t.Fatalf("after %s the exit is %+v", status, c.Exit)
		}
		if c.startDispatcher(); c.Exit == nil || !errors.Is(c.Exit.Err, want) {
			t.Errorf("restarted after %s, the exit is %+v", status, c.Exit)
		}
	}
}

func TestAChangedOwnJobUpgradesOnlyAnApplication(t *testing.T) {
	for _, application := range []bool{false, true} {
		own := &dispatcher.OwnJob{Submit: submission(t, 1, jobspec.Options{}), Application: application}
		c := newCluster(t, own)
		run := runOf(own.Submit)
		own.Submit = submission(t, 1, writingTo("elsewhere"))
		c.failOver()
		if op := c.assignment(run).Operation; c.Exit != nil || (op != nil && op.Kind == protocol.UpgradeJob && op.AwaitSlots) != application {
			t.Errorf("if application is %t, the operation is %+v and the exit %+v", application, op, c.Exit)
		}
	}
}

func TestAFolderThatCannotBeDeletedDoesNotHoldAJobOpen(t *testing.T) {
	c := newCluster(t, nil)
	c.options.CheckpointDir += "/" + strings.Repeat("x", 300) // No file system takes so long a name.
	c.failOver()
	run := c.submit(1)
	if c.end(run, protocol.StatusFinished); c.stored(run).Clean {
		t.Fatal("it gave up at once")
	}
	if c.Advance(time.Minute); !c.stored(run).Clean {
		t.Error("it never gave up")
	}
}
