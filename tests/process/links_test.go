package process

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const copyingJob = `
name: copy
config: {execution.checkpointing.dir: state}
vertices:
  - {id: rows, source: {file: {path: in, format: csv}, columns: a BIGINT}}
  - {id: results, input: rows, sink: {file: {path: out, format: csv}}}
`

// linkOutside makes a link in the sandbox to a new folder that has one file, and returns that folder.
func linkOutside(t *testing.T, s *harness.Sandbox, name string) string {
	t.Helper()
	outside := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(outside, "a.csv"), []byte("a\n1\n"), 0o644))
	harness.Must(t, os.RemoveAll(filepath.Join(s.Dir, name)))
	harness.Must(t, os.Symlink(outside, filepath.Join(s.Dir, name)))
	return outside
}

func requireUntouched(t *testing.T, outside string) {
	t.Helper()
	if entries, err := os.ReadDir(outside); err != nil || len(entries) != 1 {
		t.Errorf("the folder outside has %v (%v)", entries, err)
	}
}

func TestALinkMadeAfterSubmissionLeadsNowhereOutside(t *testing.T) {
	t.Parallel()
	for _, linked := range []string{"in", "out", "state"} {
		t.Run(linked, func(t *testing.T) {
			t.Parallel()
			c := harness.NewSandbox(t).Serve("--slots", "0")
			c.Write("in/a.csv", "a\n2\n")
			job := c.Gateway.Submit(c.Write("job.yaml", copyingJob), nil)
			outside := linkOutside(t, c.Sandbox, linked)
			c.AddTaskManager(1)
			requireMentions(t, "the failure", *job.AwaitState(api.JobStatusFAILED).Failure, filepath.Join(c.Dir, linked), "leads outside", "--allow-path")
			requireUntouched(t, outside)
		})
	}
}

func TestSavedStateIsNeitherWrittenNorReadThroughALaterLink(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	worker := c.AddTaskManager(1)
	job := c.Gateway.Submit(example(t), harness.Params{})
	job.AwaitParallelism(1)
	saved := filepath.Join(c.Dir, "saved")
	c.StartClient("stop", job.ID, saved).AwaitExit(0)
	worker.Terminate()

	c.StartClient("submit", example(t), "--from", saved).AwaitExit(0)
	resumed := c.Gateway.Job(c.Gateway.AwaitJobs(2)[0].Jid)
	moved := filepath.Join(t.TempDir(), "moved")
	harness.Must(t, os.Rename(saved, moved))
	harness.Must(t, os.Symlink(moved, saved))
	c.AddTaskManager(1)
	requireMentions(t, "the failure", *resumed.AwaitState(api.JobStatusFAILED).Failure, saved, "leads outside")

	// A job's default folder is admitted with the job, so only the jobmaster can find that it has become a link.
	c.StartClient("submit", example(t), "-Dexecution.checkpointing.savepoint-dir=later").AwaitExit(0)
	job = c.Gateway.Job(c.Gateway.AwaitJobs(3)[0].Jid)
	job.AwaitParallelism(1)
	outside := linkOutside(t, c.Sandbox, "later")
	client := c.StartClient("savepoint", job.ID)
	client.AwaitExit(1)
	requireMentions(t, "the error", client.Stderr(), "later leads outside")
	requireUntouched(t, outside)
}

func TestTheOperatorsOwnJobFollowsAnyLink(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	linkOutside(t, s, "in")
	s.StartRun(s.Write("job.yaml", copyingJob)).AwaitExit(0)
	if rows := harness.CommittedRows(t, filepath.Join(s.Dir, "out")); !slices.Equal(rows, []string{"a", "1"}) {
		t.Errorf("the output is %q", rows)
	}
}
