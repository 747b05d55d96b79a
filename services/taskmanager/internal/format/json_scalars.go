package format

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

// Each function here reads the most common form of one type from padded JSON, and returns the place after it.
// For any other form it appends nothing, and returns unusual.

// scanInteger reads a number with neither a fraction nor an exponent.
func scanInteger(text []byte, at int) (value int64, end int) {
	// Most are positive and end within a word, which then also holds the byte after them.
	w := wordAt(text, at)
	digits := w ^ '0'*eachByte
	if size := uint(8 * firstMarked(markNonDigit(digits))); size-1 < 63 && (byte(digits) != 0 || size == 8) {
		if after := byte(w >> (size & 63)); after != '.' && after|0x20 != 'e' {
			return int64(valueOfDigits(digits << (-size & 63))), at + int(size/8)
		}
	}
	negative := text[at] == '-'
	if negative {
		at++
	}
	magnitude, end := scanDigits(text, at)
	if !isWholePart(text, at, end) || text[end] == '.' || text[end]|0x20 == 'e' {
		return 0, unusual
	}
	return withSign(negative, magnitude), end
}

// isWholePart reports whether a run of digits may start a number, and is too short to overflow.
func isWholePart(text []byte, start, end int) bool {
	return uint(end-start-1) < int64Digits && (text[start] != '0' || end == start+1)
}

// fixedPoint is a number without an exponent. Of its digits, so many are before the point and so many after it.
type fixedPoint struct {
	negative        bool
	digits          uint64
	whole, fraction int
}

func scanFixedPoint(text []byte, at int) (n fixedPoint, end int) {
	if n.negative = text[at] == '-'; n.negative {
		at++
	}
	if n.digits, end = scanDigits(text, at); !isWholePart(text, at, end) {
		return n, unusual
	}
	if n.whole = end - at; text[end] == '.' {
		fraction, after := scanDigits(text, end+1)
		if n.fraction = after - end - 1; n.fraction == 0 || n.whole+n.fraction > int64Digits {
			return n, unusual
		}
		n.digits, end = n.digits*powersOfTen[n.fraction]+fraction, after
	}
	if text[end]|0x20 == 'e' {
		return n, unusual
	}
	return n, end
}

// takeDouble rounds correctly because both operands of its division are exact.
func takeDouble(to *batch.Column, text []byte, at int) int {
	const exactBits = 53
	n, end := scanFixedPoint(text, at)
	if end == unusual || n.digits >= 1<<exactBits {
		return unusual
	}
	value := float64(int64(n.digits)) / float64(int64(powersOfTen[n.fraction]))
	if n.negative {
		value = -value
	}
	to.AppendFloat(value)
	return end
}

// takeDecimal takes a number that needs no rounding.
func takeDecimal(to *batch.Column, text []byte, at int) int {
	n, end := scanFixedPoint(text, at)
	scale := to.Type.Scale
	if end == unusual || n.fraction > scale || n.whole+scale > min(to.Type.Precision, int64Digits) {
		return unusual
	}
	to.AppendDecimal(decimal.Of(withSign(n.negative, n.digits*powersOfTen[scale-n.fraction])))
	return end
}

func takeBoolean(to *batch.Column, text []byte, at int) int {
	if end := skipWord(text, at, "true"); end != unusual {
		to.AppendInt(1)
		return end
	}
	end := skipWord(text, at, "false")
	if end != unusual {
		to.AppendInt(0)
	}
	return end
}

// takeString takes one without escapes.
func takeString(to *batch.Column, text []byte, at int) int {
	end := skipPlain(text, at+1)
	if text[end] >= 0x80 {
		end = skipUnicode(text, end)
	}
	if end == unusual || text[end] != '"' {
		return unusual
	}
	to.AppendBytes(text[at+1 : end])
	return end + 1
}

func takeTimeText(to *batch.Column, times *timeParser, text []byte, at int) int {
	end := skipPlain(text, at+1)
	if text[end] != '"' {
		return unusual
	}
	millis, ok := times.parseCommonText(text[at+1 : end])
	if !ok {
		return unusual
	}
	to.AppendInt(millis)
	return end + 1
}

func takeEpoch(to *batch.Column, times *timeParser, text []byte, at int) int {
	count, end := scanInteger(text, at)
	if end == unusual {
		return unusual
	}
	millis, ok := times.ofCommonNumber(count)
	if !ok {
		return unusual
	}
	to.AppendInt(millis)
	return end
}
