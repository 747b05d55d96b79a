package task

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/snapshot"
)

const none = batch.BeginningOfTime

// guarded lets a row be 110 ms ahead, and has its watermark 11 ms behind.
var guarded = plan.Source{MaxDelay: 10 * time.Millisecond, MaxJump: 100 * time.Millisecond}

type stamped struct {
	Marks            []int64
	Ahead, Watermark int64
}

// stampAll stores and restores the split between batches. The wall clock stands at 1000.
func stampAll(t rapid.TB, spec plan.Source, batches ...[]int64) (got stamped) {
	split := snapshot.NewSplit("a")
	for _, times := range batches {
		rows := &batch.Batch{Columns: []batch.Column{{Ints: times}}}
		got.Ahead += stamp(rows, &split, &spec, time.UnixMilli(1000)).rows
		if !slices.Equal(rows.Times, times) {
			t.Fatalf("the times %v became %v", times, rows.Times)
		}
		for row := range times {
			got.Marks = append(got.Marks, rows.Mark(row))
		}
		stored, err := json.Marshal(split)
		if split = (snapshot.Split{}); err != nil || json.Unmarshal(stored, &split) != nil {
			t.Fatalf("cannot store the split: %v", err)
		}
	}
	got.Watermark = split.Watermark
	return got
}

func TestRowsMoveTheirSplitsTime(t *testing.T) {
	for name, c := range map[string]struct {
		times []int64
		want  stamped
	}{
		"at or behind the watermark": {[]int64{50, 40, 39, 60, 0}, stamped{[]int64{none, none, 39, none, 49}, 0, 49}},
		"just within reach":          {[]int64{0, 110}, stamped{[]int64{none, none}, 0, 99}},
		"one too far ahead":          {[]int64{0, 111, 5}, stamped{[]int64{none, none, none}, 1, -6}},
		"three, but not running":     {[]int64{0, 500, 500, -50, 500}, stamped{[]int64{none, none, none, -11, none}, 3, -11}},
		"three running":              {[]int64{0, 9000, 500, 600, 480}, stamped{[]int64{none, none, none, none, 489}, 3, 489}},
		"first within the clock's":   {[]int64{1110}, stamped{[]int64{none}, 0, 1099}},
		"first ahead of the clock":   {[]int64{1111, 20}, stamped{[]int64{none, none}, 1, 9}},
		"all ahead of the clock":     {[]int64{5000, 5001, 5002, 5003}, stamped{[]int64{none, none, none, none}, 3, 4992}},
		"the extremes":               {[]int64{math.MinInt64 + 1, math.MaxInt64}, stamped{[]int64{none, none}, 1, none}},
	} {
		if diff := cmp.Diff(c.want, stampAll(t, guarded, c.times)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	if got := stampAll(t, plan.Source{}, []int64{math.MinInt64 + 1, math.MaxInt64}); got.Ahead != 0 || got.Watermark != batch.EndOfTime-1 {
		t.Errorf("with no limit: %+v", got)
	}
}

func TestASplitThatWasFoundLateReachesFromTheTimeItInherited(t *testing.T) {
	split := snapshot.NewSplit("a")
	split.Watermark = 5000
	rows := &batch.Batch{Columns: []batch.Column{{Ints: []int64{20, 5100, 5300}}}}
	if ahead := stamp(rows, &split, &guarded, time.UnixMilli(1000)); ahead != (farAhead{rows: 1, last: 5300}) || split.Watermark != 5089 {
		t.Errorf("got %+v, and the watermark %d", ahead, split.Watermark)
	}
}

func TestBatchesAndRestoresChangeNoMarkOrCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		batches := rapid.SliceOf(rapid.SliceOfN(rapid.Int64Range(700, 1600), 0, 4)).Draw(t, "batches")
		if diff := cmp.Diff(stampAll(t, guarded, slices.Concat(batches...)), stampAll(t, guarded, batches...)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestRowsTooFarAheadAreKeptCountedAndLoggedNowAndThen(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source, out, future := &feed{}, &tap{rig: r}, time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
		barriers := r.produce(0, source, 0, freshSplits("a")...)
		for second := range int64(90) {
			source.add("a", future, second)
			expect(t, "after a row from the future", out.pass(time.Second), active(second-1))
		}
		seen := r.after(0)
		if counts := r.save(barriers).Counts; len(out.times) != 180 || counts.Ahead != 90 || seen.amiss != counts {
			t.Errorf("%d rows came; the checkpoint counts %+v and the metrics %+v", len(out.times), counts, seen.amiss)
		}
		if strings.Count(seen.log, "max-jump") != 2 || !strings.Contains(seen.log, "vertex=in split=a event_time=2999-01-01T00:00:00Z") {
			t.Errorf("the log says:\n%s", seen.log)
		}
	})
}
