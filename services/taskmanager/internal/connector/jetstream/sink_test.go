package jetstream

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

// forgetful is the shortest de-duplication window that the server allows.
const forgetful = 100 * time.Millisecond

// valve is a dialer whose connections pass so many bytes in all, and then stand still until it is opened.
type valve struct {
	allowance       atomic.Int64
	reached, opened chan struct{}
	reach           sync.Once
	// see, if set, is shown what is about to be written.
	see atomic.Pointer[func([]byte)]
}

func newValve() *valve {
	v := &valve{reached: make(chan struct{}), opened: make(chan struct{})}
	v.allowance.Store(1 << 60)
	return v
}

func (v *valve) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return valveConn{conn, v}, err
}

type valveConn struct {
	net.Conn
	valve *valve
}

func (c valveConn) SetWriteDeadline(time.Time) error { return nil }

func (c valveConn) Write(data []byte) (int, error) {
	if see := c.valve.see.Load(); see != nil {
		(*see)(data)
	}
	left := c.valve.allowance.Add(-int64(len(data)))
	if left >= 0 {
		return c.Conn.Write(data)
	}
	first, err := c.Conn.Write(data[:max(0, int64(len(data))+left)])
	if err != nil {
		return first, err
	}
	c.valve.reach.Do(func() { close(c.valve.reached) })
	<-c.valve.opened
	rest, err := c.Conn.Write(data[first:])
	return first + rest, err
}

type testSink struct {
	*destination
	t     *testing.T
	env   *connectortest.Env
	valve *valve
	input batch.Schema
}

// openSink takes the rest of a sink, from its subject on. Its rows are n BIGINT and text STRING.
func (r *rig) openSink(rest string) (testSink, error) {
	job := fmt.Sprintf("name: j\nvertices:\n- {id: in, source: {generator: {sequence: {select: \"i AS n, 'x' AS text\"}}}}\n"+
		"- {id: out, input: in, sink: {jetstream: {url: %q, format: json, subject: %s}}", r.url, rest)
	vertex := connectortest.Vertex(r.t, job, "out")
	s := testSink{t: r.t, env: connectortest.NewEnv(r.t, nil), valve: newValve(), input: vertex.Input}
	var err error
	s.destination, err = newDestination(vertex, s.env.Env)
	must(r.t, err)
	s.client.options = append(s.client.options, nats.SetCustomDialer(s.valve))
	r.t.Cleanup(func() { must(r.t, s.Close()) })
	return s, s.env.Retry(r.t.Context(), func() error { return s.Check(r.t.Context()) })
}

func (r *rig) sink() testSink {
	r.t.Helper()
	s, err := r.openSink("s.out}")
	must(r.t, err)
	return s
}

func (s testSink) deliver(parcel outbox.Parcel) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), connectortest.Patience)
	defer cancel()
	return s.env.Retry(ctx, func() error { return s.Deliver(ctx, parcel) })
}

// freezeIn begins a delivery that stops after so many bytes. The function that it returns lets it go on, and waits for its end.
func (s testSink) freezeIn(parcel outbox.Parcel, afterBytes int) (thaw func() error) {
	s.valve.allowance.Store(int64(afterBytes))
	outcome := make(chan error, 1)
	go func() { outcome <- s.deliver(parcel) }()
	select {
	case <-s.valve.reached:
	case err := <-outcome:
		outcome <- err
	}
	thaw = sync.OnceValue(func() error {
		close(s.valve.opened)
		return <-outcome
	})
	s.t.Cleanup(func() { _ = thaw() })
	return thaw
}

// parcelOf has the numbers from one up to another, for the subjects s.SUBTASK.0 and s.SUBTASK.1 in turn.
func parcelOf(subtask, from, to int) outbox.Parcel {
	parcel := outbox.Parcel{
		Lane: outbox.Lane{Run: protocol.Run{Job: "job", Token: "run"}, Vertex: "out", Subtask: subtask}, From: outbox.Mark{Deployment: 1, Records: int64(from)},
	}
	for n := from; n < to; n++ {
		parcel.Records = append(parcel.Records, fmt.Appendf(nil, "s.%d.%d %d", subtask, n%2, n))
	}
	return parcel
}

func (r *rig) wantNumbers(subtask, count int) {
	r.t.Helper()
	messages := r.contents(fmt.Sprintf("s.%d.*", subtask))
	for i, message := range messages {
		if string(message.Data()) != fmt.Sprint(i) {
			r.t.Fatalf("message %d of subtask %d is %s", i, subtask, message.Data())
		}
	}
	if len(messages) != count {
		r.t.Fatalf("subtask %d has %d messages in the stream, want %d", subtask, len(messages), count)
	}
}

// chatter publishes to another subject of the stream until the test ends.
func (r *rig) chatter() {
	var routine sync.WaitGroup
	r.t.Cleanup(routine.Wait)
	routine.Go(func() {
		for r.t.Context().Err() == nil {
			_, _ = r.Publish(r.t.Context(), "s.chatter", nil)
		}
	})
}

func TestAStreamGetsItsRowsOnceAndNothingElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{})
	sink := r.sink()
	later := parcelOf(0, 5000, 5010)
	later.From = outbox.Mark{Deployment: 2}
	for _, parcel := range []outbox.Parcel{parcelOf(0, 0, 1), parcelOf(0, 0, 1), parcelOf(0, 1, 5000), parcelOf(0, 0, 1), later, parcelOf(0, 1, 5000), later} {
		must(t, sink.deliver(parcel))
	}
	if r.wantNumbers(0, 5010); len(r.contents(">")) != 5010 {
		t.Error("the stream holds more than the rows")
	}
	must(t, stream.Purge(t.Context()))
	must(t, r.sink().deliver(later))
	r.wantNumbers(0, 0)
}

func TestAFrozenWriterAndItsSuccessorsRepeatNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start        func(*testing.T) *rig
		atomic, busy bool
		size         int
	}{
		"on one server":                   {newRig, false, false, 200},
		"on one server, with a publisher": {newRig, false, true, 200},
		"on one server, in batches":       {newRig, true, false, 200},
		"in a cluster":                    {newClusterRig, false, false, 40},
		"in a cluster, in batches":        {newClusterRig, true, false, 200},
		"in batches, with a publisher":    {newClusterRig, true, true, 200},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, size := c.start(t), c.size
			if r.add(js.StreamConfig{Duplicates: forgetful, AllowAtomicPublish: c.atomic}); c.busy {
				r.chatter()
			}
			const rounds = 20
			random, successor := rand.New(rand.NewPCG(1, 2)), r.sink()
			for round := range rounds {
				parcel := parcelOf(0, round*size, (round+1)*size)
				// The first rounds stop before the chain, the others in or after it.
				first := r.sink().freezeIn(parcel, random.IntN(100+round*round*size/2))
				second := r.sink().freezeIn(parcel, random.IntN(150*size))
				var race errgroup.Group
				if round%2 == 0 {
					race.Go(first)
				}
				must(t, successor.deliver(parcel))
				race.Go(first)
				race.Go(second)
				must(t, race.Wait())
			}
			r.wantNumbers(0, rounds*size)
		})
	}
}

func TestAFirstMessageOfItsSubjectStaysDeadOnceItsTwinHasAgedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{Duplicates: forgetful})
	frozen, parcel := r.sink(), parcelOf(0, 0, 50)
	stopped, thaw := make(chan struct{}), make(chan struct{})
	overtake, freeze := sync.OnceFunc(func() { r.send("s.other", 0, 1) }), sync.OnceFunc(func() { close(stopped); <-thaw })
	frozen.valve.see.Store(new(func(data []byte) {
		if _, head, found := bytes.Cut(data, []byte("HPUB s.0.0")); found && bytes.Contains(head, []byte(js.ExpectedLastSubjSeqHeader+": 0")) {
			freeze()
		} else if found {
			overtake()
		}
	}))
	var delivery errgroup.Group
	delivery.Go(func() error { return frozen.deliver(parcel) })
	<-stopped
	must(t, r.sink().deliver(parcel))
	r.wantNumbers(0, 50)
	must(t, stream.Purge(t.Context()))
	time.Sleep(freshSubjectTime)
	close(thaw)
	must(t, delivery.Wait())
	r.wantNumbers(0, 0)
}

func TestSubtasksShareAStreamWithEachOtherAndWithPublishers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add(js.StreamConfig{})
	r.chatter()
	var subtasks errgroup.Group
	for subtask := range 4 {
		sink := r.sink()
		subtasks.Go(func() error { return sink.deliver(parcelOf(subtask, 0, 3000)) })
	}
	must(t, subtasks.Wait())
	for subtask := range 4 {
		r.wantNumbers(subtask, 3000)
	}
}

func TestDeliveryOutlastsTheLeaderOfItsStream(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t)
	stream := r.add(js.StreamConfig{Duplicates: forgetful, AllowAtomicPublish: true})
	reader := r.source("").split("s.1.*", nil)
	r.send("s.1.0", 0, 100)
	reader.want(0, 100)
	thaw := r.sink().freezeIn(parcelOf(0, 0, 3000), 200_000)
	info, err := stream.Info(t.Context())
	must(t, err)
	r.stop(int(info.Cluster.Leader[1] - '0'))
	must(t, thaw())
	r.wantNumbers(0, 3000)
	r.persist("a publication", func(ctx context.Context) error {
		_, err := r.Publish(ctx, "s.1.0", []byte(`{"n":100}`))
		return err
	})
	reader.want(100, 101)
}

func TestAnInterruptedChainIsMeasuredThoughMostOfItHasGone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add(js.StreamConfig{MaxMsgsPerSubject: 1})
	parcel := parcelOf(0, 0, 1000)
	r.sink().freezeIn(parcel, 50_000)
	must(t, r.sink().deliver(parcel))
	info, err := r.sink().client.streamInfo(t.Context(), "S", infoRequest{})
	if must(t, err); info.State.LastSeq != 1000 {
		t.Errorf("the stream has stored %d messages", info.State.LastSeq)
	}
}

func TestWhatCannotBeKnownIsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream := r.add(js.StreamConfig{})
	r.sink().freezeIn(parcelOf(0, 0, 1000), 50_000)
	connectortest.Eventually(t, "a part of the chain", func() bool { return len(r.contents(">")) > 0 })
	r.send("s.other", 0, 1)
	must(t, stream.Purge(t.Context()))
	wantPermanent(t, r.sink().deliver(parcelOf(0, 0, 1000)), "has dropped the messages", "delivery: at-least-once")

	running := r.sink()
	must(t, running.deliver(parcelOf(1, 0, 10)))
	must(t, r.DeleteKeyValue(t.Context(), "neap-progress"))
	wantPermanent(t, running.deliver(parcelOf(1, 10, 20)), "has been deleted", "delivery: at-least-once")
	wantPermanent(t, r.sink().deliver(parcelOf(1, 10, 20)), "bucket neap-progress", "has lost its record")
}

func TestAFullStreamBlocksTheSinkUntilItHasRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	config := r.add(js.StreamConfig{MaxMsgs: 50, Discard: js.DiscardNew}).CachedInfo().Config
	sink := r.sink()
	var delivery errgroup.Group
	delivery.Go(func() error { return sink.deliver(parcelOf(0, 0, 100)) })
	connectortest.Eventually(t, "a reason", func() bool { return strings.Contains(sink.env.Reason(), "maximum messages exceeded") })
	config.MaxMsgs = -1
	_, err := r.UpdateStream(t.Context(), config)
	must(t, err)
	must(t, delivery.Wait())
	r.wantNumbers(0, 100)
}

func (s testSink) encode(texts ...*string) ([][]byte, error) {
	rows := batch.New(s.input)
	for n, text := range texts {
		if rows.Columns[0].AppendInt(int64(n)); text == nil {
			rows.Columns[1].AppendNull()
		} else {
			rows.Columns[1].AppendBytes([]byte(*text))
		}
	}
	var records outbox.Records
	err := s.Encode(&records, rows)
	return records.List(), err
}

func TestAValueIsOneTokenOfItsSubject(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add(js.StreamConfig{Retention: js.WorkQueuePolicy, Subjects: []string{"s.*.*"}})
	sink, err := r.openSink(`"s.{text}.n-{n}"}, delivery: at-least-once`)
	must(t, err)
	values := []*string{new("Zürich"), new("a.b"), new("*"), new(">"), new("a b\r\nPUB x 0\u00a0"), new("%2E"), new("$SYS"), new(""), nil}
	records, err := sink.encode(values...)
	must(t, err)
	_, err = sink.Send(t.Context(), records)
	must(t, err)
	stream, err := r.Stream(t.Context(), "S")
	must(t, err)
	for n, token := range []string{"Zürich", "a%2Eb", "%2A", "%3E", "a%20b%0D%0APUB%20x%200%C2%A0", "%252E", "%24SYS", "%EMPTY", "%NULL"} {
		message, err := stream.GetMsg(t.Context(), uint64(n+1))
		if must(t, err); message.Subject != fmt.Sprintf("s.%s.n-%d", token, n) || !strings.HasPrefix(string(message.Data), fmt.Sprintf(`{"n":%d,"text":`, n)) {
			t.Errorf("got %s on %s, want the token %s", message.Data, message.Subject, token)
		}
	}
}

func TestASinkRefusesWhatItsStreamWould(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := r.openSink("s.out}")
	wantPermanent(t, err, "no stream", "nats stream add")

	r.add(js.StreamConfig{Subjects: []string{"s.out", "s.eu.>", "t.*"}, MaxMsgSize: 4000})
	_, err = r.CreateStream(t.Context(), js.StreamConfig{Name: "Q", Subjects: []string{"s.queue"}, Retention: js.InterestPolicy})
	must(t, err)
	_, err = r.openSink("s.queue}")
	wantPermanent(t, err, "Interest retention", "at-least-once")
	_, err = r.openSink(`"s.{text}"}`)
	wantPermanent(t, err, `go to the streams ["Q" "S"]`)
	_, err = r.CreateKeyValue(t.Context(), js.KeyValueConfig{Bucket: "brief", TTL: time.Hour})
	must(t, err)
	_, err = r.openSink("s.out, progress-bucket: brief}")
	wantPermanent(t, err, "has a TTL")

	for subject, c := range map[string]struct{ text, complaint string }{
		"s.out":        {strings.Repeat("x", 3900), "stream S takes 4000"},
		`"s.{text}.x"`: {"us", "a row has s.us.x"},
		`"t.{text}"`:   {strings.Repeat(".", 400), "the limit is 1024"},
	} {
		sink, err := r.openSink(subject + "}")
		must(t, err)
		if _, err := sink.encode(new("eu"), &c.text); err == nil || !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("%s: got %v, want %q", subject, err, c.complaint)
		}
	}
	// The largest row that is let through fits, with the headers of a chain.
	sink := r.sink()
	records, err := sink.encode(new(strings.Repeat("x", 4000-headerRoom-17)), new(strings.Repeat("x", 4000-headerRoom-17)))
	must(t, err)
	parcel := parcelOf(0, 0, 0)
	parcel.Records = records
	must(t, sink.deliver(parcel))
}

func TestASubjectGuardsAChainOnlyIfAgeAndSizeAloneRemoveItsMessages(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i, config := range []js.StreamConfig{{}, {MaxMsgsPerSubject: 5}, {AllowMsgTTL: true}, {AllowRollup: true}} {
		stream := r.add(config)
		r.send("s.other", 0, 1)
		info, err := stream.Info(t.Context())
		must(t, err)
		overtaken := courier{client: r.sink().client, stream: "S", parcel: parcelOf(0, 0, 1), setbacks: 1}
		_, guard, err := overtaken.aim(t.Context(), info)
		if must(t, err); guard.isLoose() != (i == 0) {
			t.Errorf("stream %d is guarded by %s", i, guard.header)
		}
		must(t, r.DeleteStream(t.Context(), "S"))
	}
}
