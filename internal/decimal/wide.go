package decimal

import (
	"cmp"
	"math/bits"
)

// wordDigits is the highest power of ten that a uint64 holds.
const wordDigits = 19

// wide is a 256-bit magnitude, lowest word first. It holds the product of any two values, and any value
// at any scale, so that an operation rounds once, at its end.
type wide [4]uint64

func (a Int) magnitude() wide {
	abs := a.Abs()
	return wide{abs.Lo, uint64(abs.Hi)}
}

// signed narrows a magnitude, and reports whether it has at most MaxPrecision digits.
func (w *wide) signed(negative bool) (Int, bool) {
	a := Int{Hi: int64(w[1]), Lo: w[0]}
	if w[2]|w[3] != 0 || a.Hi < 0 || !a.Fits(MaxPrecision) {
		return Int{}, false
	}
	if negative {
		return a.Neg(), true
	}
	return a, true
}

func (w *wide) compare(v *wide) int {
	for i := len(w) - 1; i > 0; i-- {
		if w[i] != v[i] {
			return cmp.Compare(w[i], v[i])
		}
	}
	return cmp.Compare(w[0], v[0])
}

func (w *wide) add(v *wide) {
	var carry uint64
	for i := range w {
		w[i], carry = bits.Add64(w[i], v[i], carry)
	}
}

func (w *wide) subtract(v *wide) {
	var borrow uint64
	for i := range w {
		w[i], borrow = bits.Sub64(w[i], v[i], borrow)
	}
}

// multiplyAdd sets w to w*factor+carry, and reports whether that fits.
func (w *wide) multiplyAdd(factor, carry uint64) bool {
	for i := range w {
		high, low := bits.Mul64(w[i], factor)
		w[i], carry = bits.Add64(low, carry, 0)
		carry += high
	}
	return carry == 0
}

// divideWord leaves the quotient in w, and returns the remainder.
func (w *wide) divideWord(divisor uint64) (remainder uint64) {
	for i := len(w) - 1; i >= 0; i-- {
		if w[i]|remainder != 0 {
			w[i], remainder = bits.Div64(remainder, w[i], divisor)
		}
	}
	return remainder
}

// divide leaves the quotient in w, and returns the remainder. The divisor is from 1 to 2^255.
func (w *wide) divide(divisor *wide) (remainder wide) {
	if divisor[1]|divisor[2]|divisor[3] == 0 {
		return wide{w.divideWord(divisor[0])}
	}
	for i := len(w) - 1; i >= 0; i-- {
		word := w[i]
		if word == 0 && remainder == (wide{}) {
			continue
		}
		for range 64 {
			remainder.add(&remainder)
			remainder[0] |= word >> 63
			if word <<= 1; remainder.compare(divisor) >= 0 {
				remainder.subtract(divisor)
				word |= 1
			}
		}
		w[i] = word
	}
	return remainder
}

// shiftUp appends zeros, and reports whether the result fits.
func (w *wide) shiftUp(digits int) bool {
	for ; digits > 0 && *w != (wide{}); digits -= wordDigits {
		if !w.multiplyAdd(powers[min(digits, wordDigits)].Lo, 0) {
			return false
		}
	}
	return true
}

// shiftDown drops digits, and reports whether any of them was not zero.
func (w *wide) shiftDown(digits int) (inexact bool) {
	for ; digits > 0 && *w != (wide{}); digits -= wordDigits {
		inexact = w.divideWord(powers[min(digits, wordDigits)].Lo) != 0 || inexact
	}
	return inexact
}

// rescaled appends so many digits, or drops them if the count is negative, and narrows the result.
func (w *wide) rescaled(negative bool, digits int, rounding Rounding) (Int, bool) {
	if digits >= 0 {
		if !w.shiftUp(digits) {
			return Int{}, false
		}
		return w.signed(negative)
	}
	inexact := w.shiftDown(-digits - 1)
	first := w.divideWord(10)
	inexact = inexact || first != 0
	if rounding == HalfUp && first >= 5 || inexact && (rounding == Floor && negative || rounding == Ceiling && !negative) {
		w.add(&wide{1})
	}
	return w.signed(negative)
}
