package expr

import (
	"math"

	"github.com/neap-stream/neap/internal/batch"
)

func init() {
	define("MOD", func(c *call) *Expr {
		c.arity(2, 2)
		return arithmetic(c)
	})
}

// applyOperator is +, -, *, /, % or ||.
func applyOperator(offset int, operator string, left, right *Expr) *Expr {
	switch operator {
	case "%":
		return arithmetic(&call{name: "MOD", offset: offset, args: []*Expr{left, right}})
	case "||":
		return concatenate(infix(offset, operator, left, right))
	}
	c := infix(offset, operator, left, right)
	for _, arg := range c.args {
		if arg.typ.Kind == batch.Timestamp || isInterval(arg.typ.Kind) {
			return timeArithmetic(c)
		}
	}
	return arithmetic(c)
}

func concatenate(c *call) *Expr {
	kind := batch.String
	if c.args[0].typ.Kind == batch.Bytes || c.args[0].typ.Kind == untyped && c.args[1].typ.Kind == batch.Bytes {
		kind = batch.Bytes
	}
	c.takes(2, kind, kind)
	return c.strict(batch.Type{Kind: kind}, func(r *row) error {
		return r.putBuilt(append(append(r.scratch, r.text(0)...), r.text(1)...))
	})
}

func arithmetic(c *call) *Expr {
	switch a, b := c.wantNumber(0).Kind, c.wantNumber(1).Kind; {
	case a == batch.Double || b == batch.Double:
		c.takes(2, batch.Double, batch.Double)
		return c.build(doubleType, doubleKernel(c.name))
	case a == batch.Decimal || b == batch.Decimal:
		return decimalArithmetic(c)
	}
	e := c.build(bigIntType, integerKernel(c))
	if c.name == "MOD" {
		return e.flavoured(c.args[1].flavour)
	}
	return e.asIntIfAll(c.args...)
}

// asIntIfAll makes a BIGINT result an INT if its operands are, unless it is a constant that has outgrown one.
func (e *Expr) asIntIfAll(operands ...*Expr) *Expr {
	if e.value != nil && e.value.Ints[0] != int64(int32(e.value.Ints[0])) {
		return e
	}
	return e.flavoured(sharedFlavour(operands...))
}

func negate(offset int, e *Expr) *Expr {
	c := &call{name: "-", offset: offset, args: []*Expr{e}, text: "-" + e.operand(), operator: "-"}
	if !isInterval(e.typ.Kind) {
		c.wantNumber(0)
	}
	switch typ := c.args[0].typ; typ.Kind {
	case batch.Double:
		return c.strict(typ, func(r *row) error { return r.putFloat(-r.float(0)) })
	case batch.Decimal:
		return c.strict(typ, func(r *row) error { return r.putDecimal(r.number(0).Unscaled.Neg(), true) })
	default:
		return c.strict(typ, func(r *row) error { return r.putChecked(subtractInts(0, r.int(0))) }).asIntIfAll(c.args...)
	}
}

// doubleKernel fails where finite operands give no finite result. NaN and the infinities pass through.
func doubleKernel(operator string) kernel {
	code, divides := operator[0], operator == "/" || operator == "MOD"
	return kernel{
		row: func(r *row) error {
			a, b := r.float(0), r.float(1)
			result := applyToDoubles(code, a, b)
			switch {
			case divides && b == 0:
				return errDivisionByZero
			case math.IsInf(result, 0) && !math.IsInf(a, 0) && !math.IsInf(b, 0):
				return errOverflow
			}
			return r.putFloat(result)
		},
		loop: func(out *batch.Column, args []operand) bool {
			return applyToAllDoubles(code, out.Floats, args[0].Floats, args[1].Floats)
		},
	}
}

// applyToAllDoubles reports whether every result is finite.
func applyToAllDoubles(operator byte, results, a, b []float64) bool {
	a, b = a[:len(results)], b[:len(results)]
	switch operator {
	case '+':
		for i := range results {
			results[i] = a[i] + b[i]
		}
	case '-':
		for i := range results {
			results[i] = a[i] - b[i]
		}
	case '*':
		for i := range results {
			results[i] = a[i] * b[i]
		}
	default:
		for i := range results {
			results[i] = applyToDoubles(operator, a[i], b[i])
		}
	}
	for _, result := range results {
		if !(math.Abs(result) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

func applyToDoubles(operator byte, a, b float64) float64 {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	}
	return math.Mod(a, b)
}
