package dispatcher_test

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// fakeS3 keeps its buckets in a directory.
type fakeS3 struct {
	root string
	away bool
}

func (s *fakeS3) open(location string) blob.Folder {
	if !blobpath.IsS3(location) {
		return blob.Open(location)
	}
	bucket, prefix := blobpath.Split(location)
	folder := blob.Open(filepath.Join(s.root, bucket, prefix))
	if s.away {
		return awayFolder{folder}
	}
	return folder
}

type awayFolder struct{ blob.Folder }

func (awayFolder) Prepare() error          { return blob.ErrUnavailable }
func (awayFolder) List() ([]string, error) { return nil, blob.ErrUnavailable }
func (awayFolder) DeleteAll() error        { return blob.ErrUnavailable }

func newS3Cluster(t *testing.T) *cluster {
	c := newCluster(t, nil)
	c.options.SavepointDir, c.options.Retention = "s3://cluster/saved", time.Hour
	c.options.AllowedPaths = append(c.options.AllowedPaths, "s3://team/jobs")
	c.failOver()
	return c
}

func checkpointingTo(location string) jobspec.Options {
	return jobspec.Options{Config: map[string]string{jobspec.CheckpointDirKey: location}}
}

func TestACallerReachesOnlyTheAllowedPrefixes(t *testing.T) {
	c := newS3Cluster(t)
	allowed := submission(t, 1, checkpointingTo("s3://team/jobs/a/"))
	c.wantAnswer(allowed, protocol.Accepted, "")
	run := runOf(allowed)
	own := c.stored(run).CheckpointDir
	if !strings.HasPrefix(own, "s3://team/jobs/a/"+string(run.Job)) {
		t.Errorf("the checkpoints go to %s", own)
	}
	saveTo := func(location string) protocol.Operate {
		request := operate(run, protocol.TakeSavepoint)
		request.Operation.Directory = location
		return request
	}
	for location, reason := range map[string]string{
		"s3://other/jobs": "--allow-path", "s3://team": "--allow-path", "s3://team/jobs2": "--allow-path", "s3://cluster/saved-not": "--allow-path",
		"s3://team/jobs/../b": "in full", "s3://id:secret@team/jobs": "no credentials", "s3:/team/jobs": "s3://BUCKET/PREFIX",
	} {
		c.wantAnswer(saveTo(location), protocol.Invalid, reason)
		resuming := submission(t, 2, jobspec.Options{})
		resuming.From = location
		c.wantAnswer(resuming, protocol.Invalid, reason)
	}
	c.wantAnswer(submission(t, 2, checkpointingTo("s3://other/jobs")), protocol.Invalid, "--allow-path")
	c.wantAnswer(submission(t, 2, jobspec.Options{Config: map[string]string{jobspec.SavepointDirKey: "s3://other"}}), protocol.Invalid, "--allow-path")
	c.wantAnswer(saveTo(own+"/mine"), protocol.Invalid, "deleted with the job")
	c.wantAnswer(saveTo("s3://cluster/saved/mine/"), protocol.Accepted, "")
	if got := c.assignment(run).Operation; got == nil || got.Directory != "s3://cluster/saved/mine" {
		t.Errorf("the operation is %+v", got)
	}
}

func TestAnOutageRefusesOnlyANewJobAndOnlyForNow(t *testing.T) {
	c := newS3Cluster(t)
	submit := submission(t, 1, checkpointingTo("s3://team/jobs"))
	c.s3.away = true
	c.wantAnswer(submit, protocol.Unavailable, "S3 server")
	c.s3.away = false
	c.wantAnswer(submit, protocol.Accepted, "")

	c.s3.away = true
	answer := c.ask(submit)
	c.Advance(time.Second)
	c.s3.away = false
	if c.Advance(time.Minute); answer().Outcome != protocol.Accepted {
		t.Errorf("the repeat is answered %+v", answer())
	}
}

func TestWhatAStragglerLeavesOnS3GoesWithTheJobsRow(t *testing.T) {
	c := newS3Cluster(t)
	retaining := checkpointingTo("s3://team/jobs")
	retaining.Config["execution.checkpointing.externalized-checkpoint-retention"] = "RETAIN_ON_CANCELLATION"
	cancelAndStraggle := func(submit protocol.Submit) (file string) {
		c.wantAnswer(submit, protocol.Accepted, "")
		demand := c.demand(runOf(submit))
		demand.Result = &protocol.Result{Status: protocol.StatusCanceled, EndedAt: c.Now}
		c.Receive(demand)
		folder := c.s3.open(c.stored(runOf(submit)).CheckpointDir)
		must(t, errors.Join(folder.Prepare(), folder.Put("chk-9-a", func(io.Writer) error { return nil })))
		return folder.Locate("chk-9-a")
	}
	deleted := submission(t, 1, checkpointingTo("s3://team/jobs"))
	stray, retained := cancelAndStraggle(deleted), cancelAndStraggle(submission(t, 2, retaining))

	c.s3.away = true
	if c.Advance(62 * time.Minute); !c.stored(runOf(deleted)).Clean || !exists(stray) {
		t.Fatal("the job went during the outage")
	}
	c.s3.away = false
	c.Advance(time.Minute)
	if _, err := c.store.Job(t.Context(), deleted.Job); !errors.Is(err, store.ErrNotFound) || exists(stray) || !exists(retained) {
		t.Errorf("reading the job gives %v; the stray file exists: %t; the retained one: %t", err, exists(stray), exists(retained))
	}
}

func TestAnOutageDoesNotHoldUpAJobsEndForEver(t *testing.T) {
	c := newS3Cluster(t)
	submit := submission(t, 1, checkpointingTo("s3://team/jobs"))
	c.wantAnswer(submit, protocol.Accepted, "")
	c.s3.away = true
	c.end(runOf(submit), protocol.StatusFinished)
	if c.Advance(30 * time.Second); !c.stored(runOf(submit)).Clean {
		t.Error("the job is not clean")
	}
}
