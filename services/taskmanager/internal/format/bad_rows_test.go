package format_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestReadingGoesOnAfterABadRecord(t *testing.T) {
	const one, two = `{"n":1}`, `{"n":2}`
	for name, c := range map[string]struct {
		format jobspec.Format
		input  string
		bad    []string
	}{
		"a value":                 {jobspec.CSV, "n,s\r\n1,\r\nx,\"a\r\nb\"\r\n2,\r\n", []string{"3: x,\"a\r\nb\""}},
		"too few cells":           {jobspec.CSV, "n,s\n1,\n7\n2,\n", []string{"3: 7"}},
		"too many, on two lines":  {jobspec.CSV, "n,s\n1,\n7,,\"a\nb\"\n2,\n", []string{"3: 7,,\"a\nb\""}},
		"a quote never closed":    {jobspec.CSV, "n,s\n7,\"a\n1,\n2,\n", []string{`2: 7,"a`}},
		"closed by the next":      {jobspec.CSV, "n,s\n7,\"a\n1,\n2,\"b\"\n", []string{`2: 7,"a`}},
		"closed by a stray one":   {jobspec.CSV, "n,s\n\"7,a\n1,\n2,5\"\n", []string{`2: "7,a`}},
		"a line cut in a string":  {jobspec.JSON, one + "\n{\"n\":\"7\n" + two, []string{`2: {"n":"7`}},
		"lines cut between parts": {jobspec.JSON, "{\"n\":\n" + one + "\n{\"z\":[\n " + two, []string{`1: {"n":`, `3: {"z":[`}},
		"lines of other things":   {jobspec.JSON, "oops\n" + one + "\n[1]\n{\n7\n" + two + "\n}", []string{"1: oops", "3: [1]", "4: {", "5: 7", "7: }"}},
		"text after an object":    {jobspec.JSON, one + "\n{\"n\":7} x\n" + two, []string{`2: {"n":7} x`}},
		"a pretty object": {jobspec.JSON, pretty(one) + "\n{\n  \"z: [\n    {\n      \"n\": 7\n    }\n  ]\n}\n" + pretty(two),
			[]string{"4: {\n  \"z: [\n    {\n      \"n\": 7\n    }\n  ]\n}"}},
		"elements": {jobspec.JSON, `[{"n":1},null,"x",[7],{"n":"x"},{"n":NaN},{"n":2}]`,
			[]string{"1: null", `1: "x"`, "1: [7]", `1: {"n":"x"}`, `1: {"n":NaN}`}},
		"an element on its line": {jobspec.JSON, "[\n" + one + ",\n{\"n\":7,\n" + two + "\n]", []string{`3: {"n":7,`}},
		"a pretty element":       {jobspec.JSON, "[\n  {\n    \"n: 7\n  },\n  " + one + ",\n  " + two + "\n]", []string{"2: {\n    \"n: 7\n  },"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := wantSameInPieces(t, source(c.format, "n BIGINT"), c.input)
			if got.Rows != one+" "+two || !slices.Equal(got.Bad, c.bad) || got.Failure != "" {
				t.Errorf("got %q, want the bad rows %q", got, c.bad)
			}
		})
	}
}

func TestAMissingEventTimeIsABadRow(t *testing.T) {
	got := route(source(jobspec.CSV, "n BIGINT, ts TIMESTAMP"), "n,ts\n1,\n2,0\n", 0)
	if got.Rows != `{"n":2,"ts":"1970-01-01T00:00:00Z"}` || len(got.Bad) != 1 || !strings.Contains(got.Reasons[0], "event time") {
		t.Errorf("got %q", got)
	}
}

func TestALineThatIsTooLongIsOneBadRow(t *testing.T) {
	long := strings.Repeat("x", 17<<20)
	for f, input := range map[jobspec.Format]string{
		jobspec.CSV:  "n\n" + long + "\r\n1\noops",
		jobspec.JSON: "{\"n\":1}\n{\"z\":\"" + long + "\"}\r\n\noops",
	} {
		got := route(source(f, "n BIGINT"), input, 0)
		if got.Rows != `{"n":1}` || len(got.Bad) != 2 || !strings.Contains(got.Reasons[0], "16 MiB") || got.Bad[1] != "4: oops" {
			t.Errorf("%s: got %.100q", f, got)
		}
	}
}

func TestAnArrayMayBeLongerThanAnyRecord(t *testing.T) {
	const elements = 1100
	element := `{"n":1,"z":"` + strings.Repeat("x", 16<<10) + `"}`
	rows, err := readAll(source(jobspec.JSON, "n BIGINT"), asArray(strings.Repeat(element+"\n", elements)))
	if err != nil || rows.Len() != elements {
		t.Errorf("got %d rows (%v), want %d", rows.Len(), err, elements)
	}
}

func TestAFaultOfTheFileIsNeverABadRow(t *testing.T) {
	for _, c := range []struct {
		format      jobspec.Format
		input, want string
	}{
		{jobspec.CSV, "1\n2\n", "line 1: the header has no column"},
		{jobspec.CSV, "\"n\n1\n", "line 1: a quote opens here"},
		{jobspec.JSON, "n\n1\n", "format: csv"},
		{jobspec.JSON, "[[1],[2]]", "is not a JSON object, nor is what follows"},
		{jobspec.JSON, "[\n{\"n\":1},\n{\"n\":", "line 3: the file ends before its array is closed"},
		{jobspec.JSON, `[{"n":1},{"n:2},{"n":3}]`, "the rest of the array cannot be read"},
	} {
		if got := wantSameInPieces(t, source(c.format, "n BIGINT"), c.input); !strings.Contains(got.Failure, c.want) || got.Bad != nil {
			t.Errorf("%q: got %q, want a failure with %q", c.input, got, c.want)
		}
	}
}

func TestARefusalLeavesTheReaderBeforeTheRecord(t *testing.T) {
	r, rows := open(t, source(jobspec.CSV, "n BIGINT"), strings.NewReader("n\n1\nx\ny\n2\n"))
	refuse := func(connector.BadRow) error { return errDisk }
	if err := r.Read(rows, 10, refuse); !errors.Is(err, errDisk) || rows.Len() != 1 || r.Position().Lines != 2 {
		t.Fatalf("got %d rows and stopped after line %d (%v)", rows.Len(), r.Position().Lines, err)
	}
	if err := r.Read(rows, 2, func(connector.BadRow) error { return nil }); err != nil || rows.Len() != 1 || r.Position().Lines != 4 {
		t.Fatalf("two bad rows did not use up a limit of two: %d rows, after line %d (%v)", rows.Len(), r.Position().Lines, err)
	}
}

func TestEveryRecordIsARowOrRejectedOnItsLine(t *testing.T) {
	type layout struct {
		format              jobspec.Format
		before, good, after string
		bad                 []string
	}
	layouts := []layout{
		{jobspec.CSV, "Title\nn;s\n", "%d;\"%s\n\"", "", []string{"x;", "1;2;3", "1,234;", `1;"a"b`}},
		{jobspec.CSV, "n,s\n", "%d,%s", "", []string{"x,", `1,"a`}},
		{jobspec.JSON, "{\"n\":0}\n", `{"n":%d,"s":"%s"}`, "", []string{"x", `{"n":`, `{"n":"`, `{"n":1,`, `{"n":[`, `{"n":1.5}`}},
		{jobspec.JSON, "[{\"n\":0},\n", "{\n \"n\": %d,\n \"s\": \"%s\"\n},", "]", []string{"null", `{"n":"x"}`, `{"n":1,`, `{"n":"`}},
	}
	rapid.Check(t, func(t *rapid.T) {
		l := rapid.SampledFrom(layouts).Draw(t, "layout")
		text, wantRows, wantBad := l.before, []string(nil), []string(nil)
		if l.format == jobspec.JSON {
			wantRows = append(wantRows, `{"n":0}`)
		}
		// In some files the records start just before the end of the buffer.
		width := rapid.OneOf(rapid.Just(0), rapid.IntRange(32650, 32770)).Draw(t, "first width")
		for n := range rapid.IntRange(0, 6).Draw(t, "records") {
			if rapid.Bool().Draw(t, "bad") {
				bad := rapid.SampledFrom(l.bad).Draw(t, "record")
				wantBad = append(wantBad, fmt.Sprintf("%d: %s", strings.Count(text, "\n")+1, bad))
				text += bad + "\n"
			}
			text += fmt.Sprintf(l.good, n, strings.Repeat("x", width)) + "\n"
			wantRows, width = append(wantRows, fmt.Sprintf(`{"n":%d}`, n)), 1
		}
		text = strings.ReplaceAll(text+l.after, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\r\r\n"}).Draw(t, "line end"))
		if rapid.IntRange(0, 5).Draw(t, "UTF-16 if 5") == 5 {
			text = littleEndian(text)
		}
		if rapid.IntRange(0, 5).Draw(t, "gzip if 5") == 5 {
			text = gzipped(text)
		}
		got := wantSameInPieces(t, source(l.format, "n BIGINT"), text)
		if got.Rows != strings.Join(wantRows, " ") || !slices.Equal(got.Bad, wantBad) || got.Failure != "" {
			t.Fatalf("got %.100q, want %s and the bad rows %q", got, wantRows, wantBad)
		}
	})
}
