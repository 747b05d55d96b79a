package expr

import (
	"flag"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/batch"
)

var updateDifferences = flag.Bool("update", false, "rewrite "+flinkFolder+"/differences.txt")

// lastDigits marks a case whose doubles may be a little off Flink's. How much depends on the processor, so they are not listed.
const lastDigits = "last digits"

func TestResultsAreFlinks(t *testing.T) {
	var listing []string
	for _, c := range loadFlinkCases(t) {
		found := c.differences(t)
		marked := slices.ContainsFunc(c.marks, func(mark string) bool { return mark != lastDigits })
		if marked != (len(found) > 0) {
			t.Errorf("%s has the marks %q and %d differences\n%s", c.sql, c.marks, len(found), strings.Join(found, "\n"))
		}
		if len(found) > 0 {
			listing = append(append(listing, c.sql+" -- "+strings.Join(c.marks, ", ")), found...)
		}
	}
	path := filepath.Join(flinkFolder, "differences.txt")
	if *updateDifferences {
		text := "-- inputs: Flink's answer => Neap's\n" + strings.Join(listing, "\n") + "\n"
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(readLines(path), listing); diff != "" {
		t.Errorf("the differences from Flink have changed (-listed +found); if that is meant, run with -update\n%s", diff)
	}
}

// differences returns a line for the type and for each row in which the result is not Flink's.
func (c flinkCase) differences(t *testing.T) (lines []string) {
	differs := func(where, theirs, ours string) {
		lines = append(lines, fmt.Sprintf("\t%s: %s => %s", where, theirs, ours))
	}
	e, err := checkOne(c.sql, Scope{{Schema: c.schema}})
	ourType := "REFUSED"
	if err == nil {
		ourType = e.Type().String()
	}
	if ourType != ourTypeName(c.flinkType) {
		differs("type", c.flinkType, ourType)
	}
	if err != nil || c.flinkType == "REFUSED" {
		return lines
	}
	if len(c.answers) != c.rows.Len() {
		t.Fatalf("%s has %d answers for %d rows", c.sql, len(c.answers), c.rows.Len())
	}
	program, alone := Compile(e), batch.New(c.schema)
	for row, ours := range answersOf(program, c.rows) {
		theirs := c.answers[row]
		alone.Reset()
		alone.AppendRows(c.rows, []int32{int32(row)}) // A loop over columns gives up on the whole batch, with its boundary values.
		if single := answersOf(program, alone)[0]; single != ours {
			t.Errorf("%s with %s is %s alone and %s in its batch", c.sql, c.inputs[row], single, ours)
		}
		if !sameAnswer(e.Type().Kind, theirs, ours, slices.Contains(c.marks, lastDigits)) {
			differs(c.inputs[row], theirs, ours)
		}
	}
	return lines
}

func answersOf(program *Program, rows *batch.Batch) []string {
	_, columns, failures := program.Eval(rows, 0)
	answers := make([]string, rows.Len())
	for row := range answers {
		answers[row] = answerText(&columns[0], row)
	}
	for _, failure := range failures {
		answers[failure.Row] = "ERROR"
	}
	return answers
}

func sameAnswer(kind batch.Kind, theirs, ours string, roughly bool) bool {
	switch kind {
	case batch.String:
		text, err := strconv.Unquote(theirs)
		return theirs == ours || err == nil && strconv.Quote(text) == ours
	case batch.Decimal: // Some of Flink's values have fewer places than their type.
		a, aOK := new(big.Rat).SetString(theirs)
		b, bOK := new(big.Rat).SetString(ours)
		return theirs == ours || aOK && bOK && a.Cmp(b) == 0
	case batch.Double: // Java 17 prints some with a needless digit.
		const tolerance = 1e-14
		a, aErr := strconv.ParseFloat(theirs, 64)
		b, bErr := strconv.ParseFloat(ours, 64)
		near := roughly && math.Abs(a-b) < tolerance*math.Abs(a)
		return theirs == ours || aErr == nil && bErr == nil && (near || math.Float64bits(a) == math.Float64bits(b))
	}
	return theirs == ours
}

func TestEveryFunctionIsComparedWithFlink(t *testing.T) {
	var compared []string
	for _, c := range loadFlinkCases(t) {
		if c.flinkType != "REFUSED" {
			compared = append(compared, c.sql)
		}
	}
	for name := range functions {
		if !mentions(strings.Join(compared, "\n"), name) {
			t.Errorf("%s has no case in %s", name, flinkFolder)
		}
	}
}

// mentions reports whether SQL calls a function.
func mentions(sql, name string) bool {
	if name == "IS_JSON" {
		return strings.Contains(sql, " IS JSON")
	}
	return slices.ContainsFunc(sqlWord.FindAllStringIndex(sql, -1), func(at []int) bool {
		return strings.HasPrefix(sql[at[0]:], name+"(")
	})
}
