//go:build integration

package integration

import (
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestOutputIsExactWhileTaskManagersComeAndGo(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startMasters()
	harness.RunElasticScenario(&c.Cluster, c.workload())
}

func TestJobIsStoredBeforeItIsAcknowledged(t *testing.T) {
	c := newCluster(t)
	w, psql := harness.Synthetic(c.Sandbox), connect(t, c.database)
	c.startGateway()
	c.startDispatcher()

	job := c.Gateway.Submit(w.JobFile, w.Params())
	harness.Kill(c.dispatcher)
	var name string
	harness.Must(t, psql.QueryRow(t.Context(), "SELECT name FROM jobs WHERE id = $1", job.ID).Scan(&name))
	if name != "top-speed-from-file" {
		t.Errorf("the stored job is named %q", name)
	}

	// The row alone is enough to run it.
	c.startDispatcher()
	c.startJobMaster()
	c.AddTaskManager(2)
	job.AwaitState(api.JobStatusFINISHED)
	w.RequireExactOutput()
}

func TestEndedJobsAreListedAfterARestart(t *testing.T) {
	c := newCluster(t)
	w := harness.Synthetic(c.Sandbox)
	c.startMasters()
	worker := c.AddTaskManager(2)

	finished := c.Gateway.Submit(w.JobFile, w.Params())
	finished.AwaitState(api.JobStatusFINISHED)
	failed := c.Gateway.Submit(w.JobFile, harness.Params{"input": "absent.csv", "output": "unused"})
	failed.AwaitState(api.JobStatusFAILED)
	canceled := c.Gateway.Submit(harness.InRepository(t, "examples/top-speed-windowing.yaml"), nil)
	canceled.AwaitParallelism(2)
	canceled.Cancel()
	canceled.AwaitState(api.JobStatusCANCELED)

	for _, p := range []*harness.Process{worker, c.gateway, c.jobMaster, c.dispatcher} {
		p.Terminate()
	}
	c.startMasters()
	c.AddTaskManager(2)
	want := api.Overview{Taskmanagers: 1, SlotsTotal: 2, SlotsAvailable: 2, JobsFinished: 1, JobsFailed: 1, JobsCancelled: 1}
	if got := c.Gateway.AwaitSlots(2); got != want {
		t.Errorf("the overview is %+v, want %+v", got, want)
	}
	states := map[api.JobId]api.JobStatus{finished.ID: api.JobStatusFINISHED, failed.ID: api.JobStatusFAILED, canceled.ID: api.JobStatusCANCELED}
	for _, listed := range c.Gateway.AwaitJobs(len(states)) {
		if listed.State != states[listed.Jid] {
			t.Errorf("job %s is listed as %s, want %s", listed.Jid, listed.State, states[listed.Jid])
		}
	}
	c.Gateway.Job(failed.ID).RequireExceptions(1)
	w.RequireExactOutput()
}

func TestCancelStopsTasksAndDeletesCheckpoints(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startMasters()
	worker := c.AddTaskManager(2)
	job := c.Gateway.Submit(harness.InRepository(t, "examples/top-speed-windowing.yaml"), nil)
	job.AwaitParallelism(2)
	job.AwaitNewCheckpoint()
	if len(c.CheckpointEntries()) == 0 {
		t.Fatal("a completed checkpoint left no file")
	}

	c.StartClient("cancel", job.ID).AwaitExit(0)
	job.AwaitState(api.JobStatusCANCELED)
	job.RequireExceptions(0)
	c.AwaitNoCheckpoints()
	if free := c.Gateway.AwaitSlots(2).SlotsAvailable; free != 2 {
		t.Errorf("%d slots are free, want both", free)
	}
	job.Cancel() // Asking again succeeds.
	worker.Terminate()
}

func TestDispatcherRunsItsOwnJobOnce(t *testing.T) {
	c := newCluster(t)
	w := harness.Synthetic(c.Sandbox)
	c.startGateway()
	c.startJobMaster()
	c.AddTaskManager(2)

	// A second run would add to the output.
	for range 2 {
		c.startDispatcher(append(w.Params().Flags(), "--job", w.JobFile)...)
		c.dispatcher.AwaitExit(0)
		w.RequireExactOutput()
		c.Gateway.OnlyJob().AwaitState(api.JobStatusFINISHED)
		c.AwaitNoCheckpoints()
	}
	c.dispatcher.AwaitLog("not run again")
}
