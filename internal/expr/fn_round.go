package expr

import (
	"bytes"
	"math"
	"strconv"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

func init() {
	define("ROUND", func(c *call) *Expr { return roundToPlaces(c, decimal.HalfUp) })
	define("TRUNCATE", func(c *call) *Expr { return roundToPlaces(c, decimal.Down) })
	define("FLOOR", func(c *call) *Expr { return roundToWhole(c, decimal.Floor, math.Floor) })
	define("CEIL CEILING", func(c *call) *Expr { return roundToWhole(c, decimal.Ceiling, math.Ceil) })
}

func roundToWhole(c *call, rounding decimal.Rounding, ofDouble func(float64) float64) *Expr {
	c.arity(1, 1)
	if c.keyword.Text != "" {
		return roundToUnit(c, rounding)
	}
	if c.args[0].typ.Kind == batch.Timestamp {
		reject(c.offset, "%[1]s of a TIMESTAMP needs a unit, as in %[1]s(%[2]s TO HOUR)", c.name, brief(c.args[0].text))
	}
	typ := c.wantNumber(0)
	if typ.Kind == batch.Double {
		return c.strict(typ, func(r *row) error { return r.putFloat(ofDouble(r.float(0))) })
	}
	typ.Scale = 0
	return c.strict(typ, func(r *row) error {
		whole, ok := r.number(0).Rescale(0, rounding)
		return putExact(r, whole, ok)
	}).flavoured(c.args[0].flavour)
}

// maxPlaces is beyond the last digit of every number, on either side of the point.
const maxPlaces = 400

func placesOf(r *row) int {
	if len(r.args) == 1 {
		return 0
	}
	return int(min(max(r.int(1), -maxPlaces), maxPlaces))
}

func roundToPlaces(c *call, rounding decimal.Rounding) *Expr {
	c.arity(1, 2)
	typ, places := c.wantNumber(0), int64(0)
	if len(c.args) == 2 {
		c.want(1, batch.BigInt)
		if places = maxPlaces; c.constant(1) != nil {
			places = max(c.constant(1).Ints[0], -1)
		}
	}
	if typ.Kind == batch.Double {
		return c.strict(typ, func(r *row) error {
			return putFinite(r, roundDouble(r.float(0), placesOf(r), rounding), math.IsInf(r.float(0), 0))
		})
	}
	if typ.Kind == batch.Decimal && places < int64(typ.Scale) {
		scale := int(max(places, 0))
		typ = decimalOf(min(typ.Precision-typ.Scale+1+scale, batch.MaxDecimalPrecision), scale)
	}
	return c.strict(typ, func(r *row) error {
		value := r.number(0)
		kept := min(max(placesOf(r), -batch.MaxDecimalPrecision-1), value.Scale)
		units, _ := value.Rescale(kept, rounding) // Dropping digits cannot overflow.
		rounded, ok := decimal.Number{Unscaled: units}.Rescale(typ.Scale-kept, rounding)
		return putExact(r, rounded, ok)
	}).flavoured(c.args[0].flavour)
}

// roundDouble rounds the shortest decimal that stands for x, so 1.005 gives 1.01. It never gives -0.
func roundDouble(x float64, places int, rounding decimal.Rounding) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	magnitude, ok := roundQuickly(math.Abs(x), places, rounding)
	if !ok {
		magnitude = roundDigits(math.Abs(x), places, rounding)
	}
	if magnitude == 0 {
		return 0
	}
	return math.Copysign(magnitude, x)
}

// roundQuickly gives up where the error of scaling could decide the result.
func roundQuickly(x float64, places int, rounding decimal.Rounding) (float64, bool) {
	const exactPowers, largest, margin = 22, 1e11, 1e-3
	factor := math.Pow10(places)
	scaled := x * factor
	if rounding == decimal.HalfUp {
		scaled += 0.5
	}
	units := math.Floor(scaled)
	return units / factor, places >= 0 && places <= exactPowers && scaled < largest && scaled-units > margin && scaled-units < 1-margin
}

func roundDigits(x float64, places int, rounding decimal.Rounding) float64 {
	const mostDigits = 17
	var buffer [32]byte
	mantissa, exponentText, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64), []byte{'e'})
	exponent, _ := strconv.Atoi(string(exponentText))
	digits, _ := decimal.Parse(mantissa, mostDigits)
	kept := exponent + places // of the mantissa's digits after the point
	if kept >= mostDigits {
		return x
	}
	units, _ := decimal.Number{Unscaled: digits, Scale: mostDigits}.Rescale(max(kept, -2), rounding)
	text := strconv.AppendInt(append(units.Append(buffer[:0], 0), 'e'), int64(-places), 10)
	rounded, _ := strconv.ParseFloat(string(text), 64) // It is infinite if out of range.
	return rounded
}
