package expr

import (
	"fmt"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
)

var twoInputs = Scope{
	{"a", schemaOf("id BIGINT, n BIGINT, x DECIMAL(38,0)")},
	{"b", schemaOf("id BIGINT, m DOUBLE, y DECIMAL(38,20)")},
}

func TestSelectNamesItsColumns(t *testing.T) {
	items, err := CheckSelect("b.*, (n), a.id AS `a id`, n + 1 more", twoInputs)
	if got, want := selectTexts(items), "id: b.id; m: b.m; y: b.y; n: a.n; a id: a.id; more: a.n + 1"; got != want || err != nil {
		t.Fatalf("got %s, %v, want %s", got, err, want)
	}
	if index, ok := items[1].Expr.Column(); index != 4 || !ok {
		t.Errorf("b.m is column %d, %v", index, ok)
	}
	if _, ok := items[5].Expr.Column(); ok {
		t.Error("a sum is a bare column")
	}
}

func TestMistakesInASelect(t *testing.T) {
	for marked, want := range map[string]string{
		"§id":                "write a.id or b.id",
		"§*":                 `two columns are named "id"`,
		"n, m AS §n":         "b.m AS another_name",
		"§n + 1, m":          "write a.n + 1 AS some_name",
		"§CAST(n AS BIGINT)": "needs a name",
		"n §m":               `write a comma before "m"`,
		"n AS §'k'":          "`backticks` quote a name",
		"§c.id":              `unknown input "c"`,
		"a.§m":               `unknown column "m"`,
		"§DISTINCT n":        "dedupe",
		"n,§":                "expected an expression",
	} {
		expectError(t, func(clause string) ([]Item, error) { return CheckSelect(clause, twoInputs) }, marked, want)
	}
	expectError(t, func(clause string) (*Expr, error) { return CheckCondition(clause, twoInputs) }, "§n + 1", "needs a BOOLEAN")
	expectError(t, func(clause string) ([]Order, error) { return CheckOrder(clause, twoInputs) }, "n, §2 DESC", "orders nothing")
}

func TestNoWordIsReserved(t *testing.T) {
	for _, word := range []string{"date", "time", "timestamp", "count", "left", "value", "x", "interval", "case", "not", "end", "distinct", "unknown", "cast", "from", "as"} {
		clause := fmt.Sprintf("%[1]s, %[1]s + 1 AS a, CASE WHEN %[1]s NOT IN (1) THEN %[1]s END AS b, MAX(%[1]s) AS c", word)
		if got, err := CheckRunningSelect(clause, schemaOf(word+" BIGINT")); err != nil || got.Select[0].Name.Text != word {
			t.Errorf("%s: %v", clause, err)
		}
	}
}

func TestNullIsLowestUnlessTheOrderSaysOtherwise(t *testing.T) {
	var got []string
	for _, term := range must(CheckOrder("i, j desc, -f ASC NULLS LAST, s DESC NULLS FIRST", sampleScope)) {
		got = append(got, fmt.Sprint(term.Expr, term.Descending, term.NullsFirst))
	}
	if want := []string{"i false true", "j true false", "-f false false", "s true true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func checkWindow(clause string) (*Aggregation, error) {
	input := append(schemaOf("window_start TIMESTAMP"), sampleSchema...)
	var key []*Expr
	for _, item := range must(CheckList("s, i % 10", Scope{{Schema: input}})) {
		key = append(key, item.Expr)
	}
	return CheckWindowSelect(clause, input, key, schemaOf("window_start TIMESTAMP, window_end TIMESTAMP"))
}

func TestAWindowsSelectReadsKeyBoundsAndCalls(t *testing.T) {
	got := must(checkWindow("s, MOD(i, 10) * 1.5 AS k, window_start, MIN(window_start) AS first, count(*) + COUNT(1) AS twice"))
	if len(got.Calls) != 2 || got.Calls[1].Argument != nil {
		t.Fatalf("the calls are %+v", got.Calls)
	}
	if index, ok := got.Calls[0].Argument.Column(); index != 0 || !ok {
		t.Errorf("inside a call, window_start is column %d, %v", index, ok)
	}
	rows := rowsOf(schemaOf("s STRING, k BIGINT, start TIMESTAMP, end TIMESTAMP, first TIMESTAMP, n BIGINT"),
		"s='a'; k=3; start='2001-01-01'; first='1999-01-01'; n=4")
	for i, want := range []string{"'a'", "4.5", "TIMESTAMP '2001-01-01 00:00:00.000'", "TIMESTAMP '1999-01-01 00:00:00.000'", "8"} {
		if value := outcomes(Compile(got.Select[i].Expr), rows)[0]; value != want {
			t.Errorf("%s is %s, want %s", got.Select[i].Name.Text, value, want)
		}
	}
}

func TestARunningSelectReadsTheRowAndCalls(t *testing.T) {
	got := must(CheckRunningSelect("n - SUM(n) AS gap", schemaOf("n BIGINT")))
	if value := outcomes(Compile(got.Select[0].Expr), rowsOf(schemaOf("n BIGINT, sum BIGINT"), "n=1; sum=5"))[0]; value != "-4" {
		t.Errorf("got %s", value)
	}
}

func TestAggregateCalls(t *testing.T) {
	for clause, want := range map[string]string{
		"COUNT(DISTINCT s)":                "COUNT true s BIGINT",
		"COUNT(*) FILTER (WHERE p)":        "COUNT false CASE WHEN p THEN TRUE END BIGINT",
		"SUM(i / j) FILTER (WHERE j <> 0)": "SUM false CASE WHEN j <> 0 THEN i / j END BIGINT",
		"AVG(ALL i)":                       "AVG false i BIGINT",
		"AVG(f)":                           "AVG false f DOUBLE",
		"SUM(DISTINCT d)":                  "SUM true d DECIMAL(38,2)",
		"AVG(d)":                           "AVG false d DECIMAL(38,6)",
		"AVG(w)":                           "AVG false w DECIMAL(38,10)",
		"MAX(DISTINCT ts)":                 "MAX false ts TIMESTAMP",
		"last_value(b)":                    "LAST_VALUE false b BYTES",
	} {
		c := must(checkWindow(clause + " AS result")).Calls[0]
		if got := fmt.Sprintf("%s %v %s %s", c.Function, c.Distinct, c.Argument, c.Type); got != want {
			t.Errorf("%s: got %s, want %s", clause, got, want)
		}
	}
	for marked, want := range map[string]string{
		"s, §i + 1 AS n":                  "add it to key-by, or aggregate it, as in MAX(i)",
		"§COUNT(*)":                       "needs a name",
		"SUM(§MAX(i)) AS n":               "inside another aggregate",
		"SUM(§s) AS n":                    "SUM needs a number",
		"SUM(§*) AS n":                    "expected an expression",
		"SUM(§1 / 0) AS n":                "division by zero",
		"MAX(§window_end) AS n":           "unknown column",
		"COUNT(DISTINCT i§, j) AS n":      "takes one argument",
		"FIRST_VALUE(§DISTINCT i) AS n":   "takes no DISTINCT",
		"COUNT(*) FILTER (WHERE §i) AS n": "needs a BOOLEAN",
		"COUNT(*) §OVER (ORDER BY ts) n":  "aggregate vertex",
	} {
		expectError(t, checkWindow, marked, want)
	}
}

func TestSplitJoinFindsTheKeys(t *testing.T) {
	for clause, want := range map[string]string{
		"a.id = b.id":                           "[a.id] [b.id] <nil>",
		"n > 0 AND (b.id = a.id + 0 AND n < m)": "[CASE WHEN a.n > 0 THEN a.id + 0 END] [b.id] (a.n > 0) AND (a.n < b.m)",
		"m = n AND a.id = n AND b.id = 1":       "[a.n] [b.m] (a.id = a.n) AND (b.id = 1)",
		"a.id = b.id OR n = m":                  "[] [] (a.id = b.id) OR (a.n = b.m)",
		"a.id + b.id = n AND TRUE AND 1 = 1":    "[] [] ((a.id + b.id) = a.n) AND TRUE AND (1 = 1)",
	} {
		left, right, rest := SplitJoin(must(CheckCondition(clause, twoInputs)), 3)
		if got := fmt.Sprint(left, right, rest); got != want {
			t.Errorf("%s: got %s, want %s", clause, got, want)
		}
	}
}

func TestJoinKeysAreEqualExactlyWhenTheConditionHolds(t *testing.T) {
	lefts := rowsOf(twoInputs[0].Schema, "id=2; n=0; x=1e30", "id=4; n=2; x=2")
	rights := rowsOf(twoInputs[1].Schema, "id=2; m=2; y=2", "id=1; m=2.5; y=2.00000000000000000001")
	for _, clause := range []string{"x = y", "m = n", "y = n", "n <> 0 AND a.id / n = b.id"} {
		left, right, _ := SplitJoin(must(CheckCondition(clause, twoInputs)), 3)
		_, leftKeys, leftFailures := Compile(left...).Eval(lefts, 0)
		_, rightKeys, rightFailures := Compile(right...).Eval(rights, 0)
		if len(leftFailures)+len(rightFailures) > 0 || left[0].Type() != right[0].Type() {
			t.Fatalf("%s: keys of %s and %s, failures %v %v", clause, left[0].Type(), right[0].Type(), leftFailures, rightFailures)
		}
		for l := range 2 {
			for r := range 2 {
				if equal := slices.Equal(batch.EncodeKey(nil, leftKeys, l), batch.EncodeKey(nil, rightKeys, r)); equal != (l == 1 && r == 0) {
					t.Errorf("%s: rows %d and %d match: %v", clause, l, r, equal)
				}
			}
		}
	}
}
