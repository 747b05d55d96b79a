package expr

import (
	"bytes"
	"cmp"
	"math"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

func init() {
	define("ABS", func(c *call) *Expr {
		return ofNumber(c, math.Abs, func(n decimal.Number) decimal.Int { return n.Unscaled.Abs() })
	})
	define("SIGN", func(c *call) *Expr { return ofNumber(c, signOfDouble, signOfExact) })
	define("GREATEST", func(c *call) *Expr { return extreme(c, 1) })
	define("LEAST", func(c *call) *Expr { return extreme(c, -1) })

	for name, value := range map[string]float64{"PI": math.Pi, "E": math.E} {
		defineStrict(name, doubleType, func(r *row) error { return r.putFloat(value) })
	}
	for name, f := range map[string]func(float64) float64{
		"SQRT": func(x float64) float64 { return math.Pow(x, 0.5) }, "EXP": math.Exp,
		"LN": ln, "LOG10": log10, "LOG2": func(x float64) float64 { return ln(x) / math.Ln2 },
		"SIN": math.Sin, "COS": math.Cos, "TAN": math.Tan, "ASIN": math.Asin, "ACOS": math.Acos, "ATAN": math.Atan,
		"SINH": math.Sinh, "COSH": math.Cosh, "TANH": math.Tanh,
		"DEGREES": func(x float64) float64 { return x * (180 / math.Pi) },
		"RADIANS": func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		defineStrict(name, doubleType, func(r *row) error {
			x := r.float(0)
			return putFinite(r, f(x), x == 0 || math.IsInf(x, 0)) // The logarithm of zero is no overflow.
		}, batch.Double)
	}
	defineStrict("ATAN2", doubleType, func(r *row) error {
		return r.putFloat(math.Atan2(r.float(0), r.float(1)))
	}, batch.Double, batch.Double)
	defineStrict("COT", doubleType, func(r *row) error { return putQuotient(r, 1, math.Tan(r.float(0))) }, batch.Double)
	define("LOG", func(c *call) *Expr {
		if c.takes(1, batch.Double, batch.Double); len(c.args) == 1 {
			return c.strict(doubleType, func(r *row) error { return r.putFloat(ln(r.float(0))) })
		}
		return c.strict(doubleType, func(r *row) error { return putQuotient(r, ln(r.float(1)), ln(r.float(0))) })
	})
	defineStrict("POWER", doubleType, func(r *row) error {
		x, y := r.float(0), r.float(1)
		if x == 0 && y < 0 {
			return errDivisionByZero
		}
		return putFinite(r, power(x, y), math.IsInf(x, 0) || math.IsInf(y, 0))
	}, batch.Double, batch.Double)
}

// putFinite takes an infinity for an overflow unless it is excused.
func putFinite(r *row, value float64, excused bool) error {
	if math.IsInf(value, 0) && !excused {
		return errOverflow
	}
	return r.putFloat(value)
}

func putQuotient(r *row, dividend, divisor float64) error {
	if divisor == 0 {
		return errDivisionByZero
	}
	return putFinite(r, dividend/divisor, math.IsInf(dividend, 0))
}

// putExact puts the unscaled value of a DECIMAL or a BIGINT.
func putExact(r *row, value decimal.Int, ok bool) error {
	if r.out.Type.Kind == batch.Decimal {
		return r.putDecimal(value, ok)
	}
	narrow, fits := value.Int64()
	return r.putChecked(narrow, ok && fits)
}

// ofNumber is a function whose result has the type of its one argument.
func ofNumber(c *call, ofDouble func(float64) float64, ofExact func(decimal.Number) decimal.Int) *Expr {
	c.arity(1, 1)
	typ := c.wantNumber(0)
	if typ.Kind == batch.Double {
		return c.strict(typ, func(r *row) error { return r.putFloat(ofDouble(r.float(0))) })
	}
	return c.strict(typ, func(r *row) error { return putExact(r, ofExact(r.number(0)), true) }).flavoured(c.args[0].flavour)
}

func signOfDouble(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func signOfExact(n decimal.Number) decimal.Int {
	switch n.Unscaled.Sign() {
	case 1:
		return decimal.Pow10(n.Scale)
	case -1:
		return decimal.Pow10(n.Scale).Neg()
	}
	return decimal.Int{}
}

// extreme picks the argument that compares to each other one with the wanted sign.
func extreme(c *call, wanted int) *Expr {
	c.arity(1, unbounded)
	shared := sharedFlavour(c.args...)
	return c.strict(c.unify(0), func(r *row) error {
		best := 0
		for i := 1; i < len(r.args); i++ {
			if compareArguments(r, i, best) == wanted {
				best = i
			}
		}
		return r.putArg(best)
	}).flavoured(shared)
}

// compareArguments orders doubles as Java does: -0 is below 0, and NaN above all.
func compareArguments(r *row, i, j int) int {
	switch r.out.Type.Kind {
	case batch.String, batch.Bytes:
		return bytes.Compare(r.text(i), r.text(j))
	case batch.Decimal:
		return r.number(i).Compare(r.number(j))
	case batch.Double:
		a, b := r.float(i), r.float(j)
		return cmp.Or(cmp.Compare(-b, -a), cmp.Compare(bit(math.Signbit(b)), bit(math.Signbit(a))))
	}
	return cmp.Compare(r.int(i), r.int(j))
}
