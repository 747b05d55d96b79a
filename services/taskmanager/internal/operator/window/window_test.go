package window_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
)

const counted = "window: {%s, select: 'window_start, window_end, COUNT(*) AS c'}"

func at(time int64) event { return event{At: time, Horizon: batch.BeginningOfTime} }

func TestRowsOneGapApartShareASessionWheneverTheWatermarkComes(t *testing.T) {
	rig := operatortest.New(t, operatortest.EventVertex(t, true, counted, "session: 10ms"), window.New)
	rig.FeedEvents(at(0))
	rig.Advance(9)
	rig.FeedEvents(at(10), at(21))
	rig.Advance(20)
	operatortest.WantRows(t, "results", rig.Output, []string{"0 20 2 @19"})
}

func TestNoWindowFiresTwiceAfterARestore(t *testing.T) {
	for _, kind := range []string{"tumble: 10ms", "hop: {size: 10ms, slide: 5ms}", "session: 3ms"} {
		for name, watermark := range map[string]int64{"a checkpoint": 15, "a drain": batch.EndOfTime} {
			t.Run(kind+" at "+name, func(t *testing.T) {
				rig := operatortest.New(t, operatortest.EventVertex(t, true, counted, kind), window.New)
				rig.FeedEvents(at(4))
				rig.Advance(watermark)
				rig.Restore(2)
				rig.Output = nil
				rig.FeedEvents(at(4), at(100)) // Before any watermark, and from a split that knows of none.
				rig.Advance(1)
				rig.FeedEvents(at(4)) // After a watermark that is behind the restored one.
				rig.Advance(50)
				if len(rig.Output) > 0 || rig.Counts().Late != 2 {
					t.Errorf("%q fired, and %d rows were late", rig.Output, rig.Counts().Late)
				}
			})
		}
	}
}

func TestAClockThatGoesBackReopensNoWindow(t *testing.T) {
	rig := operatortest.New(t, operatortest.EventVertex(t, false, counted, "tumble: 10ms, time: processing"), window.New)
	rig.FeedEvents(at(0))
	rig.Tick(12)
	rig.Restore(1)
	rig.Now = 5
	rig.FeedEvents(at(0))
	rig.Advance(batch.EndOfTime)
	operatortest.WantRows(t, "results", rig.Output, []string{"0 10 1", "10 20 1"})
}

func TestRowsAndResultsThatCannotBeComputedGoToOnError(t *testing.T) {
	const format = "window: {key-by: '6 / k', tumble: 10ms, select: '6 / k AS part, SUM(serial) AS total, 8 / MIN(n) AS share', on-error: %s}"
	rig := operatortest.New(t, operatortest.EventVertex(t, true, format, "route"), window.New)
	row := func(key, serial, n int64) event {
		return event{Key: key, Serial: serial, N: n, Horizon: batch.BeginningOfTime}
	}
	rig.FeedEvents(row(0, 1, 1), row(1, math.MaxInt64, 1), row(1, 1, 1), row(2, 5, 0),
		row(3, math.MaxInt64, 2), row(3, math.MaxInt64, 2), row(3, -math.MaxInt64, 2))
	rig.Advance(batch.EndOfTime)
	operatortest.WantRows(t, "results", rig.Output, []string{fmt.Sprint("2 ", math.MaxInt64, " 4 @9")})
	errors := strings.Join(rig.Errors, "\n")
	if rig.Counts().Bad != 3 || strings.Count(errors, "by zero") != 2 || !strings.Contains(errors, "SUM(serial) is 9223372036854775808, which overflows BIGINT") {
		t.Errorf("%d rows were bad:\n%s", rig.Counts().Bad, errors)
	}
}

func TestStateIsFreedAsWindowsClose(t *testing.T) {
	for _, kind := range []string{
		"tumble: 20ms", "hop: {size: 50ms, slide: 20ms}", "session: 5ms", "tumble: 20ms, time: processing", "session: 15ms, time: processing",
	} {
		t.Run(kind, func(t *testing.T) {
			vertex := operatortest.EventVertex(t, true, "window: {key-by: k, %s, select: '%s'}", kind, operatortest.Aggregates)
			operatortest.New(t, vertex, window.New).WantFlatState(1)
		})
	}
}

// windowSum feeds sums of many keys, as a source of a million rows a second would.
type windowSum struct {
	*operatortest.Rig
	rows *batch.Batch
	next int64
}

func newWindowSum(t testing.TB) *windowSum {
	vertex := operatortest.Vertex(t, "k BIGINT, n BIGINT, ts TIMESTAMP", true, "window: {key-by: k, tumble: 10s, select: 'k, COUNT(*) AS c, SUM(n) AS total'}")
	w := &windowSum{Rig: operatortest.New(t, vertex, window.New), rows: batch.New(vertex.Input)}
	w.Discard = true
	return w
}

func (w *windowSum) feed(keys int64) {
	w.rows.Reset()
	for end := w.next + batchRows; w.next < end; w.next++ {
		w.rows.Columns[0].AppendInt(w.next * 2654435761 % keys)
		w.rows.Columns[1].AppendInt(w.next % 997)
		w.rows.Columns[2].AppendInt(w.next / 1000)
	}
	w.rows.Times = append(w.rows.Times, w.rows.Columns[2].Ints...)
	w.Feed(0, w.rows)
	w.Advance(w.next/1000 - 1)
}

const batchRows = 1024

func TestRowsOfOpenWindowsAllocateNothing(t *testing.T) {
	w := newWindowSum(t)
	if allocations := testing.AllocsPerRun(20, func() { w.feed(batchRows) }); allocations > 1 {
		t.Errorf("a batch makes %v allocations", allocations)
	}
}

func BenchmarkWindowSum(b *testing.B) {
	w := newWindowSum(b)
	b.ReportAllocs()
	for b.Loop() {
		w.feed(100_000)
	}
	b.ReportMetric(float64(b.N)*batchRows/b.Elapsed().Seconds(), "records/s")
}

// The rig fails the test if a result is behind the watermark, where the next window would drop it.
func TestEventTimeAheadOfTheClockDoesNotMakeProcessingTimeResultsLate(t *testing.T) {
	for _, kind := range []string{"tumble: 10ms", "hop: {size: 10ms, slide: 20ms}", "session: 10ms"} {
		t.Run(kind, func(t *testing.T) {
			rig := operatortest.New(t, operatortest.EventVertex(t, true, counted, kind+", time: processing"), window.New)
			rig.FeedEvents(at(1000))
			rig.Now = 9
			rig.Advance(999)
			rig.Tick(10)
			operatortest.WantRows(t, "results", rig.Output, []string{"0 10 1 @9"})
			if got := rig.Watermark(); got < 9 {
				t.Errorf("the watermark is %d, which keeps the next window from firing", got)
			}
		})
	}
}

func BenchmarkOpenSessionsOfOneKey(b *testing.B) {
	const sessions = 50_000
	vertex := operatortest.EventVertex(b, true, counted, "session: 1ms")
	for name, stride := range map[string]int64{"in order": 1, "shuffled": 30_011} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rig, events := operatortest.New(b, vertex, window.New), make([]event, sessions)
				for i := range events {
					events[i] = at(int64(i) * stride % sessions * 3)
				}
				rig.Discard = true
				rig.FeedEvents(events...)
				if rig.Advance(batch.EndOfTime); rig.Emitted != sessions {
					b.Fatalf("%d sessions fired", rig.Emitted)
				}
			}
		})
	}
}

func TestTheFiredSessionsOfAKeyThatIsNeverQuietAreFreed(t *testing.T) {
	rig := operatortest.New(t, operatortest.EventVertex(t, true, counted, "session: 1ms"), window.New)
	for time := int64(0); time < 10_000; time += 2 {
		rig.FeedEvents(at(time))
		rig.Advance(time - 10)
	}
	if _, size := rig.StateSize(); size > 8<<10 || rig.Emitted != 4994 {
		t.Errorf("%d sessions fired, and left %d bytes", rig.Emitted, size)
	}
}

// Splits have marks of their own, so a session may be closed to one row and open to the next.
func TestSessionsCountEachRowOfSeveralSplitsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := operatortest.DrawEvents(t, 1)
		vertex := operatortest.EventVertex(t, true, "window: {session: %dms, select: 'COUNT(*) AS c'}", rapid.IntRange(1, 6).Draw(t, "gap"))
		rig, watermark := operatortest.New(t, vertex, window.New), int64(-100)
		for _, e := range events {
			e.Horizon = e.At + rapid.Int64Range(-9, 9).Draw(t, "mark")
			rig.FeedEvents(e)
			watermark = max(watermark, e.At-30)
			rig.Advance(watermark)
		}
		rig.Advance(batch.EndOfTime)
		rows := len(rig.Late[0])
		for _, result := range rig.Output {
			count, _ := strconv.Atoi(strings.Fields(result)[0])
			rows += count
		}
		if records, _ := rig.StateSize(); rows != len(events) || records > 0 {
			t.Fatalf("%d of %d rows were counted or late, and %d records are left", rows, len(events), records)
		}
	})
}
