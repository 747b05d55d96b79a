package postgres

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/neap-stream/neap/internal/batch"
)

// nullField stands for NULL in a record.
const nullField = `\N`

// appendRecord adds a row as a line of COPY text, with its line break. That is part of the stored format.
// Postgres reads each value alike whatever the session's DateStyle and TimeZone.
func appendRecord(dst []byte, columns []batch.Column, row int) []byte {
	for i := range columns {
		dst = append(appendField(dst, &columns[i], row), '\t')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func appendField(dst []byte, column *batch.Column, row int) []byte {
	if column.IsNull(row) {
		return append(dst, nullField...)
	}
	switch column.Type.Kind {
	case batch.Boolean:
		return strconv.AppendBool(dst, column.Ints[row] != 0)
	case batch.BigInt:
		return strconv.AppendInt(dst, column.Ints[row], 10)
	case batch.Double:
		return appendDouble(dst, column.Floats[row])
	case batch.Decimal:
		return column.Decimal(row).Append(dst, column.Type.Scale)
	case batch.Timestamp:
		return appendTimestamp(dst, column.Ints[row])
	case batch.Bytes:
		return hex.AppendEncode(append(dst, `\\x`...), column.Bytes(row))
	}
	return appendEscaped(dst, column.Bytes(row))
}

func appendDouble(dst []byte, value float64) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, value, 'g', -1, 64)
}

// appendTimestamp writes UTC, and a column without a time zone drops the offset. Postgres calls the year 0 "1 BC".
func appendTimestamp(dst []byte, milliseconds int64) []byte {
	at := time.UnixMilli(milliseconds).UTC()
	year, era := at.Year(), "+00"
	if year < 1 {
		year, era = 1-year, "+00 BC"
	}
	for place := 1000; place > year; place /= 10 {
		dst = append(dst, '0')
	}
	dst = strconv.AppendInt(dst, int64(year), 10)
	return append(at.AppendFormat(dst, "-01-02 15:04:05.999"), era...)
}

func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		switch c {
		case '\\':
			dst = append(dst, `\\`...)
		case '\t':
			dst = append(dst, `\t`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
