package expr

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

// convert is a CAST that the clause implies, and so does not show in the text.
func convert(e *Expr, to batch.Type) *Expr {
	if e.typ == to {
		return e
	}
	c := &call{offset: e.offset, args: []*Expr{e}, text: e.text}
	if e.operator != "" {
		c.operator = "CAST"
	}
	return c.build(to, castKernel(e, to))
}

// castTo is CAST, or TRY_CAST, which is NULL where the conversion fails. Its operand may still fail.
func castTo(name string, offset int, e *Expr, to target) *Expr {
	if e.typ == to.typ && e.flavour == to.flavour && to.length == 0 {
		return e
	}
	c := &call{offset: offset, args: []*Expr{e}, text: fmt.Sprintf("%s(%s AS %s)", name, e.text, to)}
	k := castKernel(e, to.typ)
	if attempt := k.row; name == "TRY_CAST" {
		k.row = func(r *row) error {
			if attempt(r) != nil {
				r.out.AppendNull()
			}
			return nil
		}
	}
	c.args = []*Expr{c.build(to.typ, k)}
	switch {
	case to.flavour == dateFlavour, to.flavour == secondsFlavour:
		unit := to.flavour.resolution()
		return c.strict(to.typ, func(r *row) error {
			return r.putChecked(subtractInts(r.int(0), (r.int(0)%unit+unit)%unit))
		}).flavoured(to.flavour)
	case to.length > 0:
		return c.strict(to.typ, to.fitText)
	}
	return c.args[0].flavoured(to.flavour)
}

var castsFromText = map[batch.Kind]rowFunc{
	batch.Boolean: castTextToBoolean, batch.BigInt: castTextToBigInt, batch.Double: castTextToDouble, batch.Decimal: castTextToDecimal,
	batch.Timestamp: castTextToTimestamp, batch.Bytes: func(r *row) error { return r.putText(r.text(0)) },
}

// castKernel rejects a conversion that Flink refuses too.
func castKernel(e *Expr, to batch.Type) kernel {
	both := []batch.Kind{e.typ.Kind, to.Kind}
	switch from := e.typ.Kind; {
	case from == untyped:
		return kernel{row: (*row).putNull}
	case e.typ == to:
		return kernel{row: func(r *row) error { return r.putArg(0) }}
	case isInterval(from):
		reject(e.offset, "an interval cannot be cast; add %s to a TIMESTAMP", brief(e.text))
	case to.Kind == batch.String && e.flavour == dateFlavour:
		return kernel{row: func(r *row) error { return r.putBuilt(appendDateText(r.scratch, r.int(0))) }}
	case to.Kind == batch.String && e.flavour == secondsFlavour:
		return kernel{row: func(r *row) error {
			return r.putBuilt(time.UnixMilli(r.int(0)).UTC().AppendFormat(r.scratch, time.DateTime))
		}}
	case to.Kind == batch.String:
		return kernel{row: func(r *row) error {
			return r.putBuilt(appendValueText(r.scratch, r.args[0].Column, r.at&r.args[0].mask))
		}}
	case from == batch.String:
		return kernel{row: castsFromText[to.Kind]}
	case isNumeric(from) && to.Kind == batch.Timestamp:
		reject(e.offset, "a number has no unit of time; for epoch milliseconds write TO_TIMESTAMP_LTZ(%s, 3)", brief(e.text))
	case from == batch.Timestamp && isNumeric(to.Kind):
		reject(e.offset, "a number has no unit of time; for epoch seconds write EXTRACT(EPOCH FROM %s)", brief(e.text))
	case slices.Contains(both, batch.Timestamp), slices.Contains(both, batch.Bytes):
		reject(e.offset, "cannot cast %s to %s; only a STRING converts to and from every type", e.described(), to)
	case from == batch.Double:
		return kernel{row: castDouble}
	case from == batch.BigInt && to.Kind == batch.Double:
		return kernel{loop: func(out *batch.Column, args []operand) bool {
			for i, value := range args[0].Ints {
				out.Floats[i] = float64(value)
			}
			return true
		}}
	}
	return kernel{row: castExact}
}

func castDouble(r *row) error {
	switch value := r.float(0); r.out.Type.Kind {
	case batch.Boolean:
		return r.putBool(value != 0)
	case batch.BigInt:
		return r.putChecked(int64(value), value >= math.MinInt64 && value < -math.MinInt64)
	default:
		return r.putDecimal(decimal.OfFloat(value, r.out.Type.Scale))
	}
}

// castExact converts a BOOLEAN, a BIGINT or a DECIMAL.
func castExact(r *row) error {
	switch value := r.number(0); r.out.Type.Kind {
	case batch.Boolean:
		return r.putBool(value.Unscaled.Sign() != 0)
	case batch.Double:
		return r.putFloat(value.Unscaled.Float(value.Scale))
	case batch.BigInt:
		whole, _ := value.Rescale(0, decimal.Down)
		return r.putChecked(whole.Int64())
	default:
		return r.putDecimal(value.Rescale(r.out.Type.Scale, decimal.HalfUp))
	}
}
