package window_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
)

func combined(t rapid.TB, fields string) (*operatortest.Rig, *window.Combiner) {
	rig := operatortest.New(t, operatortest.EventVertex(t, true, "%s", fields), window.New)
	return rig, operatortest.Combine(rig, window.NewCombiner)
}

// fitful also releases at random, as a producer does that falls idle. So a window gets several partials of a key.
type fitful struct {
	*window.Combiner
	t *rapid.T
}

func (f fitful) Process(rows *batch.Batch) error {
	if err := f.Combiner.Process(rows); err != nil || !rapid.Bool().Draw(f.t, "release") {
		return err
	}
	return f.Release()
}

func TestCombiningChangesNoResult(t *testing.T) {
	// The last two fail in some rows, and pass 64 bits in some sums.
	const calls = "COUNT(*) AS a, COUNT(n) AS b, SUM(n) AS c, AVG(n) AS d, SUM(price) AS e, MIN(n) AS f, MAX(ts) AS g, SUM(serial) AS h, " +
		"SUM(60 / (serial - 5)) AS i, AVG(CASE WHEN n > 0 THEN 9223372036854775807 ELSE -9223372036854775807 END) AS j"
	var partials, rows int
	rapid.Check(t, func(t *rapid.T) {
		size, slide := rapid.Int64Range(1, 25).Draw(t, "size"), rapid.Int64Range(1, 12).Draw(t, "slide")
		kind := fmt.Sprintf("hop: {size: %dms, slide: %dms}", size, slide)
		if rapid.Bool().Draw(t, "tumble") {
			kind = fmt.Sprintf("tumble: %dms", slide)
		}
		key := rapid.SampledFrom([]string{"k", "word", "k, ratio", "price", "MOD(60, k - 2)", ""}).Draw(t, "key")
		selected := "select: 'window_start, " + calls + "'"
		if key != "" {
			selected = fmt.Sprintf("key-by: '%s', select: 'window_start, %s, %[1]s AS last'", key, calls)
		}
		fields := fmt.Sprintf("window: {%s, offset: %dms, %s, on-error: route}", kind, rapid.Int64Range(0, slide-1).Draw(t, "offset"), selected)
		events := operatortest.DrawEvents(t, 1)

		plain := operatortest.New(t, operatortest.EventVertex(t, true, "%s", fields), window.New)
		plain.Play(t, events)
		rig := operatortest.New(t, operatortest.EventVertex(t, true, "%s", fields), window.New)
		operatortest.Combine(rig, func(edge *plan.Edge, next operator.PartialInput) fitful {
			return fitful{window.NewCombiner(edge, next), t}
		})
		rig.Play(t, events)
		operatortest.WantRows(t, "results", rig.Output, plain.Output)
		operatortest.WantRows(t, "errors", rig.Errors, plain.Errors)
		if rig.Counts() != plain.Counts() {
			t.Fatalf("the counts are %+v, want %+v", rig.Counts(), plain.Counts())
		}
		partials, rows = partials+rig.Partials, rows+len(events)-rig.Passed
	})
	if partials == 0 || partials >= rows {
		t.Errorf("%d rows became %d partials", rows, partials)
	}
}

func TestOnlyResultsThatCannotChangeAreCombined(t *testing.T) {
	for _, fields := range []string{
		"tumble: 1s, select: SUM(ratio) AS x", "tumble: 1s, select: FIRST_VALUE(n) AS x", "tumble: 1s, select: COUNT(DISTINCT n) AS x",
		"tumble: 1s, max-by: n", "session: 1s, select: COUNT(*) AS x", "tumble: 1s, time: processing, select: COUNT(*) AS x",
	} {
		vertex := operatortest.EventVertex(t, true, "window: {%s}", fields)
		for _, late := range vertex.Late {
			late.Out = nil
		}
		if window.NewCombiner(vertex.Chain.In[0], nil) != nil {
			t.Errorf("%s is combined", fields)
		}
	}
	if window.NewCombiner(operatortest.EventVertex(t, true, countPerSecond).Chain.In[0], nil) != nil {
		t.Error("a window whose late rows are read is combined")
	}
}

const countPerSecond = "window: {key-by: k, tumble: 1s, select: 'k, COUNT(*) AS n'}"

// feedKeys feeds rows of one time, whose keys go round.
func feedKeys(rig *operatortest.Rig, rows, keys, at int64) {
	var events []event
	for i := range rows {
		if events = append(events, event{Key: i % keys, At: at, Horizon: batch.BeginningOfTime}); len(events) == 1000 || i == rows-1 {
			rig.FeedEvents(events...)
			events = events[:0]
		}
	}
}

func TestAHotKeyCrossesTheShuffleOncePerWindowAndBarrier(t *testing.T) {
	rig, _ := combined(t, countPerSecond)
	feedKeys(rig, 10_000, 1, 5)
	rig.Seal()
	feedKeys(rig, 10_000, 1, 999)
	rig.Advance(998)
	if rig.Advance(999); rig.Partials != 2 || rig.Passed != 0 {
		t.Errorf("%d partials and %d rows were sent", rig.Partials, rig.Passed)
	}
	operatortest.WantRows(t, "results", rig.Output, []string{"0 20000 @999"})
}

func TestCombiningRestsWhileKeysDoNotRepeat(t *testing.T) {
	rig, _ := combined(t, countPerSecond)
	feedKeys(rig, 2000, math.MaxInt64, 0)
	rig.Advance(999)
	if feedKeys(rig, 100_000, 1, 1000); rig.Partials != 2000 || rig.Passed != 32_000 {
		t.Errorf("%d partials and %d rows were sent", rig.Partials, rig.Passed)
	}
	rig.Output = nil
	rig.Advance(1999)
	operatortest.WantRows(t, "results", rig.Output, []string{"0 100000 @1999"})
}

func TestACombinerHoldsFewWindowsAndLittleMemory(t *testing.T) {
	rig, _ := combined(t, countPerSecond)
	for second := range int64(200) {
		feedKeys(rig, 3, 1, 1000*second)
	}
	if held := 200 - rig.Partials; held > 64 {
		t.Errorf("it holds %d windows", held)
	}

	rig, _ = combined(t, "window: {key-by: \"LPAD(CAST(k AS STRING), 10000, 'x')\", tumble: 1s, select: COUNT(*) AS n}")
	if feedKeys(rig, 8000, math.MaxInt64, 0); rig.Partials == 0 {
		t.Error("it holds 80 MB of keys")
	}
}

func TestALatePartialCountsAsItsRows(t *testing.T) {
	for _, kind := range []string{"tumble: 1s", "hop: {size: 2s, slide: 1s}"} {
		rig, _ := combined(t, "window: {key-by: k, "+kind+", select: COUNT(*) AS n}")
		rig.Advance(1999)
		// The producer starts again, and knows nothing of the consumer's watermark.
		operatortest.Combine(rig, window.NewCombiner)
		feedKeys(rig, 7, 2, 500)
		if rig.Advance(batch.EndOfTime); rig.Partials != 2 || rig.Counts().Late != 7 || len(rig.Output) > 0 {
			t.Errorf("%s: %d partials gave %d late rows and the results %q", kind, rig.Partials, rig.Counts().Late, rig.Output)
		}
	}
}

func TestAWindowBetweenTwoBarriersNeedsNoState(t *testing.T) {
	rig, combiner := combined(t, countPerSecond)
	for second := range int64(3) {
		feedKeys(rig, 4, 2, 1000*second)
		if err := combiner.Release(); err != nil {
			t.Fatal(err)
		}
	}
	if records, _ := rig.StateSize(); records > 0 {
		t.Errorf("the state has %d records before any barrier", records)
	}
	rig.Advance(999)
	rig.Restore(2)
	feedKeys(rig, 1, 1, 1500)
	rig.Advance(batch.EndOfTime)
	operatortest.WantRows(t, "results", rig.Output, []string{"0 2 @999", "1 2 @999", "0 3 @1999", "1 2 @1999", "0 2 @2999", "1 2 @2999"})
}
