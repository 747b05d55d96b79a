package jobspec_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
)

func parse(t *testing.T, source string, options jobspec.Options) *jobspec.Job {
	t.Helper()
	job, err := jobspec.Parse([]byte(source), options)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, source)
	}
	return job
}

func expectSameJob(t *testing.T, want, got *jobspec.Job) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(jobspec.Job{})); diff != "" {
		t.Errorf("job (-want +got):\n%s", diff)
	}
}

func TestJSONInAnyLayout(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(fullJob))
	if err != nil {
		t.Fatal(err)
	}
	want := parse(t, fullJob, jobspec.Options{})
	var compact bytes.Buffer
	if err := json.Compact(&compact, asJSON); err != nil {
		t.Fatal(err)
	}
	layouts := []string{compact.String(), strings.ReplaceAll(compact.String(), `":`, "\"\t:\n")}
	for _, indent := range []string{"", "\t", "    "} {
		var out bytes.Buffer
		if err := json.Indent(&out, asJSON, "", indent); err != nil {
			t.Fatal(err)
		}
		layouts = append(layouts, out.String(), "\uFEFF"+strings.ReplaceAll(out.String(), "\n", "\r\n"))
	}
	for _, layout := range layouts {
		expectSameJob(t, want, parse(t, layout, jobspec.Options{}))
	}
}

func TestSpellingsOfOneJob(t *testing.T) {
	want := parse(t, jobspectest.Job, jobspec.Options{})
	for name, source := range map[string]string{
		"BOM and CRLF":      "\uFEFF" + strings.ReplaceAll(jobspectest.Job, "\n", "\r\n"),
		"document markers":  "%YAML 1.2\n---\n" + jobspectest.Job + "...\n",
		"trailing marker":   "# first\n---\n" + jobspectest.Job + "---\n# last\n",
		"tabs as blanks":    jobspectest.Edit(t, "car BIGINT", "car\tBIGINT", "key-by: car", "key-by:\tcar\t# why\n\t\n\t# not"),
		"bare print":        jobspectest.Edit(t, "print: {}", "print:"),
		"empty sections":    "params:\nconfig:\n" + jobspectest.Job,
		"clause as a list":  jobspectest.Edit(t, "columns: car BIGINT, speed BIGINT,", "columns:\n        - car BIGINT\n        - speed BIGINT\n        -"),
		"folded clause":     jobspectest.Edit(t, "columns: car BIGINT,", "columns: >-\n        car BIGINT,\n       "),
		"string tag":        jobspectest.Edit(t, "name: demo", "name: !!str demo"),
		"alias":             jobspectest.Edit(t, "id: cars", "id: &first cars", "input: cars", "input: *first"),
		"own key and merge": jobspectest.Edit(t, "{of: distance, threshold: 50}", "{of: distance, <<: [{of: x, threshold: 50}, {threshold: 1}]}"),
		"merged vertex":     jobspectest.Edit(t, "- id: top", "- &top\n    id: top", "input: top", "<<: {input: top}"),
	} {
		t.Run(name, func(t *testing.T) { expectSameJob(t, want, parse(t, source, jobspec.Options{})) })
	}
}

func TestMergeKeyCopiesAVertex(t *testing.T) {
	source := jobspectest.Edit(t, "- id: out", "- &sink\n    id: out") + "  - <<: *sink\n    id: again\n"
	job := parse(t, source, jobspec.Options{})
	want := job.Vertices[2]
	want.ID = "again"
	if diff := cmp.Diff(want, job.Vertices[3]); diff != "" {
		t.Error(diff)
	}
}

func TestScalarsAndParameters(t *testing.T) {
	for _, test := range []struct {
		head   string
		params map[string]string
		want   string
	}{
		{"name: 010", nil, "010"},
		{"name: 1.10", nil, "1.10"},
		{"name: 0x1F", nil, "0x1F"},
		{"name: True", nil, "True"},
		{"name: .inf", nil, ".inf"},
		{"name: $5 {a} $$ $${a}", nil, "$5 {a} $$ ${a}"},
		{"params: {a: 1.0}\nname: v${a}-${a}", nil, "v1.0-1.0"},
		{"params: {a: x}\nname: ${a}", map[string]string{"a": "y: [z] # ${b}"}, "y: [z] # ${b}"},
		{"params: {a: '${b}/$${c}', b: x}\nname: ${a}${a}", map[string]string{"b": "y"}, "y/${c}y/${c}"},
		{"params: {a: &both '$${x}'}\nname: *both", nil, "${x}"},
	} {
		job := parse(t, jobspectest.Edit(t, "name: demo", test.head), jobspec.Options{Params: test.params})
		if job.Name != test.want {
			t.Errorf("%s: got %q, want %q", test.head, job.Name, test.want)
		}
	}
}

func TestGeneratorDefaults(t *testing.T) {
	job := parse(t, jobspectest.Edit(t, fileSource, "generator:\n        cars:"), jobspec.Options{})
	if got := *job.Vertices[0].Source.Generator.Cars; got != (jobspec.Cars{Count: 6}) {
		t.Errorf("got %+v", got)
	}
	job = parse(t, jobspectest.Edit(t, fileSource, "generator:\n        sequence:"), jobspec.Options{})
	if got := *job.Vertices[0].Source.Generator.Sequence; got != (jobspec.Sequence{Splits: 4}) {
		t.Errorf("got %+v", got)
	}
}

func TestStoredFormRoundTrips(t *testing.T) {
	job := parse(t, fullJob, jobspec.Options{})
	stored, err := jobspec.Marshal(job)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := jobspec.Unmarshal(stored)
	if err != nil {
		t.Fatal(err)
	}
	expectSameJob(t, job, loaded)
	if again, _ := jobspec.Marshal(loaded); !bytes.Equal(stored, again) {
		t.Errorf("the bytes changed:\n%s\n%s", stored, again)
	}
}

func TestStoredFormIsStable(t *testing.T) {
	const want = `{"formatVersion":1,"name":"demo","vertices":[` +
		`{"id":"cars","source":{"file":{"path":"in/cars.csv","format":"csv"},` +
		`"columns":"car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP, plate STRING","eventTime":{"column":"ts"}}},` +
		`{"id":"top","inputs":["cars"],"window":{"keyBy":"car",` +
		`"global":{"trigger":{"delta":{"of":"distance","threshold":50}},"evictor":{"time":10000000000}},"maxBy":"speed"}},` +
		`{"id":"out","inputs":["top"],"sink":{"print":{}}}]}`
	if got, err := jobspec.Marshal(parse(t, jobspectest.Job, jobspec.Options{})); string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestUnmarshalRefuses(t *testing.T) {
	for stored, want := range map[string]string{
		`{"formatVersion":2,"vertices":7}`: "format version 2, but this Neap reads up to version 1",
		`{"name":"a"}`:                     "its format version is 0",
		`{"formatVersion":1,"extra":1}`:    `unknown field "extra"`,
		`{"formatVersion":1`:               "damaged",
	} {
		if _, err := jobspec.Unmarshal([]byte(stored)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", stored, err, want)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "250": 250 * time.Millisecond, "500ms": 500 * time.Millisecond, "1.5s": 1500 * time.Millisecond,
		"10 Seconds": 10 * time.Second, "5m": 5 * time.Minute, "5 min": 5 * time.Minute, "1h30m": 90 * time.Minute,
		"7d": 168 * time.Hour, "2 days": 48 * time.Hour, "3 millis": 3 * time.Millisecond, "4µs": 4 * time.Microsecond,
		"010s": 10 * time.Second, "PT1M0.5S": 60500 * time.Millisecond, "P1DT1H": 25 * time.Hour,
	} {
		if got, err := jobspec.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "s", "1.5", "-1s", "1w", "1hs", "1 s 2", "P", "P1M", "1M", "3 M", "36501d", "99999999999999999999999"} {
		if got, err := jobspec.ParseDuration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}
