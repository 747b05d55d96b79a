package kafka

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

const keys = 7

// testSink is one taskmanager's, with the writer of subtask 0.
type testSink struct {
	*outbox.Sink
	t      *testing.T
	env    *connectortest.Env
	schema batch.Schema
	writer connector.Writer
	// group is that of the writer's lane.
	group string
	// padding is the length of each row's last column.
	padding int
	close   func()
}

// sink returns one that is ready, keyed by k, of the one run that writes to a topic.
func (b *brokers) sink(topic string, deployment protocol.DeploymentID) *testSink {
	b.t.Helper()
	s := b.startSink(topic, deployment, "key: k", "exactly-once")
	must(b.t, s.Ready())
	return s
}

func (b *brokers) startSink(topic string, deployment protocol.DeploymentID, fields, delivery string) *testSink {
	b.t.Helper()
	return b.startSinkOfRun("job", topic, deployment, fields, delivery)
}

func (b *brokers) startSinkOfRun(job protocol.JobID, topic string, deployment protocol.DeploymentID, fields, delivery string) *testSink {
	b.t.Helper()
	vertex := connectortest.Vertex(b.t, fmt.Sprintf(`name: test
vertices:
  - {id: in, source: {file: {path: /in, format: json}, columns: "k STRING, n BIGINT, padding STRING"}}
  - {id: out, input: in, sink: {kafka: {%s, topic: %s, format: json, %s}, delivery: %s}}
`, b.field(), topic, fields, delivery), "out")
	env := connectortest.NewEnv(b.t, b.secrets)
	attempt := connector.Attempt{Run: protocol.Run{Job: job, Token: topic}, Vertex: "out", Deployment: deployment, Parallelism: 1}
	to, err := newDestination(vertex, attempt, env.Env, b.timing)
	must(b.t, err)
	s := &testSink{
		Sink: outbox.NewSink(to, vertex.Sink.Delivery, attempt, env.Env), t: b.t, env: env, schema: vertex.Input,
		group: fmt.Sprintf("neap.%s.%s.out.0", job, topic),
	}
	s.close = sync.OnceFunc(func() { must(b.t, s.Close()) })
	b.t.Cleanup(s.close)
	s.writer, err = s.Open(0)
	must(b.t, err)
	return s
}

// rows returns those of the numbers from one up to another.
func (s *testSink) rows(from, to int) *batch.Batch {
	rows, padding := batch.New(s.schema), []byte(strings.Repeat("x", s.padding))
	for n := from; n < to; n++ {
		rows.Columns[0].AppendBytes(strconv.AppendInt(nil, int64(n%keys), 10))
		rows.Columns[1].AppendInt(int64(n))
		rows.Columns[2].AppendBytes(padding)
	}
	return rows
}

// prepare returns what a checkpoint lists for some numbers.
func (s *testSink) prepare(from, to int) [][]byte {
	s.t.Helper()
	return s.prepareRows(s.rows(from, to))
}

func (s *testSink) prepareRows(rows *batch.Batch) [][]byte {
	s.t.Helper()
	must(s.t, s.writer.Write(rows))
	prepared, err := s.writer.Prepare()
	must(s.t, err)
	return [][]byte{prepared.Commit}
}

// send returns when an at-least-once sink has sent some rows.
func (s *testSink) send(from, to int) error {
	if err := s.writer.Write(s.rows(from, to)); err != nil {
		return err
	}
	_, err := s.writer.Prepare()
	return err
}

// requireNumbers requires that a topic has each number below count once, in order for each key.
func (b *brokers) requireNumbers(topic string, count int) {
	b.t.Helper()
	records, seen := b.committed(topic), [keys]int{}
	for _, record := range records {
		var row struct{ N int }
		head, _, _ := strings.Cut(string(record.Value[:min(len(record.Value), 64)]), `,"padding"`)
		must(b.t, json.Unmarshal([]byte(head+"}"), &row))
		key := row.N % keys
		if want := key + keys*seen[key]; row.N != want || string(record.Key) != strconv.Itoa(key) {
			b.t.Fatalf("got %d under the key %q, want %d", row.N, record.Key, want)
		}
		seen[key]++
	}
	if len(records) != count {
		b.t.Fatalf("the topic has %d records, want %d", len(records), count)
	}
}

func inBackground(work func() error) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- work() }()
	return outcome
}
