package sim_test

import (
	"flag"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/neap-stream/neap/internal/sim"
)

var scales = flag.String("sim.scale", "20,80", "the two or more numbers of taskmanagers at which TestCostGrowsLinearly runs")

func newCluster(t *testing.T, size sim.Size) *sim.Cluster {
	t.Helper()
	cluster, err := sim.NewCluster(size)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// cost is that of one change, up to convergence.
type cost struct {
	change         string
	simulated, cpu time.Duration
	messages       int
	// allocated stands in for the CPU time in checks, since it does not depend on the machine or its load.
	allocated uint64
}

func used(t *testing.T) (cpu time.Duration, allocated uint64) {
	t.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), memory.TotalAlloc
}

// measure takes a cluster through its life.
func measure(t *testing.T, size sim.Size) (costs []cost) {
	t.Helper()
	c := newCluster(t, size)
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(columns, "\tconverges in\tmessages\ta second\tCPU\tallocated\t")
	for _, change := range []struct {
		name string
		make func() (time.Duration, error)
	}{
		{"start", c.Start},
		{"rest", func() (time.Duration, error) { return c.Rest(4 * time.Second) }},
		{"dispatcher dies", c.KillDispatcher},
		{"jobmaster dies", c.KillJobMaster},
		{"a fifth drain", func() (time.Duration, error) { return c.Drain(size.TaskManagers / 5) }},
		{"a fifth join", func() (time.Duration, error) { return c.Grow(size.TaskManagers / 5) }},
		{"all cancelled", c.CancelAll},
	} {
		messages := c.Messages
		cpu, allocated := used(t)
		simulated, err := change.make()
		if err != nil {
			t.Fatalf("%+v: %s: %v", size, change.name, err)
		}
		cpuAfter, allocatedAfter := used(t)
		spent := cost{change.name, simulated, cpuAfter - cpu, c.Messages - messages, allocatedAfter - allocated}
		costs = append(costs, spent)
		fmt.Fprintf(columns, "%s\t%.1f s\t%d\t%.0f\t%.2f s\t%d MB\t\n",
			spent.change, simulated.Seconds(), spent.messages, float64(spent.messages)/simulated.Seconds(), spent.cpu.Seconds(), spent.allocated>>20)
	}
	_ = columns.Flush() // A Builder does not fail.
	t.Logf("%+v, largest messages %v\n%s", size, c.Largest, &table)
	for _, schedule := range c.Schedules() {
		if schedule.Restarts > 0 {
			t.Fatalf("%+v: a job has restarted %d times, though no task has failed", size, schedule.Restarts)
		}
	}
	return costs
}

// TestCostGrowsLinearly compares each size with the one before, and bounds the power of the size that a cost grows with.
func TestCostGrowsLinearly(t *testing.T) {
	const nearlyLinear = 1.29
	for _, shape := range []struct {
		name string
		size func(n int) sim.Size
		// bytesPower is higher for one job, since each of its taskmanagers reads the whole layout.
		bytesPower float64
	}{
		{"many jobs", func(n int) sim.Size {
			return sim.Size{TaskManagers: n, SlotsEach: 2, Jobs: n, Parallelism: 8, Chains: 2, Splits: 4}
		}, nearlyLinear},
		{"one job", func(n int) sim.Size {
			return sim.Size{TaskManagers: n, SlotsEach: 1, Jobs: 1, Parallelism: 4096, Chains: 2, Splits: 4}
		}, 1.65},
	} {
		t.Run(shape.name, func(t *testing.T) {
			var before []cost
			var smaller int
			for text := range strings.SplitSeq(*scales, ",") {
				n, err := strconv.Atoi(text)
				if err != nil || n < 5 {
					t.Fatalf("-sim.scale has %q, which is not a number of at least 5", text)
				}
				costs := measure(t, shape.size(n))
				for i, was := range before {
					is := costs[i]
					power := func(growth float64) float64 { return math.Log(growth) / math.Log(float64(n)/float64(smaller)) }
					if got := power(float64(is.messages) / float64(was.messages)); got > nearlyLinear {
						t.Errorf("%s: from %d to %d, the messages grow as the size to the power of %.2f", is.change, smaller, n, got)
					}
					if got := power(float64(is.allocated) / float64(was.allocated)); got > shape.bytesPower {
						t.Errorf("%s: from %d to %d, what is allocated grows as the size to the power of %.2f", is.change, smaller, n, got)
					}
				}
				before, smaller = costs, n
			}
		})
	}
}
