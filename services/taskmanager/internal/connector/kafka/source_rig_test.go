package kafka

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

type testSource struct {
	*Source
	t      *testing.T
	env    *connectortest.Env
	topic  string
	schema batch.Schema
	close  func()
}

// source returns one that is ready, of the column n. Fields is as in "start: latest".
func (b *brokers) source(topic, fields string) *testSource {
	b.t.Helper()
	s := b.startSource(topic, fields, "n BIGINT")
	must(b.t, s.Ready())
	return s
}

func (b *brokers) startSource(topic, fields, columns string) *testSource {
	b.t.Helper()
	vertex := connectortest.Vertex(b.t, fmt.Sprintf(`name: test
vertices:
  - id: in
    source:
      kafka: {%s, topics: [%s], format: json, %s}
      columns: %q
  - {id: out, input: in, sink: {discard: {}}}
`, b.field(), topic, fields, columns), "in")
	env := connectortest.NewEnv(b.t, b.secrets)
	source, err := newSource(vertex.Source, env.Env, b.timing)
	must(b.t, err)
	s := &testSource{Source: source, t: b.t, env: env, topic: topic, schema: vertex.Output, close: sync.OnceFunc(func() { must(b.t, source.Close()) })}
	b.t.Cleanup(s.close)
	return s
}

type testReader struct {
	connector.Reader
	t      *testing.T
	schema batch.Schema
}

func (s *testSource) open(number int32, saved []byte) *testReader {
	return s.openWith(number, saved, connector.FailOnBadRow)
}

func (s *testSource) openWith(number int32, saved []byte, reject connector.Reject) *testReader {
	s.t.Helper()
	reader, err := s.Open(partition{s.topic, number}.split(), saved, reject)
	must(s.t, err)
	return &testReader{Reader: reader, t: s.t, schema: s.schema}
}

// poll returns the first column of one Read.
func (r *testReader) poll(limit int) ([]int64, error) {
	rows := batch.New(r.schema)
	err := r.Read(rows, limit)
	return rows.Columns[0].Ints, err
}

func isWaiting(err error) bool {
	return errors.Is(err, connector.ErrFetching) || errors.Is(err, connector.ErrNothingYet)
}

// expect requires that the next rows are the numbers from one up to another.
func (r *testReader) expect(from, to int) {
	r.t.Helper()
	var got, want []int64
	for n := from; n < to; n++ {
		want = append(want, int64(n))
	}
	eventually(r.t, fmt.Sprintf("the rows %d to %d", from, to), func() bool {
		more, err := r.poll(len(want) - len(got))
		if got = append(got, more...); !isWaiting(err) {
			must(r.t, err)
		}
		return len(got) == len(want)
	})
	if !slices.Equal(got, want) {
		r.t.Fatalf("read %v, want %v", got, want)
	}
}

// await requires that no row comes before an outcome.
func (r *testReader) await(awaited string, met func(error) bool) (err error) {
	r.t.Helper()
	eventually(r.t, awaited, func() bool {
		var rows []int64
		if rows, err = r.poll(10); len(rows) > 0 {
			r.t.Fatalf("read %v while waiting for %s", rows, awaited)
		}
		return met(err) || !isWaiting(err)
	})
	if !met(err) {
		r.t.Fatalf("while waiting for %s: %v", awaited, err)
	}
	return err
}

func (r *testReader) awaitCaughtUp() {
	r.t.Helper()
	_ = r.await("the reader to catch up", func(err error) bool { return errors.Is(err, connector.ErrNothingYet) })
}

func (r *testReader) awaitFailure() error {
	r.t.Helper()
	return r.await("a failure", func(err error) bool { return !isWaiting(err) })
}

// requireFetchingUntil requires that the reader neither has rows nor passes for idle.
func (r *testReader) requireFetchingUntil(awaited string, met func() bool) {
	r.t.Helper()
	_ = r.await(awaited, func(err error) bool {
		if !errors.Is(err, connector.ErrFetching) {
			r.t.Fatalf("while waiting for %s: %v", awaited, err)
		}
		return met()
	})
}
