package window_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
)

type event = operatortest.Event

type span struct{ key, start, end int64 }

// result is what a window emits: its YAML, and a naive model of it.
type result struct {
	yaml string
	rows func(prefix string, events []event) []string
}

func drawResult(t *rapid.T, columns string) result {
	byN := func(a, b event) int { return cmp.Compare(b.N, a.N) } // Null is lowest.
	switch rapid.IntRange(0, 2).Draw(t, "result") {
	case 0:
		return result{fmt.Sprintf("select: '%s, %s'", columns, operatortest.Aggregates), func(prefix string, events []event) []string {
			return []string{prefix + " " + operatortest.Aggregate(events)}
		}}
	case 1:
		return result{"max-by: n", func(_ string, events []event) []string { return []string{slices.MinFunc(events, byN).String()} }}
	}
	word := func(e event) string {
		if e.N == operatortest.Null {
			return "~"
		}
		return e.Word()
	}
	return result{"top: {limit: 3, order-by: 'word NULLS LAST, price DESC', rank-as: place}", func(_ string, events []event) (rows []string) {
		sorted := slices.SortedStableFunc(slices.Values(events), func(a, b event) int { return cmp.Or(cmp.Compare(word(a), word(b)), byN(a, b)) })
		for i, e := range sorted[:min(3, len(sorted))] {
			rows = append(rows, fmt.Sprint(e, " ", i+1))
		}
		return rows
	}}
}

// checkTimed compares a kind of window with what a model has assigned.
func checkTimed(t *rapid.T, kind string, events []event, windows map[span][]event, late []string) {
	result := drawResult(t, "k, window_start, window_end")
	rig := operatortest.New(t, operatortest.EventVertex(t, true, "window: {key-by: k, %s, %s}", kind, result.yaml), window.New)
	rig.Play(t, events)
	var want []string
	for w, members := range windows {
		slices.SortFunc(members, func(a, b event) int { return cmp.Compare(a.Serial, b.Serial) })
		for _, row := range result.rows(fmt.Sprint(operatortest.Show(w.key), " ", w.start, w.end), members) {
			want = append(want, fmt.Sprint(row, " @", w.end-1))
		}
	}
	operatortest.WantRows(t, "results", rig.Output, want)
	operatortest.WantRows(t, "late rows", rig.Late[0], late)
	if records, _ := rig.StateSize(); records > 0 || rig.Counts().Late != int64(len(late)) {
		t.Fatalf("%d records are left, and %d of %d late rows were counted", records, rig.Counts().Late, len(late))
	}
}

func TestFixedWindowsMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, slide := rapid.Int64Range(1, 25).Draw(t, "size"), rapid.Int64Range(1, 12).Draw(t, "slide")
		offset := rapid.Int64Range(-30, 30).Draw(t, "offset") % slide
		kind := fmt.Sprintf("hop: {size: %dms, slide: %dms}, offset: %dms", size, slide, offset)
		if rapid.IntRange(0, 2).Draw(t, "tumble") == 2 {
			size, kind = slide, fmt.Sprintf("tumble: %dms, offset: %dms", slide, offset)
		}
		events, windows := operatortest.DrawEvents(t, 1), map[span][]event{}
		var late []string
		for _, e := range events {
			var assigned, open bool
			for start := e.At - size + 1; start <= e.At; start++ {
				if (start-offset)%slide != 0 {
					continue
				}
				if assigned = true; start+size-1 > e.Horizon {
					w := span{e.Key, start, start + size}
					windows[w], open = append(windows[w], e), true
				}
			}
			if assigned && !open {
				late = append(late, e.String())
			}
		}
		checkTimed(t, kind, events, windows, late)
	})
}

func TestSessionsMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gap := rapid.Int64Range(1, 9).Draw(t, "gap")
		events, windows := operatortest.DrawEvents(t, 1), map[span][]event{}
		var late []string
		for _, e := range events {
			joined, members := span{e.Key, e.At, e.At + gap}, []event{e}
			for _, w := range slices.Collect(maps.Keys(windows)) {
				if w.key == e.Key && w.end > e.Horizon && w.start <= e.At+gap && e.At <= w.end {
					joined.start, joined.end, members = min(joined.start, w.start), max(joined.end, w.end), append(members, windows[w]...)
					delete(windows, w)
				}
			}
			if joined.end <= e.Horizon {
				late = append(late, e.String())
			} else {
				windows[joined] = members
			}
		}
		checkTimed(t, fmt.Sprintf("session: %dms", gap), events, windows, late)
	})
}

// naiveTrigger has a count, or else a threshold of N.
type naiveTrigger struct {
	count, threshold int64
	seen, references map[int64]int64
}

func (n naiveTrigger) fires(e event) bool {
	if n.seen[e.Key]++; n.count > 0 {
		return n.seen[e.Key]%n.count == 0
	}
	reference, has := n.references[e.Key]
	if e.N == operatortest.Null || (has && e.N-reference <= n.threshold) {
		return false
	}
	n.references[e.Key] = e.N
	return has
}

// The model keeps every row until a firing evicts it, as Flink does.
func TestGlobalWindowsMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trigger := naiveTrigger{threshold: rapid.Int64Range(0, 3).Draw(t, "threshold"), seen: map[int64]int64{}, references: map[int64]int64{}}
		column := rapid.SampledFrom([]string{"n", "price", "ratio", ""}).Draw(t, "delta")
		unit := map[string]float64{"n": 1, "price": 1.01, "ratio": 0.25}[column]
		spec := fmt.Sprintf("trigger: {delta: {of: %s, threshold: %.2f}}", column, float64(trigger.threshold)*unit)
		if column == "" {
			trigger.count = rapid.SampledFrom([]int64{3, 1, 20}).Draw(t, "count")
			spec = fmt.Sprintf("trigger: {count: %d}", trigger.count)
		}
		evictor, keep := rapid.SampledFrom([]string{"time", "count", ""}).Draw(t, "evictor"), rapid.IntRange(1, 30).Draw(t, "keep")
		if evictor != "" {
			spec += fmt.Sprintf(", evictor: {%s: %d}", evictor, keep)
		}
		purge, timed := rapid.Bool().Draw(t, "purge"), evictor == "time" || rapid.Bool().Draw(t, "timed")
		result, events := drawResult(t, "k"), operatortest.DrawEvents(t, 1)

		var want []string
		contents := map[int64][]event{}
		for i := range events {
			if events[i].N != operatortest.Null { // It drifts upwards, so that windows go on firing.
				events[i].N += int64(i / 2)
			}
			e := events[i]
			members := append(contents[e.Key], e) //nolint:gocritic // It is stored back.
			if contents[e.Key] = members; !trigger.fires(e) {
				continue
			}
			switch newest := slices.MaxFunc(members, func(a, b event) int { return cmp.Compare(a.At, b.At) }); evictor {
			case "time":
				members = slices.DeleteFunc(members, func(old event) bool { return old.At <= newest.At-int64(keep) })
			case "count":
				members = members[max(0, len(members)-keep):]
			}
			for _, row := range result.rows(operatortest.Show(e.Key), members) {
				if timed {
					row += fmt.Sprint(" @", e.At)
				}
				want = append(want, row)
			}
			if contents[e.Key] = members; purge {
				delete(contents, e.Key)
			}
		}
		vertex := operatortest.EventVertex(t, timed, "window: {key-by: k, global: {%s, purge: %t}, %s}", spec, purge, result.yaml)
		rig := operatortest.New(t, vertex, window.New)
		rig.Play(t, events)
		operatortest.WantRows(t, "results", rig.Output, want)
	})
}

// On processing time a window must give what it gives on event time, had each row been stamped on arrival.
func TestProcessingTimeMatchesEventTimeOfArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"tumble: 7ms", "hop: {size: 10ms, slide: 4ms}", "session: 6ms"}).Draw(t, "kind")
		const format = "window: {key-by: k, %s, time: %s, select: 'k, window_start, window_end, %s'}"
		byClock := operatortest.New(t, operatortest.EventVertex(t, true, format, kind, "processing", operatortest.Aggregates), window.New)
		byEvent := operatortest.New(t, operatortest.EventVertex(t, true, format, kind, "event", operatortest.Aggregates), window.New)
		var now int64
		for _, e := range operatortest.DrawEvents(t, 1) {
			now += rapid.Int64Range(1, 5).Draw(t, "wait")
			byClock.Tick(now - 1)
			byEvent.Advance(now - 1)
			operatortest.WantRows(t, "results so far", byClock.Output, byEvent.Output)
			if rapid.IntRange(0, 9).Draw(t, "restore") == 9 {
				byClock.Restore(rapid.IntRange(1, 3).Draw(t, "parallelism"))
			}
			byClock.Now = now
			byClock.FeedEvents(e)
			e.At, e.Horizon = now, now-1
			byEvent.FeedEvents(e)
		}
	})
}
