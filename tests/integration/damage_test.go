//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestOneCorruptJobDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	c, workers := startReplicated(t, 5, 5)
	small := c.submitSmallJobs(9)
	s := c.runTopSpeed(1)
	c.killMasters()
	harness.Kill(workers...)

	corrupt := small[4].ID
	execute(t, c.psql, "UPDATE jobs SET graph = substring(graph FOR length(graph) / 2) WHERE id = '"+corrupt+"'")
	c.startMissing()
	c.addTaskManagers(5, 4)

	failed := c.Gateway.Job(corrupt).AwaitState(api.JobStatusFAILED)
	if failed.Failure == nil || !strings.Contains(*failed.Failure, "graph") || !strings.Contains(*failed.Failure, "cannot be read") {
		t.Fatalf("the corrupt job does not say why it cannot run: %+v", failed)
	}
	t.Logf("the corrupt job says: %s", *failed.Failure)
	for _, listed := range c.Gateway.AwaitJobs(10) {
		if job := c.Gateway.Job(listed.Jid); job.ID != corrupt {
			job.AwaitNewCheckpoint()
			job.AwaitParallelism(1)
		}
	}
	s.job = c.Gateway.Job(s.job.ID)
	s.finish()
}

func TestDamagedCheckpointFailsItsJobWhichIsKeptUntilItExpires(t *testing.T) {
	t.Parallel()
	c, workers := startReplicated(t, 2)
	s := c.runTopSpeed(2)
	harness.Kill(workers...)
	s.job.AwaitSchedulerState(api.SchedulerStateWaitingForResources)
	folder := queryValue[string](c, "SELECT checkpoint_dir FROM jobs")
	damaged := largestFile(t, filepath.Join(folder, fmt.Sprintf("chk-%d-*", s.job.LatestCheckpoint())))
	flipABit(t, damaged)

	c.addTaskManagers(2)
	failed := s.job.AwaitState(api.JobStatusFAILED)
	if failed.Failure == nil || !strings.Contains(*failed.Failure, damaged) {
		t.Fatalf("the job's failure does not name %s: %+v", damaged, s.job.Exceptions())
	}
	c.awaitClean(s.job)

	before := archiveOf(s.job)
	if len(before.Detail.Plan.Nodes) == 0 || before.Checkpoints.Latest.Completed == nil || len(before.Rescales) == 0 || len(before.Exceptions) == 0 {
		t.Fatalf("the ended job's record is incomplete: %+v", before)
	}
	c.killMasters()
	c.startMissing()
	c.Gateway.AwaitSlots(2)
	if after := archiveOf(c.Gateway.Job(s.job.ID)); !reflect.DeepEqual(after, before) {
		t.Fatalf("a restart changed the ended job's record from\n%+v\nto\n%+v", before, after)
	}

	// Once mended, the files that the failed job kept are enough to go on from.
	flipABit(t, damaged)
	c.resume(s.w, folder)

	c.killMasters()
	c.dispatcherFlags = []string{"--retention", "1s"}
	c.startMissing()
	c.Gateway.AwaitJobs(0)
	awaitAnswer(t, c.live(restGateway)[0].Process, "/jobs/"+s.job.ID, http.StatusNotFound, "there is no job")
	c.AwaitNoCheckpoints()
}

// archive is all that the API says about an ended job.
type archive struct {
	Detail      api.JobDetail
	Checkpoints api.Checkpoints
	Rescales    []api.Rescale
	Exceptions  []api.Exception
}

func archiveOf(job *harness.Job) archive {
	detail := job.Detail()
	detail.Now = 0
	return archive{Detail: detail, Checkpoints: job.Checkpoints(), Rescales: job.Rescales(), Exceptions: job.Exceptions()}
}

func largestFile(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	size := func(path string) int {
		info, err := os.Stat(path)
		harness.Must(t, err)
		return int(info.Size())
	}
	return slices.MaxFunc(paths, func(a, b string) int { return size(a) - size(b) })
}

// flipABit undoes itself.
func flipABit(t *testing.T, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	content[len(content)/2] ^= 1
	harness.Must(t, os.WriteFile(path, content, 0o644))
}
