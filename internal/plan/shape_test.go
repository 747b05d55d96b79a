package plan_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/plan"
)

// statefulJob has every kind of state. Its keyed vertices have sources of their own, so that an edit touches one.
const statefulJob = `name: before
vertices:
  - id: cars
    source:
      file: {path: /in, format: csv}
      columns: car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP, plate STRING
      event-time: {column: ts}
  - id: top
    input: cars
    window: {key-by: car, global: {trigger: {delta: {of: distance, threshold: 50}}, evictor: {time: 10s}}, max-by: speed}
  - {id: out, input: top, sink: {file: {path: /out, format: json}}}

  - {id: made, source: {generator: {cars: {count: 2, seed: 1}}, event-time: {column: ts, max-delay: 0}}}
  - {id: fast, input: made, transform: {where: speed > 9}}
  - {id: hops, input: fast, window: {key-by: car / 2, hop: {size: 6s, slide: 2s}, select: [SUM(speed) AS a, COUNT(DISTINCT speed) AS b]}}
  - {id: ranked, input: hops, window: {session: 4s, top: {limit: 3, order-by: b DESC, rank-as: place}}}
  - {id: last, input: made, window: {global: {trigger: {count: 8}, evictor: {count: 16}}, select: MIN(speed) AS a}}
  - {id: totals, input: made, aggregate: {ttl: 1h, select: MAX(speed) AS a}}
  - {id: bin, input: [last, totals, recent, pairs], sink: {discard: {}}}
  - {id: ranks, input: ranked, sink: {discard: {}}}

  - {id: feed, source: {custom: {function: poll}, columns: [n BIGINT, note BYTES, at TIMESTAMP], event-time: {column: at}}}
  - {id: recent, input: feed, aggregate: {over: 5m, select: COUNT(*) AS a}}
  - {id: other, source: {custom: {function: pull}, columns: [m BIGINT, t TIMESTAMP], event-time: {column: t}}}
  - {id: pairs, inputs: {l: made, r: other}, join: {condition: l.car = r.m AND r.m > 0, within: {from: -1s, to: 1s}, select: l.car AS a}}

  - {id: numbers, source: {generator: {sequence: {count: 99, splits: 3, select: [i, "TIMESTAMP '2020-01-01 00:00:00' AS due"]}}, rate: 1}}
  - {id: first, input: numbers, dedupe: {key-by: i, ttl: 2h}}
  - {id: code, input: first, process: {function: score, key-by: due, options: {x: 1}, columns: s DOUBLE}}
  - {id: away, input: code, sink: {custom: {function: post}}}

  - {id: stream, source: {jetstream: {url: here, stream: PAY, subjects: "pay.{partition}", partitions: 7, format: json}, columns: x BIGINT}}
  - {id: log, source: {kafka: {brokers: here, topics: clicks, format: json}, columns: x BIGINT}}
  - {id: drain, input: [stream, log], sink: {discard: {}}}
`

// edit is a change to statefulJob, as pairs of old and new text, and the vertex whose state it loses.
type edit struct {
	loses   string
	replace []string
}

func keeps(replace ...string) edit                { return edit{"", replace} }
func loses(vertex string, replace ...string) edit { return edit{vertex, replace} }

func edited(t *testing.T, replace ...string) *plan.Plan {
	t.Helper()
	source := strings.NewReplacer(replace...).Replace(statefulJob)
	if len(replace) > 0 && source == statefulJob {
		t.Fatalf("%q changes nothing", replace)
	}
	_, p := compile(t, source)
	return p
}

var documentedEdits = map[string][]edit{
	"Rename the job, or change its config": {keeps("before", "after\nconfig: {execution.checkpointing.interval: 1h}")},
	"Add a vertex": {
		keeps("vertices:", "vertices:\n  - {id: more, input: hops.late, sink: {print: {}}}"),
		keeps("vertices:", "vertices:\n  - {id: more, input: cars, dedupe: {key-by: ts}}", "input: cars", "input: more"),
	},
	"Change, rename or remove a vertex that has no state": {
		keeps("/out", "/elsewhere"), keeps("id: out", "id: new"), keeps("file: {path: /out, format: json}", "print: {}"),
		keeps("speed > 9", "car = 1"), keeps("fast", "quick"), keeps("transform: {where: speed > 9}", "dedupe: {key-by: ts}"),
	},
	"Change `parallelism`, `slot-sharing-group`, `on-error` or `options`": {
		keeps("input: cars", "input: cars\n    parallelism: {min: 2, max: 9}\n    slot-sharing-group: own"),
		keeps("ttl: 2h", "ttl: 2h, on-error: skip"), keeps("x: 1", "y: 2"),
	},
	"Change a source's `rate`, `event-time` or `columns`, or how it reads its files or reaches its servers": {
		keeps("url: here", "url: there, token: t"), keeps("brokers: here", "brokers: there, group: g"),
		keeps("{column: ts}", "{column: ts, max-delay: 1s}\n      rate: 5"), keeps("plate STRING", "plate STRING FROM 'tag'"),
		keeps("format: csv", "format: csv, watch: 1s, delimiter: tab"),
	},
	"Change the `readings` of cars, or the `count` or `select` of a sequence": {
		keeps("seed: 1", "seed: 1, readings: 7"), keeps("99", "100"), keeps("[i, ", "[i * 2 AS twice, i, "),
	},
	"Change a `select`, but not its aggregates or their order": {
		keeps("SUM(speed) AS a", "1 + sum( `speed` ) AS more"), keeps("MAX(speed) AS a", "MAX(speed) - car AS a"), keeps("l.car AS a", "r.m AS a"),
	},
	"Change a trigger's `count` or `threshold`, or how much an evictor keeps": {keeps("50", "60"), keeps("count: 8", "count: 9"), keeps("10s", "1h"), keeps("16", "17")},
	"Change the length of `over` or of a `ttl`":                               {keeps("5m", "6m"), keeps("1h", "3h"), keeps("2h", "3h")},
	"Change `rank-as`, or the part of a join's `condition` that is not its key": {
		keeps(", rank-as: place", ""), keeps(" AND r.m > 0", ""), keeps("l.car = r.m", "r.m = l.car"),
	},
	"Rename a column that no key, aggregate, order or trigger names": {keeps("plate", "tag"), keeps("note", "memo")},

	"Rename or remove a vertex that has state": {loses("top", "id: top", "id: best", "input: top", "input: best"), loses("made", "made", "fake"), loses("away", "away", "gone")},
	"Give its id to another kind of operator": {
		loses("first", "dedupe: {key-by: i, ttl: 2h}", "transform: {where: i > 0}"), loses("code", "key-by: due, ", ""),
		loses("feed", "custom: {function: poll}", "file: {path: /x, format: csv}"), loses("away", "custom: {function: post}", "file: {path: /x, format: csv}"),
	},
	"Change a file source's `path` or `format`": {loses("cars", "/in", "/other"), loses("cars", "csv", "json")},
	"Change a source's `stream`, `subjects`, `partitions` or `topics`": {
		loses("stream", "PAY", "OTHER"), loses("stream", "pay.", "eu."), loses("stream", "partitions: 7", "partitions: 11"), loses("log", "clicks", "[clicks, views]"),
	},
	"Change the `count` or `seed` of cars, or the `splits` of a sequence": {
		loses("made", "count: 2", "count: 3"), loses("made", "seed: 1", "seed: 2"), loses("numbers", "splits: 3", "splits: 4"),
	},
	"Change the `function` of a keyed process, or of a custom source or sink": {loses("code", "score", "f"), loses("feed", "poll", "f"), loses("away", "post", "f")},
	"Change a key or its types, or rename a column or a join's input that it names": {
		loses("pairs", "{l: made", "{left: made", "l.car", "left.car"),
		loses("top", "key-by: car,", "key-by: speed,"), loses("top", "key-by: car, ", ""), loses("hops", "car / 2", "car / 3"),
		loses("first", "[i, ", "[CAST(i AS STRING) AS i, "), loses("pairs", "= r.m", "= r.m + 1"), loses("pairs", "l.car =", "l.speed ="),
	},
	"Change a keyed vertex's max parallelism": {loses("top", "input: cars", "input: cars\n    max-parallelism: 7"), loses("code", "id: code", "id: code, parallelism: 100")},
	"Add, remove, reorder or change aggregates, or the types that they read": {
		loses("hops", "DISTINCT ", ""), loses("hops", "SUM(speed) AS a, COUNT(DISTINCT speed) AS b", "COUNT(DISTINCT speed) AS a, SUM(speed) AS b"),
		loses("last", "MIN(", "MAX("), loses("totals", "MAX(speed)", "MAX(car)"), loses("totals", "MAX(speed)", "MAX(speed) + COUNT(*)"),
		loses("recent", "COUNT(*)", "COUNT(*) FILTER (WHERE n > 0)"), loses("last", "select: MIN(speed) AS a", "select: COUNT(*) AS a"),
	},
	"Change a window's kind, size, slide, gap, `offset` or `time`": {
		loses("hops", "hop: {size: 6s, slide: 2s}", "tumble: 6s"), loses("hops", "6s", "8s"), loses("hops", "2s", "3s"), loses("ranked", "4s", "5s"),
		loses("hops", "hop: ", "offset: 1s, hop: "), loses("ranked", "4s", "4s, time: processing"),
	},
	"Change the kind of a trigger or an evictor, a delta's `of`, or `purge`": {
		loses("top", "delta: {of: distance, threshold: 50}", "count: 50"), loses("top", "of: distance", "of: speed"),
		loses("top", ", evictor: {time: 10s}", ""), loses("top", "time: 10s", "count: 10"), loses("last", "{count: 16}", "{count: 16}, purge: true"),
	},
	"Change `max-by`, or the `limit` or `order-by` of `top`, or move a column that they name": {
		loses("top", "max-by: speed", "max-by: car"), loses("ranked", "limit: 3", "limit: 4"), loses("ranked", "b DESC", "b"),
		loses("ranked", "b DESC", "b DESC NULLS FIRST"), loses("top", "car BIGINT, speed BIGINT", "speed BIGINT, car BIGINT"),
	},
	"Add or remove `over` or a `ttl`, or change a `ttl`'s clock": {
		loses("recent", "over: 5m, ", ""), loses("totals", "ttl: 1h, ", ""), loses("first", ", ttl: 2h", ""), loses("first", "rate: 1", "event-time: {column: due}"),
	},
	"Change a join's `type` or `within`": {loses("pairs", "join: {", "join: {type: left, "), loses("pairs", "-1s", "-2s"), loses("pairs", "to: 1s", "to: 2s")},
	"Change the number or the types of the input columns of `top`, `max-by`, `over` or a join": {
		loses("top", ", plate STRING", ""), loses("top", "STRING", "BYTES"), loses("recent", "note BYTES, ", ""), loses("pairs", "m BIGINT", "m BIGINT, more BYTES"),
	},
}

func TestEditsKeepStateAsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| (.+) \\| (kept|needs `--drop-state`) \\|$").FindAllStringSubmatch(string(page), -1)
	if len(rows) != len(documentedEdits) {
		t.Errorf("the table has %d rows, and %d are tested", len(rows), len(documentedEdits))
	}
	saved := edited(t).StateShapes()
	for _, row := range rows {
		if documentedEdits[row[1]] == nil {
			t.Errorf("%q is not tested", row[1])
		}
		for _, e := range documentedEdits[row[1]] {
			p := edited(t, e.replace...)
			err := p.CheckFit(saved, nil)
			switch kept := row[2] == "kept"; {
			case kept != (err == nil):
				t.Errorf("%s: %q gives %v", row[0], e.replace, err)
			case !kept && (!strings.HasSuffix(err.Error(), "--drop-state "+e.loses) || p.CheckFit(saved, []string{e.loses}) != nil):
				t.Errorf("%q should lose the state of %s alone: %v", e.replace, e.loses, err)
			}
		}
	}
}

func TestAMisfitNamesEachVertexItsChangeAndTheRemedy(t *testing.T) {
	saved := edited(t).StateShapes()
	saved["out"] = plan.PendingOutputShape()
	if err := edited(t, "/out", "/elsewhere").CheckFit(saved, nil); err != nil {
		t.Errorf("a file sink does not fit pending output: %v", err)
	}
	err := edited(t, "key-by: car,", "key-by: plate,", "id: out", "id: new").CheckFit(saved, []string{"cras", "made"})
	want := `--drop-state: no state is saved for vertex "cras"; did you mean "cars"?
vertex "out": its state (file sink) is saved, but the job has no vertex of that id; ` +
		`give the vertex its old id, or leave the state behind with --drop-state out
vertex "top": its saved state does not fit: key changed from "(car BIGINT)" to "(plate STRING)"; ` +
		`undo the change, or start the vertex afresh with --drop-state top`
	if err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestShapesAreAStoredFormat(t *testing.T) {
	const cars = "(BIGINT, BIGINT, DOUBLE, TIMESTAMP"
	keyed := func(operator, key string, shape plan.StateShape) plan.StateShape {
		shape["operator"], shape["key"], shape["max parallelism"] = operator, key, "128"
		return shape
	}
	expectEqual(t, map[string]plan.StateShape{
		"cars":    {"operator": "file source", "path": "/in", "format": "csv"},
		"made":    {"operator": "cars generator", "count": "2", "seed": "1"},
		"numbers": {"operator": "sequence generator", "splits": "3"},
		"feed":    {"operator": "custom source", "function": "poll"},
		"other":   {"operator": "custom source", "function": "pull"},
		"away":    {"operator": "custom sink", "function": "post"},
		"stream":  {"operator": "jetstream source", "stream": "PAY", "subjects": "pay.0, pay.1, pay.2, pay.3, pay.4, pay.5, pay.6"},
		"log":     {"operator": "kafka source", "topics": "clicks"},
		"top": keyed("global window", "(car BIGINT)", plan.StateShape{
			"trigger": "delta of distance DOUBLE", "evictor": "time", "purge": "false",
			"limit": "1", "order": "(speed BIGINT [column 2] DESC NULLS LAST)", "input types": cars + ", STRING)",
		}),
		"last": keyed("global window", "()", plan.StateShape{"trigger": "count", "evictor": "count", "purge": "false", "aggregates": "(MIN(speed BIGINT))"}),
		"hops": keyed("hop window", "(car / 2 BIGINT)", plan.StateShape{
			"size": "6s", "slide": "2s", "offset": "0s", "time": "event", "aggregates": "(SUM(speed BIGINT), COUNT(DISTINCT speed BIGINT))",
		}),
		"ranked": keyed("session window", "()", plan.StateShape{
			"gap": "4s", "time": "event", "limit": "3", "order": "(b BIGINT [column 2] DESC NULLS LAST)", "input types": "(BIGINT, BIGINT)",
		}),
		"totals": keyed("running aggregate", "()", plan.StateShape{"aggregates": "(MAX(speed BIGINT))", "ttl": "on event time"}),
		"recent": keyed("over aggregate", "()", plan.StateShape{"aggregates": "(COUNT(*))", "input types": "(BIGINT, BYTES, TIMESTAMP)"}),
		"first":  keyed("dedupe", "(i BIGINT)", plan.StateShape{"ttl": "on processing time"}),
		"code":   keyed("keyed process", "(due TIMESTAMP)", plan.StateShape{"function": "score"}),
		"pairs": keyed("join", "(l.car BIGINT)", plan.StateShape{
			"type": "inner", "within": "-1s to 1s", "right key": "(r.m BIGINT)", "left input types": cars + ")", "right input types": "(BIGINT, TIMESTAMP)",
		}),
	}, edited(t).StateShapes())
}
