package format_test

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// readAnything checks what holds for any input: it is refused with its place, or its rows survive a round trip.
func readAnything(t *testing.T, spec *plan.Records, input string) (rows *batch.Batch, accepted bool) {
	t.Helper()
	rows, err := readAll(spec, input)
	if err != nil && (!connector.IsPermanent(err) || !strings.HasPrefix(err.Error(), "in.txt")) {
		t.Fatalf("the error is not permanent or lacks its place: %v", err)
	}
	text := encode(jobspec.JSON, schemaOf(spec), rows)
	asJSON := *spec
	asJSON.Format = jobspec.JSON
	if again, err := readAll(&asJSON, text); err != nil || !sameRows(again, rows) {
		t.Fatalf("%q reads back differently (%v)", text, err)
	}
	return rows, err == nil
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{everyTypeInput(jobspec.CSV, 2), "\ufeffa,b\r\n\r\n,\"\"", "x,\"y\"\"\n\"\nz,", "\"", "a;b", "1,2\r", "x,\n,\xe4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		readAnything(t, source(jobspec.CSV, everyColumn), input)
		wantSameInPieces(t, source(jobspec.CSV, "a STRING, b DOUBLE"), "a;b\n"+input)

		input = "a,b\n" + input
		rows, accepted := readAnything(t, source(jobspec.CSV, "a STRING, b STRING"), input)
		want, err := csv.NewReader(strings.NewReader(input)).ReadAll()
		if err != nil || !utf8.ValidString(input) || strings.Contains(input, "\r") { // The library rewrites line ends.
			return
		}
		isBlank := func(cells []string) bool { return strings.Trim(cells[0]+cells[1], " \t\x1a") == "" }
		if slices.ContainsFunc(want, isBlank) {
			return
		}
		if !accepted || rows.Len() != len(want)-1 {
			t.Fatalf("got %d rows (accepted: %v), want %q", rows.Len(), accepted, want[1:])
		}
		for row, cells := range want[1:] {
			for i, cell := range cells {
				if got := string(rows.Columns[i].Bytes(row)); got != cell {
					t.Fatalf("row %d, cell %d: got %q, want %q", row, i, got, cell)
				}
			}
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{everyTypeInput(jobspec.JSON, 1), `{"s":"\ud83d"}`, `{"s":[1e5, {}]} `, `{"s":1}}`, `{"s":`, `[]`, `{"n":-0}`, "\x00}\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		readAnything(t, source(jobspec.JSON, everyColumn), input)
		wantSameInPieces(t, source(jobspec.JSON, "s STRING"), input)
		if _, err := readAll(source(jobspec.JSON, "q BIGINT p 0 q"), input); err != nil && !connector.IsPermanent(err) {
			t.Fatal(err)
		}

		line := "{" + strings.ReplaceAll(strings.TrimPrefix(input, "{"), "\n", " ")
		spec := source(jobspec.JSON, "only_in_this_test STRING")
		spec.Dialect.Encoding = "utf-8" // The library knows no UTF-16, which zero bytes would suggest.
		rows, accepted := readAnything(t, spec, line)
		valid := json.Valid([]byte(line)) && utf8.ValidString(line)
		if accepted = accepted && rows.Len() == 1; accepted != valid && !strings.ContainsAny(line, "\x1a\ufeff") {
			t.Fatalf("%q: accepted is %v, but valid is %v", line, accepted, valid)
		}
	})
}

func FuzzTimestamp(f *testing.F) {
	for _, seed := range []string{"2001-01-01T00:47:00.123456+05:30", "2000-02-29T23:59:59Z", "2001/1/1 0:47", "1179705600000", "01/02/2001", "2001-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, accepted := readAnything(t, source(jobspec.CSV, "ts TIMESTAMP"), "ts\n\""+text+"\"")
		want, err := time.Parse(time.RFC3339, text)
		// The library also takes offsets that RFC 3339 does not have.
		if err != nil || want.UTC().Year() < 0 || want.UTC().Year() > 9999 ||
			strings.HasSuffix(text, ":60") || strings.Contains(text[19:], "24:") {
			return
		}
		if !accepted || rows.Columns[0].Ints[0] != want.UnixMilli() {
			t.Fatalf("%q: got %v, want %d", text, rows.Columns[0].Ints, want.UnixMilli())
		}
	})
}
