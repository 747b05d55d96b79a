package operatortest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/plan"
)

// EventColumns are those of an Event. If n is NULL, so are word, price and ratio.
const EventColumns = "serial BIGINT, k BIGINT, ts TIMESTAMP, n BIGINT, word STRING, price DECIMAL(24,2), ratio DOUBLE"

// Null is the Key or the N that stands for NULL.
const Null = -99

const null = "NULL"

// Event is a row as a naive model sees it.
type Event struct {
	Serial, Key, At, N int64
	// Input is 1 for a join's right one.
	Input int
	// Horizon is the watermark of the event's split when the event was read.
	Horizon int64
}

// Word is a value of varying length, in another order than N.
func (e Event) Word() string { return strings.Repeat(string(rune('a'+e.N*e.N%5)), int(1+(e.N+20)%4*6)) }

// Cents is the unscaled price.
func (e Event) Cents() int64 { return e.N * 101 }

// Ratio sums exactly, in any order.
func (e Event) Ratio() float64 { return float64(e.N) / 4 }

// AppendTo adds the event to a batch of the EventColumns.
func (e Event) AppendTo(rows *batch.Batch, timed bool) {
	for i, value := range []int64{e.Serial, e.Key, e.At, e.N} {
		if value == Null && i != 2 {
			rows.Columns[i].AppendNull()
		} else {
			rows.Columns[i].AppendInt(value)
		}
	}
	if word, price, ratio := &rows.Columns[4], &rows.Columns[5], &rows.Columns[6]; e.N == Null {
		word.AppendNull()
		price.AppendNull()
		ratio.AppendNull()
	} else {
		word.AppendBytes([]byte(e.Word()))
		price.AppendDecimal(decimal.Of(e.Cents()))
		ratio.AppendFloat(e.Ratio())
	}
	if timed && e.At <= e.Horizon {
		rows.SetMark(len(rows.Times), e.Horizon)
	}
	if timed {
		rows.Times = append(rows.Times, e.At)
	}
}

// Show returns a Key or an N as [Text] does.
func Show(value int64) string {
	if value == Null {
		return null
	}
	return fmt.Sprint(value)
}

// String returns the event as [Text] does, without an event time.
func (e Event) String() string {
	if e.N == Null {
		return fmt.Sprint(e.Serial, " ", Show(e.Key), " ", e.At, " NULL NULL NULL NULL")
	}
	return fmt.Sprintf("%d %s %d %d %s %.2f %v", e.Serial, Show(e.Key), e.At, e.N, e.Word(), float64(e.Cents())/100, e.Ratio())
}

// DrawEvents returns one split's events, shuffled around 1970, of which some may be more than its max-delay behind.
func DrawEvents(t *rapid.T, inputs int) []Event {
	count := rapid.SampledFrom([]int{120, 8, 40}).Draw(t, "events")
	pace := rapid.SampledFrom([]int{1, 0, 4}).Draw(t, "pace")
	disorder := rapid.SampledFrom([]int64{12, 0, 60}).Draw(t, "disorder")
	maxDelay := rapid.SampledFrom([]int64{disorder / 3, disorder, 0}).Draw(t, "max-delay")
	events, horizon := make([]Event, count), batch.BeginningOfTime
	for i := range events {
		e := Event{
			Serial: int64(i), Key: rapid.SampledFrom([]int64{1, 2, 3, Null}).Draw(t, "key"), Horizon: horizon,
			At:    int64(i*pace) - 10 - rapid.Int64Range(0, disorder).Draw(t, "delay"),
			N:     rapid.Int64Range(-13, 15).Draw(t, "n"),
			Input: rapid.IntRange(0, inputs-1).Draw(t, "input"),
		}
		if e.N > 13 {
			e.N = Null
		}
		events[i], horizon = e, max(horizon, e.At-maxDelay-1)
	}
	return events
}

// Play feeds events in batches of random sizes, among barriers, restores and watermarks that lag at random.
func (r *Rig) Play(t *rapid.T, events []Event) {
	rows, watermark := batch.New(r.vertex.Input), batch.BeginningOfTime
	for i, e := range events {
		e.AppendTo(rows, r.vertex.Timed)
		action := rapid.IntRange(0, 11).Draw(t, "action")
		if i+1 < len(events) && events[i+1].Input == e.Input && action > 5 {
			continue
		}
		r.Feed(e.Input, rows)
		rows.Reset()
		switch {
		case action == 1:
			r.Seal()
		case action == 2:
			r.Restore(rapid.IntRange(1, 3).Draw(t, "parallelism"))
		case action%3 == 0 && r.vertex.Timed && i+1 < len(events):
			if next := events[i+1].Horizon - rapid.SampledFrom([]int64{0, 1, 9}).Draw(t, "lag"); next > watermark {
				watermark = next
				r.Advance(watermark)
			}
		}
	}
	r.Advance(batch.EndOfTime)
}

// FeedEvents feeds one batch of the first input.
func (r *Rig) FeedEvents(events ...Event) {
	rows := batch.New(r.vertex.Input)
	for _, e := range events {
		e.AppendTo(rows, r.vertex.Timed)
	}
	r.Feed(0, rows)
}

// EventVertex is Vertex for the EventColumns.
func EventVertex(t rapid.TB, timed bool, format string, args ...any) *plan.Vertex {
	t.Helper()
	return Vertex(t, EventColumns, timed, fmt.Sprintf(format, args...))
}

// WantRows compares rows in any order.
func WantRows(t rapid.TB, what string, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Fatalf("the %s differ (-want +got):\n%s", what, diff)
	}
}

// WantFlatState fails if ten times the input, whose keys come and go, leaves an operator with much more state.
func (r *Rig) WantFlatState(inputs int) {
	r.t.Helper()
	const batches, batchRows = 30, 100
	r.Discard = true
	var peaks [2]int
	rows := batch.New(r.vertex.Input)
	for i := range int64(10 * batches * batchRows) {
		at := i / 10
		Event{Serial: i, Key: i/500*7 + i%7, At: at, N: i % 13, Horizon: batch.BeginningOfTime}.AppendTo(rows, r.vertex.Timed)
		if rows.Len() < batchRows {
			continue
		}
		for input := range inputs {
			r.Feed(input, rows)
		}
		rows.Reset()
		if r.Tick(at); r.vertex.Timed {
			r.Advance(at - 1)
		}
		if i/batchRows%5 == 0 {
			r.Seal()
		}
		_, size := r.StateSize()
		part := min(1, i/(batches*batchRows))
		peaks[part] = max(peaks[part], size)
	}
	if r.Emitted == 0 || peaks[0] == 0 || peaks[1] > 2*peaks[0] {
		r.t.Fatalf("the state peaks at %d bytes in the first tenth of the input, and at %d later; %d rows came out", peaks[0], peaks[1], r.Emitted)
	}
}
