//go:build bench

package bench

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// startJetStream runs a server in this process, with the stream IN on disk.
func startJetStream(t *testing.T) (url string, streams jetstream.JetStream) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true})
	harness.Must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(harness.Patience) {
		t.Fatal("the server did not start")
	}
	conn, err := nats.Connect(s.ClientURL())
	harness.Must(t, err)
	t.Cleanup(conn.Close)
	streams, err = jetstream.New(conn)
	harness.Must(t, err)
	_, err = streams.CreateStream(t.Context(), jetstream.StreamConfig{Name: "IN", Subjects: []string{"IN.*"}})
	harness.Must(t, err)
	return s.ClientURL(), streams
}

func publishRecord(streams jetstream.JetStream, i, keys int) error {
	_, err := streams.PublishAsync(fmt.Sprint("IN.", i%4), fmt.Appendf(nil, `{"key":%d,"i":%d}`, keyOf(i, keys), i), jetstream.WithStallWait(harness.Patience))
	return err
}

// throughJetStream is an [input] that publishes each record when it falls due.
func throughJetStream(t *testing.T, o *observer) string {
	url, streams := startJetStream(t)
	var publisher sync.WaitGroup
	t.Cleanup(publisher.Wait)
	publisher.Go(func() {
		for i := 0; t.Context().Err() == nil; i++ {
			time.Sleep(time.Until(o.due(i)))
			if err := publishRecord(streams, i, o.keys); err != nil {
				t.Error(err)
				return
			}
		}
	})
	return fmt.Sprintf(`jetstream: {url: %q, stream: IN, subjects: "IN.{partition}", partitions: 4, format: json}`, url)
}

func TestJetStreamRescale(t *testing.T) {
	steps, binary := strings.Split("steady,out,term,out,kill", ","), buildKeyedCount(t)
	var table comparison
	for _, size := range sizes {
		neap := repeat(t, size.name, func(t *testing.T) runFigures { return runNeap(t, binary, throughJetStream, size.megabytes, steps) })
		table.add(size.name, steps, neap, nil)
	}
	fmt.Print(table)
}

// TestJetStreamCopy times a job from its start until a backlog is in another stream.
func TestJetStreamCopy(t *testing.T) {
	const records = 1_000_000
	for _, mode := range []string{"exactly-once", "exactly-once allow_atomic", "at-least-once"} {
		delivery, _, atomic := strings.Cut(mode, " ")
		steps := repeat(t, mode, func(t *testing.T) runFigures {
			url, streams := startJetStream(t)
			for i := range records {
				harness.Must(t, publishRecord(streams, i, 1024))
			}
			<-streams.PublishAsyncComplete()
			out, err := streams.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OUT", Subjects: []string{"OUT.*"}, AllowAtomicPublish: atomic})
			harness.Must(t, err)
			s := harness.NewSandbox(t)
			job := s.Serve("--slots", "2").Gateway.Submit(s.Write("job.yaml", fmt.Sprintf(`name: copy
vertices:
  - {id: in, source: {jetstream: {url: %q, stream: IN, subjects: "IN.{partition}", partitions: 4, format: json}, columns: "key BIGINT, i BIGINT"}}
  - {id: out, input: in, sink: {jetstream: {url: %[1]q, subject: "OUT.{key}", format: json}, delivery: %s}}
`, url, delivery)), nil)
			began, stored := time.UnixMilli(job.AwaitParallelism(2).Vertices[0].StartTime), 0
			job.Await("the copy", func(api.JobDetail) bool {
				info, err := out.Info(t.Context())
				harness.Must(t, err)
				stored = int(info.State.Msgs)
				return stored >= records
			})
			return runFigures{Steps: []stepFigures{{Running: time.Since(began).Seconds()}}, exactness: exactness{WrongCounts: stored - records}}
		})
		if len(steps) > 0 {
			t.Logf("%s: the median is %.0f records/s", mode, records/medianOf(steps, func(f stepFigures) float64 { return f.Running }))
		}
	}
}
