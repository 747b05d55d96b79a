package exact

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// maxExponent keeps a short text from making an enormous number.
const maxExponent = 1000

// Parse reads an optional sign, digits with an optional point, and an optional exponent.
func Parse(text string) (Decimal, error) {
	number, exponent, err := text, 0, error(nil)
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		number = text[:at]
		exponent, err = strconv.Atoi(text[at+1:])
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if err == nil && -maxExponent <= exponent && exponent <= maxExponent && !strings.ContainsAny(fraction, "+-") {
		digits, scale := whole+fraction, len(fraction)-exponent
		if small, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return New(small, scale), nil
		}
		if wide, ok := new(big.Int).SetString(digits, 10); ok {
			return OfBig(wide, scale), nil
		}
	}
	return Decimal{}, fmt.Errorf("%.100q is not a decimal number, such as -12.50 or 1e-3", text)
}

// Append writes the number with no exponent, and no zero at the end of its fraction.
func (d Decimal) Append(dst []byte) []byte {
	if d.small < 0 {
		dst = append(dst, '-')
	}
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], magnitude(d.small), 10)
	if d.wide != "" {
		digits = new(big.Int).SetBytes([]byte(d.wide)).Append(nil, 10)
	}
	whole := max(0, len(digits)-d.scale)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if d.scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for range d.scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// ParseBytes is Parse, but does not allocate for what Append writes of a number of up to 18 digits.
func ParseBytes(text []byte) (Decimal, error) {
	unscaled, sign, point := int64(0), int64(1), len(text)-1
	for i, c := range text {
		switch last := i == len(text)-1; {
		case '0' <= c && c <= '9' && unscaled < powers[len(powers)-2]:
			if unscaled = 10*unscaled + int64(c-'0'); last {
				return New(sign*unscaled, i-point), nil
			}
		case c == '-' && i == 0:
			sign = -1
		case c == '.' && point == len(text)-1:
			point = i
		default:
			return Parse(string(text))
		}
	}
	return Parse(string(text))
}
