package process

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// hoarder keeps about a kilobyte for each of its keys.
const hoarder = `name: hoarder
params: {count: 0}
config: {execution.checkpointing.interval: 200ms}
vertices:
  - id: rows
    source:
      generator: {sequence: {count: "${count}", splits: 1, select: "REPEAT('x', 1000) || CAST(MOD(i, ${keys}) AS STRING) AS k"}}
      rate: 500
  - {id: first, input: rows, dedupe: {key-by: k}}
  - {id: out, input: first, sink: {file: {path: "${output}", format: csv}}}
`

func addBudgeted(c *harness.Cluster, slots, budget string, flags ...string) *harness.Process {
	return c.Start("taskmanager", append([]string{"--nats", c.NATS, "--listen", harness.FreePort, "--slots", slots, "--state-budget", budget}, flags...)...)
}

func TestAJobThatOutgrowsTheBudgetFailsAloneAndResumes(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	file := c.Write("job.yaml", hoarder)
	modest := c.Gateway.Submit(file, harness.Params{"keys": "10", "output": "modest"})
	params := harness.Params{"keys": "4000", "count": "4000", "output": c.Dir + "/greedy"}
	greedy := c.Gateway.Submit(file, params)
	addBudgeted(c, "2", "3MiB")
	failed := greedy.AwaitState(api.JobStatusFAILED)
	requireMentions(t, "the failure", *failed.Failure, "outgrown the budget", "3.0 MiB", "--state-budget")
	modest.AwaitNewCheckpoint()
	modest.RequireExceptions(0)
	modest.Cancel()
	modest.AwaitState(api.JobStatusCANCELED)

	addBudgeted(c, "2", "3MiB")
	c.Gateway.AwaitSlots(4)
	var folder string
	for _, entry := range c.CheckpointEntries() {
		if strings.HasPrefix(entry, greedy.ID) && !strings.Contains(entry, "/") {
			folder = c.CheckpointDir + "/" + entry
		}
	}
	client := c.StartClient("submit", append(params.Flags(), file, "--from", folder)...)
	client.AwaitExit(0)
	c.Gateway.Job(strings.TrimSpace(client.Stdout())).AwaitState(api.JobStatusFINISHED)
	rows, keys := 0, map[string]bool{}
	for _, row := range harness.CommittedRows(t, params["output"]) {
		if row != "k" {
			rows, keys[row] = rows+1, true
		}
	}
	if rows != 4000 || len(keys) != rows {
		t.Errorf("the two runs wrote %d rows of %d keys", rows, len(keys))
	}
}

func TestAScaleInThatWouldNotFitIsNotAttempted(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	addBudgeted(c, "1", "1.5MiB")
	leaving := addBudgeted(c, "1", "1.5MiB", "--drain-timeout", (3 * time.Second).String())
	c.Gateway.AwaitSlots(2)
	job := c.Gateway.Submit(c.Write("job.yaml", hoarder), harness.Params{"keys": "2000", "output": "out"})
	job.AwaitWhileAlive("all the keys", func() bool {
		latest := job.Checkpoints().Latest.Completed
		return latest != nil && latest.StateSize > 2_000_000
	})
	deployments := len(job.Rescales())

	leaving.Terminate()
	job.AwaitSchedulerState(api.SchedulerStateWaitingForResources)
	requireMentions(t, "the reason", job.AwaitReason("does not fit"), "1.5 MiB", "add taskmanagers")
	if rescales := job.Rescales(); len(rescales) != deployments {
		t.Errorf("the job tried: %+v", rescales)
	}
	addBudgeted(c, "1", "1.5MiB")
	job.AwaitParallelism(2)
	job.RequireExceptions(0)
}
