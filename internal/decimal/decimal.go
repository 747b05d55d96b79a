// Package decimal is exact arithmetic on the unscaled values of DECIMAL columns.
//
// A value does not know its scale; the column's type does. Nothing here wraps around: an
// operation whose result does not fit says so.
package decimal

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
)

const (
	// MaxPrecision is the most digits of a DECIMAL, as in Flink SQL.
	MaxPrecision = 38
	// Size is the length of a value's encoding.
	Size = 16
)

// Int is a 128-bit integer in two's complement.
type Int struct {
	Hi int64
	Lo uint64
}

// Of widens an integer.
func Of(n int64) Int { return Int{Hi: n >> 63, Lo: uint64(n)} }

// Int64 narrows the value, and reports whether it fits.
func (a Int) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Add reports false if the sum needs more than 128 bits.
func (a Int) Add(b Int) (Int, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	sum := Int{Hi: a.Hi + b.Hi + int64(carry), Lo: lo}
	return sum, (a.Hi^sum.Hi)&(b.Hi^sum.Hi) >= 0
}

// Product multiplies two integers, which cannot overflow.
func Product(a, b int64) Int {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int{Hi: int64(hi) - (a>>63)&b - (b>>63)&a, Lo: lo}
}

// Neg returns -a.
func (a Int) Neg() Int {
	lo, borrow := bits.Sub64(0, a.Lo, 0)
	return Int{Hi: -a.Hi - int64(borrow), Lo: lo}
}

// Abs returns the magnitude.
func (a Int) Abs() Int {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int) Compare(b Int) int { return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo)) }

// Sign returns -1, 0 or 1.
func (a Int) Sign() int { return a.Compare(Int{}) }

var powers = func() (powers [MaxPrecision + 1]Int) {
	powers[0] = Of(1)
	for i := 1; i < len(powers); i++ {
		carry, lo := bits.Mul64(powers[i-1].Lo, 10)
		powers[i] = Int{Hi: powers[i-1].Hi*10 + int64(carry), Lo: lo}
	}
	return powers
}()

// Pow10 returns ten to a power from 0 to MaxPrecision.
func Pow10(power int) Int { return powers[power] }

// Fits reports whether the value has at most so many digits.
func (a Int) Fits(precision int) bool {
	magnitude, limit := a.Abs(), &powers[precision]
	return uint64(magnitude.Hi) < uint64(limit.Hi) || (magnitude.Hi == limit.Hi && magnitude.Lo < limit.Lo)
}

// Big sets z to the value, and returns z.
func (a Int) Big(z *big.Int) *big.Int {
	var raw [Size]byte
	magnitude := a.Abs()
	binary.BigEndian.PutUint64(raw[:], uint64(magnitude.Hi))
	binary.BigEndian.PutUint64(raw[8:], magnitude.Lo)
	if z.SetBytes(raw[:]); a.Hi < 0 {
		z.Neg(z)
	}
	return z
}

// OfBig narrows an integer, and reports whether it has at most MaxPrecision digits.
func OfBig(z *big.Int) (Int, bool) {
	if z.BitLen() >= 8*Size {
		return Int{}, false
	}
	var raw [Size]byte
	z.FillBytes(raw[:])
	a := Int{Hi: int64(binary.BigEndian.Uint64(raw[:])), Lo: binary.BigEndian.Uint64(raw[8:])}
	if z.Sign() < 0 {
		a = a.Neg()
	}
	return a, a.Fits(MaxPrecision)
}

// Put writes the value to the first Size bytes of dst. The encoding is part of the stored format.
func (a Int) Put(dst []byte) {
	binary.LittleEndian.PutUint64(dst, a.Lo)
	binary.LittleEndian.PutUint64(dst[8:], uint64(a.Hi))
}

// Read returns the value that Put wrote.
func Read(src []byte) Int {
	return Int{Hi: int64(binary.LittleEndian.Uint64(src[8:])), Lo: binary.LittleEndian.Uint64(src)}
}

// Append writes the value as text, with exactly scale digits after the point.
func (a Int) Append(dst []byte, scale int) []byte {
	if a.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [MaxPrecision + 2]byte
	var digits []byte
	if magnitude := a.Abs(); magnitude.Hi == 0 {
		digits = strconv.AppendUint(buffer[:0], magnitude.Lo, 10)
	} else {
		const lowDigits = 19
		high, low := bits.Div64(uint64(magnitude.Hi), magnitude.Lo, powers[lowDigits].Lo)
		digits = append(strconv.AppendUint(buffer[:0], high, 10), make([]byte, lowDigits)...)
		for i := range lowDigits {
			digits[len(digits)-1-i], low = '0'+byte(low%10), low/10
		}
	}
	whole := max(0, len(digits)-scale)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// Float returns the nearest float to the value at a scale.
func (a Int) Float(scale int) float64 {
	const exactBits, exactPower = 53, 18 // One division of exact operands rounds once.
	if magnitude := a.Abs(); magnitude.Hi == 0 && magnitude.Lo < 1<<exactBits && scale <= exactPower {
		return float64(int64(a.Lo)) / float64(powers[scale].Lo)
	}
	var buffer [MaxPrecision + 4]byte
	value, _ := strconv.ParseFloat(string(a.Append(buffer[:0], scale)), 64)
	return value
}
