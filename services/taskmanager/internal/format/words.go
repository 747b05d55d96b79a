package format

import (
	"encoding/binary"
	"math/bits"
)

// A word is eight bytes of text, the first of them lowest. A test of a word sets the top bit of the
// first byte that it looks for, and of none before that one. The later bytes' bits mean nothing.
const (
	wordSize = 8
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// padding is how many zeros follow padded text. A scan stops at the first of them, and may load words from there.
const padding = 4 * wordSize

func wordAt(text []byte, at int) uint64 {
	return binary.LittleEndian.Uint64(text[at : at+wordSize : at+wordSize])
}

// firstMarked returns the place of the byte that a test found, or wordSize if it found none.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// markEscapedOrHigh finds a quote, a backslash or a control byte, or else a byte that is not ASCII.
// Flipping a bit puts the quote next to the control bytes, so one subtraction finds them all.
func markEscapedOrHigh(w uint64) uint64 {
	return (((w ^ 0x02*eachByte) - 0x21*eachByte) | ((w ^ '\\'*eachByte) - eachByte) | w) & topBits
}

// markEscaped finds a byte that a JSON string cannot hold as it is.
func markEscaped(w uint64) uint64 { return markEscapedOrHigh(w) &^ w }

func markByte(w uint64, c byte) uint64 {
	w ^= uint64(c) * eachByte
	return (w - eachByte) &^ w & topBits
}

// markNonDigit takes a word from which '0' has been taken, by exclusive or.
func markNonDigit(digits uint64) uint64 { return ((digits + (0x80-10)*eachByte) | digits) & topBits }

// valueOfDigits takes a word of eight numbers from 0 to 9.
func valueOfDigits(digits uint64) uint64 {
	pairs := (digits * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	fours := (pairs * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return fours * (10000<<32 + 1) >> 32
}

// scanDigits reads the digits at a place in padded text. The value means nothing if there are more than int64Digits.
func scanDigits(text []byte, at int) (value uint64, end int) {
	for {
		digits := wordAt(text, at) ^ '0'*eachByte
		if marks := markNonDigit(digits); marks != 0 {
			count := firstMarked(marks) & 7
			return value*powersOfTen[count] + valueOfDigits(digits<<8<<((56-8*count)&63)), at + count
		}
		value, at = value*1e8+valueOfDigits(digits), at+wordSize
	}
}
