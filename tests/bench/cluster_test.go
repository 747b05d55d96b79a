//go:build bench

package bench

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

var (
	warmUp   = flag.Duration("warm-up", 5*time.Second, "how long an endless job of Neap runs before it is measured")
	measured = flag.Duration("measured", 20*time.Second, "how long WindowSum is measured after its warm-up")
)

// layout is how a cluster is made.
type layout struct {
	binary              harness.Binary
	taskManagers, slots int
}

func twoSlots(t *testing.T) layout {
	t.Setenv("CGO_ENABLED", "0") // It is built as the image is.
	return layout{binary: harness.BuildAsUser(t, ".", "-trimpath", "-ldflags=-s -w", "./cmd/neap"), taskManagers: 1, slots: 2}
}

// cluster is the masters in one process, and each taskmanager in its own.
type cluster struct {
	*harness.Cluster
	t            *testing.T
	masters      *harness.Process
	taskManagers []*harness.Process
	slots        int
}

// start returns when all the slots are there, so that no job begins with a rescale. Jobs may also read the inputs.
func (l layout) start(t *testing.T, inputs ...string) *cluster {
	s := harness.NewSandbox(t)
	flags := []string{"--slots", "0", "--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir, "--allow-path", s.Dir}
	for _, folder := range inputs {
		flags = append(flags, "--allow-path", folder)
	}
	c := &cluster{t: t, masters: s.StartBinary(l.binary, "serve", flags...), slots: l.taskManagers * l.slots}
	c.Cluster = s.ClusterOf(c.masters)
	for range l.taskManagers {
		c.taskManagers = append(c.taskManagers, c.AddTaskManagerOf(l.binary, l.slots))
	}
	c.Gateway.AwaitSlots(c.slots)
	return c
}

func jobFile(t *testing.T, name string) string {
	return harness.InRepository(t, "tests/bench/jobs/"+name)
}

// meter is a reading of the work done so far, or the difference of two.
type meter struct {
	records, cpuSeconds float64
	elapsed             time.Duration
}

func (m meter) since(earlier meter) meter {
	return meter{m.records - earlier.records, m.cpuSeconds - earlier.cpuSeconds, m.elapsed - earlier.elapsed}
}

func (m meter) millionsPerSecond() float64    { return m.records / m.elapsed.Seconds() / 1e6 }
func (m meter) millionsPerCPUSecond() float64 { return m.records / m.cpuSeconds / 1e6 }
func (m meter) cpuNanosPerRecord() float64    { return m.cpuSeconds / m.records * 1e9 }

func (m meter) log(t *testing.T) {
	t.Helper()
	t.Logf("%.1f M records in %.1f s: %.2f M a second, %.2f M per CPU-second",
		m.records/1e6, m.elapsed.Seconds(), m.millionsPerSecond(), m.millionsPerCPUSecond())
}

func (c *cluster) cpuSeconds() float64 {
	return cpuSeconds(c.t, c.masters) + cpuSeconds(c.t, c.taskManagers...)
}

func (c *cluster) peakMegabytes() float64 {
	var peaks []float64
	for _, taskManager := range c.taskManagers {
		peaks = append(peaks, peakMegabytes(c.t, taskManager))
	}
	return slices.Max(peaks)
}

// runToEnd measures a job of so many records from its submission until it has finished.
func (c *cluster) runToEnd(file string, params harness.Params, records int) meter {
	cpu, began := c.cpuSeconds(), time.Now()
	job := c.Gateway.Submit(file, params)
	job.AwaitState(api.JobStatusFINISHED)
	return c.accept(job, meter{float64(records), c.cpuSeconds() - cpu, time.Since(began)})
}

// runEndless measures a job whose first vertex is its source, after a warm-up.
func (c *cluster) runEndless(file string, params harness.Params) meter {
	job := c.Gateway.Submit(file, params)
	source, began := job.AwaitParallelism(c.slots).Vertices[0].Id, time.Now()
	readAfter := func(span time.Duration) (m meter) {
		time.Sleep(span)
		for _, taskManager := range c.taskManagers {
			m.records += recordsInto(c.t, taskManager, source)
		}
		m.cpuSeconds, m.elapsed = c.cpuSeconds(), time.Since(began)
		return m
	}
	warm := readAfter(*warmUp)
	return c.accept(job, readAfter(*measured).since(warm))
}

func (c *cluster) accept(job *harness.Job, m meter) meter {
	job.RequireExceptions(0)
	m.log(c.t)
	c.t.Logf("a taskmanager peaked at %.0f MB; %d checkpoints", c.peakMegabytes(), job.LatestCheckpoint())
	return m
}
