package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

// shelf is a destination in memory, whose records are the rows' texts.
type shelf struct {
	away atomic.Bool
	// cramped makes it take two records at a time.
	cramped bool
	// roundTrip is how long each call of Send takes.
	roundTrip time.Duration
	mu        sync.Mutex
	marks     map[outbox.Lane]outbox.Mark
	records   []string
}

func (*shelf) Check(context.Context) error { return nil }
func (*shelf) Close() error                { return nil }

func (*shelf) Encode(into *outbox.Records, rows *batch.Batch) error {
	for row := range rows.Len() {
		into.Add(rows.Columns[0].Bytes(row))
	}
	return nil
}

func (s *shelf) Deliver(ctx context.Context, parcel outbox.Parcel) error {
	done, err := parcel.Delivered(s.marks[parcel.Lane], "the shelf")
	if err != nil || done == len(parcel.Records) {
		return err
	}
	if _, err = s.Send(ctx, parcel.Records[done:]); err == nil {
		s.marks[parcel.Lane] = parcel.After(len(parcel.Records))
	}
	return err
}

func (s *shelf) Send(_ context.Context, records [][]byte) (int, error) {
	if time.Sleep(s.roundTrip); s.away.Load() {
		return 0, errors.New("the shelf is away")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, record := range records {
		if s.cramped && i == 2 {
			return i, errors.New("the shelf is full for now")
		}
		s.records = append(s.records, fmt.Sprintf("%.5s", record))
	}
	return len(records), nil
}

func (s *shelf) want(t *testing.T, records ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.records, records) {
		t.Fatalf("the shelf has %q, want %q", s.records, records)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type attempt struct {
	*outbox.Sink
	t      *testing.T
	env    *connectortest.Env
	writer connector.Writer
}

func newShelf() *shelf { return &shelf{marks: map[outbox.Lane]outbox.Mark{}} }

func (s *shelf) attempt(t *testing.T, deployment protocol.DeploymentID, delivery jobspec.Delivery) attempt {
	a := attempt{t: t, env: connectortest.NewEnv(t, nil)}
	a.Sink = outbox.NewSink(s, delivery, connector.Attempt{Run: protocol.Run{Job: "j", Token: "r"}, Vertex: "out", Deployment: deployment}, a.env.Env)
	t.Cleanup(func() { must(t, a.Close()) })
	var err error
	a.writer, err = a.Open(3)
	must(t, err)
	return a
}

func (a attempt) write(texts ...string) {
	rows := batch.New(batch.Schema{{Type: batch.Type{Kind: batch.String}}})
	for _, text := range texts {
		rows.Columns[0].AppendBytes([]byte(text))
	}
	must(a.t, a.writer.Write(rows))
}

func (a attempt) prepare(texts ...string) [][]byte {
	a.write(texts...)
	prepared, err := a.writer.Prepare()
	if must(a.t, err); prepared == nil {
		return nil
	}
	must(a.t, prepared.Sync())
	return [][]byte{prepared.Commit}
}

func TestRowsLeaveOnlyWhenCommittedAndOnlyOnce(t *testing.T) {
	s := newShelf()
	old, next := s.attempt(t, 1, jobspec.ExactlyOnce), s.attempt(t, 2, jobspec.ExactlyOnce)
	first, second := old.prepare("a", ""), old.prepare("c")
	old.prepare("never")
	s.want(t)
	must(t, old.Commit(first))
	must(t, next.Recover(slices.Concat(first, second)))
	must(t, next.Commit(next.prepare("d")))
	must(t, old.Commit(second))
	if s.want(t, "a", "", "c", "d"); next.prepare() != nil {
		t.Error("there is something to commit with no rows")
	}
	for _, damaged := range [][]byte{first[0][:len(first[0])-2], []byte("\x01/out/part-1")} {
		if err := next.Recover([][]byte{damaged}); !connector.IsPermanent(err) {
			t.Errorf("recovering %q gives %v", damaged, err)
		}
	}
}

func TestALostMarkStopsAllButAtLeastOnce(t *testing.T) {
	s := newShelf()
	old := s.attempt(t, 1, jobspec.ExactlyOnce)
	must(t, old.Commit(old.prepare("a")))
	waiting := old.prepare("b")
	clear(s.marks)
	if err := s.attempt(t, 2, jobspec.ExactlyOnce).Recover(waiting); !connector.IsPermanent(err) || !strings.Contains(err.Error(), "the shelf has lost") {
		t.Fatalf("got %v", err)
	}
	loose := s.attempt(t, 2, jobspec.AtLeastOnce)
	must(t, loose.Recover(waiting))
	if loose.prepare("c") != nil {
		t.Error("at least once, there is something to commit")
	}
	s.want(t, "a", "b", "c")
}

func TestAtLeastOnceGoesOnFromWhatHasArrived(t *testing.T) {
	s := newShelf()
	s.cramped = true
	s.attempt(t, 1, jobspec.AtLeastOnce).prepare("a", "b", "c", "d", "e")
	s.want(t, "a", "b", "c", "d", "e")
}

func TestAtLeastOnceSharesARoundTripAmongSmallBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf()
		s.roundTrip = time.Second
		a, began := s.attempt(t, 1, jobspec.AtLeastOnce), time.Now()
		var want []string
		for i := range 3000 {
			want = append(want, fmt.Sprint(i))
			a.write(want[i])
		}
		time.Sleep(2*s.roundTrip + time.Millisecond) // They leave without a barrier.
		if s.want(t, want...); time.Since(began) > 5*s.roundTrip {
			t.Errorf("they took %s", time.Since(began))
		}
	})
}

func TestAtLeastOnceHoldsLittleAndPassesNoBarrierWhileItsDestinationIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf()
		s.away.Store(true)
		a, large := s.attempt(t, 1, jobspec.AtLeastOnce), strings.Repeat("x", 1<<20)
		var written atomic.Int64
		var task sync.WaitGroup
		task.Go(func() {
			for ; written.Load() < 5; written.Add(1) {
				a.write(large)
			}
		})
		if time.Sleep(time.Hour); written.Load() != 2 || a.env.Reason() != "the shelf is away" {
			t.Errorf("%d rows were taken, and the reason is %q", written.Load(), a.env.Reason())
		}
		s.away.Store(false)
		task.Wait()
		a.prepare()
		s.want(t, slices.Repeat([]string{"xxxxx"}, 5)...)

		s.away.Store(true)
		a.write("lost")
		time.AfterFunc(time.Hour, a.env.Stop)
		if _, err := a.writer.Prepare(); err == nil {
			t.Error("a barrier has passed a row that was not sent")
		}
		must(t, a.writer.Close())
	})
}

func TestASinkFillsWhileItsDestinationIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf()
		a, half := s.attempt(t, 1, jobspec.ExactlyOnce), strings.Repeat("x", outbox.Capacity/2)
		wantFill := func(want connector.Fill) {
			t.Helper()
			if got := a.writer.(connector.Holder).Fill(); got != want {
				t.Fatalf("the fill is %d, want %d", got, want)
			}
		}
		a.write(half)
		wantFill(connector.Crowded)
		first := a.prepare()
		wantFill(connector.Roomy)
		second := a.prepare(half)
		wantFill(connector.Full)

		s.away.Store(true)
		outcome := make(chan error)
		go func() { outcome <- a.Commit(first) }()
		if time.Sleep(time.Hour); a.env.Reason() != "the shelf is away" {
			t.Errorf("the reason is %q", a.env.Reason())
		}
		s.away.Store(false)
		must(t, <-outcome)
		wantFill(connector.Roomy)

		s.away.Store(true)
		go func() { outcome <- a.Commit(second) }()
		time.Sleep(time.Minute)
		if a.env.Stop(); <-outcome == nil {
			t.Error("a commit that was given up has succeeded")
		}
		s.want(t, "xxxxx")
	})
}
