package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// windowsOfTicks counts the ticks of two splits in windows of a second.
const windowsOfTicks = `name: ticks
config: {execution.checkpointing.interval: 300ms, heartbeat.timeout: 3m}
vertices:
  - id: in
    source:
      jetstream: {url: "${nats}", stream: TICKS, subjects: [ticks.busy, ticks.quiet], format: json}
      columns: ts TIMESTAMP
      event-time: {column: ts}
  - {id: counts, input: in, window: {tumble: 1s, select: "COUNT(*) AS n"}}
  - {id: out, input: counts, sink: {jetstream: {url: "${nats}", subject: counts, format: json}}}
`

const numbersToFiles = `name: numbers
config: {execution.checkpointing.interval: "${interval}", execution.checkpointing.tolerable-failed-checkpoints: 100000, heartbeat.timeout: 3m}
vertices:
  - {id: in, source: {generator: {sequence: {splits: 1}}, rate: 20}}
  - {id: out, input: in, sink: {file: {path: out, format: json}}}
`

// ticker is a JetStream server in the test's process, and a running job that reads and writes there.
type ticker struct {
	jetstream.JetStream
	t       *testing.T
	cluster *harness.Cluster
	job     *harness.Job
}

func startTicker(t *testing.T) *ticker {
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	harness.Must(t, err)
	broker.Start()
	t.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(harness.Patience) {
		t.Fatal("the NATS server did not start")
	}
	conn, err := nats.Connect(broker.ClientURL(), nats.Timeout(harness.Patience))
	harness.Must(t, err)
	t.Cleanup(conn.Close)
	k := &ticker{t: t, cluster: serveSteadily(t, "2")}
	k.JetStream, err = jetstream.New(conn, jetstream.WithDefaultTimeout(harness.Patience))
	harness.Must(t, err)
	k.setStream(jetstream.StreamConfig{Name: "TICKS", Subjects: []string{"ticks.*"}})
	k.setStream(jetstream.StreamConfig{Name: "COUNTS", Subjects: []string{"counts"}})
	k.job = k.cluster.Gateway.Submit(k.cluster.Write("job.yaml", windowsOfTicks), harness.Params{"nats": broker.ClientURL()})
	k.job.AwaitParallelism(2)
	return k
}

// serveSteadily starts a cluster that takes no stall of a busy machine for a death.
func serveSteadily(t *testing.T, slots string) *harness.Cluster {
	return harness.NewSandbox(t).Serve("--slots", slots, "--heartbeat-timeout", "3m")
}

func (k *ticker) setStream(config jetstream.StreamConfig) {
	k.t.Helper()
	_, err := k.CreateOrUpdateStream(k.t.Context(), config)
	harness.Must(k.t, err)
}

// tick publishes a row for each of some seconds of 2026's first day.
func (k *ticker) tick(split string, seconds ...int) {
	k.t.Helper()
	for _, second := range seconds {
		at := time.Date(2026, time.January, 1, 0, 0, second, 0, time.UTC)
		_, err := k.Publish(k.t.Context(), "ticks."+split, fmt.Appendf(nil, `{"ts":%d}`, at.UnixMilli()))
		harness.Must(k.t, err)
	}
}

// requireNamed waits for a cause in the API, and then for neap status to say the same.
func requireNamed(t *testing.T, c *harness.Cluster, job *harness.Job, cause api.DiagnosisCause, vertex string, phrases ...string) {
	t.Helper()
	found := job.AwaitDiagnosis(cause, phrases...)
	if t.Log(found.Message); vertex != "" && (found.Vertex == nil || *found.Vertex != vertex) {
		t.Errorf("the diagnosis is not about vertex %s: %+v", vertex, found)
	}
	harness.Eventually(t, "neap status to say it too", func() error {
		status := c.StartClient("status", job.ID)
		status.AwaitExit(0)
		if said := strings.Join(strings.Fields(status.Stdout()), " "); !strings.Contains(strings.ToLower(said), strings.ToLower(phrases[0])) {
			return fmt.Errorf("it says %s", status.Stdout())
		}
		return nil
	})
}

func TestNoOutputForLackOfSlots(t *testing.T) {
	t.Parallel()
	c := serveSteadily(t, "2")
	// The older job has both slots, and would give up one.
	c.Gateway.Submit(c.Write("older.yaml", numbersToFiles), harness.Params{"interval": "1s"}).AwaitParallelism(2)
	job := c.Gateway.Submit(c.Write("job.yaml", `name: wide
config: {scheduler-mode: adaptive, heartbeat.timeout: 3m}
vertices:
  - {id: in, parallelism: {min: 3, max: 3}, source: {generator: {sequence: {splits: 3}}, rate: 20}}
  - {id: out, input: in, sink: {discard: {}}}
`), nil)
	requireNamed(t, c, job, api.DiagnosisCauseWAITINGFORSLOTS, "", "needs 2 more slots", "minimum of 3")
	c.AddTaskManager(2)
	job.AwaitDiagnosis(api.DiagnosisCauseOK, "output is flowing")
}

func TestNoOutputForAnIdleSplit(t *testing.T) {
	t.Parallel()
	k := startTicker(t)
	k.job.AwaitDiagnosis(api.DiagnosisCauseNOINPUT, `source "in" has read no row`)
	k.tick("quiet", 1)
	k.tick("busy", 1, 5, 9)
	requireNamed(t, k.cluster, k.job, api.DiagnosisCauseWATERMARKHELD, "in",
		`idle split "ticks.quiet" of source "in"`, `window "counts" is held at 2026-01-01T00:00:00Z`, "others have reached 2026-01-01T00:00:08Z", "idle-timeout")
	k.tick("quiet", 9)
	k.job.AwaitDiagnosis(api.DiagnosisCauseNOINPUT, `window "counts" keeps its last windows open`)
}

func TestNoOutputForLateRows(t *testing.T) {
	t.Parallel()
	k := startTicker(t)
	k.tick("quiet", 3600)
	k.tick("busy", 3600)
	k.job.AwaitActivity("the watermark", func(activity api.Activity) bool { return activity.Vertices[1].Watermark != nil })
	k.tick("busy", 1, 2, 3, 4, 5)
	requireNamed(t, k.cluster, k.job, api.DiagnosisCauseROWSLATE, "counts",
		`window "counts" has dropped 5 of its last`, "as late, since event time is already at 2026-01-01T00:59:59Z", "max-delay")
}

func TestNoOutputForABlockedSink(t *testing.T) {
	t.Parallel()
	k := startTicker(t)
	k.setStream(jetstream.StreamConfig{Name: "COUNTS", Subjects: []string{"counts"}, MaxMsgs: 1, Discard: jetstream.DiscardNew})
	k.tick("quiet", 1, 2, 3, 4)
	k.tick("busy", 1, 2, 3, 4)
	requireNamed(t, k.cluster, k.job, api.DiagnosisCauseSINKBLOCKED, "out", `sink "out" is blocked`, "maximum messages")
}

func TestNoOutputUntilTheNextCheckpoint(t *testing.T) {
	t.Parallel()
	c := serveSteadily(t, "1")
	job := c.Gateway.Submit(c.Write("job.yaml", numbersToFiles), harness.Params{"interval": "1000h"})
	requireNamed(t, c, job, api.DiagnosisCauseAWAITINGCHECKPOINT, "out",
		"until the next checkpoint", `sink "out" holds`, "which is due within", "execution.checkpointing.interval")
	if committed := harness.CommittedRows(t, filepath.Join(c.Dir, "out")); len(committed) > 0 {
		t.Fatalf("there is output: %q", committed)
	}
}

func TestNoOutputForFailingCheckpoints(t *testing.T) {
	t.Parallel()
	c := serveSteadily(t, "1")
	job := c.Gateway.Submit(c.Write("job.yaml", numbersToFiles), harness.Params{"interval": "300ms"})
	job.AwaitDiagnosis(api.DiagnosisCauseOK)

	// A file in the folder's place stops root too, which permissions would not.
	away := filepath.Join(t.TempDir(), "away")
	harness.Must(t, os.Rename(c.CheckpointDir, away))
	harness.Eventually(t, "a file to take the folder's place", func() error {
		return errors.Join(os.RemoveAll(c.CheckpointDir), os.WriteFile(c.CheckpointDir, nil, 0o644))
	})
	requireNamed(t, c, job, api.DiagnosisCauseCHECKPOINTSFAILING, "", "checkpoints are failing", "cannot write to the checkpoint folder", "not a directory")
}

// With no checkpoint, the rows stay combined ahead of the shuffle.
func TestNoOutputUntilALongWindowCloses(t *testing.T) {
	t.Parallel()
	c := serveSteadily(t, "1")
	job := c.Gateway.Submit(c.Write("job.yaml", `name: daily
config: {execution.checkpointing.interval: 1000h, heartbeat.timeout: 3m}
vertices:
  - id: in
    source:
      generator: {sequence: {splits: 1, select: "TO_TIMESTAMP_LTZ(1767225601000 + i, 3) AS ts"}}
      event-time: {column: ts}
      rate: 20
  - {id: counts, input: in, window: {tumble: 1d, select: "COUNT(*) AS n"}}
  - {id: out, input: counts, sink: {discard: {}}}
`), nil)
	job.AwaitDiagnosis(api.DiagnosisCauseROWSHELD, `window "counts" has taken`, "no window closes before 2026-01-02T00:00:00Z")
}
