package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

type testSource struct {
	*Source
	t   *testing.T
	env *connectortest.Env
}

// openSource takes fields to add to those of a source of S, each with a comma before it.
func openSource(t *testing.T, url, fields, columns string, secrets map[string]string) (testSource, error) {
	job := fmt.Sprintf("name: j\nvertices:\n- {id: in, source: {jetstream: {url: %q, stream: S, format: json%s}, columns: %q}}\n- {id: out, input: in, sink: {discard: {}}}",
		url, fields, columns)
	env := connectortest.NewEnv(t, secrets)
	source, err := NewSource(connectortest.Vertex(t, job, "in"), env.Env)
	if err != nil {
		return testSource{}, err
	}
	t.Cleanup(func() { must(t, source.Close()) })
	return testSource{source, t, env}, source.Ready()
}

func (r *rig) source(fields string) testSource {
	r.t.Helper()
	source, err := openSource(r.t, r.url, fields, "n BIGINT", nil)
	must(r.t, err)
	return source
}

type testReader struct {
	connector.Reader
	t    *testing.T
	rows *batch.Batch
	bad  []connector.BadRow
}

func (s testSource) split(filter string, at []byte) *testReader {
	s.t.Helper()
	r := &testReader{t: s.t, rows: batch.New(s.records.Schema())}
	var err error
	r.Reader, err = s.Open(filter, at, func(bad connector.BadRow) error {
		r.bad = append(r.bad, bad)
		return nil
	})
	must(s.t, err)
	return r
}

// until reads a row at a time until done holds or the reader fails.
func (r *testReader) until(awaited string, done func(outcome error) bool) (failure error) {
	r.t.Helper()
	connectortest.Eventually(r.t, awaited, func() bool {
		for {
			err := r.Read(r.rows, 1)
			if err != nil && !errors.Is(err, connector.ErrNothingYet) && !errors.Is(err, connector.ErrFetching) {
				failure = err
				return true
			}
			if finished := done(err); finished || err != nil {
				return finished
			}
		}
	})
	return failure
}

// want reads the numbers from one up to another, and no more.
func (r *testReader) want(from, to int) {
	r.t.Helper()
	r.rows.Reset()
	must(r.t, r.until(fmt.Sprintf("rows %d to %d", from, to), func(error) bool { return r.rows.Len() == to-from }))
	for i, n := range r.rows.Columns[0].Ints {
		if n != int64(from+i) {
			r.t.Fatalf("got %d in the place of %d", n, from+i)
		}
	}
}

func (r *testReader) catchUp() {
	r.t.Helper()
	r.rows.Reset()
	if must(r.t, r.until("the end", func(err error) bool { return errors.Is(err, connector.ErrNothingYet) })); r.rows.Len() > 0 {
		r.t.Fatalf("got %v, want nothing", r.rows.Columns[0].Ints)
	}
}

func (r *testReader) failure() error {
	r.t.Helper()
	return r.until("an error", func(error) bool { return false })
}

func (r *testReader) leave() []byte {
	must(r.t, r.Close())
	return r.Position()
}

func TestEachSplitIsReadInOrderAndResumesAnywhere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{})
	for n := 0; n < 6000; n += 100 {
		r.send("s.0.a", n, n+100)
		r.send("s.1.b", n, n+100)
	}
	source := r.source(`, subjects: "s.{partition}.>", partitions: 2`)
	splits, err := source.Discover()
	if must(t, err); !slices.Equal(splits, []string{"s.0.>", "s.1.>"}) {
		t.Fatalf("got the splits %q", splits)
	}
	for _, split := range splits {
		var at []byte
		for _, span := range [][2]int{{0, 1}, {1, 100}, {100, 2500}, {2500, 6000}} {
			reader := source.split(split, at)
			reader.want(span[0], span[1])
			connectortest.Eventually(t, "the backlog", func() bool { return source.Backlog() == int64(6000-span[1]) })
			at = reader.leave()
		}
		reader := source.split(split, at)
		reader.catchUp()
		reader.leave()
	}
	r.persist("the consumers to go", func(ctx context.Context) error {
		if info, err := stream.Info(ctx); err != nil || info.State.Consumers > 0 {
			return errors.New("not yet")
		}
		return nil
	})
}

func TestASplitStartsAtTheEarliestTheLatestOrATime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{MaxMsgs: 25})
	r.send("s.a", 0, 30)
	must(t, stream.DeleteMsg(t.Context(), 8))
	twentieth, err := stream.GetMsg(t.Context(), 21)
	must(t, err)
	earliest, latest, timed := r.source(""), r.source(", start: latest"), r.source(", start: "+twentieth.Time.Format(time.RFC3339Nano))
	unread := latest.split(">", nil).leave()
	r.send("s.a", 30, 32) // The stream drops another of its oldest, which nobody has begun to read.

	fromStart := earliest.split(">", nil)
	fromStart.want(6, 7)
	fromStart.want(8, 32)
	timed.split(">", nil).want(20, 32)
	latest.split(">", nil).want(30, 32)
	r.source(", start: latest").split(">", unread).want(30, 32)
}

func TestRemovedMessagesAreAnErrorUnlessTheJobSkipsThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		remove    func(*rig, js.Stream)
		complaint string
		resumesAt int
	}{
		"purged":          {func(r *rig, s js.Stream) { must(r.t, s.Purge(r.t.Context())) }, "messages 16 to 30 of stream S were purged", 100},
		"past the limits": {func(r *rig, _ js.Stream) { r.send("s.other", 0, 30) }, "or passed its limits", 10},
		"purged by subject": {
			func(r *rig, s js.Stream) { must(r.t, s.Purge(r.t.Context(), js.WithPurgeSubject("s.a"))) }, "message 16 of stream S was deleted", 100,
		},
		"made again": {func(r *rig, _ js.Stream) {
			must(r.t, r.DeleteStream(r.t.Context(), "S"))
			r.add(js.StreamConfig{})
			r.send("s.a", 60, 100)
		}, "deleted, and made again", 60},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			stream := r.add(js.StreamConfig{MaxMsgs: 40})
			r.send("s.other", 0, 10)
			r.send("s.a", 0, 20)
			reader := r.source("").split("s.a", nil)
			reader.want(0, 5)
			at := reader.leave()
			c.remove(r, stream)
			wantPermanent(t, r.source("").split("s.a", at).failure(), c.complaint, "on-data-loss: skip")

			reader = r.source(", on-data-loss: skip").split("s.a", at)
			if c.resumesAt == 100 {
				r.send("s.a", 100, 110)
			}
			reader.want(c.resumesAt, c.resumesAt+10)
		})
	}
}

func TestAPurgeAheadOfASlowReaderIsAnErrorAfterTheRowsBeforeIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{})
	r.send("s.a", 0, 20_000)
	source := r.source("")
	reader := source.split(">", nil)
	reader.want(0, 1)
	connectortest.Eventually(t, "the whole backlog", func() bool { return source.Backlog() == 19_999 })
	must(t, stream.Purge(t.Context()))
	r.send("s.a", 20_000, 20_001)
	wantPermanent(t, reader.failure(), "to 20000 of stream S were purged")
	if read := reader.rows.Len(); read > queuedMessages+2*pullMessages || reader.rows.Columns[0].Ints[read-1] != int64(read-1) {
		t.Errorf("%d rows were read, up to %d", read, reader.rows.Columns[0].Ints[read-1])
	}
}

func TestADeletedStreamIsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add(js.StreamConfig{})
	reader := r.source("").split(">", nil)
	reader.catchUp()
	must(t, r.DeleteStream(t.Context(), "S"))
	wantPermanent(t, reader.failure(), "has no stream S")
}

func TestAQuietSplitKeepsAheadOfTheStreamsLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{})
	r.send("s.a", 0, 1)
	r.send("s.busy", 0, 99)
	reader := r.source("").split("s.a", nil)
	must(t, reader.until("the position to pass the other subject", func(error) bool {
		at, _ := decodePosition(reader.Position())
		return at.Sequence == 100
	}))
	at := reader.leave()
	must(t, stream.Purge(t.Context()))
	r.send("s.a", 1, 2)
	r.source("").split("s.a", at).want(1, 2)
}

func TestAnOutageIsShownAndIsNoSilence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add(js.StreamConfig{})
	r.send("s.a", 0, 10)
	source := r.source("")
	reader := source.split(">", nil)
	reader.want(0, 10)
	r.stop(0)
	connectortest.Eventually(t, "a reason", func() bool { return strings.Contains(source.env.Reason(), "cannot be reached") })
	reader.rows.Reset()
	if err := reader.Read(reader.rows, 1); !errors.Is(err, connector.ErrFetching) {
		t.Errorf("during the outage a read says %v", err)
	}
	r.start(0)
	r.persist("a publication", func(ctx context.Context) error {
		_, err := r.Publish(ctx, "s.a", []byte(`{"n":10}`), js.WithMsgID("once"))
		return err
	})
	reader.want(10, 11)
	connectortest.Eventually(t, "the reason to go", func() bool { return source.env.Reason() == "" })
}

func TestBadMessagesAreRejectedAloneAndFactsAreColumns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add(js.StreamConfig{})
	for _, data := range []string{`{"n":1}`, `{"n":`, "{\"n\":2,\"x\":\"\xff\"}", `{"n":3,"x":"` + strings.Repeat("x", 5<<20) + `"}`, "", `{"n":4}`} {
		message := &nats.Msg{Subject: "s.a", Data: []byte(data)}
		if data == `{"n":4}` {
			message.Header = nats.Header{"Trace": {"t4"}}
		}
		_, err := r.PublishMsg(t.Context(), message)
		must(t, err)
	}
	source, err := openSource(t, r.url, "", "n BIGINT, stream STRING METADATA, subject STRING METADATA, sequence BIGINT METADATA, "+
		"trace STRING FROM 'header.Trace' METADATA", nil)
	must(t, err)
	reader := source.split(">", nil)
	must(t, reader.until("two rows", func(error) bool { return reader.rows.Len() == 2 }))
	const want = "1,S,s.a,1,\n4,S,s.a,6,t4\n"
	if got := format.NewEncoder(jobspec.CSV, source.records.Schema()).AppendRows(nil, reader.rows); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for i, cause := range []string{"cut off", "not valid UTF-8", "raise the source's max-size", "is empty"} {
		bad := reader.bad[i]
		if !strings.Contains(bad.Err.Error(), cause) || bad.Position != fmt.Sprintf("stream S, sequence %d, subject s.a", i+2) || len(bad.Raw) > 1<<10 {
			t.Errorf("got %v at %s with %d bytes, want %q", bad.Err, bad.Position, len(bad.Raw), cause)
		}
	}
}

func TestASourceRefusesAStreamThatItCannotReadAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := openSource(t, r.url, "", "n BIGINT", nil)
	wantPermanent(t, err, "has no stream S", "nats stream add S")
	r.add(js.StreamConfig{Retention: js.WorkQueuePolicy})
	_, err = openSource(t, r.url, "", "n BIGINT", nil)
	wantPermanent(t, err, "WorkQueue retention")
	must(t, r.DeleteStream(t.Context(), "S"))
	r.add(js.StreamConfig{})
	_, err = openSource(t, r.url, ", subjects: [s.a, t.b]", "n BIGINT", nil)
	wantPermanent(t, err, `none of which matches "t.b"`)
}

func TestAReplicaWithoutALeaderIsNotBelieved(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t)
	r.add(js.StreamConfig{})
	source, err := openSource(t, strings.Split(r.url, ",")[0], "", "n BIGINT", nil)
	must(t, err)
	r.stop(1)
	r.stop(2)
	connectortest.Eventually(t, "the last server to miss the others", func() bool {
		stream, err := source.watch.look(t.Context())
		if err == nil && stream.Cluster.Leader == "" {
			t.Fatal("a replica's own state was taken for the stream's")
		}
		return err != nil && (strings.Contains(err.Error(), "has no leader") || strings.Contains(err.Error(), "temporarily unavailable"))
	})
}

func TestHeadersCountTowardsWhatIsReadAhead(t *testing.T) {
	q := newQueue()
	q.put(chunk{messages: []format.Message{{Headers: headers{"Large": {strings.Repeat("x", queuedBytes)}}}}}, 0)
	if q.awaitRoom(t.Context(), 0) {
		t.Error("the queue has room behind a header of its whole size")
	}
}
