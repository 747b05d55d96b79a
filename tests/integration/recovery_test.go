//go:build integration

package integration

import (
	"fmt"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestJobContinuesAfterEveryProcessIsKilled(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	w := c.workload()
	c.startMasters()
	first, second := c.AddTaskManager(1), c.AddTaskManager(1)
	job := c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience))
	job.AwaitParallelism(2)
	w.AwaitProgress(job)
	saved := job.LatestCheckpoint()

	harness.Kill(first, second, c.jobMaster, c.dispatcher, c.gateway)
	c.startMasters()
	c.AddTaskManager(3)

	job = c.Gateway.Job(job.ID)
	job.AwaitParallelism(3)
	if restored := job.Checkpoints().Latest.Restored; restored == nil || restored.Id < saved {
		t.Fatalf("the job restored %+v, want checkpoint %d or a later one", restored, saved)
	}
	w.AwaitProgress(job)
	c.Hurry(job, w)
	job.AwaitState(api.JobStatusFINISHED)
	w.RequireExactOutput()
	c.Gateway.AwaitJobs(1)
	c.AwaitNoCheckpoints()
}

func TestNewMastersAdoptRunningTasks(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	w := c.workload()
	c.startMasters()
	worker := c.AddTaskManager(1)
	c.AddTaskManager(1)
	c.Gateway.AwaitSlots(2)
	// The tasks read on while there is no master, which spends the budget too.
	job := c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience))
	job.AwaitParallelism(2)
	w.AwaitProgress(job)
	deployments := len(job.Rescales())

	harness.Kill(c.jobMaster, c.dispatcher)
	atKill := recordsWindowed(t, worker)
	harness.Eventually(t, "the tasks to work on with no master", func() error {
		// More than could have been in flight.
		if since := recordsWindowed(t, worker) - atKill; since < 500 {
			return fmt.Errorf("%v records have entered the window", since)
		}
		return nil
	})
	c.startJobMaster()
	c.startDispatcher()

	c.Gateway.AwaitSlots(2)
	w.AwaitProgress(job)
	detail := job.AwaitParallelism(2)
	if rescales := job.Rescales(); len(rescales) != deployments || detail.Restarts != 0 {
		t.Errorf("after %d deployments the job was deployed again, with %d restarts: %+v", deployments, detail.Restarts, rescales)
	}
	c.Hurry(job, w)
	job.AwaitState(api.JobStatusFINISHED)
	job.RequireExceptions(0)
	w.RequireExactOutput()
}
