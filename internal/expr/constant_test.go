package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
)

// checkConstantActsAsColumn compares an operator on the columns a and b, every row of which holds the constant,
// with the operator on a and the constant, both ways round. It does so for the batch and for each row alone,
// since one failure takes a whole batch off the loop.
func checkConstantActsAsColumn(t *rapid.T, schema batch.Schema, rows *batch.Batch, operator, constant string) {
	batches := []*batch.Batch{rows}
	for row := range rows.Len() {
		alone := batch.New(schema)
		alone.AppendRows(rows, []int32{int32(row)})
		batches = append(batches, alone)
	}
	for _, form := range []string{"a " + operator + " b", "b " + operator + " a"} {
		clause := strings.Replace(form, "b", "("+constant+")", 1)
		plain, quick := Compile(must(checkOne(form, Scope{{Schema: schema}}))), Compile(must(checkOne(clause, Scope{{Schema: schema}})))
		for _, b := range batches {
			same := func(got, want string) bool { return got == want || got[0] == '!' && want[0] == '!' }
			if got, want := outcomes(quick, b), outcomes(plain, b); !slices.EqualFunc(got, want, same) {
				t.Fatalf("%s of %v: got %v, want %v", clause, b.Columns[0], got, want)
			}
		}
	}
}

func TestAnIntegerConstantActsAsAColumnOfIt(t *testing.T) {
	edgy := rapid.OneOf(rapid.Int64(), rapid.Int64Range(-3, 3), rapid.SampledFrom([]int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64, 997, 1000}),
		rapid.Custom(func(t *rapid.T) int64 {
			return rapid.Int64Range(-1, 1).Draw(t, "sign") << rapid.IntRange(1, 62).Draw(t, "bit")
		}))
	schema := schemaOf("a BIGINT, b BIGINT")
	rapid.Check(t, func(t *rapid.T) {
		rows, b := batch.New(schema), edgy.Draw(t, "b")
		a := &rows.Columns[0]
		a.Ints = rapid.SliceOfN(edgy, 1, 6).Draw(t, "a")
		most := math.MaxInt64 / max(b, -b, 1)
		for _, edge := range []int64{b, most, -most, most * b, -most * b, math.MaxInt64 - b, math.MaxInt64 + b, math.MinInt64} {
			a.Ints = append(a.Ints, edge-1, edge, edge+1)
		}
		a.AppendNull()
		rows.Columns[1].Ints = slices.Repeat([]int64{b}, rows.Len())
		for operator := range strings.FieldsSeq("+ - * / % = <> < <= > >=") {
			checkConstantActsAsColumn(t, schema, rows, operator, fmt.Sprint(b))
		}
	})
}

func TestATextConstantActsAsAColumnOfIt(t *testing.T) {
	schema, short := schemaOf("a STRING, b STRING"), rapid.StringOfN(rapid.SampledFrom([]rune("xé")), 0, 2, -1)
	rapid.Check(t, func(t *rapid.T) {
		b := "'" + short.Draw(t, "b") + "'"
		rows := []string{"b=" + b}
		for _, a := range rapid.SliceOfN(short, 1, 6).Draw(t, "a") {
			rows = append(rows, "a='"+a+"'; b="+b)
		}
		for operator := range relations {
			checkConstantActsAsColumn(t, schema, rowsOf(schema, rows...), operator, b)
		}
	})
}

func TestAWideProductAgreesWithItsRowFunction(t *testing.T) {
	schema := schemaOf("a BIGINT, b DECIMAL(18,3)")
	rapid.Check(t, func(t *rapid.T) {
		rows := rowsOf(schema, "a=1", "b=1")
		for range 5 {
			rows.Columns[0].AppendInt(rapid.OneOf(rapid.Int64(), rapid.Just[int64](math.MinInt64)).Draw(t, "a"))
			rows.Columns[1].AppendInt(rapid.Int64Range(-1e18+1, 1e18-1).Draw(t, "b"))
		}
		for _, clause := range []string{"a * b", "b * b", "a * 0.908", "CAST(a AS INT) * b"} {
			e := must(checkOne(clause, Scope{{Schema: schema}}))
			byRow := Compile(e)
			byRow.roots[0].(*callNode).loop = nil
			if got, want := outcomes(Compile(e), rows), outcomes(byRow, rows); !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", clause, got, want)
			}
		}
	})
}

var commonClauses = []string{"i + 1", "i * 2654435761", "i / 1000", "MOD(i, 997)", "i + j", "i * j", "i > 5000", "s = 'Google'",
	"MOD(i, 123) = 0 AND j > 10", "0.908 * i", "d * 0.908", "f * 0.908", "TO_TIMESTAMP_LTZ(i, 3)"}

func commonRows() *batch.Batch {
	rows := batch.New(sampleSchema)
	pool := rowsOf(sampleSchema, "i=1234567; j=7; f=1.5; d=2.5; s='Google'", "i=123; j=77; f=3; d=19.99; s='Baidu'")
	rows.AppendRows(pool, slices.Repeat([]int32{0, 1}, 512))
	return rows
}

func TestCommonClausesDoNotAllocate(t *testing.T) {
	rows := commonRows()
	for _, clause := range commonClauses {
		program := Compile(mustCheck(t, clause))
		if allocations := testing.AllocsPerRun(5, func() { program.Eval(rows, 0) }); allocations > 0 {
			t.Errorf("%s allocates %v times", clause, allocations)
		}
	}
}

func BenchmarkCommonClauses(b *testing.B) {
	rows := commonRows()
	for _, clause := range commonClauses {
		b.Run(strings.ReplaceAll(clause, "/", "div"), func(b *testing.B) {
			program := Compile(mustCheck(b, clause))
			for b.Loop() {
				program.Eval(rows, 0)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Len()), "ns/row")
		})
	}
}
