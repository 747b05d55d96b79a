package process

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const needsThreeSlots = `
name: needs-three-slots
config:
  scheduler-mode: adaptive
  jobmanager.adaptive-scheduler.submission.resource-wait-timeout: 5s
vertices:
  - id: cars
    parallelism: {min: 3}
    source: {generator: {cars: {}}, rate: 10}
  - id: nowhere
    input: cars
    sink: {discard: {}}
`

func TestAdaptiveJobBelowItsMinimumFailsAfterWaiting(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "2")
	c.Gateway.AwaitSlots(2)
	job := c.Gateway.Submit(c.Write("job.yaml", needsThreeSlots), nil)
	detail := job.AwaitState(api.JobStatusFAILED)
	if detail.Duration < 5000 {
		t.Errorf("the job failed after %d ms, before its wait timeout", detail.Duration)
	}
	requireMentions(t, "the exception", job.RequireExceptions(1)[0].Stacktrace,
		"needs 3 slots", "5s", "add taskmanagers", "resource-wait-timeout")
}

const topSpeedInTwoGroups = `
name: top-speed-in-two-groups
config:
  scheduler-mode: adaptive
  execution.checkpointing.interval: 1s
params: {rate: 0}
vertices:
  - id: cars
    parallelism: {max: 4}
    source:
      file: {path: "${input}", format: csv}
      columns: car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP
      event-time: {column: ts}
      rate: ${rate}
  - id: top-speed
    input: cars
    parallelism: {min: 2, max: 3}
    window:
      key-by: car
      global:
        trigger: {delta: {of: distance, threshold: 50}}
        evictor: {time: 10s}
      max-by: speed
  - id: results
    input: top-speed
    parallelism: {max: 2}
    slot-sharing-group: output
    sink:
      file: {path: "${output}", format: json}
`

func TestSlotSharingGroupsKeepToTheirBounds(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "3")
	w := harness.SyntheticFolder(c.Sandbox, 5)
	w.JobFile = c.Write("job.yaml", topSpeedInTwoGroups)
	job := c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience))
	narrowest := map[string]int{"cars": 2, "top-speed": 2, "results": 1}

	job.AwaitVertexParallelism(narrowest)
	w.AwaitProgress(job)

	extra := c.AddTaskManager(4)
	job.AwaitVertexParallelism(map[string]int{"cars": 4, "top-speed": 3, "results": 2})
	if free := c.Gateway.AwaitSlots(7).SlotsAvailable; free != 1 {
		t.Errorf("%d slots are free, want the one that neither group can use", free)
	}
	w.AwaitProgress(job)

	extra.Terminate()
	job.AwaitVertexParallelism(narrowest)
	w.AwaitProgress(job)

	c.Hurry(job, w)
	job.AwaitState(api.JobStatusFINISHED)
	job.RequireExceptions(0)
	w.RequireExactOutput()
}

func TestReactiveJobsShareSlots(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "4")
	submit := func() *harness.Job {
		client := c.StartClient("submit", example(t))
		client.AwaitExit(0)
		return c.Gateway.Job(strings.TrimSpace(client.Stdout()))
	}
	c.Gateway.AwaitSlots(4)

	older := submit()
	older.AwaitParallelism(4)
	newer := submit()
	older.AwaitParallelism(2)
	newer.AwaitParallelism(2)

	c.StartClient("cancel", older.ID).AwaitExit(0)
	older.AwaitState(api.JobStatusCANCELED)
	newer.AwaitParallelism(4)
	older.RequireExceptions(0)
	newer.RequireExceptions(0)

	list := c.StartClient("list")
	list.AwaitExit(0)
	requireMentions(t, "neap list", list.Stdout(), older.ID, "CANCELED", newer.ID, "RUNNING")
	status := c.StartClient("status", newer.ID)
	status.AwaitExit(0)
	requireMentions(t, "neap status", status.Stdout(), "Executing", "top-speed")
}
