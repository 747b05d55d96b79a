//go:build bench

package bench

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

var config = flag.String("config", "", `settings for Neap's KeyedCount in place of the defaults, as in "rescale-mode: restart"`)

const keyedCountJob = `name: keyed-count
config: {%s}
vertices:
  - id: sequence
    source:
      %s
      columns: key BIGINT, i BIGINT
  - id: count
    input: sequence
    process: {function: count, options: {payload: "${payload}", work: "${work}"}, key-by: key, columns: "i BIGINT, n BIGINT"}
  - id: report
    input: count
    sink:
      custom: {function: report, options: {port: "${port}"}}
`

const (
	checkpointInterval = 2 * time.Second
	steadySpan         = 5 * time.Second
)

var signals = map[string]syscall.Signal{"term": syscall.SIGTERM, "kill": syscall.SIGKILL, "stop": syscall.SIGSTOP}

func buildKeyedCount(t *testing.T) harness.Binary {
	return harness.BuildAsUser(t, ".", "tests/bench/keyedcount/main.go")
}

// input returns the source of the records that an observer expects.
type input func(*testing.T, *observer) string

func generated(_ *testing.T, o *observer) string {
	return fmt.Sprintf("custom: {function: sequence, options: {keys: %d, rate: %d, start-ms: %d}}", o.keys, o.rate, o.start.UnixMilli())
}

// keyedCount is the job on a cluster of its own, whose taskmanagers have one slot each.
type keyedCount struct {
	*observer
	t       *testing.T
	binary  harness.Binary
	cluster *harness.Cluster
	job     *harness.Job
	// taskManagers is oldest first. started also has those that were signalled.
	taskManagers, started []*harness.Process
	peakMegabytes         float64
}

// load is the size of the state, the records a second, and the time that each takes.
type load struct {
	megabytes, rate int
	work            time.Duration
}

// startKeyedCount returns when the state is full. Until then, a job that starts quickly would seem to have caught up.
func startKeyedCount(t *testing.T, binary harness.Binary, from input, l load) *keyedCount {
	k := &keyedCount{t: t, binary: binary, observer: &observer{keys: 1024 * max(1, l.megabytes), rate: l.rate, start: time.UnixMilli(time.Now().UnixMilli())}}
	port, s := k.listen(t), harness.NewSandbox(t)
	k.cluster = s.ClusterOf(s.StartBinary(binary, "serve", "--slots", "0",
		"--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir))
	k.addTaskManager()
	k.job = k.cluster.Gateway.Submit(s.Write("job.yaml", fmt.Sprintf(keyedCountJob, *config, from(t, k.observer))), harness.Params{
		"payload": strconv.Itoa(1024 * min(1, l.megabytes)), "work": l.work.String(), "port": strconv.Itoa(port),
	})
	k.awaitResults(k.keys)
	return k
}

func (k *keyedCount) addTaskManager() {
	added := k.cluster.AddTaskManagerOf(k.binary, 1)
	k.taskManagers, k.started = append(k.taskManagers, added), append(k.started, added)
}

// notePeaks is called before a signal and during every wait, since a taskmanager may grow while it hands over its state.
func (k *keyedCount) notePeaks() {
	for _, p := range k.started {
		if !p.Exited() {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())) // It may have just ended.
			k.peakMegabytes = max(k.peakMegabytes, megabytesIn(k.t, string(status), peakSize))
		}
	}
}

// await asks the masters only once a second whether the job lives, so as not to burden what it measures.
func (k *keyedCount) await(awaited string, check func() error) {
	k.t.Helper()
	asked := time.Now()
	harness.Eventually(k.t, awaited, func() error {
		k.notePeaks()
		err := check()
		if err == nil || time.Since(asked) < time.Second {
			return err
		}
		asked = time.Now()
		if failure := k.job.Detail().Failure; failure != nil {
			return harness.Hopeless(fmt.Errorf("the job has failed: %s", *failure))
		}
		return err
	})
}

func (k *keyedCount) awaitCaughtUp() {
	k.t.Helper()
	k.await("the job to catch up", func() error { return k.caughtUp(time.Now(), len(k.taskManagers)) })
}

// awaitResults waits until the first so many records have theirs.
func (k *keyedCount) awaitResults(records int) {
	k.t.Helper()
	k.await(fmt.Sprintf("the results of %d records", records), func() error {
		if missing := k.judge(records).Missing; missing > 0 {
			return fmt.Errorf("%d are missing", missing)
		}
		return nil
	})
}

// awaitRandomPoint waits for a whole checkpoint, which it returns, and then for a random part of the interval.
func (k *keyedCount) awaitRandomPoint() (latest *api.Checkpoint) {
	k.t.Helper()
	since := time.Now().UnixMilli()
	k.await("a checkpoint", func() error {
		if latest = k.job.Checkpoints().Latest.Completed; latest == nil || latest.TriggerTimestamp < since {
			return fmt.Errorf("the latest is %+v", latest)
		}
		return nil
	})
	time.Sleep(rand.N(checkpointInterval))
	return latest
}

// step acts, and measures until the job has caught up.
func (k *keyedCount) step(name string) stepFigures {
	k.t.Helper()
	checkpoint := k.awaitRandomPoint()
	k.notePeaks()
	newest, begin := k.taskManagers[len(k.taskManagers)-1], time.Now()
	switch name {
	case "steady":
		time.Sleep(steadySpan)
	case "out":
		k.addTaskManager()
	default:
		newest.Signal(signals[name])
		k.taskManagers = k.taskManagers[:len(k.taskManagers)-1]
	}
	k.awaitCaughtUp()
	figures, err := k.measure(name, begin, len(k.taskManagers))
	harness.Must(k.t, err)
	switch name {
	case "term":
		newest.AwaitExit(0)
	case "stop":
		harness.Kill(newest)
	}
	k.t.Logf("%s, after a checkpoint of %d MB in %d ms", figures, checkpoint.StateSize>>20, checkpoint.EndToEndDuration)
	k.logRescales(begin)
	return figures
}

// logRescales shows Neap's own account of the deployments that have ended since a time, or not yet.
func (k *keyedCount) logRescales(since time.Time) {
	k.t.Helper()
	for _, r := range slices.DeleteFunc(k.job.Rescales(), func(r api.Rescale) bool {
		return r.Status != api.RescaleStatusINPROGRESS && r.EndTime < since.UnixMilli()
	}) {
		k.t.Logf("    Neap says: %s %s, live %t, %d to %d subtasks, pause %d ms, %.1f MB moved, ms by state %v",
			r.Cause, r.Status, r.Live, r.ParallelismBefore["count"], r.ParallelismAfter["count"], r.Pause, float64(r.BytesMoved)/(1<<20), r.States)
	}
}
