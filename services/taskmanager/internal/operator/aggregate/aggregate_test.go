package aggregate_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/aggregate"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
)

type event = operatortest.Event

func newRig(t rapid.TB, timed bool, setting string) *operatortest.Rig {
	vertex := operatortest.EventVertex(t, timed, "aggregate: {key-by: k%s, select: 'serial, %s'}", setting, operatortest.Aggregates)
	return operatortest.New(t, vertex, aggregate.New)
}

func TestRunningAggregatesMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ttl, setting := rapid.SampledFrom([]int64{0, 3, 15}).Draw(t, "ttl"), ""
		if ttl > 0 {
			setting = fmt.Sprintf(", ttl: %dms", ttl)
		}
		events, seen, written := operatortest.DrawEvents(t, 1), map[int64][]event{}, map[int64]int64{}
		var want []string
		for _, e := range events {
			now := max(e.At, e.Horizon+1)
			if len(seen[e.Key]) == 0 || (ttl > 0 && now >= written[e.Key]+ttl) {
				seen[e.Key], written[e.Key] = nil, now
			}
			seen[e.Key], written[e.Key] = append(seen[e.Key], e), max(written[e.Key], now)
			want = append(want, fmt.Sprint(e.Serial, " ", operatortest.Aggregate(seen[e.Key]), " @", e.At))
		}
		rig := newRig(t, true, setting)
		rig.Play(t, events)
		operatortest.WantRows(t, "results", rig.Output, want)
	})
}

func TestSpansMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span, events := rapid.SampledFrom([]int64{12, 1, 5, 70}).Draw(t, "span"), operatortest.DrawEvents(t, 1)
		var want, late []string
		var onTime []event
		for _, e := range events {
			if e.At <= e.Horizon {
				late = append(late, e.String())
			} else {
				onTime = append(onTime, e)
			}
		}
		slices.SortStableFunc(onTime, func(a, b event) int { return cmp.Compare(a.At, b.At) })
		for _, e := range onTime {
			frame := slices.DeleteFunc(slices.Clone(onTime), func(other event) bool {
				return other.Key != e.Key || other.At > e.At || other.At < e.At-span
			})
			want = append(want, fmt.Sprint(e.Serial, " ", operatortest.Aggregate(frame), " @", e.At))
		}
		rig := newRig(t, true, fmt.Sprintf(", over: %dms", span))
		rig.Play(t, events)
		operatortest.WantRows(t, "results", rig.Output, want)
		operatortest.WantRows(t, "late rows", rig.Late[0], late)
		if records, _ := rig.StateSize(); records > 0 {
			t.Fatalf("%d records are left", records)
		}
	})
}

func TestStateIsFreedAsTimePasses(t *testing.T) {
	t.Run("ttl", func(t *testing.T) { newRig(t, true, ", ttl: 30ms").WantFlatState(1) })
	t.Run("ttl on processing time", func(t *testing.T) { newRig(t, false, ", ttl: 30ms").WantFlatState(1) })
	t.Run("over", func(t *testing.T) { newRig(t, true, ", over: 30ms").WantFlatState(1) })
	t.Run("over, with one key and ever new values", func(t *testing.T) {
		vertex := operatortest.EventVertex(t, true, "aggregate: {over: 9ms, select: 'COUNT(DISTINCT serial) AS c'}")
		rig := operatortest.New(t, vertex, aggregate.New)
		rig.WantFlatState(1)
		rig.Discard = false
		if rig.Advance(batch.EndOfTime); !slices.Equal(rig.Output, slices.Repeat([]string{"100 @2999"}, 10)) {
			t.Errorf("the last rows are %q", rig.Output)
		}
	})
}

func TestALargeValueLeavesNoTraceInASpan(t *testing.T) {
	vertex := operatortest.Vertex(t, "x DOUBLE, ts TIMESTAMP", true, "aggregate: {over: 1ms, select: 'SUM(x) AS total'}")
	rig, rows := operatortest.New(t, vertex, aggregate.New), batch.New(vertex.Input)
	for at, x := range []float64{1e30, 1, 1, math.Inf(1), 2, 2} {
		rows.Columns[0].AppendFloat(x)
		rows.Columns[1].AppendInt(int64(at))
		rows.Times = append(rows.Times, int64(at))
	}
	rig.Feed(0, rows)
	rig.Advance(batch.EndOfTime)
	operatortest.WantRows(t, "sums", rig.Output, []string{"1e+30 @0", "1e+30 @1", "2 @2", "+Inf @3", "+Inf @4", "4 @5"})
}

func TestASumThatOverflowsIsAnErrorAndNeverWraps(t *testing.T) {
	nines, _ := decimal.Pow10(decimal.MaxPrecision).Add(decimal.Of(-1))
	feed := func(onError string) (*operatortest.Rig, error) {
		vertex := operatortest.Vertex(t, "x DECIMAL(38,0)", false, "aggregate: {select: 'SUM(x) AS total', on-error: "+onError+"}")
		rig, rows := operatortest.New(t, vertex, aggregate.New), batch.New(vertex.Input)
		for _, x := range slices.Concat(slices.Repeat([]decimal.Int{nines}, 4), slices.Repeat([]decimal.Int{nines.Neg()}, 4)) {
			rows.Columns[0].AppendDecimal(x)
		}
		return rig, rig.TryFeed(0, rows)
	}
	rig, err := feed("skip")
	if text := strings.Repeat("9", 38); err != nil || !slices.Equal(rig.Output, []string{text, text, "0"}) || rig.Counts().Bad != 5 {
		t.Errorf("got %q and %d bad rows (%v)", rig.Output, rig.Counts().Bad, err)
	}
	if _, err = feed("fail"); !connector.IsPermanent(err) || !strings.Contains(err.Error(), "SUM(x) overflows DECIMAL(38,0)") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRunningSumOfDistinctValues(b *testing.B) {
	vertex, events := operatortest.EventVertex(b, false, "aggregate: {select: 'SUM(DISTINCT serial) AS total'}"), make([]event, 20_000)
	for i := range events {
		events[i].Serial = int64(i)
	}
	for b.Loop() {
		rig := operatortest.New(b, vertex, aggregate.New)
		rig.Discard = true
		rig.FeedEvents(events...)
	}
}
