package format

import (
	"math/bits"

	"github.com/neap-stream/neap/internal/decimal"
)

// numeral is a number in decimal notation, taken apart without loss.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func parseNumeral(text []byte) (n numeral, ok bool) {
	n.negative, text = cutSign(text)
	n.whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if len(text) > 0 && (text[0] == 'e' || text[0] == 'E') {
		exponent, ok := parsePlainInt(text[1:])
		if !ok {
			return n, false
		}
		// No record has enough digits to bring a larger exponent back into range.
		n.exponent, text = int(max(-2*maxRecordSize, min(exponent, 2*maxRecordSize))), nil
	}
	return n, len(text) == 0 && len(n.whole)+len(n.fraction) > 0
}

// truncated returns the magnitude times ten to the scale, without its fraction, and says whether that fraction
// is zero or at least a half. If the magnitude has more digits than any DECIMAL, so has the result.
func (n *numeral) truncated(scale int) (magnitude decimal.Int, exact, half bool) {
	wanted := len(n.whole) + n.exponent + scale // digits that end up before the point
	exact = true
	for _, digits := range [...][]byte{n.whole, n.fraction} {
		for _, c := range digits {
			switch {
			case wanted <= 0:
				half = half || (wanted == 0 && c >= '5')
				exact = exact && c == '0'
			case isFull(magnitude):
				return decimal.Pow10(decimal.MaxPrecision), true, false
			default:
				magnitude = pushDigit(magnitude, c-'0')
			}
			wanted--
		}
	}
	for ; wanted > 0 && magnitude != (decimal.Int{}); wanted-- {
		if isFull(magnitude) {
			return decimal.Pow10(decimal.MaxPrecision), true, false
		}
		magnitude = pushDigit(magnitude, 0)
	}
	return magnitude, exact, half
}

// signed gives a truncated magnitude the numeral's sign, after rounding it away from zero if asked to.
func (n *numeral) signed(magnitude decimal.Int, roundAway bool) decimal.Int {
	if roundAway {
		magnitude, _ = magnitude.Add(decimal.Of(1))
	}
	if n.negative {
		return magnitude.Neg()
	}
	return magnitude
}

// floor returns the value times ten to the scale, rounded down.
func (n *numeral) floor(scale int) decimal.Int {
	magnitude, exact, _ := n.truncated(scale)
	return n.signed(magnitude, n.negative && !exact)
}

func isFull(magnitude decimal.Int) bool {
	return magnitude.Hi != 0 && !magnitude.Fits(decimal.MaxPrecision-1)
}

func pushDigit(magnitude decimal.Int, digit byte) decimal.Int {
	high, low := bits.Mul64(magnitude.Lo, 10)
	low, carry := bits.Add64(low, uint64(digit), 0)
	return decimal.Int{Hi: 10*magnitude.Hi + int64(high+carry), Lo: low}
}
