package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
)

// between returns a job in which vertex "v" comes between two sources and a sink. "cars" has event time, and "plain" has none.
func between(vertex string) string {
	return `name: between
vertices:
  - {id: cars, source: {file: {path: in, format: csv}, columns: "` + columns + `", event-time: {column: ts}}}
  - {id: plain, source: {generator: {cars: {}}}}
  - {id: a, input: cars, sink: {discard: {}}}
  - {id: b, input: plain, sink: {discard: {}}}
  - {id: v, ` + vertex + `}
  - {id: out, input: v, sink: {discard: {}}}
`
}

func vertexOf(t *testing.T, p *plan.Plan, id string) *plan.Vertex {
	t.Helper()
	checkInvariants(t, p)
	return p.Vertices[slices.IndexFunc(p.Vertices, func(v *plan.Vertex) bool { return v.ID == id })]
}

func planned(t *testing.T, vertex string) *plan.Vertex {
	t.Helper()
	_, p := compile(t, between(vertex))
	return vertexOf(t, p, "v")
}

func expectEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOutputsKeysAndOutlets(t *testing.T) {
	const count = "select: COUNT(*) AS n"
	for _, test := range []struct{ vertex, output, traits string }{
		{"input: cars, transform: {where: speed > 1}", columns, "timed v"},
		{"input: plain, transform: {select: [speed * 0.5 AS half, ts]}", "half DECIMAL(22,1), ts TIMESTAMP", "v"},
		{
			"input: cars, window: {key-by: [car / 2, plate], tumble: 1s, select: [window_end, car / 2 AS pair, MAX(distance) AS far, plate]}",
			"window_end TIMESTAMP, pair BIGINT, far DOUBLE, plate STRING", "timed keyed(2) v v.late",
		},
		{"input: cars, window: {session: 1s, top: {limit: 2, order-by: ts, rank-as: '`the rank`'}}", columns + ", the rank BIGINT", "timed keyed(0) v v.late"},
		{"input: cars, window: {session: 1s, time: processing, max-by: plate}", columns, "timed keyed(0) v"},
		{"input: plain, window: {tumble: 1s, time: processing, " + count + "}", "n BIGINT", "keyed(0) v"},
		{"input: plain, window: {key-by: car, global: {trigger: {count: 2}}, " + count + "}", "n BIGINT", "keyed(1) v"},
		{"input: cars, aggregate: {over: 1s, select: [plate, COUNT(*) AS n]}", "plate STRING, n BIGINT", "timed keyed(0) v v.late"},
		{"input: cars, aggregate: {key-by: car, " + count + "}", "n BIGINT", "timed keyed(1) v"},
		{"input: cars, dedupe: {key-by: [car, plate]}", columns, "timed keyed(2) v"},
		{
			"inputs: {l: cars, r: cars}, join: {condition: l.car < r.car, within: {from: 0, to: 0}, select: [l.car, r.ts]}",
			"car BIGINT, ts TIMESTAMP", "timed keyed(0) v v.late.l v.late.r",
		},
		{"input: cars, lookup: {artifact: t, format: csv, columns: [owner STRING, car INT], key-by: car}", columns + ", owner STRING", "timed v"},
		{"input: cars, process: {function: f, columns: 'a DECIMAL(38,2)'}", "a DECIMAL(38,2)", "timed v"},
		{"input: plain, process: {function: f, key-by: car, columns: a BYTES}", "a BYTES", "keyed(1) v"},
		{"source: {generator: {sequence: {}}}", "i BIGINT", "v"},
		{"source: {custom: {function: f}, columns: at TIMESTAMP, event-time: {column: at}}", "at TIMESTAMP", "timed v"},
	} {
		t.Run(test.vertex, func(t *testing.T) {
			v := planned(t, test.vertex)
			var traits []string
			if v.Timed {
				traits = append(traits, "timed")
			}
			if v.Keyed {
				traits = append(traits, fmt.Sprintf("keyed(%d)", len(v.Key)))
			}
			for _, outlet := range v.Outlets() {
				traits = append(traits, outlet.Name)
			}
			expectEqual(t, test.output, v.Output.String())
			expectEqual(t, test.traits, strings.Join(traits, " "))
		})
	}
}

func TestWindowKinds(t *testing.T) {
	for kind, want := range map[string]plan.Window{
		"tumble: 1d, offset: -8h":                {Size: 86_400_000, Slide: 86_400_000, Offset: 57_600_000},
		"hop: {size: 5s, slide: 2s}, offset: 5s": {Size: 5000, Slide: 2000, Offset: 1000},
		"hop: {size: 1s, slide: 3s}":             {Size: 1000, Slide: 3000},
		"session: 1m, time: processing":          {Gap: 60_000, ProcessingTime: true},
		"global: {trigger: {count: 3}, evictor: {count: 7}, purge: true}": {
			Global: &plan.GlobalWindow{Count: 3, DeltaColumn: -1, KeepCount: 7, Purge: true},
		},
		"global: {trigger: {delta: {of: distance, threshold: 50}}, evictor: {time: 10s}}": {
			Global: &plan.GlobalWindow{DeltaColumn: 2, Threshold: 50, KeepMillis: 10_000},
		},
	} {
		got := *planned(t, "input: cars, window: {"+kind+", max-by: '`speed`'}").Window
		top := got.Top
		if column, _ := top.Order[0].Expr.Column(); top.Limit != 1 || top.Ranked || column != 1 || !top.Order[0].Descending || top.Order[0].NullsFirst {
			t.Errorf("%s: max-by is %+v", kind, top)
		}
		got.Top = nil
		expectEqual(t, want, got)
	}
}

func TestSpansAreMilliseconds(t *testing.T) {
	expectEqual(t, 2000, planned(t, "input: cars, aggregate: {over: 2s, select: COUNT(*) AS n}").Aggregate.Over)
	expectEqual(t, 3000, planned(t, "input: cars, aggregate: {ttl: 3s, select: COUNT(*) AS n}").Aggregate.TTL)
	expectEqual(t, 4000, planned(t, "input: cars, dedupe: {key-by: car, ttl: 4s}").Dedupe.TTL)
}

func TestSelfJoinHasAnEdgeForEachSide(t *testing.T) {
	v := planned(t, "inputs: {l: cars, r: cars}, join: {type: left, condition: r.speed = l.car AND l.ts <> r.ts, within: {from: -2s, to: -1s}, select: l.*}")
	if j := v.Join; !j.Left || j.From != -2000 || j.To != -1000 || j.Rest == nil || j.RightInput.String() != columns {
		t.Errorf("the join is %+v", j)
	}
	var edges []string
	for _, edge := range v.Chain.In {
		column, _ := edge.Key[0].Column()
		edges = append(edges, fmt.Sprint(edge.From.Name, " ", column, edge.Right))
	}
	expectEqual(t, []string{"cars 0 false", "cars 1 true"}, edges)
}

func TestSideOutputs(t *testing.T) {
	const join = "inputs: {l: a, r: narrow}, join: {condition: l.ts = r.ts, within: {from: 0, to: 0}, select: l.car, on-error: route}"
	p := sketch(t, "",
		"id: a, source: {generator: {cars: {}}, event-time: {column: ts}, on-error: route}",
		"id: narrow, input: a, transform: {select: ts}",
		"id: j, "+join,
		"id: late, input: j.late.r, SINK",
		"id: bad, input: [a.errors, j.errors], dedupe: {key-by: error}",
		"id: out, input: bad, SINK")
	expectEqual(t, []string{
		"a+narrow default 1-128/128", "j+late default 1-128/128 <a[l.ts] <narrow[r.ts]", "bad+out default 1-128/128 <a.errors[error] <j.errors[error]",
	}, outline(p))
	for id, want := range map[string]string{"late": "ts TIMESTAMP", "bad": plan.ErrorColumns.String()} {
		if v := vertexOf(t, p, id); v.Input.String() != want || v.Timed {
			t.Errorf("%s reads (%s), timed: %v", id, v.Input, v.Timed)
		}
	}
}

func TestLookup(t *testing.T) {
	got := *planned(t, "input: cars, lookup: {artifact: ./t.json, format: json, encoding: utf-8, time-zone: Asia/Tokyo, on-missing: drop, "+
		"columns: [owner STRING FROM '$.a.b', id BIGINT, plate STRING, since TIMESTAMP], key-by: [plate, car = id]}").Lookup
	if table := got.Table; table.Format != jobspec.JSON || table.Dialect.Encoding != "utf-8" || table.Zone.String() != "Asia/Tokyo" ||
		table.TimeColumn != -1 || len(table.Columns[0].From) != 2 {
		t.Errorf("the table is %+v", table)
	}
	got.Table = plan.Records{}
	expectEqual(t, plan.Lookup{
		Artifact: jobspec.Artifact{Name: "./t.json"}, InputKey: []int{4, 0}, TableKey: []int{2, 1}, Added: []int{0, 3}, OnMissing: jobspec.DropMissing,
	}, got)
}

func TestFileColumns(t *testing.T) {
	source := planned(t, "source: {file: {path: p, format: json}, columns: ["+
		"line BIGINT METADATA, origin STRING METADATA FROM 'file', file STRING, a TIMESTAMP FORMAT 'epoch-nanos', b TIMESTAMP FORMAT 'dd/MM/yyyy']}").Source
	var got []string
	for _, column := range source.Columns {
		got = append(got, fmt.Sprintf("%s %v %s", column.From[0].Name, column.Metadata, column.Format))
	}
	expectEqual(t, []string{"line true ", "file true ", "file false ", "a false epoch-nanos", "b false dd/MM/yyyy"}, got)
}

func TestEventTimeOfASequence(t *testing.T) {
	for written, want := range map[string]time.Duration{"": 7 * 24 * time.Hour, ", max-jump: none": 0, ", max-jump: 1h": time.Hour} {
		s := planned(t, `source: {generator: {sequence: {count: 5, select: [i, "TIMESTAMP '2020-01-01 00:00:00' AS at"]}}, `+
			"rate: 7, event-time: {column: at, max-delay: 2s, idle-timeout: 3s"+written+"}}").Source
		if s.MaxJump != want || s.MaxDelay != 2*time.Second || s.IdleTimeout != 3*time.Second || s.Rate != 7 || s.TimeColumn != 1 ||
			s.Sequence.Count != 5 || s.Sequence.Splits != 4 || len(s.Sequence.Select) != 2 {
			t.Errorf("%q: the source is %+v", written, s)
		}
	}
}

func TestFunctions(t *testing.T) {
	p := sketch(t, "",
		"id: a, source: {custom: {function: feed}, columns: n INT}",
		"id: b, input: a, process: {function: twice, columns: n INT}",
		"id: c, input: b, process: {function: twice, columns: n INT}",
		"id: d, input: c, sink: {custom: {function: feed}}")
	expectEqual(t, []string{"process twice", "sink feed", "source feed"}, p.Functions())
	expectEqual(t, nil, sketch(t, "", "id: a, SOURCE", "id: b, input: a, SINK").Functions())
}

func TestCommentEndsWithItsListItem(t *testing.T) {
	expectEqual(t, "car BIGINT, ts TIMESTAMP", planned(t, "input: cars, transform: {select: [car -- whose, ts]}").Output.String())
}
