package dispatcher_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func writingTo(path string) jobspec.Options {
	return jobspec.Options{Params: map[string]string{"out": path}}
}

func TestAJobIsStoredBeforeAnyoneIsTold(t *testing.T) {
	c := newCluster(t, nil)
	c.greet("m")
	c.Hold, c.Sent = true, nil
	submit := submission(t, 1, jobspec.Options{})
	verdict := c.ask(submit)
	if len(c.Sent) > 0 {
		t.Fatalf("before the write, it sent %+v", c.Sent)
	}
	if c.Release(); verdict().Outcome != protocol.Accepted || c.stored(runOf(submit)).Name != "test" {
		t.Fatalf("the verdict is %+v", verdict())
	}
	c.wantPlaced(runOf(submit), "m")
}

func TestAnInsertWhoseReplyIsLostIsRepeated(t *testing.T) {
	c := newCluster(t, nil)
	c.store.loseInsertReplies = true
	verdict := c.ask(submission(t, 1, jobspec.Options{}))
	if c.Advance(time.Second); verdict().Outcome != "" {
		t.Fatalf("in doubt, the verdict is %+v", verdict())
	}
	c.store.loseInsertReplies = false
	if c.Advance(time.Second); verdict().Outcome != protocol.Accepted {
		t.Errorf("the verdict is %+v", verdict())
	}
}

func TestDuplicateSubmissions(t *testing.T) {
	c := newCluster(t, nil)
	c.greet("m")
	first, second := submission(t, 1, jobspec.Options{}), submission(t, 1, jobspec.Options{})
	c.wantAnswer(first, protocol.Accepted, "")
	c.wantAnswer(first, protocol.Accepted, "")
	c.wantAnswer(second, protocol.Accepted, "")
	c.wantAnswer(submission(t, 1, writingTo("elsewhere")), protocol.Conflict, "already running with another graph")

	c.end(runOf(first), protocol.StatusFinished)
	c.wantAnswer(first, protocol.Accepted, "")
	c.wantAnswer(second, protocol.Conflict, "already ended as FINISHED")
	c.Advance(time.Second)
	c.wantPlaced(runOf(first), "")
	if got := c.assignment(runOf(second)); got.Run.Job != "" {
		t.Errorf("the second submission was run: %+v", got)
	}
}

func TestMalformedSubmissionsAreRefused(t *testing.T) {
	c := newCluster(t, nil)
	good := submission(t, 1, jobspec.Options{})
	for reason, bad := range map[string]protocol.Submit{
		"id or token is malformed": {Job: "short", Token: good.Token, Graph: good.Graph},
		"token is malformed":       {Job: good.Job, Graph: good.Graph},
		"damaged":                  {Job: good.Job, Token: good.Token},
		"0 vertices":               {Job: good.Job, Token: good.Token, Graph: []byte(`{"formatVersion": 1}`)},
	} {
		c.wantAnswer(bad, protocol.Invalid, reason)
	}
	if _, err := c.store.Job(t.Context(), good.Job); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a refused job is stored: %v", err)
	}
}

func TestPathsMustBeInsideTheAllowedFolders(t *testing.T) {
	c := newCluster(t, nil)
	allowed, outside, second := c.options.AllowedPaths[0], t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(t.TempDir(), second))
	for name, target := range map[string]string{
		"to-outside": outside, "to-inside": allowed, "to-nothing-outside": filepath.Join(outside, "later"),
		"to-nothing-inside": "later", "to-nothing-above": "../later", "to-itself": "to-itself",
	} {
		must(t, os.Symlink(target, filepath.Join(allowed, name)))
	}
	c.options.AllowedPaths = append(c.options.AllowedPaths, second)
	c.failOver()

	number := 0
	for path, accepted := range map[string]bool{
		"a/b": true, allowed + "/a": true, second + "/a": true, "to-inside/a": true, "to-nothing-inside/a": true, "to-itself/a": true,
		"../a": false, outside: false, allowed + "-sibling": false, "to-outside/a/b": false, "to-nothing-outside/a": false, "to-nothing-above": false,
	} {
		for place, options := range map[string]jobspec.Options{
			`vertex "rows": source.file.path`:     {Params: map[string]string{"in": path}},
			`vertex "results": sink.file.path`:    writingTo(path),
			"config: " + jobspec.CheckpointDirKey: {Config: map[string]string{jobspec.CheckpointDirKey: path}},
		} {
			number++
			got := c.ask(submission(t, number, options))()
			// The checkpoint folder is made at once, which a link to nowhere prevents.
			accepted := accepted && (options.Config == nil || (path != "to-nothing-inside/a" && path != "to-itself/a"))
			if (got.Outcome == protocol.Accepted) != accepted || (!accepted && !strings.HasPrefix(got.Reason, place)) {
				t.Errorf("%s = %s got %+v", place, path, got)
			}
		}
	}

	older := submission(t, 0, jobspec.Options{Config: map[string]string{jobspec.CheckpointDirKey: outside}})
	older.Graph = bytes.Replace(older.Graph, []byte(jobspec.CheckpointDirKey), []byte("state.checkpoints.dir"), 1)
	c.wantAnswer(older, protocol.Invalid, "--allow-path")
}

func TestRelativePathsAreStoredAbsolute(t *testing.T) {
	c := newCluster(t, nil)
	submit := submission(t, 1, jobspec.Options{Config: map[string]string{jobspec.CheckpointDirKey: "state"}})
	c.wantAnswer(submit, protocol.Accepted, "")
	stored, base := c.stored(runOf(submit)), c.options.AllowedPaths[0]
	spec, err := jobspec.Unmarshal(stored.Graph)
	must(t, err)
	for got, want := range map[string]string{
		spec.Vertices[0].Source.File.Path: "in.csv", spec.Vertices[1].Sink.File.Path: "out",
		stored.CheckpointDir: "state/" + string(submit.Job) + "-" + submit.Token,
	} {
		if got != filepath.Join(base, want) {
			t.Errorf("got %s, want %s in %s", got, want, base)
		}
	}
}

func TestCancel(t *testing.T) {
	c := newCluster(t, nil)
	run, finished := c.submit(1), c.submit(2)
	c.wantAnswer(protocol.Cancel{Job: run.Job}, protocol.Accepted, "")
	if !c.assignment(run).Cancel {
		t.Error("the cancellation is not passed on")
	}
	if c.failOver(); !c.assignment(run).Cancel {
		t.Error("the next leader has forgotten the cancellation")
	}
	c.end(run, protocol.StatusCanceled)
	c.end(finished, protocol.StatusFinished)
	c.wantAnswer(protocol.Cancel{Job: run.Job}, protocol.Accepted, "")
	c.wantAnswer(protocol.Cancel{Job: finished.Job}, protocol.Conflict, "already ended as FINISHED")
	c.wantAnswer(protocol.Cancel{Job: "unknown"}, protocol.NotFound, "no such job")
}

func TestACancelThatOvertakesItsSubmissionIsNotLost(t *testing.T) {
	c := newCluster(t, nil)
	c.greet("m")
	submit := submission(t, 1, jobspec.Options{})
	c.Hold = true
	c.ask(submit)
	inserted := c.Perform()
	c.Hold = false
	verdict := c.ask(protocol.Cancel{Job: submit.Job})
	if c.Step(inserted); verdict().Outcome == "" { // A gateway that hears nothing asks again.
		c.wantAnswer(protocol.Cancel{Job: submit.Job}, protocol.Accepted, "")
	}
	if !c.assignment(runOf(submit)).Cancel {
		t.Error("the cancellation was accepted, and the job runs on")
	}
}
