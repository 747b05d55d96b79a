package format

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// eightDigits is the inverse of valueOfDigits. It splits a number below 10^8 into halves three times, all the parts at once.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := (fours * 10486 >> 20) & 0x0000007f0000007f
	pairs := hundreds | (fours-100*hundreds)<<16
	tens := (pairs * 103 >> 10) & 0x000f000f000f000f
	return tens | (pairs-10*tens)<<8
}

// appendWord appends the first bytes of a word.
func appendWord(dst []byte, w uint64, count int) []byte {
	return binary.LittleEndian.AppendUint64(dst, w)[:len(dst)+count]
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendWord(appendUint(dst, n/1e8), eightDigits(n%1e8)|'0'*eachByte, wordSize)
	}
	digits := eightDigits(n)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return appendWord(dst, (digits|'0'*eachByte)>>(8*zeros&63), wordSize-zeros)
}

// appendSign returns the magnitude, which is still to be written.
func appendSign(dst []byte, n int64) (_ []byte, magnitude uint64) {
	if n < 0 {
		return append(dst, '-'), -uint64(n)
	}
	return dst, uint64(n)
}

func appendInt(dst []byte, n int64) []byte { return appendUint(appendSign(dst, n)) }

// appendScaled writes a DECIMAL with a scale of up to int64Digits.
func appendScaled(dst []byte, unscaled int64, scale int) []byte {
	dst, magnitude := appendSign(dst, unscaled)
	if scale == 0 {
		return appendUint(dst, magnitude)
	}
	unit := powersOfTen[scale]
	dst = appendUint(dst, magnitude/unit)
	// A leading 1 keeps the fraction's zeros, and then gives its place to the point.
	point := len(dst)
	dst = appendUint(dst, unit+magnitude%unit)
	dst[point] = '.'
	return dst
}

// appendShortDouble writes a number with at most nine digits before the point and six after it, and reports false for
// any other. No two texts of up to 15 digits read as the same double, so one that reads back is the shortest.
func appendShortDouble(dst []byte, value float64) (_ []byte, ok bool) {
	magnitude := math.Abs(value)
	if !(magnitude < 1e9) {
		return dst, false
	}
	millionths := int64(magnitude*1e6 + 0.5)
	if float64(millionths)/1e6 != magnitude {
		return dst, false
	}
	if math.Signbit(value) {
		dst = append(dst, '-')
	}
	fraction := eightDigits(uint64(millionths) % 1e6 * 10) // The first of the eight is a zero, in the place of the point.
	count := max(wordSize-bits.LeadingZeros64(fraction)/8, len(".0"))
	return appendWord(appendUint(dst, uint64(millionths)/1e6), fraction|('0'*eachByte&^0xff|'.'), count), true
}
