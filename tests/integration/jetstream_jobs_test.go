//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

var (
	recordsRead  = regexp.MustCompile(`neap_task_records_in_total\{job_id="\w+",subtask="\d+",vertex="in"\} (\S+)`)
	backlogGauge = regexp.MustCompile(`neap_source_backlog_records\{job_id="\w+",vertex="in"\} (\S+)`)
)

func TestTwoJobsSeeEveryMessageAndASilentSplitStopsNoWindow(t *testing.T) {
	t.Parallel()
	s := startStreams(t, nil)
	s.add(jetstream.StreamConfig{Name: "TICKS", Subjects: []string{"ticks.*"}})
	sandbox := harness.NewSandbox(t)
	c := sandbox.Serve("--slots", "8", "--heartbeat-timeout", "3m")
	file := sandbox.Write("job.yaml", `name: ticks
config: {execution.checkpointing.interval: 300ms, heartbeat.timeout: 3m}
vertices:
  - id: in
    source:
      jetstream: {url: "${nats}", stream: TICKS, subjects: [ticks.busy, ticks.silent], format: json, max-size: 100B}
      columns: ts TIMESTAMP
      event-time: {column: ts, idle-timeout: 1s}
      on-error: skip
  - {id: counts, input: in, window: {tumble: 1s, select: "COUNT(*) AS n"}}
  - {id: out, input: counts, sink: {jetstream: {url: "${nats}", subject: "${to}", format: json}, delivery: "${delivery}"}}
`)
	jobs := map[string]*harness.Job{}
	for stream, delivery := range map[string]string{"A": "exactly-once", "B": "at-least-once"} {
		s.add(jetstream.StreamConfig{Name: stream, Subjects: []string{stream}})
		jobs[stream] = c.Gateway.Submit(file, harness.Params{"nats": s.url, "to": stream, "delivery": delivery})
	}
	for _, job := range jobs {
		job.AwaitParallelism(4)
	}
	const perWindow, windowsPerRound = 100, 10
	for round := range 3 {
		oversized := fmt.Appendf(nil, `{"ts":1,"pad":%q}`, strings.Repeat("x", 100))
		harness.Must(t, s.send(1, func(int) (string, []byte) { return "ticks.busy", oversized }))
		harness.Must(t, s.send(perWindow*windowsPerRound, func(i int) (string, []byte) {
			return "ticks.busy", fmt.Appendf(nil, `{"ts":%d}`, 1767225600000+(round*perWindow*windowsPerRound+i)*1000/perWindow)
		}))
		closed := (round+1)*windowsPerRound - 1
		for stream, job := range jobs {
			windows := awaitMessages[struct{ N int }](s, job, stream, closed)
			for i, window := range windows {
				if window.N != perWindow || len(windows) != closed {
					t.Fatalf("window %d of %d in %s counts %d", i, len(windows), stream, window.N)
				}
			}
		}
	}
	for _, job := range jobs {
		job.Await("the bad rows and the backlog", func(detail api.JobDetail) bool {
			in := detail.Vertices[0]
			return in.Rows.Bad == 3 && in.Backlog != nil && *in.Backlog == 0
		})
		job.RequireExceptions(0)
	}
}

func TestAnotherRunFinishesTheCommitThatAFailedOneBegan(t *testing.T) {
	t.Parallel()
	p, _ := streamToStream(t)
	r := p.start(t, 2)
	r.holdCommits(10<<10, 4000)
	folders, err := filepath.Glob(filepath.Join(r.cluster.CheckpointDir, r.running.ID+"*"))
	harness.Must(t, err)
	harness.Kill(r.workers...)
	r.gate.Cut()

	elsewhere := r.cluster.Write("elsewhere.yaml", strings.Replace(p.job, "out.{k}", "out.{n}", 1))
	refused := r.cluster.StartRun(elsewhere, "--from", folders[0])
	if refused.AwaitExit(2); !strings.Contains(refused.Stderr(), `vertex "out0": its saved state does not fit: subject changed`) {
		t.Errorf("resuming with another subject says: %s", refused.Stderr())
	}
	r.running = r.cluster.StartRun(r.cluster.Write("job.yaml", p.job), "--from", folders[0]).Gateway().OnlyJob()
	r.feed(1000)
	r.finish()
}

func TestAnUnreachableSinkHoldsTheSourceBack(t *testing.T) {
	t.Parallel()
	s := startStreams(t, nil)
	s.add(jetstream.StreamConfig{Name: "OUT", Subjects: []string{"out"}, MaxMsgs: 10, Storage: jetstream.MemoryStorage})
	gate := harness.NewProxy(t, func() string { return s.address })
	sandbox := harness.NewSandbox(t)
	// The race detector can stall a process for seconds over buffers of this size.
	c := sandbox.Serve("--slots", "0", "--heartbeat-timeout", "3m")
	worker := c.AddTaskManager(1)
	// Rows of 100 kB, without end, and no periodic checkpoint: the sink must ask for its own.
	job := c.Gateway.Submit(sandbox.Write("job.yaml", fmt.Sprintf(`name: flood
config: {execution.checkpointing.interval: 1h, heartbeat.timeout: 3m}
vertices:
  - {id: in, source: {generator: {sequence: {splits: 1, select: "i, '%s' AS pad"}}, rate: 200}}
  - {id: out, input: in, sink: {jetstream: {url: %q, subject: out, format: csv}}}
`, strings.Repeat("x", 100_000), gate.Address)), nil)
	job.AwaitParallelism(1)
	gate.HoldAfter(0)
	job.Await("a reason", func(detail api.JobDetail) bool { return strings.Contains(blockedReason(detail, "out"), gate.Address) })

	// A silent server is given ten seconds, in which the source would have made three times the capacity of the sink.
	const capacity = 64 << 20 / 100_000
	held := metricOf(t, worker, recordsRead)
	out, err := s.Stream(t.Context(), "OUT")
	harness.Must(t, err)
	if held -= float64(out.CachedInfo().State.LastSeq); held > capacity+10 {
		t.Errorf("%v rows wait, and the sink has room for %d", held, capacity)
	}
	gate.Cut()
	job.AwaitWhileAlive("the source to go on", func() bool { return metricOf(t, worker, recordsRead) > 2*capacity })
	job.RequireExceptions(0)
}

func TestASlowJobReportsItsBacklog(t *testing.T) {
	t.Parallel()
	p, _ := streamToStream(t)
	p.job = strings.Replace(p.job, "columns:", "rate: 1, columns:", 1)
	r := p.start(t, 1)
	const records = 30_000
	r.feed(records)
	nearlyAll := func(backlog float64) bool { return records-1000 < backlog && backlog < records }
	r.running.Await("the backlog in the API", func(detail api.JobDetail) bool {
		return detail.Vertices[0].Backlog != nil && nearlyAll(float64(*detail.Vertices[0].Backlog))
	})
	r.running.AwaitWhileAlive("the backlog in the metrics", func() bool { return nearlyAll(metricOf(t, r.workers[0], backlogGauge)) })
}
