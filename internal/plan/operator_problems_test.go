package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
)

func expectInVertex(t *testing.T, problems map[string]string) {
	t.Helper()
	for vertex, want := range problems {
		t.Run(vertex, func(t *testing.T) { jobspectest.Expect(t, between(vertex), compileError, want) })
	}
}

func TestClauseProblems(t *testing.T) {
	const join = "inputs: {l: cars, r: cars}, join: {within: {from: 0, to: 0}, "
	expectInVertex(t, map[string]string{
		"input: cars, transform: {where: car > 1 AND §sped > 2}":                             `transform.where: unknown column "sped"; did you mean "speed"?`,
		"input: cars, transform: {select: [car, 1 + §sped AS a]}":                            `transform.select: unknown column "sped"`,
		"input: cars, window: {key-by: car, tumble: 1s, select: 'car, §plate'}":              "window.select: plate may differ between the rows",
		"input: cars, window: {key-by: §cra, tumble: 1s, select: car}":                       `window.key-by: unknown column "cra"`,
		"input: cars, window: {global: {trigger: {count: 1}}, select: §window_end}":          "window_end",
		"input: cars, window: {tumble: 1s, top: {limit: 1, order-by: 'car DESC, §sped'}}":    `window.top.order-by: unknown column "sped"`,
		"input: cars, window: {tumble: 1s, top: {limit: 1, order-by: car, rank-as: §speed}}": `window.top.rank-as: the input has a column "speed" already`,
		"input: cars, window: {tumble: 1s, max-by: §ABS(speed)}":                             "takes a column's name, and no expression",
		"input: cars, window: {tumble: 1s, max-by: '`speed`, §car'}":                         "this field takes one name",
		"input: cars, window: {tumble: 1s, top: {limit: 1, order-by: car, rank-as: §'``'}}":  "must not be empty",
		`input: cars, dedupe: {key-by: "car, §'plate'"}`:                                     "'plate' is the same in every row",
		"input: cars, dedupe: {key-by: §1}":                                                  "1 is the same in every row",
		"input: cars, aggregate: {select: SUM(§sped) AS n}":                                  `aggregate.select: unknown column "sped"`,
		"input: cars, dedupe: {key-by: [car + 1, §car+1]}":                                   "is listed twice",
		"input: cars, process: {function: f, key-by: §sped, columns: a INT}":                 `process.key-by: unknown column "sped"`,
		join + "condition: l.car = r.§cra, select: l.car}":                                   "join.condition: ",
		join + "condition: l.car = r.car, select: [l.ts, §car]}":                             "join.select: ",
		"source: {generator: {sequence: {select: i + §j AS n}}}":                             `source.generator.sequence.select: unknown column "j"`,
	})
}

func TestEventTimeProblems(t *testing.T) {
	const count = "select: COUNT(*) AS n}"
	expectInVertex(t, map[string]string{
		"input: plain, window: {tumble: §1s, " + count:                                                     `set event-time on source "plain"; or add "time: processing"`,
		"input: plain, window: {hop: §{size: 2, slide: 1}, " + count:                                       "window.hop: this window needs event time",
		"input: plain, window: {session: §1s, " + count:                                                    "window.session: this window needs event time",
		"input: plain, aggregate: {over: §1s, " + count:                                                    `aggregate.over: "over" needs event time`,
		"inputs: {l: cars, r: §plain}, join: {condition: 'true', within: {from: 0, to: 0}, select: l.car}": `inputs.r: a join needs event time on both inputs, and "plain" has none`,
	})
}

func TestOutletProblems(t *testing.T) {
	const (
		window = "input: cars, window: {tumble: 1s, max-by: car}}\n  - {id: more, "
		join   = "inputs: {l: cars, r: cars}, join: {condition: 'true', within: {from: 0, to: 0}, select: l.car}}\n  - {id: more, "
		sink   = ", sink: {print: {}}"
	)
	expectInVertex(t, map[string]string{
		"input: cars, dedupe: {key-by: car, on-error: §route}":                                           `dedupe.on-error: nothing reads the rows that are routed; add a sink with "input: v.errors"`,
		"input: §cars.errors, dedupe: {key-by: raw}":                                                     `set "on-error: route" in that vertex's source`,
		"input: §cars.late, dedupe: {key-by: car}":                                                       "rows are late only for",
		"input: §crs.errors, dedupe: {key-by: raw}":                                                      `no vertex has the id "crs"; did you mean "cars"?`,
		"input: §a.errors, dedupe: {key-by: raw}":                                                        `"a" is a sink`,
		window + "input: §v.lat" + sink:                                                                  `did you mean "v.late"?`,
		window + "input: §v.early" + sink:                                                                "the outputs of that vertex are v, v.late",
		window + "input: §v-late" + sink:                                                                 `did you mean "v.late"?`,
		window + "input: [v, §v.late]" + sink:                                                            `"v.late" is a side output, and those never have it`,
		join + "input: §v.late" + sink:                                                                   `a join has one for each input: "v.late.l" and "v.late.r"`,
		"input: cars, dedupe: {key-by: car, on-error: route}}\n  - {id: more, input: §v.error" + sink:    `did you mean "v.errors"?`,
		"inputs: {l: cars, r: §crs}, join: {condition: 'true', within: {from: 0, to: 0}, select: l.car}": `inputs.r: no vertex has the id "crs"`,
		"inputs: {l: cars, r: §v}, join: {condition: 'true', within: {from: 0, to: 0}, select: l.car}":   "closes the cycle v -> v",
	})
}

func TestColumnProblems(t *testing.T) {
	const file = "source: {file: {path: p, format: csv}, "
	expectInVertex(t, map[string]string{
		file + "columns: a INT, time-zone: §Europe/Pariss}":                     "source.time-zone: ",
		file + "columns: a INT FORMAT §'yyyy'}":                                 "FORMAT is for a TIMESTAMP, and this column is BIGINT",
		file + "columns: a TIMESTAMP FORMAT §'epoch_second'}":                   "the choices are 'epoch-seconds', 'epoch-millis'",
		file + "columns: a TIMESTAMP FORMAT §'YYYY-mm-DD'}":                     "source.columns: ",
		file + "columns: a TIMESTAMP FORMAT §'dd/MM'}":                          "year",
		file + "columns: lines INT §METADATA}":                                  `no metadata "lines"; did you mean "line"?`,
		file + "columns: a INT FROM 'file' §METADATA}":                          `"file" is STRING, not BIGINT`,
		"source: {custom: {function: f}, columns: a INT FROM §'b'}":             "FROM has no meaning here",
		"source: {custom: {function: f}, columns: line INT §METADATA}":          "METADATA has no meaning here",
		"input: cars, process: {function: f, columns: a TIMESTAMP FORMAT §'y'}": "process.columns: Go code fills this column, so FORMAT has no meaning",
	})
}

func TestLookupProblems(t *testing.T) {
	const lookup = "input: cars, lookup: {artifact: t, format: csv, "
	var many []string
	for i := range 1020 {
		many = append(many, fmt.Sprintf("c%d INT", i))
	}
	expectInVertex(t, map[string]string{
		lookup + "columns: id INT, key-by: §id}":                        `the input has no column "id"`,
		lookup + "columns: code INT, key-by: car = §cod}":               `the table has no column "cod"; did you mean "code"?`,
		lookup + "columns: car STRING, key-by: §car}":                   `the input's "car" is BIGINT, but the table's "car" is STRING`,
		lookup + "columns: car INT, key-by: [car, speed = §car]}":       "is listed twice",
		lookup + "columns: car INT, key-by: car §+ 1}":                  "expected a comma",
		lookup + "columns: [car INT, §plate STRING], key-by: car}":      `give this one another name, with FROM 'plate'`,
		lookup + "columns: [car INT, line INT §METADATA], key-by: car}": "only a source has METADATA",
		lookup + "columns: car INT, key-by: car, time-zone: §Local}":    "lookup.time-zone: ",
	})
	jobspectest.Expect(t, between(lookup+"key-by: car, columns: [§car INT, "+strings.Join(many, ", ")+"]}"), compileError, "would have 1025 columns")
}

func TestJobMustNotReadItsOwnOutput(t *testing.T) {
	for _, test := range []struct {
		source, sink string
		reads        bool
	}{
		{"in/cars.csv", "in", false},
		{"in/cars.csv", "in/cars.csv.out", false},
		{"in/cars.csv", "/in/cars.csv", false},
		{"in/*.json", "in", false},
		{"in/cars-*.csv", "in", false},
		{"in/*.csv", "in/out", false},
		{"**/*.csv", "../out", false},
		{"**/*.csv", "/out", false},
		{"/in/**/*.csv", "/out", false},
		{"{a,b}/*", "c", false},
		{"in/part-1.csv", "in", false},
		{"in/[", "in", false},
		{"in/*.csv", "./in/", true},
		{"*.csv", ".", true},
		{"in/*", "in/out/deep", true},
		{"/in/**/*.csv", "/in/out/deep", true},
		{"../**/*.csv", "../out", true},
		{"./{a,b}/*.{csv,json}", "b", true},
		{"in/part-*-out-*", "in", true},
		{"in [1]", "in [1]/out", true},
		{"/in [1]/*.csv", "/in [1]", true},
		{"/in [1]/**/*.csv", "/in [1]/out", true},
		{"/in [1]/*.json", "/in [1]", false},
	} {
		err := compileError([]byte(jobspectest.Edit(t, "in/cars.csv", `"`+test.source+`"`, "print: {}", `file: {path: "`+test.sink+`", format: csv}`)))
		if refused := err != nil; refused != test.reads || refused && !strings.Contains(err.Error(), "would read its own output") {
			t.Errorf("%+v: got %v", test, err)
		}
	}
	jobspectest.Expect(t, jobspectest.Edit(t, "in/cars.csv", `§"`+strings.Repeat("{,}", 60)+`x"`), compileError, "more than 1024 patterns")
}
