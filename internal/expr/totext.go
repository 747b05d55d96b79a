package expr

import (
	"bytes"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
)

// appendValueText appends a row that is not NULL, as CAST to STRING writes it.
func appendValueText(dst []byte, c *batch.Column, row int) []byte {
	switch c.Type.Kind {
	case batch.Boolean:
		if c.Ints[row] != 0 {
			return append(dst, "TRUE"...)
		}
		return append(dst, "FALSE"...)
	case batch.Double:
		return appendDoubleText(dst, c.Floats[row])
	case batch.Decimal:
		return c.Decimal(row).Append(dst, c.Type.Scale)
	case batch.Timestamp:
		return time.UnixMilli(c.Ints[row]).UTC().AppendFormat(dst, time.DateTime+".000")
	case batch.String:
		return append(dst, c.Bytes(row)...)
	case batch.Bytes:
		return appendDecoded(dst, c.Bytes(row))
	}
	return strconv.AppendInt(dst, c.Ints[row], 10)
}

func appendDateText(dst []byte, millis int64) []byte {
	return time.UnixMilli(millis).UTC().AppendFormat(dst, time.DateOnly)
}

// appendDoubleText writes the shortest digits that read back, laid out as Java does: 12.0, 0.001, 1.0E7.
func appendDoubleText(dst []byte, value float64) []byte {
	const leastPlain, mostPlain = 1e-3, 1e7
	switch magnitude := math.Abs(value); {
	case math.IsNaN(value):
		return append(dst, "NaN"...)
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case magnitude < mostPlain && value == math.Trunc(value):
		return strconv.AppendFloat(dst, value, 'f', 1, 64)
	case magnitude >= leastPlain && magnitude < mostPlain:
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	var buffer [32]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], value, 'E', -1, 64), []byte{'E'})
	if bytes.IndexByte(digits, '.') < 0 { // There is always a second digit.
		digits, exponent, _ = bytes.Cut(strconv.AppendFloat(buffer[:0], value, 'E', 1, 64), []byte{'E'})
	}
	if dst = append(append(dst, digits...), 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// appendDecoded reads bytes as UTF-8. Each stray byte, and each character that is cut short, becomes U+FFFD.
func appendDecoded(dst, encoded []byte) []byte {
	if utf8.Valid(encoded) {
		return append(dst, encoded...)
	}
	for len(encoded) > 0 {
		r, width := utf8.DecodeRune(encoded)
		for width < len(encoded) && !utf8.FullRune(encoded[:width+1]) {
			width++
		}
		dst, encoded = utf8.AppendRune(dst, r), encoded[width:]
	}
	return dst
}
