package process

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestOutputIsExactWhileTaskManagersComeAndGo(t *testing.T) {
	t.Parallel()
	for name, workload := range workloads {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.NewSandbox(t)
			w := workload(s)
			harness.RunElasticScenario(s.Serve("--slots", "0"), w)
		})
	}
}

func TestThawedTaskManagerDoesNoHarm(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	w := harness.Synthetic(c.Sandbox)
	job := c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience))
	// The first to join has the source's one split, as well as state and uncommitted output.
	frozen := c.AddTaskManager(1)
	job.AwaitParallelism(1)
	c.AddTaskManager(1)
	job.AwaitParallelism(2)
	w.AwaitProgress(job)

	frozen.Signal(syscall.SIGSTOP)
	c.Gateway.AwaitSlots(1)
	job.AwaitParallelism(1)
	w.AwaitProgress(job)
	job.RequireExceptions(1)

	frozen.Signal(syscall.SIGCONT)
	job.AwaitParallelism(2)
	w.AwaitProgress(job)

	c.Hurry(job, w)
	job.AwaitState(api.JobStatusFINISHED)
	job.RequireExceptions(1)
	w.RequireExactOutput()
	c.AwaitNoCheckpoints()
	frozen.Terminate()
}

// The sink's max parallelism unchains it, so that rows are in flight between processes at each rescale.
const printEveryReading = `
name: print-every-reading
config: {restart-strategy.type: none}
vertices:
  - id: cars
    source: {generator: {cars: {count: 8}}, rate: 400}
  - id: readings
    input: cars
    max-parallelism: 16
    sink: {print: {}}
`

// A print sink takes no part in checkpoints, so it shows whether a rescale reads anything twice.
func TestGracefulRescalesReadNothingTwice(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "0")
	job := c.Gateway.Submit(c.Write("job.yaml", printEveryReading), nil)
	awaitRowsFrom := func(workers ...*harness.Process) {
		t.Helper()
		job.AwaitParallelism(len(workers))
		for _, worker := range workers {
			before := len(worker.Stdout())
			job.AwaitWhileAlive("rows from "+worker.String(), func() bool { return len(worker.Stdout()) > before })
		}
	}

	first := c.AddTaskManager(1)
	awaitRowsFrom(first)
	second, third := c.AddTaskManager(1), c.AddTaskManager(1)
	awaitRowsFrom(first, second, third)
	first.Terminate()
	awaitRowsFrom(second, third)
	second.Terminate()
	awaitRowsFrom(third)
	third.Terminate()
	job.AwaitSchedulerState(api.SchedulerStateWaitingForResources)
	fourth := c.AddTaskManager(1)
	awaitRowsFrom(fourth)
	fourth.Terminate()
	job.AwaitSchedulerState(api.SchedulerStateWaitingForResources)
	job.RequireExceptions(0)

	// Each car has one reading a second, so a repeat or a gap shows in the times.
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	elapsed := map[int64][]time.Duration{}
	printed := first.Stdout() + second.Stdout() + third.Stdout() + fourth.Stdout()
	for _, reading := range harness.ParseReadings(t, harness.WholeLines(printed)) {
		elapsed[reading.Car] = append(elapsed[reading.Car], reading.Time.Sub(start))
	}
	if len(elapsed) != 8 {
		t.Errorf("%d cars were printed, want 8", len(elapsed))
	}
	for car, times := range elapsed {
		slices.Sort(times)
		for i, got := range times {
			if want := time.Duration(i) * time.Second; got != want {
				t.Fatalf("reading %d of car %d is at %s, want %s: one was repeated or lost", i, car, got, want)
			}
		}
	}
}
