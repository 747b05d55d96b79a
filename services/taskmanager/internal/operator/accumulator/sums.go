package accumulator

import (
	"fmt"
	"math"
	"math/big"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/expr"
)

// count's slot is an i64.
type count struct{}

func (count) size() int { return 8 }

func (count) add(s *sheet, at int, _ *batch.Column, _ int, _ int64) { addInt(s.data[at:], 1) }

func (count) merge(s *sheet, at int, other []byte) { addInt(s.data[at:], getInt(other[at:])) }

func (count) result(data []byte, at int, into *batch.Column) error {
	into.AppendInt(getInt(data[at:]))
	return nil
}

// floatSum's slot is a count i64 and a sum f64.
type floatSum struct{ average bool }

func (floatSum) size() int { return 16 }

func (f floatSum) add(s *sheet, at int, column *batch.Column, row int, _ int64) {
	f.include(s.data[at:], 1, column.Floats[row])
}

func (f floatSum) merge(s *sheet, at int, other []byte) {
	f.include(s.data[at:], getInt(other[at:]), f.sum(other[at:]))
}

func (floatSum) sum(slot []byte) float64 { return math.Float64frombits(order.Uint64(slot[8:])) }

func (f floatSum) include(slot []byte, count int64, sum float64) {
	addInt(slot, count)
	order.PutUint64(slot[8:], math.Float64bits(f.sum(slot)+sum))
}

func (f floatSum) result(data []byte, at int, into *batch.Column) error {
	switch count := getInt(data[at:]); {
	case count == 0:
		into.AppendNull()
	case f.average:
		into.AppendFloat(f.sum(data[at:]) / float64(count))
	default:
		into.AppendFloat(f.sum(data[at:]))
	}
	return nil
}

// exactSum's slot is a count i64 and a sum i128. For a wide DECIMAL, an i64 follows that counts how often the sum
// has wrapped around. So only a result can overflow, and whether it does is the same in any order of the rows.
type exactSum struct{ call expr.Call }

const (
	sumAt   = 8
	wrapsAt = sumAt + decimal.Size
)

func (e *exactSum) wide() bool { return e.call.Argument.Type().Wide() }

func (e *exactSum) size() int {
	if e.wide() {
		return wrapsAt + 8
	}
	return wrapsAt
}

func (*exactSum) add(s *sheet, at int, column *batch.Column, row int, _ int64) {
	includeExactly(s.data[at:], 1, column.Decimal(row))
}

func (e *exactSum) merge(s *sheet, at int, other []byte) {
	includeExactly(s.data[at:], getInt(other[at:]), decimal.Read(other[at+sumAt:]))
	if e.wide() {
		addInt(s.data[at+wrapsAt:], getInt(other[at+wrapsAt:]))
	}
}

func includeExactly(slot []byte, count int64, value decimal.Int) {
	addInt(slot, count)
	sum, fits := decimal.Read(slot[sumAt:]).Add(value)
	if sum.Put(slot[sumAt:]); !fits { // No count of 64-bit values reaches this.
		addInt(slot[wrapsAt:], int64(value.Sign()))
	}
}

func (e *exactSum) result(data []byte, at int, into *batch.Column) error {
	count, value := getInt(data[at:]), decimal.Read(data[at+sumAt:])
	if count == 0 {
		into.AppendNull()
		return nil
	}
	fits := !e.wide() || getInt(data[at+wrapsAt:]) == 0
	if fits && e.call.Function == expr.Avg {
		value, fits = e.average(value, count)
	}
	narrow, fitsBigInt := value.Int64()
	switch {
	case into.Type.Kind == batch.BigInt && fitsBigInt:
		into.AppendInt(narrow)
	case into.Type.Kind == batch.BigInt:
		return fmt.Errorf("%s is %s, which overflows BIGINT; cast the argument to DECIMAL(38,0) or DOUBLE", describe(e.call), value.Append(nil, 0))
	case fits && value.Fits(into.Type.Precision):
		into.AppendDecimal(value)
	default:
		return fmt.Errorf("%s overflows %s; cast the argument to DOUBLE", describe(e.call), into.Type)
	}
	return nil
}

// average truncates a BIGINT and rounds a DECIMAL half up, as Flink does.
func (e *exactSum) average(sum decimal.Int, count int64) (decimal.Int, bool) {
	if narrow, fits := sum.Int64(); fits && e.call.Type.Kind == batch.BigInt {
		return decimal.Of(narrow / count), true
	}
	if e.call.Type.Kind == batch.BigInt {
		return decimal.OfBig(new(big.Int).Quo(sum.Big(new(big.Int)), big.NewInt(count)))
	}
	return decimal.Number{Unscaled: sum, Scale: e.call.Argument.Type().Scale}.Div(decimal.Number{Unscaled: decimal.Of(count)}, e.call.Type.Scale)
}
