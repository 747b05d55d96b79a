//go:build integration

package compose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestComposeRunsScalesAndResumesTheExample(t *testing.T) {
	sandbox := harness.NewSandbox(t)
	workload := harness.Synthetic(sandbox)
	project := compose.NewProject(t, sandbox.Dir)

	gateway := project.Up("--build")
	job := gateway.OnlyJob()
	job.AwaitParallelism(2)
	requireOwnCallersOnly(t, project, gateway)
	printed := follow(t, project, "taskmanager")
	job.AwaitWhileAlive("printed rows", func() bool { return len(printed.lines()) >= 20 })

	// Down and up, with every printed row in hand: together they must be the example's output, with no gap or repeat.
	project.Run("down")
	rows := printed.wait()
	gateway = project.Up()
	job = requireResumed(t, gateway, job)
	printed = follow(t, project, "taskmanager")
	job.AwaitWhileAlive("more printed rows", func() bool { return len(printed.lines()) >= 50 })
	requireStartOfExample(t, sandbox, append(rows, printed.lines()...))

	for _, taskmanagers := range []int{3, 1} {
		began := time.Now()
		project.Run("up", "--detach", "--scale", fmt.Sprint("taskmanager=", taskmanagers))
		job.AwaitParallelism(2 * taskmanagers)
		t.Logf("parallelism %d after %s", 2*taskmanagers, time.Since(began).Round(time.Millisecond))
	}

	// A user's job reads and writes the data folder, by relative paths, beside the example.
	relative := func(path string) string {
		path, err := filepath.Rel(sandbox.Dir, path)
		harness.Must(t, err)
		return path
	}
	params := workload.Params()
	params["input"], params["output"] = relative(workload.Input), relative(workload.Output)
	gateway.Submit(workload.JobFile, params).AwaitState(api.JobStatusFINISHED)
	workload.RequireExactOutput()
	requirePageViews(t, sandbox, project, gateway)
	job.AwaitParallelism(2)

	project.Run("down")
	gateway = project.Up()
	gateway.AwaitJobs(3)
	requireResumed(t, gateway, job)
}

// requireResumed returns the same job on a cluster that was taken down and brought up again.
func requireResumed(t *testing.T, gateway *harness.Gateway, before *harness.Job) *harness.Job {
	t.Helper()
	job := gateway.Job(before.ID)
	job.AwaitParallelism(2)
	job.RequireExceptions(0)
	deployments := job.Rescales()
	if latest := deployments[len(deployments)-1]; latest.RestoredCheckpoint == nil || latest.Cause != api.RescaleCauseRESOURCEWITHDRAWN {
		t.Fatalf("the job did not resume from the checkpoint of its drained taskmanager: %+v", latest)
	}
	return job
}

// requireStartOfExample compares each car's rows with those of an undisturbed run.
func requireStartOfExample(t *testing.T, sandbox *harness.Sandbox, rows []string) {
	t.Helper()
	byCar := func(rows []string) map[int64][]harness.Reading {
		cars := map[int64][]harness.Reading{}
		for _, reading := range harness.ParseReadings(t, rows) {
			cars[reading.Car] = append(cars[reading.Car], reading)
		}
		return cars
	}
	undisturbed := sandbox.StartRun(harness.InRepository(t, "examples/top-speed-windowing.yaml"), "-p", "rate=5000")
	for car, got := range byCar(rows) {
		var want []harness.Reading
		harness.Eventually(t, "the undisturbed run to catch up", func() error {
			if want = byCar(harness.WholeLines(undisturbed.Stdout()))[car]; len(want) < len(got) {
				return fmt.Errorf("car %d has %d rows of %d", car, len(want), len(got))
			}
			return nil
		})
		if !slices.Equal(got, want[:len(got)]) {
			t.Errorf("car %d printed\n%v\nand undisturbed it prints\n%v", car, got, want[:len(got)])
		}
	}
	undisturbed.Terminate()
}
