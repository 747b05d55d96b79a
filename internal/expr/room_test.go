package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/memtest"
)

func programOf(t *testing.T, clause string) *Program {
	t.Helper()
	items, err := CheckList(clause, sampleScope)
	if err != nil {
		t.Fatal(err)
	}
	var exprs []*Expr
	for _, item := range items {
		exprs = append(exprs, item.Expr)
	}
	return Compile(exprs...)
}

func withText(length int) *batch.Batch {
	rows := rowsOf(sampleSchema, "i=1")
	s := &rows.Columns[slices.IndexFunc(sampleSchema, func(f batch.Field) bool { return f.Name == "s" })]
	s.Truncate(0)
	s.AppendBytes([]byte(strings.Repeat("x", length)))
	return rows
}

func TestTheResultsOfARowAreBounded(t *testing.T) {
	const copies, end = 128, 4 // A text takes its bytes and where they end.
	program := programOf(t, "s"+strings.Repeat(", s", copies-1))
	if _, _, failures := program.Eval(withText(batch.MaxRowSize/copies-end), 0); len(failures) > 0 {
		t.Errorf("at the limit: %v", failures)
	}
	_, columns, failures := program.Eval(withText(batch.MaxRowSize/copies-end+1), 0)
	if len(failures) != 1 || !strings.Contains(failures[0].Err.Error(), "limit of 128 MiB") || columns[0].Len() != 1 {
		t.Errorf("past the limit: %v", failures)
	}
}

func TestARowThatAsksForTooMuchTextFailsBeforeItIsMade(t *testing.T) {
	rows := withText(1 << 20)
	for _, clause := range []string{"CONCAT(s" + strings.Repeat(", s", 128) + ")", "CONCAT_WS(s" + strings.Repeat(", ''", 130) + ")"} {
		program := programOf(t, "CHAR_LENGTH("+clause+")")
		memtest.AtMost(t, 2<<20, func() {
			if got := outcomes(program, rows)[0]; got != "!"+errRowTooLarge.Error() {
				t.Errorf("%.20s: got %s", clause, got)
			}
		})
		if got := outcomes(program, withText(0))[0]; got != "0" {
			t.Errorf("%.20s: the next row gives %s", clause, got)
		}
	}
}

func TestEveryWayOfMakingTextTakesRoom(t *testing.T) {
	const long = 1000
	rows := withText(long)
	for _, clause := range []string{
		"UPPER(s)", "s || 'a'", "REPEAT('x', 1000 * i)", "LPAD('', 1000 * i, 'x')", "REPLACE(s, 'x', 'y')", "REGEXP_REPLACE(s, '^x', 'y')",
		"COALESCE(s, 'a')", "CASE WHEN i = 1 THEN s END", "GREATEST(s, 'a')", "TRY_CAST(CAST(s AS BYTES) AS STRING)", "REPEAT('x', 1000)",
	} {
		if _, ok := programOf(t, clause).attempt(rows, 3*long); !ok {
			t.Errorf("%s does not fit in ample room", clause)
		}
		program, f := programOf(t, clause), frame{columns: rows.Columns, length: 1, room: long - 1}
		if fits(func() { program.roots[0].eval(&f, nil) }) {
			t.Errorf("%s fits in less room than its result", clause)
		}
	}
}

func TestAPatternsMatchesTakeRoom(t *testing.T) {
	const room = 100_000
	few, many := withText(room/200), withText(1<<20)
	for _, clause := range []string{"REGEXP_COUNT(s, 'x')", "REGEXP_REPLACE(s, '(x)(y)?(z)?', '')"} {
		if _, ok := programOf(t, clause).attempt(few, room); !ok {
			t.Errorf("%s does not fit in ample room", clause)
		}
		program := programOf(t, clause)
		// Under the race detector, the library loses its pooled matchers and makes more. All the matches would take over 40 MiB.
		memtest.AtMost(t, 16<<20, func() {
			if _, ok := program.attempt(many, room); ok {
				t.Errorf("%s fits in less room than its matches", clause)
			}
		})
	}
}

func TestLargeResultsComeInPiecesAndSmallOnesWholeAgain(t *testing.T) {
	const count, each = 40, 1_000_000
	numbered := func(length int) *batch.Batch {
		var rows []string
		for j := range count {
			rows = append(rows, fmt.Sprintf("i=%d; j=%d", length, j))
		}
		return rowsOf(sampleSchema, rows...)
	}
	program, rows := programOf(t, "REPEAT('x', i + j), 1 / (j - 25)"), numbered(each)
	var failed []int
	for from := 0; from < count; {
		piece, columns, failures := program.Eval(rows, from)
		if columns[0].Size() > pieceRoom {
			t.Fatalf("a piece has %d bytes", columns[0].Size())
		}
		for row := range piece.Len() {
			if got := len(columns[0].Bytes(row)); got != each+from+row {
				t.Fatalf("row %d has %d bytes", from+row, got)
			}
		}
		for _, failure := range failures {
			failed = append(failed, from+failure.Row)
		}
		from += piece.Len()
	}
	if len(failed) != 1 || failed[0] != 25 {
		t.Errorf("rows %v failed", failed)
	}
	rows = numbered(1)
	for range 3 {
		if piece, _, _ := program.Eval(rows, 0); piece == rows {
			return
		}
	}
	t.Error("small rows still come in pieces")
}

func TestCheckingAClauseDoesNotBuildWhatItAsksFor(t *testing.T) {
	for _, item := range []string{"CHAR_LENGTH(REPEAT('a', 600000))", "RPAD('a', 600000, 'b')", "REGEXP(s, '" + strings.Repeat("a{1000}", 30) + "')"} {
		memtest.AtMost(t, 80<<20, func() { programOf(t, item+strings.Repeat(", "+item, 100)) })
	}
	checkExamples(t, []example{{"CHAR_LENGTH(REPEAT('a', 600000) || 'b')", "", "600001"}, {"s = REPEAT('a', 5000)", "s='a'", "FALSE"}})
}

func TestAPatternIsBounded(t *testing.T) {
	most := strings.Repeat("a{1000}", maxPatternSteps/1000)
	for pattern, want := range map[string]string{
		most:                                   "",
		most + "b":                             "limit of 50000 steps",
		strings.Repeat(`\pL`, 1000):            "limit of 50000 steps",
		`([\pL\pN-]{1,63}\.){1,8}\pL{2,1000}`:  "",
		strings.Repeat("a", maxPatternBytes):   "",
		strings.Repeat("a", maxPatternBytes+1): "limit of 32 KiB",
	} {
		if _, err := checkOne("REGEXP(s, '"+pattern+"')", sampleScope); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", pattern, err, want)
		}
	}
	checkExamples(t, []example{{"REGEXP('a', s)", "s='" + most + "b'", "!limit of 50000 steps"}})
}

func TestPatternsFromRowsAreForgottenWhenTheyAreLarge(t *testing.T) {
	patterns, column := prepared[checkedRegex]{compile: checkRegex}, batch.Column{Type: stringType}
	for i := range 100 {
		column.AppendBytes(fmt.Append(nil, i, strings.Repeat("a{1000}", 40)))
		if _, err := patterns.get(&row{args: []operand{{&column, everyRow}}, at: i}); err != nil {
			t.Fatal(err)
		}
		if held := len(patterns.known); held > 2*maxPreparedBytes/(40_000*bytesPerStep) {
			t.Fatalf("%d patterns are held", held)
		}
	}
}

func TestTheDeepestExpressionIsTaken(t *testing.T) {
	deep := func(depth int) string { return "i" + strings.Repeat(" + j", depth) }
	checkExamples(t, []example{{deep(200), "i=0; j=1", "200"}})
	if _, err := checkOne(deep(201), sampleScope); err == nil || !strings.Contains(err.Error(), "more than 200 operations deep") {
		t.Errorf("got %v", err)
	}
}
