package expr

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

// minDecimalScale is the scale that a quotient has at least, and that a result keeps when it runs out of digits.
const minDecimalScale = 6

var decimalOperations = map[string]func(a, b decimal.Number, scale int) (decimal.Int, bool){
	"+": decimal.Number.Add, "-": decimal.Number.Sub, "*": decimal.Number.Mul, "/": decimal.Number.Div, "MOD": decimal.Number.Rem,
}

func decimalArithmetic(c *call) *Expr {
	result := decimalResult(c.name, c.args[0], c.args[1])
	if result.Kind == batch.BigInt {
		return c.strict(result, func(r *row) error {
			if r.int(1) == 0 {
				return errDivisionByZero
			}
			remainder, _ := r.number(0).Rem(r.number(1), 0)
			return r.putChecked(remainder.Int64())
		}).flavoured(c.args[1].flavour)
	}
	operation, divides := decimalOperations[c.name], c.name == "/" || c.name == "MOD"
	k := kernel{row: func(r *row) error {
		b := r.number(1)
		if divides && b.Unscaled.Sign() == 0 {
			return errDivisionByZero
		}
		return r.putDecimal(operation(r.number(0), b, result.Scale))
	}}
	switch a, b := c.args[0].typ, c.args[1].typ; {
	case !divides && !result.Wide():
		k.loop = narrowDecimalLoop(c, result)
	case c.name == "*" && !a.Wide() && !b.Wide() && a.Scale+b.Scale == result.Scale:
		k.loop = multiplyToWide
	}
	return c.build(result, k)
}

// multiplyToWide is * of two 64-bit operands, where the result needs no rounding.
func multiplyToWide(out *batch.Column, args []operand) bool {
	left, right := args[0].Column, args[1].Column
	for i, a := range left.Ints {
		switch product := decimal.Product(a, right.Ints[i]); {
		case left.IsNull(i) || right.IsNull(i):
			out.AppendNull()
		case product.Fits(out.Type.Precision):
			out.AppendDecimal(product)
		default:
			return false
		}
	}
	return true
}

// narrowDecimalLoop is +, - or * in 64 bits. It cannot overflow while the operands keep to their digits,
// which an INT, being a BIGINT here, may not.
func narrowDecimalLoop(c *call, result batch.Type) loopFunc {
	var limits, factors [2]int64
	for i, arg := range c.args {
		whole, scale := arg.digits()
		limits[i], factors[i] = int64(decimal.Pow10(whole+scale).Lo), int64(decimal.Pow10(result.Scale-scale).Lo)
	}
	if c.name == "-" {
		factors[1] = -factors[1]
	}
	multiplies := c.name == "*"
	return func(out *batch.Column, args []operand) bool {
		results, left, right := intSlices(out, args)
		for i := range results {
			switch a, b := left[i], right[i]; {
			case a >= limits[0] || a <= -limits[0] || b >= limits[1] || b <= -limits[1]:
				return false
			case multiplies:
				results[i] = a * b
			default:
				results[i] = a*factors[0] + b*factors[1]
			}
		}
		return true
	}
}

// decimalResult returns the type that Flink gives an operation on exact numbers, of which one is a DECIMAL.
func decimalResult(operator string, left, right *Expr) batch.Type {
	leftWhole, leftScale := left.digits()
	rightWhole, rightScale := right.digits()
	whole, scale := max(leftWhole, rightWhole)+1, max(leftScale, rightScale)
	switch operator {
	case "*":
		whole, scale = leftWhole+rightWhole+1, leftScale+rightScale
	case "/":
		whole, scale = leftWhole+rightScale, max(minDecimalScale, leftScale+rightWhole+rightScale+1)
	case "MOD":
		if whole = min(leftWhole, rightWhole); scale == 0 {
			return right.typ
		}
	}
	if whole+scale > batch.MaxDecimalPrecision {
		return decimalOf(batch.MaxDecimalPrecision, max(batch.MaxDecimalPrecision-whole, min(scale, minDecimalScale)))
	}
	return decimalOf(whole+scale, scale)
}
