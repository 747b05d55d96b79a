package batch

import (
	"flag"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/decimal"
)

// The properties see the same cases on every run; -rapid.seed=0 draws new ones.
func init() { _ = flag.Set("rapid.seed", "1") }

// value is the model of one cell. Floats are kept as bits, so that NaN equals itself.
type value struct {
	null   bool
	number int64
	high   int64 // the upper half of a wide DECIMAL
	text   string
}

// row is the model of one row.
type row struct {
	values []value
	time   int64
	// mark counts only if the row is marked.
	mark   int64
	marked bool
}

// table draws rows of one schema and holds batches to them.
type table struct {
	schema Schema
	timed  bool
}

var (
	wideType  = Type{Kind: Decimal, Precision: 19}
	everyType = []Type{
		{Kind: Boolean}, {Kind: BigInt}, {Kind: Double}, {Kind: Decimal, Precision: 18}, wideType, {Kind: String}, {Kind: Bytes}, {Kind: Timestamp},
	}
)

func drawTable(t *rapid.T) table {
	var schema Schema
	for _, typ := range rapid.SliceOfN(rapid.SampledFrom(everyType), 1, 5).Draw(t, "types") {
		schema = append(schema, Field{Type: typ})
	}
	return table{schema: schema, timed: rapid.Bool().Draw(t, "timed")}
}

func isText(kind Kind) bool { return kind == String || kind == Bytes }

func (tb table) drawRows(t *rapid.T) []row {
	rows := make([]row, rapid.IntRange(0, 10).Draw(t, "rows"))
	for i := range rows {
		rows[i].time = rapid.Int64().Draw(t, "time")
		if rows[i].marked = rapid.Bool().Draw(t, "marked"); rows[i].marked {
			rows[i].mark = rapid.Int64().Draw(t, "mark")
		}
		for _, field := range tb.schema {
			v := value{null: rapid.Bool().Draw(t, "null")}
			if !v.null && isText(field.Type.Kind) {
				v.text = rapid.OneOf(rapid.String(), rapid.StringN(200, 200, -1)).Draw(t, "text")
			} else if !v.null {
				v.number = rapid.Int64().Draw(t, "number")
			}
			if !v.null && field.Type.Wide() {
				v.high = rapid.Int64().Draw(t, "high")
			}
			rows[i].values = append(rows[i].values, v)
		}
	}
	return rows
}

func appendValue(c *Column, v value) {
	switch {
	case v.null:
		c.AppendNull()
	case isText(c.Type.Kind):
		c.AppendBytes([]byte(v.text))
	case c.Type.Kind == Double:
		c.AppendFloat(math.Float64frombits(uint64(v.number)))
	case c.Type.Kind == Decimal:
		c.AppendDecimal(decimal.Int{Hi: v.high, Lo: uint64(v.number)})
	default:
		c.AppendInt(v.number)
	}
}

func valueAt(c *Column, i int) value {
	v := value{null: c.IsNull(i)}
	switch {
	case isText(c.Type.Kind):
		v.text = string(c.Bytes(i))
	case c.Type.Kind == Double:
		v.number = int64(math.Float64bits(c.Floats[i]))
	case c.Type.Wide():
		v.high, v.number = c.Decimal(i).Hi, int64(c.Decimal(i).Lo)
	case c.Type.Kind == Decimal:
		v.number, _ = c.Decimal(i).Int64()
	default:
		v.number = c.Ints[i]
	}
	return v
}

func (tb table) appendTo(b *Batch, rows []row) *Batch {
	for _, r := range rows {
		for i, v := range r.values {
			appendValue(&b.Columns[i], v)
		}
		if tb.timed && r.marked {
			b.SetMark(len(b.Times), r.mark)
		}
		if tb.timed {
			b.Times = append(b.Times, r.time)
		}
	}
	return b
}

func (tb table) build(rows []row) *Batch { return tb.appendTo(New(tb.schema), rows) }

func (tb table) check(t rapid.TB, b *Batch, want []row) {
	t.Helper()
	var times []int64
	for i := range b.Columns {
		if got := b.Columns[i].Len(); got != len(want) {
			t.Fatalf("column %d has %d rows, want %d", i, got, len(want))
		}
	}
	for i, r := range want {
		for j, v := range r.values {
			if got := valueAt(&b.Columns[j], i); got != v {
				t.Fatalf("row %d, column %d: got %+v, want %+v", i, j, got, v)
			}
		}
		mark := BeginningOfTime
		if tb.timed && r.marked {
			mark = r.mark
		}
		if view := b.WithColumns(nil); b.Mark(i) != mark || view.Mark(i) != mark {
			t.Fatalf("row %d has the mark %d, want %d", i, b.Mark(i), mark)
		}
		if tb.timed {
			times = append(times, r.time)
		}
	}
	if !slices.Equal(b.Times, times) {
		t.Fatalf("the times are %v, want %v", b.Times, times)
	}
}

func TestABatchBehavesLikeAListOfRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tb := drawTable(t)
		b := New(tb.schema)
		var model []row
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				rows := tb.drawRows(t)
				tb.appendTo(b, rows)
				model = append(model, rows...)
			},
			"gather": func(t *rapid.T) {
				from := tb.drawRows(t)
				var picked []int32
				if len(from) > 0 {
					picked = rapid.SliceOfN(rapid.Int32Range(0, int32(len(from)-1)), 0, 10).Draw(t, "picked")
				}
				b.AppendRows(tb.build(from), picked)
				for _, i := range picked {
					model = append(model, from[i])
				}
			},
			"copy row by row": func(t *rapid.T) {
				rows := tb.drawRows(t)
				from := tb.build(rows)
				for row := range rows {
					for i := range b.Columns {
						b.Columns[i].AppendFrom(&from.Columns[i], row)
					}
					b.AppendTime(from, row)
				}
				model = append(model, rows...)
			},
			"repeat": func(t *rapid.T) {
				rows, count := tb.drawRows(t), rapid.IntRange(0, 3).Draw(t, "count")
				from := tb.build(rows)
				for row := range rows {
					for i := range b.Columns {
						b.Columns[i].AppendRepeated(&from.Columns[i], row, count)
					}
					for range count {
						b.AppendTime(from, row)
						model = append(model, rows[row])
					}
				}
			},
			"truncate": func(t *rapid.T) {
				keep := rapid.IntRange(0, len(model)+1).Draw(t, "keep")
				b.Truncate(keep)
				model = model[:min(keep, len(model))]
			},
			"undo part of a row": func(t *rapid.T) {
				appendValue(&b.Columns[0], value{null: rapid.Bool().Draw(t, "null"), number: 1, text: "x"})
				b.Truncate(len(model))
			},
			"reset": func(t *rapid.T) {
				b.Reset()
				if model = nil; b.Size() != 0 {
					t.Fatalf("an empty batch has size %d", b.Size())
				}
			},
			"": func(t *rapid.T) { tb.check(t, b, model) },
		})
	})
}

func TestAResizedColumnHasOnlyTheNullsThatAreSet(t *testing.T) {
	null := row{values: []value{{null: true}, {null: true}}}
	full := row{values: []value{{number: 7}, double(7)}}
	tb := tableOf(BigInt, Double)
	b, other := tb.build([]row{null, null, null}), tb.build([]row{null, full})
	for i := range b.Columns {
		b.Columns[i].Resize(4)
	}
	copy(b.Columns[0].Ints, []int64{7, 7, 7, 7})
	copy(b.Columns[1].Floats, []float64{7, 7, 7, 7})
	for i := range b.Columns {
		b.Columns[i].SetNull(2)
		b.Columns[i].SetNullsOf(&other.Columns[0])
	}
	tb.check(t, b, []row{null, full, null, full})
}

func TestASchemaPrintsAsItIsDeclared(t *testing.T) {
	schema := Schema{
		{Name: "ts", Type: Type{Kind: Timestamp}},
		{Name: "amount", Type: Type{Kind: Decimal, Precision: 12, Scale: 2}},
	}
	if got := schema.String(); got != "ts TIMESTAMP, amount DECIMAL(12,2)" {
		t.Errorf("got %s", got)
	}
}
