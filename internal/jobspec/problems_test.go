package jobspec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
)

const (
	fileSource = "file: {path: in/cars.csv, format: csv}\n      columns: car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP, plate STRING"
	quoteHint  = "put the whole value in double quotes"
)

func expect(t *testing.T, marked string, options jobspec.Options, want ...string) {
	t.Helper()
	jobspectest.Expect(t, marked, func(source []byte) error {
		_, err := jobspec.Parse(source, options)
		if _, ok := errors.AsType[jobspec.Problems](err); err != nil && !ok {
			t.Errorf("the error is a %T", err)
		}
		return err
	}, want...)
}

type edit struct{ old, new, want string }

func expectEach(t *testing.T, edits []edit) {
	t.Helper()
	for _, e := range edits {
		t.Run(fmt.Sprintf("%.60s", e.new), func(t *testing.T) {
			expect(t, jobspectest.Edit(t, e.old, e.new), jobspec.Options{}, e.want)
		})
	}
}

func TestFieldProblems(t *testing.T) {
	expectEach(t, []edit{
		{"name: demo\n", "§", `"name" is missing`},
		{"name: demo", "§nane: demo", `unknown field "nane"; did you mean "name"?`},
		{"name: demo", "§name:", "name: expected a single value, found nothing"},
		{"name: demo", `name: §""`, "name: must not be empty"},
		{"name: demo", "name: §[a]", "name: expected a single value, found a list"},
		{"name: demo", `name: §"a\nb"`, "must be one line"},
		{"name: demo", `name: §"a\0b"`, "holds a NUL"},
		{"name: demo", "name: §" + strings.Repeat("x", 257), "longer than 256 characters"},
		{"name: demo", "name: demo\nid: §12ab", `id: "12ab" is not 32 hex digits`},
		{"id: top", "id: §top.speed", `vertex 2: id: "top.speed" is not an id`},
		{"id: top", "id: §" + strings.Repeat("x", 65), "use 1 to 64 letters"},
		{"id: top\n    input: cars", "§input: cars", `vertex 2: "id" is missing`},
		{"id: top\n    input: cars", "§id: top", `vertex "top": "input" is missing`},
		{"input: cars", "inputs: §cars", `did you mean "input"?`},
		{"input: cars", "input: §[]", "input: the list is empty"},
		{"input: cars", "input: [cars, §{a: b}]", "input: expected a single value, found a mapping"},
		{"window:", "§windw:", `vertex "top": unknown field "windw"; did you mean "window"?`},
		{"window:", "§filter:", `the choices are "source", "transform", "window"`},
		{"id: out\n    input: top\n    sink:\n      print: {}", "§id: out\n    input: top", "has no operator; add one of source, transform, window, aggregate, dedupe, join, lookup, process, sink"},
		{"max-by: speed", "max-by: speed\n    §sink: {print: {}}", `has both "window" and "sink"; it takes one operator`},
		{"input: cars", "input: cars\n    parallelism: §0", "parallelism: must be from 1 to 32768, not 0"},
		{"input: cars", "input: cars\n    parallelism: {min: §two}", `parallelism.min: "two" is not a whole number`},
		{"input: cars", "input: cars\n    max-parallelism: §99999999999999999999", "max-parallelism: must be from 1 to 32768"},
		{"format: csv", "format: §CSV", `source.file.format: unknown format "CSV"; did you mean "csv"?`},
		{"{path: in/cars.csv, format: csv}", "§{format: csv}", `source.file: "path" is missing`},
		{"{path: in/cars.csv, format: csv}", "§cars.csv", "expected a mapping of path, format, watch, encoding, decimal-mark, delimiter, header, null-values, found a single value"},
		{fileSource, "§file: {path: a, format: csv}", `source: "columns" is missing`},
		{fileSource, "§rate: 1", "has no kind of source; add one of file, jetstream, kafka, generator"},
		{fileSource, "generator: {cars: {}}\n      columns: §a BIGINT", "a generator has columns of its own"},
		{fileSource, "generator: {§trucks: {}}", `the choices are "cars" and "sequence"`},
		{fileSource, "generator: {cars: {count: §1025}}", "source.generator.cars.count: must be from 1 to 1024"},
		{fileSource, "generator: {cars: {readings: §-1}}", "readings: must be from 0"},
		{"{column: ts}", "{column: ts}\n      rate: §-1", "source.rate: must be at least 0"},
		{"{column: ts}", "{column: ts, max-delay: §soon}", `max-delay: "soon" is not a duration`},
		{"threshold: 50", "threshold: §NaN", `window.global.trigger.delta.threshold: "NaN" is not a number`},
		{"time: 10s", "time: §0s", "window.global.evictor.time: must be at least 1ms"},
		{"max-by: speed", "§maxby: speed", `window: unknown field "maxby"; did you mean "max-by"?`},
		{"max-by: speed", "max-by: §[speed]   ", "window.max-by: expected a single value"},
		{"print: {}", "print: {§pretty: true}", "there are no fields here"},
		{"print: {}", "print: {}\n      §discard: {}", "it takes one kind of sink"},
		{"sink:\n      print: {}", "sink: §print", "expected a mapping of file, jetstream, kafka, postgres, print"},
	})
}

func TestYAMLProblems(t *testing.T) {
	expectEach(t, []edit{
		{"key-by: car", "key-by: car\n      §key-by: plate", `"key-by" is already set on line 11`},
		{"print: {}\n", "print: {}\n---\n§name: two\n", "a second YAML document"},
		{"name: demo", "---\n---\n§name: demo", "a second YAML document"},
		{"name: demo", "name: d§\xe9mo", "byte 0xE9 is not text; save the job as UTF-8"},
		{"name: demo", "name: d§\x00", "byte 0x00 is not text"},
		{"      key-by", "§\tkey-by", "indent with spaces"},
		{"path: in/cars.csv", "path: $§{input}", `a parameter needs quotes, as in "${name}"`},
		{"threshold: 50", "threshold: $§{far}", "a parameter needs quotes"},
		{"input: cars", "input: [$§{a}, b]", "a parameter needs quotes"},
		{"{column: ts}", "{\n        column: $§{time}}", "a parameter needs quotes"},
		{"in/cars.csv", `§"C:\data"`, "write it twice"},
		{"key-by: car", "key-by: [a FROM '$.b[0]§']", "a bracket ends the value"},
		{"name: demo", "name: |" + strings.Repeat("\n", 129) + "§" + strings.Repeat("\n", 100000), "more than 128 blank lines in a row"},
		{"key-by: car", "key-by: *, §car", quoteHint},
		{"key-by: car", "key-by: §`car`, plate", quoteHint},
		{"key-by: car", "key-by: 'car'§, plate", quoteHint},
		{"key-by: car", "key-by: §!car x", quoteHint},
		{"key-by: car", "§key-by: #car", `reads " #" as the start of a comment`},
		{"columns: car BIGINT", "columns: §car BIGINT FROM 'id: car'", quoteHint},
		{"{column: ts}", "{column: ts, §car}", "a comma ends a value"},
		{"max-by: speed", "§max-by:speed", "a space after the colon"},
		{"      max-by", "     §max-by", "check the indentation"},
		{"{column: ts}\n  - id", "{column: ts\n  §- id", "check for a missing comma or closing bracket"},
		{"{column: ts}", "&time {column: ts}\n      rate: §*tmie", "did you mean *time?"},
		{"{column: ts}", "&time {column: §*time}", "no anchor of that name comes before it"},
		{"{column: ts}", "{<<: §ts}", `"<<" merges a mapping`},
		{"name: demo", "§" + strings.Repeat("k", 129) + ": demo", "longer than 128 bytes"},
		{"name: demo", "name: " + strings.Repeat("[", 23) + "§" + strings.Repeat("[", 5000), "nested more than 24 levels"},
		{"name: demo", strings.Repeat("- ", 24) + "§" + strings.Repeat("- ", 5000), "nested more than 24 levels"},
	})
}

func TestParameterProblems(t *testing.T) {
	expectEach(t, []edit{
		{"in/cars.csv", `"in/§${file}"`, `vertex "cars": source.file.path: parameter "file" has no value; pass -p file=VALUE`},
		{"{of: distance, threshold: 50}", `{of: §"${x}", threshold: "${x}"}`, `parameter "x" has no value`},
		{"name: demo", "params: {title: a}\nname: §${titel}", `did you mean "title"?`},
		{"name: demo", "§parms: {title: a}\nname: ${title}", `did you mean "params"?`},
		{"name: demo", "params: §[title]\nname: ${title}", "params: expected a mapping, found a list"},
		{"name: demo", "params: {title: §[a]}\nname: ${title}", "params.title: expected a single value"},
		{"name: demo", "params: {§1st: a}\nname: demo", `"1st" is not a name`},
		{"name: demo", "name: a §${title", `"${" is not closed`},
		{"name: demo", "name: §${a b}", `"a b" is not a name`},
		{"name: demo", "name: §${secret:TOKEN}", "this field takes no secrets"},
		{"name: demo", "params:\n  a: ${b}\n  b: §${a}\nname: ${a}", `the default of "a" depends on itself: a -> b -> a`},
	})
	given := func(name, value string) jobspec.Options {
		return jobspec.Options{Params: map[string]string{name: value}}
	}
	withTitle := jobspectest.Edit(t, "name: demo", "params: {title: a}\nname: ${title}")
	expect(t, jobspectest.Job, given("rate", "5"), `parameter "rate" is given, but the job does not use it; it takes no parameters`)
	expect(t, withTitle, given("titel", "b"), `did you mean "title"?`)
	expect(t, jobspectest.Edit(t, "demo", "§${title}"), given("titel", "b"), `"titel" was given`)
	expect(t, jobspectest.Edit(t, "demo", "§${title}"), given("title", "\xff"), "not UTF-8")
	expect(t, jobspectest.Edit(t, "50", `§"${far}"`), given("far", "very"), `"very" is not a number`)
}

func TestDocumentProblems(t *testing.T) {
	laughs, doubling := "params:\n  a0: &a0 [x, x, x, x]\n", "params:\n  a0: "+strings.Repeat("x", 1000)+"\n"
	for i := 1; i < 20; i++ {
		laughs += fmt.Sprintf("  a%d: &a%[1]d [*a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i, i-1)
		doubling += fmt.Sprintf("  a%d: ${a%[2]d}${a%[2]d}\n", i, i-1)
	}
	for source, want := range map[string]string{
		laughs: "aliases make the job larger than the limit of 256 KiB",
		doubling + jobspectest.Edit(t, "demo", "${a19}"): "parameters make the job larger than the limit of 256 KiB",
	} {
		if _, err := jobspec.Parse([]byte(source), jobspec.Options{}); err == nil || strings.Count(err.Error(), want) != 1 {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, test := range []struct{ source, want string }{
		{"", "the job is empty"},
		{"# nothing\n---\n", "the job is empty"},
		{"§hello", "expected a mapping of name, id, params, config, vertices, found a single value"},
		{"name: a\nvertices: §[]", "vertices: the list is empty"},
		{"name: a\nvertices: §{id: a}", "vertices: expected a list, found a mapping"},
		{"name: a\nvertices: §[" + strings.Repeat("a, ", 257) + "]", "there are 257 vertices; the limit is 256"},
		{"{\n\t\"name\": \"\\u00e9\",\t\"vertices\": §7\n}", "vertices: expected a list"},
		{"{\"name\": \"a\" §\"vertices\": []}", "not valid YAML or JSON"},
		{`{"name": "a", "vertices": §[`, "check for a missing comma or closing bracket"},
		{"[" + strings.Repeat("1,", 20000) + "]", "more than 32768 keys, values and punctuation marks"},
		{jobspectest.Job + strings.Repeat("#", jobspec.MaxSize), "larger than the limit of 256 KiB"},
		{jobspectest.Edit(t, "in/cars.csv", "'"+strings.Repeat(`\`, jobspec.MaxSize/2)+"'"), "filled in, the job is larger than the limit"},
	} {
		expect(t, test.source, jobspec.Options{}, test.want)
	}
}

func TestProblemsComeTogetherInDocumentOrder(t *testing.T) {
	marked := jobspectest.Edit(t, "format: csv", "format: §xml", "max-by: speed", "max-by: §${top}", "10s", "§ten", "print: {}\n", "print: {}\nid: §x\n")
	expect(t, marked, jobspec.Options{}, "unknown format", "not a duration", `parameter "top"`, "hex digits")
}

func TestAliasedMistakeIsReportedOnce(t *testing.T) {
	marked := jobspectest.Edit(t, "input: cars", "input: cars\n    parallelism: &p {max: §0}", "input: top", "input: top\n    parallelism: *p")
	expect(t, marked, jobspec.Options{}, "must be from 1")
}

func TestProblemNamesItsFile(t *testing.T) {
	_, err := jobspec.Parse([]byte(jobspectest.Edit(t, "max-by: speed", "max-by: []")), jobspec.Options{Filename: "job.yaml"})
	if want := `job.yaml:15:15: vertex "top": window.max-by: expected a single value, found a list`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
