package sdk

import (
	"bytes"
	"strconv"

	"github.com/neap-stream/neap/pkg/sdk/internal/exact"
)

// Decimal is an exact decimal number of any size. Its zero value is 0.
//
// It has no scale of its own: 1.50 is 1.5, and == compares numbers. It fits a
// column if no digit is lost, so round it first if it may have too many.
type Decimal exact.Decimal

// NewDecimal returns unscaled × 10^-scale, so NewDecimal(1250, 2) is 12.5.
func NewDecimal(unscaled int64, scale int) Decimal { return Decimal(exact.New(unscaled, scale)) }

// ParseDecimal reads text such as "-12.50" or "1e-3".
func ParseDecimal(text string) (Decimal, error) {
	d, err := exact.Parse(text)
	return Decimal(d), err
}

// Add returns d + e.
func (d Decimal) Add(e Decimal) Decimal { return Decimal(exact.Decimal(d).Add(exact.Decimal(e))) }

// Sub returns d - e.
func (d Decimal) Sub(e Decimal) Decimal { return d.Add(Decimal(exact.Decimal(e).Neg())) }

// Mul returns d × e.
func (d Decimal) Mul(e Decimal) Decimal { return Decimal(exact.Decimal(d).Mul(exact.Decimal(e))) }

// Div returns d / e, rounded as by Round. It panics if e is zero.
func (d Decimal) Div(e Decimal, places int) Decimal {
	return Decimal(exact.Decimal(d).Div(exact.Decimal(e), places))
}

// Round keeps so many places after the point. A half goes away from zero, as in SQL.
func (d Decimal) Round(places int) Decimal { return Decimal(exact.Decimal(d).Round(places)) }

// Compare returns -1, 0 or 1 as d is less than, equal to or greater than e.
func (d Decimal) Compare(e Decimal) int { return d.Sub(e).Sign() }

// Equal is ==, for libraries that look for the method.
func (d Decimal) Equal(e Decimal) bool { return d == e }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { return exact.Decimal(d).Sign() }

// Float64 returns the nearest float.
func (d Decimal) Float64() float64 {
	f, _ := strconv.ParseFloat(d.String(), 64) // Out of range, it is an infinity.
	return f
}

// String returns every digit, with no exponent.
func (d Decimal) String() string { return exact.Decimal(d).String() }

// MarshalText returns what String does, which in JSON is a string.
func (d Decimal) MarshalText() ([]byte, error) { return exact.Decimal(d).Append(nil), nil }

// UnmarshalText is ParseDecimal.
func (d *Decimal) UnmarshalText(text []byte) error {
	parsed, err := exact.ParseBytes(text)
	if err == nil {
		*d = Decimal(parsed)
	}
	return err
}

// UnmarshalJSON takes a number or a string.
func (d *Decimal) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	return d.UnmarshalText(bytes.Trim(text, `"`))
}
