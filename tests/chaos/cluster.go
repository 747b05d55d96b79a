package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

const slotsPerTaskManager = 2

// workload is a job with an input that keeps growing.
type workload interface {
	jobFile() string
	// mark returns a check that passes once the output has gone beyond all the input so far.
	mark() func() error
	// finish ends the input, and returns the one right output.
	finish() []string
	// committed reads the whole output afresh.
	committed() []string
	// countCommitted is cheap enough to be polled.
	countCommitted() (int, error)
}

// cluster is a Compose project and the jobs that run on it.
type cluster struct {
	t          *testing.T
	project    *compose.Project
	dataDir    string
	containers map[string][]compose.Container
	jobs       []job
}

type job struct {
	workload
	id api.JobId
}

func startCluster(t *testing.T, taskManagers int, override string) *cluster {
	c := &cluster{t: t, dataDir: t.TempDir(), containers: map[string][]compose.Container{}}
	c.project = compose.NewProject(t, c.dataDir, override, "tests/chaos/testdata/chaos.yml")
	example := c.project.Up("--build", "--scale", fmt.Sprint(taskManager, "=", taskManagers)).OnlyJob()
	example.Cancel()
	example.AwaitState(api.JobStatusCANCELED)
	for _, service := range services {
		c.containers[service] = c.project.Containers(service)
	}
	t.Cleanup(c.examineLogs)
	return c
}

func (c *cluster) requireSyncedStreams() {
	settings, err := c.containers["nats"][0].Exec("wget", "-q", "-O", "-", "http://127.0.0.1:8222/jsz")
	if harness.Must(c.t, err); !strings.Contains(settings, `"sync_always": true`) {
		c.t.Fatalf("JetStream confirms messages before they are on disk, so a loss would prove nothing: %s", settings)
	}
}

// submit starts both jobs, and waits for their first output.
func (c *cluster) submit() {
	for _, w := range []workload{startPayments(c.t, c.containers["nats"][0]), startOrders(c.t, c.dataDir)} {
		submitted := c.gateway(0).Submit(harness.InRepository(c.t, "tests/chaos/testdata/"+w.jobFile()), nil)
		c.jobs = append(c.jobs, job{w, submitted.ID})
	}
	c.awaitCaughtUp()
}

// gateway returns a client that is good until that replica's next fault.
func (c *cluster) gateway(replica int) *harness.Gateway {
	address, err := c.containers["rest-gateway"][replica].Published("8081")
	harness.Must(c.t, err)
	return harness.NewGateway(c.t, "http://"+address)
}

func (c *cluster) awaitCaughtUp() {
	var checks []func() error
	for _, j := range c.jobs {
		checks = append(checks, j.mark())
	}
	for i, j := range c.jobs {
		harness.Eventually(c.t, j.jobFile()+" to catch up", checks[i])
	}
}

// awaitWhole waits for the running containers to be healthy, and for every gateway to know of all their slots.
func (c *cluster) awaitWhole(running map[string][]compose.Container) {
	for _, replicas := range running {
		for _, container := range replicas {
			harness.Eventually(c.t, "a healthy container", container.CheckHealth)
		}
	}
	for replica := range running["rest-gateway"] {
		c.gateway(replica).AwaitSlots(slotsPerTaskManager * len(running[taskManager]))
	}
}

func (c *cluster) requireExactOutput() {
	c.awaitNoLeftovers()
	wanted := make([][]string, len(c.jobs))
	for i, j := range c.jobs {
		wanted[i] = j.finish()
	}
	for i, j := range c.jobs {
		c.compareOutput(j, wanted[i])
	}
}

// awaitNoLeftovers waits for each output file that is uncommitted now to be committed or deleted.
func (c *cluster) awaitNoLeftovers() {
	uncommitted, err := filepath.Glob(filepath.Join(c.dataDir, "*", ".part-*"))
	harness.Must(c.t, err)
	for _, file := range uncommitted {
		harness.Eventually(c.t, "an uncommitted file to go", func() error {
			if _, err := os.Stat(file); !os.IsNotExist(err) {
				return fmt.Errorf("%s is still there", file)
			}
			return nil
		})
	}
}

func (c *cluster) compareOutput(j job, want []string) {
	running := c.gateway(0).Job(j.id)
	// Deferred, so that a wait that gives up still says which rows are missing.
	defer func() {
		difference := compare(j.committed(), want)
		if c.t.Logf("%s: %d rows expected, %s", j.jobFile(), len(want), difference); !difference.isNone() {
			c.t.Fail()
		}
	}()
	harness.Eventually(c.t, "the last rows of "+j.jobFile(), func() error { return atLeast(len(want), j.countCommitted) })
	// A row too many would be committed by one of these.
	running.AwaitNewCheckpoint()
	running.AwaitNewCheckpoint()
	detail := running.Detail()
	c.t.Logf("%s: %d restarts, %d rescales, %d checkpoints", j.jobFile(), detail.Restarts, detail.Rescales, running.Checkpoints().Counts.Completed)
}

func atLeast(want int, count func() (int, error)) error {
	got, err := count()
	if err == nil && got < want {
		return fmt.Errorf("%d rows are committed, of %d", got, want)
	}
	return err
}

// A restart policy would hide a crash.
var crash = regexp.MustCompile(`(?m)^(panic: |fatal error: |.*http: panic serving).*`)

// examineLogs fails the test for a crash in any container, and keeps the logs of a failed test.
func (c *cluster) examineLogs() {
	logs := map[string]string{}
	for _, replicas := range c.containers {
		for _, container := range replicas {
			log, err := container.Log(context.WithoutCancel(c.t.Context()))
			if logs[container.Name] = log; err != nil {
				c.t.Errorf("cannot read the log of %s: %v", container.Name, err)
			}
			if line := crash.FindString(log); line != "" {
				c.t.Errorf("%s crashed: %s", container.Name, line)
			}
		}
	}
	if !c.t.Failed() {
		return
	}
	folder, err := os.MkdirTemp("", "neap-chaos-logs") // It must outlive the test.
	harness.Must(c.t, err)
	for name, log := range logs {
		harness.Must(c.t, os.WriteFile(filepath.Join(folder, name+".log"), []byte(log), 0o644))
	}
	c.t.Logf("the whole logs are in %s", folder)
}
