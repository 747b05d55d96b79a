package process

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestRunGivesExactOutput(t *testing.T) {
	for name, workload := range workloads {
		for _, slots := range []int{1, 4} {
			t.Run(fmt.Sprintf("%s on %d slots", name, slots), func(t *testing.T) {
				s := harness.NewSandbox(t)
				w := workload(s)
				s.StartRun(w.JobFile, append(w.Params().Flags(), "--slots", strconv.Itoa(slots))...).AwaitExit(0)
				w.RequireExactOutput()
				if left := s.CheckpointEntries(); len(left) > 0 {
					t.Errorf("neap run left checkpoints behind: %q", left)
				}
			})
		}
	}
}

func TestExamplePrintsRowsUntilInterrupted(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	run := s.StartRun(example(t), "--slots", "2")
	job := s.ClusterOf(run).Gateway.OnlyJob()
	job.AwaitParallelism(2)
	job.AwaitWhileAlive("results of all six cars", func() bool {
		cars := map[int64]bool{}
		for _, reading := range harness.ParseReadings(t, harness.WholeLines(run.Stdout())) {
			cars[reading.Car] = true
		}
		return len(cars) == 6
	})
	run.Signal(os.Interrupt)
	run.AwaitExit(0)
	left := s.CheckpointEntries()
	if len(left) == 0 || slices.ContainsFunc(left, func(name string) bool { return !strings.HasPrefix(name, "savepoints") }) {
		t.Errorf("the checkpoint folder holds %q, want the savepoint alone", left)
	}
}

func TestRunWaitsForATaskManager(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	w := harness.Synthetic(s)
	run := s.StartRun(w.JobFile, append(w.Params().Flags(), "--slots", "0")...)
	c := s.ClusterOf(run)
	job := c.Gateway.OnlyJob()

	// It must wait longer than any timeout that might wrongly apply: the heartbeat's and the leases'.
	const outlastMillis = 8000
	since := job.AwaitSchedulerState(api.SchedulerStateWaitingForResources).Now
	job.Await("the job to sit out the timeouts", func(detail api.JobDetail) bool {
		if detail.SchedulerState != api.SchedulerStateWaitingForResources {
			t.Fatalf("with no taskmanager the job went to %s", detail.SchedulerState)
		}
		return detail.Now-since > outlastMillis
	})
	job.RequireExceptions(0)

	worker := c.AddTaskManager(2)
	run.AwaitExit(0)
	w.RequireExactOutput()
	worker.Terminate()
}

func TestFlagsMayBeEnvironmentVariables(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	s.Env = []string{"NEAP_SLOTS=3"}
	s.Serve().Gateway.AwaitSlots(3)
	s.Serve("--slots", "5").Gateway.AwaitSlots(5)
}
