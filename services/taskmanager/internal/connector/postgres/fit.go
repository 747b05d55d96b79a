package postgres

import (
	"fmt"
	"math"
	"time"

	"github.com/neap-stream/neap/internal/batch"
)

// rule says what is wrong with a value that is not NULL, or returns "".
type rule func(values *batch.Column, row int) (objection string)

const (
	// modifierHeader is what Postgres adds to a length, or to a precision and scale, to make a type's modifier.
	modifierHeader = 4
	// doubleDigits is how many decimal digits always survive a double.
	doubleDigits = 15
)

var (
	earliestTimestamp = time.Date(-4712, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	latestTimestamp   = time.Date(294277, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli() - 1

	largestIntegers = map[string]int64{"int2": math.MaxInt16, "int4": math.MaxInt32, "int8": math.MaxInt64}
)

// fit reports whether a column stores the values of a type without rounding them. If it can
// store only some of them, the rule tells which; otherwise that is nil.
func fit(from batch.Type, to *column) (admit rule, fits bool) {
	switch kind := from.Kind; {
	case kind == batch.String:
		return fitString(to)
	case kind == batch.Bytes:
		return nil, to.Type == "bytea"
	case kind == batch.Timestamp:
		const millisecondDigits = 3
		return timestampInRange, (to.Type == "timestamptz" || to.Type == "timestamp") && (to.Modifier < 0 || to.Modifier >= millisecondDigits)
	case isText(to):
		return printedWithin(lengthOf(to)), true
	case kind == batch.Boolean:
		return nil, to.Type == "bool"
	case kind == batch.Double:
		return nil, to.Type == "float8" || to.Type == "numeric" && to.Modifier < 0
	}
	return fitExactNumber(from, to)
}

func fitExactNumber(from batch.Type, to *column) (rule, bool) {
	largest, isInteger := largestIntegers[to.Type]
	switch {
	case to.Type == "int8" && from.Kind == batch.BigInt, to.Type == "numeric" && to.Modifier < 0:
		return nil, true
	case isInteger:
		return integerUpTo(largest), from.Scale == 0
	case to.Type == "numeric":
		// The scale is the low 11 bits, with a sign.
		precision, scale := int(to.Modifier-modifierHeader)>>16, int((to.Modifier-modifierHeader)<<21>>21)
		return digitsUpTo(precision-scale+from.Scale, "it has too many digits before the point"), scale >= from.Scale
	case to.Type == "float8":
		return digitsUpTo(doubleDigits, fmt.Sprintf("it has more than %d digits, and might be rounded", doubleDigits)), true
	}
	return nil, false
}

func integerUpTo(largest int64) rule {
	return func(values *batch.Column, row int) string {
		if n, ok := values.Decimal(row).Int64(); !ok || n > largest || n < -largest-1 {
			return "it is out of range"
		}
		return ""
	}
}

// digitsUpTo counts those of the unscaled value.
func digitsUpTo(digits int, objection string) rule {
	if digits >= batch.MaxDecimalPrecision {
		return nil
	}
	return func(values *batch.Column, row int) string {
		if !values.Decimal(row).Fits(max(0, digits)) {
			return objection
		}
		return ""
	}
}

func printedWithin(length int) rule {
	if length == unlimited {
		return nil
	}
	return func(values *batch.Column, row int) string {
		var room [48]byte
		if len(appendField(room[:0], values, row)) > length {
			return tooLong
		}
		return ""
	}
}

func timestampInRange(values *batch.Column, row int) string {
	if at := values.Ints[row]; at < earliestTimestamp || at > latestTimestamp {
		return "it is out of range"
	}
	return ""
}

// naturalType returns the Postgres type that holds every value of one of ours.
func naturalType(of batch.Type) string {
	if of.Kind == batch.Decimal {
		return fmt.Sprintf("numeric(%d,%d)", of.Precision, of.Scale)
	}
	return map[batch.Kind]string{
		batch.Boolean: "boolean", batch.BigInt: "bigint", batch.Double: "double precision",
		batch.String: "text", batch.Bytes: "bytea", batch.Timestamp: "timestamptz",
	}[of.Kind]
}
