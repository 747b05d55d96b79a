package decimal

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// The errors of Parse.
var (
	ErrSyntax = errors.New("not a number")
	ErrRange  = errors.New("too many digits")
)

// Parse reads a number such as -12.5 or 1.25e3 at a scale, rounding half up.
func Parse(text []byte, scale int) (Int, error) {
	negative, text := cutSign(text)
	exponent, ok := 0, true
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, ok = parseExponent(text[at+1:])
		text = text[:at]
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	if !ok || len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return Int{}, ErrSyntax
	}
	// One digit beyond the scale decides the rounding, and those after it cannot.
	wanted := len(whole) + exponent + scale + 1
	var w wide
	for _, digits := range [...][]byte{whole, fraction} {
		for _, digit := range digits[:max(0, min(wanted, len(digits)))] {
			if !w.multiplyAdd(10, uint64(digit-'0')) {
				return Int{}, ErrRange
			}
		}
		wanted -= len(digits)
	}
	if value, ok := w.rescaled(negative, max(wanted, 0)-1, HalfUp); ok {
		return value, nil
	}
	return Int{}, ErrRange
}

// OfFloat returns a float's shortest decimal form at a scale, rounding half up. It reports false for
// NaN, an infinity, or more than MaxPrecision digits.
func OfFloat(value float64, scale int) (Int, bool) {
	var buffer [32]byte
	parsed, err := Parse(strconv.AppendFloat(buffer[:0], value, 'e', -1, 64), scale)
	return parsed, err == nil
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}

// parseExponent saturates, far beyond any exponent that leaves a digit in range.
func parseExponent(text []byte) (exponent int, ok bool) {
	negative, digits := cutSign(text)
	if len(digits) == 0 || !allDigits(digits) {
		return 0, false
	}
	for _, digit := range digits {
		exponent = min(10*exponent+int(digit-'0'), math.MaxInt32/16)
	}
	if negative {
		return -exponent, true
	}
	return exponent, true
}
