package plan_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
	"github.com/neap-stream/neap/internal/plan"
)

const columns = "car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP, plate STRING"

func compileError(source []byte) error {
	_, _, err := plan.Compile(source, jobspec.Options{})
	return err
}

func TestProblems(t *testing.T) {
	second := func(source string) string { return "vertices:\n  - {id: more, source: " + source + "}" }
	for _, test := range []struct {
		edits []string
		want  string
	}{
		{[]string{"id: top", "id: §cars"}, `vertex "cars": id: vertex 1 has this id too`},
		{[]string{"input: cars", "input: §crs"}, `vertex "top": input: no vertex has the id "crs"; did you mean "cars"?`},
		{[]string{"input: top", "input: §top, cars"}, "write several inputs as a list"},
		{[]string{"input: cars", "input: [cars, §cars]"}, `"cars" is listed twice`},
		{[]string{"input: cars", "input: [cars, §top]"}, "closes the cycle top -> top"},
		{[]string{"input: cars", "input: [cars, §out]"}, `"out" is a sink`},
		{[]string{"id: cars", "id: cars\n    input: §top"}, "a source has no input"},
		{[]string{"id: top", "§id: top", "input: top", "input: cars"}, `vertex "top": nothing reads its output`},
		{[]string{"input: cars", "input: [cars, c]", "  - id: out", "  - {id: b, input: §top, window: &w {global: {trigger: {delta: {of: ts, threshold: 1}}}, max-by: ts}}\n" +
			"  - {id: c, input: b, window: *w}\n  - id: out"}, "closes the cycle top -> b -> c -> top"},
		{[]string{"vertices:", second("{generator: {cars: {}}}"), "input: cars", "input: [cars, §more]"}, `the same columns in the same order, but "cars" has (` + columns},
		{[]string{"vertices:", second("{generator: {cars: {}}}"), "input: cars", "input: [more, §cars]", ", plate STRING", ""}, `"cars" has event time and "more" has none`},

		{[]string{"key-by: car", "key-by: car, §Plate"}, `window.key-by: unknown column "Plate"; did you mean "plate"?`},
		{[]string{"key-by: car", "key-by: [car, 'plate, §colour']"}, `the choices are "car", "speed", "distance", "ts" and "plate"`},
		{[]string{"key-by: car", "key-by: car, §car  "}, `"car" is listed twice`},
		{[]string{"key-by: car", "key-by: car §plate"}, "a comma or the end"},
		{[]string{"max-by: speed", "max-by: §sped"}, `window.max-by: unknown column "sped"; did you mean "speed"?`},
		{[]string{"of: distance", "of: §plate"}, `window.global.trigger.delta.of: column "plate" is STRING; choose one of type BIGINT, DOUBLE, DECIMAL, TIMESTAMP`},
		{[]string{"column: ts", "column: §car"}, `source.event-time.column: column "car" is BIGINT; choose one of type TIMESTAMP`},
		{[]string{"column: ts", "column: §time"}, `unknown column "time"`},
		{[]string{"      event-time: {column: ts}\n", "", "{time: 10s}", "§{time: 10s}"}, "a time evictor needs event time"},

		{[]string{"distance DOUBLE", "§speed DOUBLE"}, `column "speed" is defined twice`},
		{[]string{"speed BIGINT", "speed §BIGNT"}, `vertex "cars": source.columns: unknown type "BIGNT"`},
		{[]string{columns, ">\n        größe BIGINT,\n        b §TEXT"}, "unknown type"},
		{[]string{"key-by: car", "key-by: |\n        §cra"}, "unknown column"},
		{[]string{columns, "a BIGINT,\n        b §TEXT"}, "unknown type"},
		{[]string{columns, "\n        - a BIGINT\n        - b §TEXT"}, "unknown type"},
		{[]string{columns, `'a BIGINT FROM ''x'', b §TEXT'`}, "unknown type"},
		{[]string{columns, `"a BIGINT FROM '\"', b §TEXT"`}, "unknown type"},
		{[]string{columns, "a BIGINT, §${more}", "name: demo", "name: demo\nparams: {more: b TEXT}"}, "unknown type"},
		{[]string{"plate STRING", "plate STRING FROM §'plate #1'"}, `not closed; YAML reads " #" as the start of a comment`},
		{[]string{"format: csv", "format: json", "plate STRING", "plate STRING FROM §'$.plates[*]'"}, "is not a path to one value"},
		{[]string{"format: csv", "format: json", "plate STRING", "plate STRING FROM §'$'"}, "is not a path to one value"},
		{[]string{"format: csv", "format: json", "plate STRING", "plate STRING FROM §'$[0]'"}, "a path starts with a member"},
		{[]string{"format: csv", "format: json", "plate STRING", "plate STRING FROM §'$" + strings.Repeat(".a", 33) + "'"}, "more than 32 steps"},

		{[]string{"in/cars.csv", "in", "print: {}", "file: {path: §./in/, format: csv}"}, `sink.file.path: source "cars" reads "in"`},
		{[]string{"in/cars.csv", "/in", "print: {}", "file: {path: §/in/out, format: csv}"}, "would read its own output"},
		{[]string{"id: top", "id: top\n    parallelism: §{min: 3, max: 2}"}, "min (3) must not exceed max (2)"},
		{[]string{"id: top", "id: top\n    parallelism: §8\n    max-parallelism: 7"}, "8 exceeds max-parallelism (7)"},
		{[]string{"id: top", "id: top\n    parallelism: §{min: 8}", "name:", "config: {pipeline.max-parallelism: 4}\nname:"}, "8 exceeds pipeline.max-parallelism (4)"},
	} {
		t.Run(test.want, func(t *testing.T) {
			jobspectest.Expect(t, jobspectest.Edit(t, test.edits...), compileError, test.want)
		})
	}
}

func TestProblemsComeTogetherInDocumentOrder(t *testing.T) {
	marked := jobspectest.Edit(t, "column: ts", "column: §t", "key-by: car", "key-by: §a", "max-by: speed", "max-by: §b", "input: top", "input: §tpo")
	jobspectest.Expect(t, marked, compileError, `"t"`, `"a"`, `"b"`, `"tpo"`)
}

func TestLoadRefusesADamagedJob(t *testing.T) {
	job, _ := compile(t, jobspectest.Job)
	stored, err := jobspec.Marshal(job)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ old, new, want string }{
		{`"maxBy":"speed"`, `"maxBy":"sped"`, `vertex "top": window.max-by: unknown column "sped"`},
		{`"id":"out"`, `"id":"../out"`, "vertex 3: id: is incomplete or out of range"},
		{`{"print":{}}`, `{}`, `vertex "out": sink: is incomplete`},
		{`{"print":{}}`, `null`, `vertex "out": is incomplete`},
		{`"inputs":["top"],`, ``, `vertex "out": input: is incomplete`},
		{`{"delta":{"of":"distance","threshold":50}}`, `{}`, `vertex "top": window: is incomplete`},
		{`"format":"csv"`, `"format":"xml"`, `vertex "cars": source: is incomplete`},
		{`"file":{"path":"in/cars.csv","format":"csv"}`, `"generator":{}`, `vertex "cars": source: is incomplete`},
		{`"id":"top"`, `"id":"top","maxParallelism":-1`, "parallelism: is incomplete or out of range"},
		{`"id":"top"`, `"id":"top","maxParallelism":32769`, "more than 32768 subtasks"},
		{string(stored), `{"formatVersion":1}`, "there are 0 vertices"},
	} {
		jobspectest.Expect(t, strings.Replace(string(stored), test.old, test.new, 1), func(graph []byte) error {
			_, err := plan.Load(graph)
			return err
		}, test.want)
	}
}
