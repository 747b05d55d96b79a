//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/tests/harness"
)

const (
	numberedRecords = 200_000
	numberedKeys    = 100
	// numberedPartitions is how many splits a source has. A record goes to the one of its key modulo this.
	numberedPartitions = 4
)

// numbered is a record on its way out: the job has added how many of its key it has seen, this one included.
type numbered struct {
	Key  int `json:"k"`
	N    int `json:"n"`
	Seen int `json:"seen"`
}

// numberedInput returns the nth record of the input, and its partition.
func numberedInput(n int) (record []byte, partition int) {
	return fmt.Appendf(nil, `{"k":%d,"n":%d}`, n%numberedKeys, n), n % numberedKeys % numberedPartitions
}

// numberedJob counts each key's records between a source and sinks, given as in "kafka: {...}". The sinks' ids are out0, out1 and so on.
func numberedJob(source string, sinks ...string) string {
	var job strings.Builder
	fmt.Fprintf(&job, `name: numbered
config: {execution.checkpointing.interval: 500ms, heartbeat.timeout: 20s}
vertices:
  - {id: in, source: {%s, columns: "k BIGINT, n BIGINT"}}
  - {id: counted, input: in, aggregate: {key-by: k, select: "k, n, COUNT(*) AS seen"}}
`, source)
	for i, sink := range sinks {
		fmt.Fprintf(&job, "  - {id: out%d, input: counted, sink: {%s}}\n", i, sink)
	}
	return job.String()
}

// pipeline is a numberedJob, and the systems at its ends.
type pipeline struct {
	job string
	// env has NAME=VALUE pairs for the taskmanagers.
	env []string
	// gate stands between the sinks, and nothing else, and their system.
	gate *harness.Proxy
	// publish adds the records from one number up to another to the input. It runs on any goroutine.
	publish func(from, to int) error
	// received returns all that an ordinary reader of the output sees, in its order.
	received func() ([]numbered, error)
	// restart stops the systems and starts them again.
	restart func()
}

// pipelineRun is a pipeline on a cluster whose taskmanagers have one slot each.
type pipelineRun struct {
	pipeline
	t         *testing.T
	cluster   *harness.Cluster
	running   *harness.Job
	workers   []*harness.Process
	published int
}

func (p pipeline) start(t *testing.T, taskManagers int) *pipelineRun {
	t.Helper()
	sandbox := harness.NewSandbox(t)
	r := &pipelineRun{pipeline: p, t: t, cluster: sandbox.Serve("--slots", "0")}
	sandbox.Env = p.env
	r.running = r.cluster.Gateway.Submit(sandbox.Write("job.yaml", p.job), nil)
	r.scaleTo(taskManagers)
	return r
}

func (r *pipelineRun) scaleTo(taskManagers int) {
	r.t.Helper()
	for len(r.workers) < taskManagers {
		r.workers = append(r.workers, r.cluster.AddTaskManager(1))
	}
	for len(r.workers) > taskManagers {
		r.workers[0].Terminate()
		r.workers = r.workers[1:]
	}
	r.cluster.Gateway.AwaitSlots(taskManagers)
	r.running.AwaitParallelism(taskManagers)
}

func (r *pipelineRun) feed(records int) {
	r.t.Helper()
	harness.Must(r.t, r.publish(r.published, r.published+records))
	r.published += records
}

// feedDuring spreads records over as long as something takes, so that it happens to a job at work.
func (r *pipelineRun) feedDuring(records int, happening func()) {
	r.t.Helper()
	const step = 100
	end, over := r.published+records, make(chan struct{})
	var feeder errgroup.Group
	feeder.Go(func() error {
		for ; r.published < end; r.published += step {
			if err := r.publish(r.published, r.published+step); err != nil {
				return err
			}
			harness.Pace(over)
		}
		return nil
	})
	func() {
		defer close(over)
		happening()
	}()
	harness.Must(r.t, feeder.Wait())
}

// awaitExactOutput waits for all that was published. A repeat, or a gap or a swap within a key, ends the test at once.
func (r *pipelineRun) awaitExactOutput() {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprintf("%d records to arrive", r.published), func() error {
		records, err := r.received()
		if err != nil {
			return err
		}
		seen := make([]int, numberedKeys)
		for i, got := range records {
			want := numbered{Key: got.Key, N: got.Key + seen[got.Key]*numberedKeys, Seen: seen[got.Key] + 1}
			if seen[got.Key]++; got != want {
				return harness.Hopeless(fmt.Errorf("record %d of the output is %+v, and the next of its key is %+v", i, got, want))
			}
		}
		if len(records) == r.published {
			return nil
		}
		if failure := r.running.Detail().Failure; failure != nil {
			return harness.Hopeless(fmt.Errorf("the job has failed: %s", *failure))
		}
		return fmt.Errorf("%d have", len(records))
	})
}

// holdCommits returns once r.workers[0] is stuck so many bytes into its commits, which follow a stored checkpoint.
//
// It cannot choose that taskmanager, or wait for them all: the first checkpoint may catch rows on
// only some, and no other follows while their commits are held.
func (r *pipelineRun) holdCommits(afterBytes, records int) {
	r.t.Helper()
	r.awaitExactOutput()
	r.running.AwaitNewCheckpoint() // It follows the end of the last commit.
	r.running.AwaitNewCheckpoint()
	r.gate.HoldAfter(afterBytes)
	r.feed(records)
	held := r.gate.AwaitHeld(r.workers...)
	r.workers[0], r.workers[held] = r.workers[held], r.workers[0]
}

func (r *pipelineRun) killOne() {
	r.t.Helper()
	count := len(r.workers)
	harness.Kill(r.workers[0])
	r.workers = r.workers[1:]
	r.gate.Cut()
	r.scaleTo(count)
}

// finish gives a late repeat two checkpoints in which to show.
func (r *pipelineRun) finish() {
	r.t.Helper()
	r.awaitExactOutput()
	r.running.AwaitNewCheckpoint()
	r.running.AwaitNewCheckpoint()
	r.awaitExactOutput()
}

// requireExactness sends numberedRecords through 1, 4 and 2 taskmanagers, two crashes and a restart of the systems.
func (p pipeline) requireExactness(t *testing.T) {
	t.Helper()
	const portion = numberedRecords / 8
	r := p.start(t, 1)
	r.feed(portion)
	r.feedDuring(portion, func() { r.scaleTo(4) })

	r.holdCommits(0, portion)
	r.killOne()
	r.holdCommits(10<<10, portion)
	r.killOne()

	r.feed(portion)
	r.restart()
	r.feed(portion)
	r.feedDuring(portion, func() { r.scaleTo(2) })
	r.feed(portion)
	r.finish()
	if r.published != numberedRecords {
		t.Fatalf("%d records were published", r.published)
	}
}
