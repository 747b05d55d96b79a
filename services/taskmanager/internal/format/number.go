package format

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unsafe"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

var (
	errNotNumber    = errors.New("it is not a number; correct it, or declare the column as STRING")
	errNotWhole     = errors.New("it is not a whole number; declare the column as DOUBLE or DECIMAL")
	errBigIntRange  = errors.New("it does not fit in 64 bits; declare the column as DECIMAL(38,0) or STRING")
	errDoubleRange  = errors.New("it is too large; declare the column as STRING")
	errDecimalRange = errors.New("it has too many digits before the point; raise the precision, or declare the column as DOUBLE")
)

// int64Digits is how many digits an int64 always holds.
const int64Digits = 18

var powersOfTen = func() (powers [int64Digits + 1]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

func withSign(negative bool, magnitude uint64) int64 {
	if negative {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

// parsePlainInt is the fast path: a sign and too few digits to overflow.
func parsePlainInt(text []byte) (int64, bool) {
	negative, digits := cutSign(text)
	if len(digits) == 0 || len(digits) > int64Digits {
		return 0, false
	}
	var magnitude uint64
	for _, c := range digits {
		if !isDigit(c) {
			return 0, false
		}
		magnitude = 10*magnitude + uint64(c-'0')
	}
	return withSign(negative, magnitude), true
}

// parseBigInt also takes 12.0 and 1e3, which is how many tools write whole numbers.
func parseBigInt(text []byte) (int64, error) {
	if value, ok := parsePlainInt(text); ok {
		return value, nil
	}
	n, ok := parseNumeral(text)
	if !ok {
		return 0, errNotNumber
	}
	magnitude, exact, _ := n.truncated(0)
	value, fits := n.signed(magnitude, false).Int64()
	switch {
	case !exact:
		return 0, errNotWhole
	case !fits:
		return 0, errBigIntRange
	}
	return value, nil
}

func parseDecimal(text []byte, t batch.Type) (decimal.Int, error) {
	n, ok := parseNumeral(text)
	if !ok {
		return decimal.Int{}, errNotNumber
	}
	magnitude, _, half := n.truncated(t.Scale)
	unscaled := n.signed(magnitude, half)
	if !unscaled.Fits(t.Precision) {
		return decimal.Int{}, errDecimalRange
	}
	return unscaled, nil
}

func parseDouble(text []byte) (float64, error) {
	if value, ok := parseShortDouble(text); ok {
		return value, nil
	}
	// ParseFloat keeps no reference to its argument, so the text needs no copy.
	value, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(text), len(text)), 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errDoubleRange
	case err != nil, bytes.ContainsAny(text, "_xX"): // Go's own notations
		return 0, errNotNumber
	}
	return value, nil
}

// parseShortDouble is the fast path. Up to 15 digits and their power of ten are
// both exact as doubles, so one division rounds correctly.
func parseShortDouble(text []byte) (float64, bool) {
	negative, text := cutSign(text)
	if len(text) == 0 || len(text) > 15 || !isDigit(text[0]) {
		return 0, false
	}
	var digits int64
	point := -1
	for i, c := range text {
		switch {
		case isDigit(c):
			digits = 10*digits + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	value := float64(digits)
	if point >= 0 {
		value /= float64(powersOfTen[len(text)-1-point])
	}
	if negative {
		value = -value
	}
	return value, true
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// appendDouble writes the shortest text that reads back the same, and never one that looks like an integer.
func appendDouble(dst []byte, value float64) []byte {
	if short, ok := appendShortDouble(dst, value); ok {
		return short
	}
	switch magnitude := math.Abs(value); {
	case math.IsNaN(value):
		return append(dst, "NaN"...)
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case magnitude >= 1e21, magnitude < 1e-6 && magnitude != 0:
		return strconv.AppendFloat(dst, value, 'e', -1, 64)
	}
	dst = strconv.AppendFloat(dst, value, 'f', -1, 64)
	if value == math.Trunc(value) {
		dst = append(dst, ".0"...)
	}
	return dst
}
