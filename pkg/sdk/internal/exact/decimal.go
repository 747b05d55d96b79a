// Package exact is the arithmetic behind sdk.Decimal.
package exact

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
)

// Decimal is an integer of any size, divided by ten to the power of its scale.
//
// Each number has one form, so == compares values: the scale is the least that is not negative,
// and wide is empty whenever small can hold the integer.
type Decimal struct {
	small int64
	// wide is the magnitude, big-endian. If it is set, small is the sign.
	wide  string
	scale int
}

var powers = func() (powers [19]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// Pow10 returns ten to a power that is not negative.
func Pow10(power int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(power)), nil)
}

// New returns unscaled × 10^-scale.
func New(unscaled int64, scale int) Decimal {
	if scale < 0 {
		return OfBig(big.NewInt(unscaled), scale)
	}
	if unscaled == 0 {
		return Decimal{}
	}
	for scale > 0 && unscaled%10 == 0 {
		unscaled, scale = unscaled/10, scale-1
	}
	return Decimal{small: unscaled, scale: scale}
}

// OfBig is New for any integer, which it may change.
func OfBig(unscaled *big.Int, scale int) Decimal {
	if scale < 0 {
		unscaled, scale = unscaled.Mul(unscaled, Pow10(-scale)), 0
	}
	for ten := big.NewInt(10); scale > 0 && !unscaled.IsInt64(); scale-- {
		tenth, rest := new(big.Int).QuoRem(unscaled, ten, new(big.Int))
		if rest.Sign() != 0 {
			break
		}
		unscaled = tenth
	}
	if unscaled.IsInt64() {
		return New(unscaled.Int64(), scale)
	}
	return Decimal{small: int64(unscaled.Sign()), wide: string(unscaled.Bytes()), scale: scale}
}

// Scale returns how many digits the number needs after the point.
func (d Decimal) Scale() int { return d.scale }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { return cmp.Compare(d.small, 0) }

// Int64At returns d × 10^scale, or false if that may not fit. The scale is at least d's.
func (d Decimal) Int64At(scale int) (int64, bool) {
	if d.wide != "" || scale-d.scale >= len(powers) {
		return 0, false
	}
	return multiply(d.small, powers[scale-d.scale])
}

// BigAt returns d × 10^scale. The scale is at least d's.
func (d Decimal) BigAt(scale int) *big.Int {
	n := big.NewInt(d.small)
	if d.wide != "" {
		n.Mul(n, new(big.Int).SetBytes([]byte(d.wide)))
	}
	return n.Mul(n, Pow10(scale-d.scale))
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// Neg returns -d.
func (d Decimal) Neg() Decimal { return d.Mul(Decimal{small: -1}) }

// Add returns d + e.
func (d Decimal) Add(e Decimal) Decimal {
	scale := max(d.scale, e.scale)
	a, aFits := d.Int64At(scale)
	b, bFits := e.Int64At(scale)
	if sum := a + b; aFits && bFits && (a^sum)&(b^sum) >= 0 {
		return New(sum, scale)
	}
	sum := d.BigAt(scale)
	return OfBig(sum.Add(sum, e.BigAt(scale)), scale)
}

// Mul returns d × e.
func (d Decimal) Mul(e Decimal) Decimal {
	if product, fits := multiply(d.small, e.small); fits && d.wide == "" && e.wide == "" {
		return New(product, d.scale+e.scale)
	}
	product := d.BigAt(d.scale)
	return OfBig(product.Mul(product, e.BigAt(e.scale)), d.scale+e.scale)
}

// Div returns d / e at a scale, which may be negative. A half goes away from zero.
func (d Decimal) Div(e Decimal, scale int) Decimal {
	common := max(d.scale, e.scale)
	dividend, divisor := d.BigAt(common+max(scale, 0)), e.BigAt(common+max(-scale, 0))
	quotient, rest := dividend.QuoRem(dividend, divisor, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(d.Sign()*e.Sign())))
	}
	return OfBig(quotient, scale)
}

// Round is Div by one.
func (d Decimal) Round(scale int) Decimal {
	dropped := d.scale - scale
	switch {
	case dropped <= 0:
		return d
	case d.wide != "" || dropped >= len(powers):
		return d.Div(Decimal{small: 1}, scale)
	}
	kept, rest := d.small/powers[dropped], d.small%powers[dropped]
	if 2*magnitude(rest) >= uint64(powers[dropped]) {
		kept += int64(d.Sign())
	}
	return New(kept, scale)
}
