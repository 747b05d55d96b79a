package process

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// pacedCount is bounded. At its rate it outlasts any test.
const pacedCount = `
name: paced-count
vertices:
  - {id: numbers, source: {generator: {sequence: {count: 100000}}, rate: 20}}
  - {id: dropped, input: numbers, sink: {discard: {}}}
`

// statusLine is what neap status --json prints.
type statusLine struct {
	api.JobDetail
	Diagnosis api.Diagnosis `json:"diagnosis"`
	Activity  api.Activity  `json:"activity"`
}

func awaitStatusLine(t *testing.T, watch *harness.Process, awaited string, met func(statusLine) bool) (status statusLine) {
	t.Helper()
	harness.Eventually(t, "the watch to show "+awaited, func() error {
		for line := range strings.Lines(watch.Stdout()) {
			if status = (statusLine{}); strings.HasSuffix(line, "\n") {
				harness.Must(t, json.Unmarshal([]byte(line), &status))
				if met(status) {
					return nil
				}
			}
		}
		return fmt.Errorf("it has printed:\n%s", watch.Stdout())
	})
	return status
}

func TestTheCommandLineFollowsAJobFromWaitingToItsEnd(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	output := func(command string, args ...string) string {
		t.Helper()
		client := c.StartClient(command, args...)
		client.AwaitExit(0)
		return client.Stdout()
	}
	file := c.Write("job.yaml", pacedCount)
	submit := c.StartClient("submit", file, "--wait")
	harness.Eventually(t, "submit to print the id", func() error {
		if !strings.HasSuffix(submit.Stdout(), "\n") {
			return fmt.Errorf("it has said %q", submit.Stderr())
		}
		return nil
	})
	prefix := submit.Stdout()[:4]
	watch := c.StartClient("status", prefix, "--watch", "--json", "--interval=200ms")

	waiting := awaitStatusLine(t, watch, "the lack of slots", func(s statusLine) bool { return s.Diagnosis.Cause == api.DiagnosisCauseWAITINGFORSLOTS })
	requireMentions(t, "neap status", output("status", prefix), waiting.Diagnosis.Message)
	harness.Eventually(t, "the advice to add a taskmanager", func() error {
		if shown := output("cluster"); !strings.Contains(shown, "add 1 taskmanager") || !strings.Contains(shown, "paced-count") {
			return fmt.Errorf("neap cluster prints:\n%s", shown)
		}
		return nil
	})

	c.AddTaskManager(1)
	awaitStatusLine(t, watch, "rates and progress", func(s statusLine) bool {
		return s.Activity.Progress != nil && s.Activity.Progress.Done > 0 && len(s.Activity.Vertices) == 2 && s.Activity.Vertices[1].InRate > 0
	})
	harness.Eventually(t, "neap status to show them too", func() error {
		if shown := output("status", prefix); !strings.Contains(shown, "% read") || !strings.Contains(shown, "BACKPRESSURE") {
			return fmt.Errorf("it prints:\n%s", shown)
		}
		return nil
	})
	requireMentions(t, "neap cluster", output("cluster"), "TASKMANAGER", "ready")

	output("cancel", prefix)
	watch.AwaitExit(0)
	awaitStatusLine(t, watch, "the end", func(s statusLine) bool { return s.State == api.JobStatusCANCELED })
	submit.AwaitExit(0)
	requireMentions(t, "neap submit --wait", submit.Stderr(), "CANCELED")
	if printed := watch.Stdout() + watch.Stderr() + submit.Stderr(); strings.ContainsAny(printed, "\x1b\r") {
		t.Errorf("pipes were drawn on: %q", printed)
	}
}
