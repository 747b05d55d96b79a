package expr

import (
	"errors"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

var errDivisionByZero = errors.New("division by zero; guard it with CASE or NULLIF")

// errOverflow says that a result is beyond the expression's type, which the node then names.
var errOverflow = errors.New("overflow")

// rowFunc computes one row. It returns what one put method returns, or an error with nothing put.
// The error gives the cause alone: the expression and its arguments' values are added to it.
type rowFunc func(r *row) error

// row is the arguments and the result of a call, at one row.
type row struct {
	frame *frame
	args  []operand
	out   *batch.Column
	at    int
	// scratch is empty at the start of each row. Text may be built in it, and given to putBuilt.
	scratch []byte
}

// operand is an argument's column. That of a constant may have one row, and then its mask is zero.
type operand struct {
	*batch.Column
	mask int
}

// Each of these reads an argument by its position.

func (r *row) isNull(i int) bool   { return r.args[i].IsNull(r.at & r.args[i].mask) }
func (r *row) int(i int) int64     { return r.args[i].Ints[r.at&r.args[i].mask] }
func (r *row) float(i int) float64 { return r.args[i].Floats[r.at&r.args[i].mask] }

// text reads a STRING or BYTES. The result must be neither changed nor kept.
func (r *row) text(i int) []byte { return r.args[i].Bytes(r.at & r.args[i].mask) }

// number reads a DECIMAL or a BIGINT.
func (r *row) number(i int) decimal.Number {
	arg := r.args[i]
	return decimal.Number{Unscaled: arg.Decimal(r.at & arg.mask), Scale: arg.Type.Scale}
}

func (r *row) putNull() error {
	r.out.AppendNull()
	return nil
}

func (r *row) putBool(value bool) error { return r.putInt(bit(value)) }

func (r *row) putInt(value int64) error {
	r.out.AppendInt(value)
	return nil
}

// putChecked puts a BIGINT or a TIMESTAMP, or fails with an overflow unless it is ok.
func (r *row) putChecked(value int64, ok bool) error {
	if !ok {
		return errOverflow
	}
	return r.putInt(value)
}

func (r *row) putFloat(value float64) error {
	r.out.AppendFloat(value)
	return nil
}

// putDecimal puts an unscaled value, or fails with an overflow unless it is ok and fits the result's type.
func (r *row) putDecimal(value decimal.Int, ok bool) error {
	if !ok || !value.Fits(r.out.Type.Precision) {
		return errOverflow
	}
	r.out.AppendDecimal(value)
	return nil
}

// putText puts a copy of a STRING or BYTES.
func (r *row) putText(value []byte) error {
	r.frame.spend(len(value))
	r.out.AppendBytes(value)
	return nil
}

// putBuilt is putText for text that was appended to scratch, whose memory it keeps for the next row.
func (r *row) putBuilt(value []byte) error {
	r.scratch = value[:0]
	return r.putText(value)
}

// putArg puts an argument that has the result's type.
func (r *row) putArg(i int) error {
	r.frame.spendOn(r.args[i].Column, r.at&r.args[i].mask, 1)
	r.out.AppendFrom(r.args[i].Column, r.at&r.args[i].mask)
	return nil
}

func bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}
