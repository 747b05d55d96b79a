package expr

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
)

// checkRowsAreIndependent holds an expression to what Eval promises, and to its own results on each row alone.
func checkRowsAreIndependent(t rapid.TB, e *Expr, rows *batch.Batch) {
	program := Compile(e)
	_, columns, failures := program.Eval(rows, 0)
	for i := 1; i < len(failures); i++ {
		if failures[i-1].Row >= failures[i].Row {
			t.Fatalf("%s: the failures are %v", e, failures)
		}
	}
	c := &columns[0]
	if c.Len() != rows.Len() || c.Type != e.Type() {
		t.Fatalf("%s: %d rows of %s", e, c.Len(), c.Type)
	}
	for row := range c.Len() {
		if c.IsNull(row) && (len(c.Ints) > 0 && c.Ints[row] != 0 || len(c.Floats) > 0 && c.Floats[row] != 0) {
			t.Fatalf("%s: NULL row %d holds a value", e, row)
		}
	}
	for row, want := range outcomes(program, rows) {
		alone := batch.New(sampleSchema)
		if empty := outcomes(program, alone); len(empty) > 0 {
			t.Fatalf("%s: no rows gave %v", e, empty)
		}
		alone.AppendRows(rows, []int32{int32(row)})
		if got := outcomes(program, alone)[0]; got != want {
			t.Fatalf("%s: row %d is %s alone and %s in its batch", e, row, got, want)
		}
	}
}

// drawClause replaces each N with a number and each B with a condition.
func drawClause(t *rapid.T, form string, depth int) string {
	forms := map[string][]string{
		"N": {"i", "j", "f", "d", "w", "0", "3", "0.5", "CAST(NULL AS INT)",
			"(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N % N)", "(- N)", "IF(B, N, N)", "COALESCE(N, N)", "NULLIF(N, N)",
			"CASE WHEN B THEN N WHEN B THEN N END", "CAST(N AS INT)", "TRY_CAST(N AS DECIMAL(4,1))"},
		"B": {"p", "q", "TRUE", "UNKNOWN", "(i < j)", "(s LIKE s)", "(j = 0)", "(d > 1)", "(f <> 0)",
			"(B AND B)", "(B OR B OR B)", "(NOT B)", "(N <= N)", "(N IN (0, N))", "(N IS NULL)", "(B IS FALSE)", "(N IS DISTINCT FROM N)"},
	}
	const leaves = 9
	return placeholder.ReplaceAllStringFunc(form, func(kind string) string {
		choices := forms[kind][leaves:]
		if depth == 0 || depth < 3 && rapid.Bool().Draw(t, "stop") {
			choices = forms[kind][:leaves]
		}
		return drawClause(t, rapid.SampledFrom(choices).Draw(t, kind), depth-1)
	})
}

var placeholder = regexp.MustCompile(`\b[NB]\b`)

func TestARowsResultDoesNotDependOnItsBatch(t *testing.T) {
	pool := rowsOf(sampleSchema, "", "i=0; j=0; f=0; d=0; w=0; s=''; p=FALSE; q=TRUE", "i=7; j=2; f=1.5; d=2.5; w=0.1; s='a%'; p=TRUE; q=TRUE",
		"i=-3; j=5; f=-2; d=-0.01; w=3; s='_'; p=FALSE; q=FALSE", "j="+lowest+"; d=1; q=FALSE", "i=1; f='NaN'; w=1; p=TRUE",
		"i="+lowest+"; j=-1; f=1e308; d=9999999999.99; w=1e27; p=TRUE; q=FALSE")
	rapid.Check(t, func(t *rapid.T) {
		rows := batch.New(sampleSchema)
		rows.AppendRows(pool, rapid.SliceOfN(rapid.Int32Range(0, int32(pool.Len()-1)), 2, 8).Draw(t, "rows"))
		for _, form := range []string{"N", "B", "N", "B"} {
			clause := drawClause(t, form, 3)
			e, err := checkOne(clause, sampleScope)
			if err != nil {
				if !strings.HasPrefix(err.Error(), "cannot compute") {
					t.Fatalf("%s: %v", clause, err)
				}
				continue
			}
			checkRowsAreIndependent(t, e, rows)
			if again, err := checkOne(e.String(), sampleScope); err != nil || again.String() != e.String() || again.Type() != e.Type() {
				t.Fatalf("%s has the text %s, which reads as %v, %v", clause, e, again, err)
			}
		}
	})
}

func TestIntegerArithmeticAgreesWithBigNumbers(t *testing.T) {
	operations := map[string]func(z, a, b *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}
	edgy := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, -1, 0, 2, 997}), rapid.Custom(func(t *rapid.T) int64 {
		return 1<<rapid.IntRange(1, 62).Draw(t, "bit") + rapid.Int64Range(-1, 1).Draw(t, "beside")
	}))
	schema := schemaOf("a BIGINT, b BIGINT")
	rapid.Check(t, func(t *rapid.T) {
		rows, b := batch.New(schema), edgy.Draw(t, "b")
		rows.Columns[0].Ints = append(rapid.SliceOfN(edgy, 1, 10).Draw(t, "a"), b-1, b, math.MaxInt64/max(b, 1)*b-1)
		rows.Columns[1].Ints = slices.Repeat([]int64{b}, rows.Len())
		for operator, operation := range operations {
			for _, clause := range []string{"a " + operator + " b", fmt.Sprint("a ", operator, " ", b)} {
				for row, got := range outcomes(Compile(must(checkOne(clause, Scope{{Schema: schema}}))), rows) {
					a, want := big.NewInt(rows.Columns[0].Ints[row]), "!"
					if (b != 0 || operator != "/" && operator != "%") && operation(a, a, big.NewInt(b)).IsInt64() {
						want = a.String()
					}
					if got != want && (want != "!" || got[0] != '!') {
						t.Fatalf("%s of %d and %d: got %s, want %s", clause, rows.Columns[0].Ints[row], b, got, want)
					}
				}
			}
		}
	})
}

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.SampledFrom([]rune("%_aé")), 0, 6, -1).Draw(t, "pattern")
		model := regexp.MustCompile("(?s)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("aé\n")), 0, 6, -1), 20, 20).Draw(t, "texts") {
			if got := must(likePattern(nil).compile([]byte(pattern), defaultEscape)).matches([]byte(text)); got != model.MatchString(text) {
				t.Fatalf("%q LIKE %q is %v", text, pattern, got)
			}
		}
	})
}

func TestEachRowReportsItsFirstFailure(t *testing.T) {
	program := Compile(mustCheck(t, "1 / i"), mustCheck(t, "1 / j"), mustCheck(t, "j"))
	rows := rowsOf(sampleSchema, "i=1; j=0", "i=1; j=1", "i=0; j=0")
	_, columns, failures := program.Eval(rows, 0)
	if len(failures) != 2 || failures[0].Row != 0 || failures[1].Row != 2 || !strings.Contains(failures[1].Err.Error(), "1 / i") {
		t.Errorf("the failures are %v", failures)
	}
	if &columns[2].Ints[0] != &rows.Columns[1].Ints[0] {
		t.Error("a bare column was copied")
	}
	if _, columns, failures := Compile().Eval(rows, 0); len(columns)+len(failures) > 0 {
		t.Errorf("no expressions gave %v, %v", columns, failures)
	}
}

func TestAWarmProgramDoesNotAllocate(t *testing.T) {
	rows := rowsOf(sampleSchema, "i=7; j=2; f=1.5; d=2.5; w=0.1; s='12'; b=X'FF'; p=TRUE; ts='2001-01-31'", "", "i=1; j=0; f=1e-9; s='x'")
	for _, clause := range []string{
		"MOD(MOD(i, 1000) * 2654435761, 1000) + i / 7 - j", "j <> 0 AND i / j > 1 OR NOT p", "CASE WHEN p THEN s || 'a' ELSE 'b' END",
		"COALESCE(d * 1.1 + 1, w / d, w % 3, f)", "s IN ('a', 'b') OR s LIKE '1%' OR 'a' LIKE s OR w > d", "ts + INTERVAL '1' MONTH",
		"CAST(f AS STRING) || CAST(w AS STRING) || CAST(ts AS STRING) || CAST(b AS STRING)", "CAST(f AS DECIMAL(20,3))", "CAST(w AS DOUBLE)",
		"TRY_CAST(s AS DOUBLE) + TRY_CAST(s AS BIGINT) + TRY_CAST(s AS DECIMAL(5,1))", "TRY_CAST(s AS TIMESTAMP)", "TRY_CAST(s AS BOOLEAN)",
	} {
		program := Compile(mustCheck(t, clause))
		if allocations := testing.AllocsPerRun(10, func() { program.Eval(rows, 0) }); allocations > 0 {
			t.Errorf("%s allocates %v times", clause, allocations)
		}
	}
}

func BenchmarkIntegers(b *testing.B) {
	schema := schemaOf("i BIGINT")
	rows := batch.New(schema)
	for i := range 1024 {
		rows.Columns[0].AppendInt(int64(i) * 12345)
	}
	var exprs []*Expr
	for _, item := range must(CheckList("MOD(MOD(i, 100000) * 2654435761, 100000), MOD(i, 997), i / 1000", Scope{{Schema: schema}})) {
		exprs = append(exprs, item.Expr)
	}
	program := Compile(exprs...)
	for b.Loop() {
		program.Eval(rows, 0)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Len()), "ns/row")
}
