package dispatcher_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/dispatcher"
)

func (c *cluster) planOf(graph []byte) *plan.Plan {
	c.t.Helper()
	loaded, err := plan.Load(graph)
	must(c.t, err)
	return loaded
}

// moveOutside moves a folder out of the allowed ones, leaves a link to it, and returns where it is now.
func moveOutside(t *testing.T, folder string) string {
	t.Helper()
	outside := filepath.Join(t.TempDir(), "moved")
	must(t, os.MkdirAll(folder, 0o777))
	must(t, os.Rename(folder, outside))
	must(t, os.Symlink(outside, folder))
	return outside
}

func TestTheDispatcherAloneSetsAJobsConfinement(t *testing.T) {
	c := newCluster(t, nil)
	allowed, state := c.options.AllowedPaths[0], c.options.CheckpointDir
	submit := submission(t, 1, jobspec.Options{})
	spec, err := jobspec.Unmarshal(submit.Graph)
	must(t, err)
	spec.Confinement = jobspec.Confinement{Files: []string{"/"}, State: []string{"/"}, Trusted: []string{allowed + "/out"}}
	submit.Graph, err = jobspec.Marshal(spec)
	must(t, err)
	c.wantAnswer(submit, protocol.Accepted, "")
	stored := c.planOf(c.stored(runOf(submit)).Graph)
	want := jobspec.Confinement{Files: []string{allowed}, State: []string{allowed, state + "/savepoints", state}}
	if diff := cmp.Diff(want, stored.Confinement); diff != "" {
		t.Errorf("the confinement differs (-want +got):\n%s", diff)
	}
	for _, vertex := range stored.Vertices {
		if !slices.Equal(vertex.Within, want.Files) {
			t.Errorf("%s may use %q", vertex.ID, vertex.Within)
		}
	}

	// Other flags do not make it another job. An upgrade takes them on, and keeps the checkpoints in reach.
	c.options.AllowedPaths, c.options.CheckpointDir = []string{allowed, t.TempDir()}, t.TempDir()
	c.failOver()
	c.wantAnswer(submission(t, 1, jobspec.Options{}), protocol.Accepted, "")
	upgrade := operate(runOf(submit), protocol.UpgradeJob)
	upgrade.Operation.Graph = submit.Graph
	c.wantAnswer(upgrade, protocol.Accepted, "")
	want.Files = c.options.AllowedPaths
	if diff := cmp.Diff(want, c.planOf(c.assignment(runOf(submit)).Operation.Graph).Confinement); diff != "" {
		t.Errorf("the upgrade's confinement differs (-want +got):\n%s", diff)
	}
}

func TestAnUpgradeGainsNothingFromALinkAtTheJobsOldPath(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submit(1)
	outside := moveOutside(t, c.options.AllowedPaths[0]+"/out")
	for _, path := range []string{"out", outside} {
		upgrade := operate(run, protocol.UpgradeJob)
		upgrade.Operation.Graph = submission(t, 1, writingTo(path)).Graph
		c.wantAnswer(upgrade, protocol.Invalid, "--allow-path")
	}
}

func TestAClientsUpgradeOfTheOwnJobIsTrustedOnlyWithTheOperatorsPaths(t *testing.T) {
	c := newCluster(t, nil)
	c.options.OwnJob = &dispatcher.OwnJob{Submit: reading(t, 1, "/data/*.csv")}
	c.failOver()
	run := runOf(c.options.OwnJob.Submit)
	if diff := cmp.Diff(jobspec.Confinement{}, c.planOf(c.stored(run).Graph).Confinement); diff != "" {
		t.Errorf("the own job is confined:\n%s", diff)
	}
	for _, output := range []string{"first", "second"} {
		upgrade := operate(run, protocol.UpgradeJob)
		upgrade.Operation.Trigger = protocol.TriggerFor(protocol.UpgradeJob, output)
		upgrade.Operation.Graph = submission(t, 1, jobspec.Options{Params: map[string]string{"in": "/data/*.csv", "out": output}}).Graph
		c.wantAnswer(upgrade, protocol.Accepted, "")
		next := c.planOf(c.assignment(run).Operation.Graph)
		if source, sink := next.Vertices[0], next.Vertices[1]; source.Within != nil || !slices.Contains(sink.Within, c.options.AllowedPaths[0]) {
			t.Errorf("the source may use %q, and the sink %q", source.Within, sink.Within)
		}
		c.complete(run, upgrade, nil)
	}
}

func TestSavedStateIsNotReadThroughALinkThatLeadsOutside(t *testing.T) {
	c := newCluster(t, nil)
	allowed := c.options.AllowedPaths[0]
	for number, linked := range []string{"_metadata", "state-0", "."} {
		parent := filepath.Join(allowed, "saved"+linked)
		path, outside := filepath.Join(parent, "savepoint", linked), filepath.Join(t.TempDir(), "moved")
		must(t, snapshot.Export(blob.Open(t.TempDir()), snapshot.Metadata{Kind: snapshot.KindStopped}, blob.Open(parent+"/savepoint")))
		submit := submission(t, 2*number, jobspec.Options{})
		submit.From = parent
		c.wantAnswer(submit, protocol.Accepted, "")

		must(t, os.Rename(path, outside))
		must(t, os.Symlink(outside, path))
		submit = submission(t, 2*number+1, jobspec.Options{})
		submit.From = parent
		c.wantAnswer(submit, protocol.Invalid, path+" leads outside")
	}
}

func TestCleaningUpDeletesNothingThroughALinkThatLeadsOutside(t *testing.T) {
	for _, status := range []protocol.JobStatus{protocol.StatusFinished, protocol.StatusFailed} {
		c := newCluster(t, nil)
		c.options.Retention = time.Minute
		c.failOver()
		submit := submission(t, 1, jobspec.Options{Config: map[string]string{jobspec.CheckpointDirKey: "state"}})
		c.wantAnswer(submit, protocol.Accepted, "")
		file := c.checkpoint(runOf(submit))
		moveOutside(t, c.options.AllowedPaths[0]+"/state")
		c.end(runOf(submit), status)
		c.Advance(2 * time.Minute)
		if _, err := c.store.Job(t.Context(), submit.Job); err == nil {
			t.Errorf("the %s job has not been forgotten", status)
		}
		if _, err := os.Stat(file); err != nil {
			t.Errorf("after a job that %s: %v", status, err)
		}
	}
}
