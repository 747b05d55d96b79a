package expr

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestMistakesInAnExpression(t *testing.T) {
	scope := Scope{{Schema: append(schemaOf("delay BIGINT, `car-id` BIGINT"), sampleSchema...)}}
	for marked, want := range map[string]string{
		"§":                                    "expected an expression, found the end",
		"1 + §dealy":                           `unknown column "dealy"; did you mean "delay"?`,
		"§Delay":                               `did you mean "delay"?`,
		"§car-id":                              "needs backticks: `car-id`",
		"§t.i":                                 `remove "t."`,
		"§COALSECE(i, 1)":                      "did you mean COALESCE?",
		"ts < §now()":                          "no NOW, since a row must give the same result",
		"ts < §current_date":                   "no CURRENT_DATE",
		"§NULLIF(i)":                           "NULLIF takes 2 arguments, not 1",
		"(i + 1§":                              `expected ")"`,
		"i §== 1":                              "a single =",
		"i > §5m":                              "5m is not a number",
		"i NOT §NULL":                          "BETWEEN, IN or LIKE",
		"i IS §5":                              "expected NULL, TRUE",
		"i + §s":                               "+ needs a number here, not s (STRING)",
		"s || §i":                              "needs a STRING here, not i (BIGINT); convert it with CAST",
		"i §= '1'":                             "cannot compare i (BIGINT) with '1' (STRING)",
		"s IN ('a', §1)":                       "cannot compare",
		"p AND §i":                             "AND needs a BOOLEAN",
		"CASE WHEN p THEN 1 ELSE §'a' END":     "CASE cannot mix 1 (BIGINT) with 'a' (STRING)",
		"CASE WHEN p THEN 1§":                  `expected "END"`,
		"§NULL":                                "CAST(NULL AS STRING)",
		"§INTERVAL '1' DAY":                    "cannot hold an interval",
		"ts + INTERVAL '1' §MINUET":            `did you mean "MINUTE"?`,
		"ts + INTERVAL §'1.5' HOUR":            "must look like '1'",
		"ts + INTERVAL §'1 24' DAY TO HOUR":    "HOUR of this interval must be below 24",
		"ts + INTERVAL '1' MONTH §TO DAY":      "YEAR TO MONTH",
		"ts + INTERVAL §'999999999999999' DAY": "too long",
		"§ts + 1":                              "add an interval",
		"ts - §ts":                             "TIMESTAMPDIFF",
		"ts > §'yesterday'":                    "not like 2001-12-31",
		"DATE §'2001-02-30'":                   "is not a date",
		"X§'F'":                                "pairs of hexadecimal digits",
		"§1e999":                               "beyond the range",
		"§1" + strings.Repeat("0", 38):         "more than 38 digits",
		"CAST(i AS §STRNG)":                    `did you mean "STRING"?`,
		"CAST(§i AS TIMESTAMP)":                "TO_TIMESTAMP_LTZ(i, 3)",
		"CAST(§b AS BIGINT)":                   "cannot cast b (BYTES) to BIGINT",
		"s LIKE §'a!' ESCAPE '!'":              "must be followed by",
		"s LIKE 'a' ESCAPE §'!!'":              "exactly one character",
		"i + §1 / 0":                           "cannot compute 1 / 0: division by zero",
		"§CAST('x' AS BIGINT) > i AND p":       "not a number",
		"CASE WHEN TRUE THEN 1 END + §1 / (1-1)": "division by zero",
		"§SUM(i)": "belongs in the select of a window or an aggregate",
		"i §AS k": "takes no names",
	} {
		expectError(t, func(clause string) ([]Item, error) { return CheckList(clause, scope) }, marked, want)
	}
}

func TestHabitsFromOtherLanguages(t *testing.T) {
	for marked, want := range map[string]string{
		"s §= NULL":            "write s IS NULL",
		"NULL §<> i + 1":       "write i + 1 IS NULL, or IS NOT NULL",
		"p §&& p":              "write AND",
		"i§::STRING = s":       "CAST(x AS type)",
		"s NOT §ilike 'a%'":    "LOWER(s) LIKE",
		"§length(s) > 1":       "CHAR_LENGTH",
		"§LAG(i) > 1":          "previous row",
		"CAST(i AS §text) = s": "write STRING",
	} {
		expectError(t, func(clause string) (*Expr, error) { return CheckCondition(clause, Scope{{Schema: sampleSchema}}) }, marked, want)
	}
	if items, err := CheckList("CAST(i AS DECIMAL)", Scope{{Schema: sampleSchema}}); err != nil || items[0].Expr.typ != decimalOf(10, 0) {
		t.Errorf("a cast to a bare DECIMAL: got %v, %v", items, err)
	}
	expectError(t, ParseColumns, "day §DATE", "write TIMESTAMP")
	expectError(t, ParseColumns, "price §DECIMAL, n BIGINT", "as in DECIMAL(12,2)")
}

func TestAClauseIsBounded(t *testing.T) {
	const many = 20_000
	nest := func(before, after string, count int) string {
		return strings.Repeat(before, count) + "i" + strings.Repeat(after, count)
	}
	for clause, want := range map[string]string{
		nest("(", ")", many):                   "deep",
		nest("NOT ", "", many):                 "deep",
		nest("- ", "", many):                   "deep",
		nest("", "+1", many):                   "deep",
		nest("", " IS NULL", many):             "deep",
		"1" + strings.Repeat(" IS NULL", many): "deep",
		nest("NULLIF(", ", 1)", 50):            "too large",
		strings.Repeat("(", 50) + "p" + strings.Repeat(" BETWEEN p AND q)", 50):          "too large",
		strings.Repeat("(", 50) + "TRUE" + strings.Repeat(" BETWEEN TRUE AND TRUE)", 50): "too large",
		"p" + strings.Repeat(" OR p", many):                                              "too large",
		"i" + strings.Repeat(",i", MaxColumns):                                           "more than 1024 columns",
		"'" + strings.Repeat("a", maxClauseBytes) + "'":                                  "256 KiB",
	} {
		_, err := CheckList(clause, sampleScope)
		if got, ok := errors.AsType[*Error](err); !ok || !strings.Contains(got.Message, want) {
			t.Errorf("%.40s: got %v, want %q", clause, err, want)
		}
	}
}

func TestALongListOfLiteralsIsOneOperation(t *testing.T) {
	var list strings.Builder
	for i := range 2 * maxSize {
		fmt.Fprint(&list, ",", i)
	}
	checkExamples(t, []example{{"i IN (-1" + list.String() + ")", "i=19999", "TRUE"}})
}

func FuzzClause(f *testing.F) {
	for _, seed := range []string{
		"i / j AS a, -f % 2 b2, *", "CASE s WHEN 'a', 'b' THEN d * w ELSE NULL END AS c", "p AND NOT q OR i NOT BETWEEN 1 AND 2.5 AS c",
		"ts + i * INTERVAL '1 2' DAY TO HOUR > DATE '2001-01-01' AS c", "TRY_CAST(s AS DECIMAL(5,2)) IN (1, NULL) IS NOT TRUE AS c",
		"s || 'a' LIKE '_!%' ESCAPE '!' AS c", "COALESCE(NULLIF(i, 0), IF(p, 1e0, 2)) AS c", "CAST(b AS CHAR(2)) IS DISTINCT FROM s AS c",
		"SUM(DISTINCT i / j) FILTER (WHERE j <> 0) + COUNT(*) AS c", "TRIM(BOTH 'a' FROM SUBSTRING(s FROM i FOR 2)) AS c",
		"JSON_VALUE(s, '$.a' RETURNING INT DEFAULT 1 ON EMPTY) + EXTRACT(HOUR FROM FLOOR(ts TO DAY)) AS c",
	} {
		f.Add(seed)
	}
	rows := rowsOf(sampleSchema, "", "i=0; j=0; f=0; d=0; w=0; s=''; b=X''; p=FALSE; q=TRUE; ts='1970-01-01'",
		"i="+lowest+"; j=-1; f='NaN'; d=-9999999999.99; w=1e27; s='é%'; b=X'FF'; p=TRUE; ts='9999-12-31'")
	f.Fuzz(func(t *testing.T, clause string) {
		aggregation, err := CheckRunningSelect(clause, sampleSchema)
		if err != nil {
			if mistake, ok := errors.AsType[*Error](err); !ok || mistake.Offset < 0 || mistake.Offset > len(clause) {
				t.Fatalf("got %#v", err)
			}
			return
		}
		for _, call := range aggregation.Calls {
			if call.Argument != nil {
				checkRowsAreIndependent(t, call.Argument, rows)
			}
		}
		for _, item := range aggregation.Select {
			if item.Expr.reads&fromCalls == 0 {
				checkRowsAreIndependent(t, item.Expr, rows)
			}
		}
	})
}
