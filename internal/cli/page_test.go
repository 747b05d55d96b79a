package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
)

func TestTablesAlignByWhatATerminalShows(t *testing.T) {
	names := table{headings: []string{"NAME", "N"}, numbers: []string{"N"}}
	for i, name := range []string{"注文集計", "cafe\u0301", "🚗ｘ", "a\tb"} {
		names.row(name, i*7)
	}
	var printed strings.Builder
	out := newPage(&printed)
	out.table(names)
	const want = "NAME       N\n注文集計   0\ncafe\u0301       7\n🚗ｘ      14\na b       21\n"
	if err := out.print(); err != nil || printed.String() != want {
		t.Errorf("got %v and:\n%swant:\n%s", err, printed.String(), want)
	}
}

func TestTextIsFittedByItsWidth(t *testing.T) {
	for columns, want := range map[int]string{8: "注文集計", 7: "注文...", 6: "注...", 2: "..", -1: ""} {
		if got := shortened("注文集計", columns); got != want {
			t.Errorf("in %d columns: got %q, want %q", columns, got, want)
		}
	}
	want := []string{"注文 is at", "/a/very/long/path", "and  ends"}
	if got := wrapped(strings.Join(want, " "), 10); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFigures(t *testing.T) {
	for perSecond, want := range map[float64]string{0: "0", 0.001: "<0.01", 0.25: "0.25", 59.94: "59.9", 100: "100", 999.4: "999", 999.6: "1k", 38e6: "38M"} {
		if got := rate(perSecond); got != want {
			t.Errorf("%v a second is shown as %q, want %q", perSecond, got, want)
		}
	}
	for millis, want := range map[int64]string{25: "25ms", 90_400: "1m30s", 75 * 3_600_000: "3d3h"} {
		if got := span(millis); got != want {
			t.Errorf("%d ms is shown as %q, want %q", millis, got, want)
		}
	}
}

func TestAProgressLineFitsAnyWidth(t *testing.T) {
	line := progressLine{label: "注文の集計 of a long name", input: &api.InputProgress{Done: 0.999, Remaining: new(int64(1))}}
	for columns := len("99% read, 1s left"); columns < 200; columns++ {
		if got := line.fitted(columns); widthOf(got) > columns || !strings.HasSuffix(got, "99% read, 1s left") {
			t.Errorf("in %d columns: %q", columns, got)
		}
	}
	for done, want := range map[float64]string{-1: "[>   ]", 0: "[>   ]", 0.5: "[==> ]", 0.99: "[===>]", 1: "[====]", 2: "[====]"} {
		if got := progressBar(done, 6); got != want {
			t.Errorf("%v is drawn as %s, want %s", done, got, want)
		}
	}
}
