//go:build soak

// Package soak puts a cluster of real processes through hundreds of jobs and rescales, and requires that none leaves anything behind.
// It needs Docker, and Linux for the processes' descriptors and resident memory.
package soak

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

var (
	jobsToCancel = flag.Int("jobs", 200, "how many jobs to submit and cancel; a quarter as many more finish or fail")
	rescales     = flag.Int("rescales", 200, "how many times a taskmanager joins or leaves; half are in each rescale-mode")
	profileDir   = flag.String("profiles", "", "a folder for each service's heap and goroutine profiles, after each stage")
)

// The warm-up takes every path, so that pools, caches, histories and metric series are full at the baseline.
const warmUpJobs, warmUpRescales = 16, 2 * killEvery

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestNothingGrowsWithJobsOrRescales(t *testing.T) {
	c := startCluster(t)
	long := startLongJob(c)
	short := newShortJobs(c)
	book := &ledger{cluster: c}
	defer func() { t.Log("\n" + book.table()) }()

	long.switchTo(live)
	short.cancel(warmUpJobs)
	long.rescale(warmUpRescales)
	c.awaitExpiry()
	long.awaitRest()
	book.open()
	short.tally, long.tally = jobTally{}, rescaleTally{}

	// The jobs go first, so that what outlasts them runs out during the rescales.
	for range 2 {
		short.cancel(*jobsToCancel / 2)
		long.awaitRest()
		book.requireBounds(fmt.Sprintf("%d jobs", short.tally.cancelled), promptly)
	}
	for _, mode := range []rescaleMode{restart, live} {
		long.switchTo(mode)
		long.rescale(*rescales / 2)
		long.awaitRest()
		book.requireBounds(fmt.Sprintf("%d rescales", long.tally.steps), promptly)
	}
	book.requireBounds("settled", late)

	rows := long.requireExactOutput()
	t.Logf("jobs: %+v; rescales: %+v; %d rows reached each of three sinks once", short.tally, long.tally, rows)
	long.job.Cancel()
	c.awaitNothingLeft()
}
