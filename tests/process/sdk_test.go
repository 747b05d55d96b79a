package process

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestAUsersJobWaitsForItsFunctionsAndStaysExact(t *testing.T) {
	t.Parallel()
	const payments, perAlert = 90_000, 200
	binary := harness.BuildAsUser(t, "examples/fraud-detection", ".")
	c := harness.NewSandbox(t).Serve("--slots", "1")
	c.Gateway.AwaitSlots(1)
	output := filepath.Join(c.Dir, "reports")
	job := c.Gateway.Submit(harness.InRepository(t, "examples/fraud-detection/job.yaml"),
		harness.Params{"payments": fmt.Sprint(payments), "rate": "2000", "output": output})
	progressAt := func(parallelism int) {
		t.Helper()
		job.AwaitParallelism(parallelism)
		before := len(harness.CommittedRows(t, output))
		job.AwaitWhileAlive("more reports", func() bool { return len(harness.CommittedRows(t, output)) > before })
	}

	requireMentions(t, "the reason", job.AwaitReason("no taskmanager has"), "detect-card-testing", "simulated-payments", "reports")

	first := c.AddTaskManagerOf(binary, 1)
	progressAt(1) // The stock taskmanager's slot is of no use to it.
	if reason := job.Detail().Waiting; reason != nil {
		t.Errorf("the running job says %q", *reason)
	}
	second := c.AddTaskManagerOf(binary, 2)
	progressAt(3)
	job.RequireExceptions(0)
	harness.Kill(first)
	progressAt(2)

	job.AwaitState(api.JobStatusFINISHED)
	job.RequireExceptions(1)
	var want []string
	for theft := range payments / perAlert {
		at := time.Date(2026, time.January, 1, 9, 0, 15, 7e8, time.UTC).Add(time.Duration(theft) * 20 * time.Second)
		want = append(want, fmt.Sprintf("card-%d paid 899 at %s after 3 probes", 1000+theft, at.Format(time.RFC3339Nano)))
	}
	if got := slices.Sorted(slices.Values(harness.CommittedRows(t, output))); !slices.Equal(got, want) {
		t.Errorf("got %d reports, want %d:\n%s", len(got), len(want), strings.Join(got, "\n"))
	}
	if left, _ := filepath.Glob(filepath.Join(output, ".*")); len(left) > 0 {
		t.Errorf("uncommitted files are left: %q", left)
	}
	second.Terminate()
}

const divideNumbers = `
name: divide-numbers
config: {scheduler-mode: adaptive}
vertices:
  - id: numbers
    parallelism: {max: 1}
    source: {generator: {sequence: {}}, rate: 100}
  - id: divided
    input: numbers
    parallelism: {max: 1}
    process: {function: divide, options: {by: "${by}"}, columns: i BIGINT, on-error: skip}
  - id: nowhere
    input: divided
    parallelism: {max: 1}
    sink: {discard: {}}
`

func TestAPanicFailsOnlyItsJob(t *testing.T) {
	t.Parallel()
	binary := harness.BuildAsUser(t, ".", "tests/process/testdata/faulty/main.go")
	c := harness.NewSandbox(t).Serve("--slots", "0")
	worker, jobFile := c.AddTaskManagerOf(binary, 2), c.Write("job.yaml", divideNumbers)
	c.Gateway.AwaitSlots(2)
	sound := c.Gateway.Submit(jobFile, harness.Params{"by": "2"})
	sound.AwaitParallelism(1)

	faulty := c.Gateway.Submit(jobFile, harness.Params{"by": "0"})
	faulty.AwaitState(api.JobStatusFAILED)
	requireMentions(t, "the exception", faulty.RequireExceptions(1)[0].Stacktrace,
		`function "divide" panicked`, "integer divide by zero", "main.divide", "faulty/main.go:")

	sound.AwaitNewCheckpoint()
	sound.RequireExceptions(0)
	worker.Terminate()
}
