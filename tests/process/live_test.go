package process

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// runWithoutRestarts starts a slow job that any failure would end. finish lets it run to its end, and judges it.
func runWithoutRestarts(t *testing.T, c *harness.Cluster, config string) (job *harness.Job, finish func()) {
	t.Helper()
	w := harness.SyntheticFolder(c.Sandbox, 4)
	slow := w.ParamsLasting(10 * time.Minute)
	client := c.StartClient("submit", slices.Concat(slow.Flags(), []string{"-Drestart-strategy.type=none", "-D" + config, w.JobFile})...)
	client.AwaitExit(0)
	job = c.Gateway.OnlyJob()
	return job, func() {
		t.Helper()
		job.RequireExceptions(0)
		c.Hurry(job, w)
		job.AwaitState(api.JobStatusFINISHED)
		w.RequireExactOutput()
	}
}

func TestTwentyRescalesInARowRestartNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	oldest := c.AddTaskManager(1)
	job, finish := runWithoutRestarts(t, c, "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout=0")
	job.AwaitParallelism(1)
	for range 10 {
		newest := c.AddTaskManager(1)
		job.AwaitParallelism(2)
		oldest.Terminate()
		job.AwaitParallelism(1)
		oldest = newest
	}
	moves := job.Rescales()[1:]
	if len(moves) != 20 || slices.ContainsFunc(moves, func(r api.Rescale) bool { return !r.Live || r.Status != api.RescaleStatusCOMPLETED }) {
		t.Errorf("want twenty completed live rescales, and got %+v", moves)
	}
	finish()
}

func TestSeveralTaskManagersDrainAtOnce(t *testing.T) {
	for _, mode := range []string{"live", "restart"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			c := harness.NewSandbox(t).Serve("--slots", "0")
			workers := []*harness.Process{c.AddTaskManager(1), c.AddTaskManager(1), c.AddTaskManager(1), c.AddTaskManager(1)}
			c.Gateway.AwaitSlots(4)
			job, finish := runWithoutRestarts(t, c, "rescale-mode="+mode)
			job.AwaitParallelism(4)
			job.AwaitNewCheckpoint()
			for _, leaving := range workers[1:] {
				leaving.Signal(syscall.SIGTERM)
			}
			for _, leaving := range workers[1:] {
				leaving.AwaitExit(0)
			}
			job.AwaitParallelism(1)
			if rescales := job.Rescales()[1:]; slices.ContainsFunc(rescales, func(r api.Rescale) bool { return r.Live != (mode == "live") }) {
				t.Errorf("the rescales are %+v", rescales)
			}
			finish()
		})
	}
}
