package expr

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

// constantAt returns the literal whose value is a column's only row.
func constantAt(offset int, value *batch.Column) *Expr {
	e := &Expr{typ: value.Type, value: value, offset: offset, text: literalText(value, 0)}
	if e.size = 1 + len(e.text)/bytesPerNode; e.text[0] == '-' {
		e.operator = "-"
	}
	return e
}

// nullAt returns a bare NULL.
func nullAt(offset int) *Expr {
	value := &batch.Column{}
	value.AppendNull()
	return constantAt(offset, value)
}

func booleanAt(offset int, truth bool) *Expr {
	return constantAt(offset, &batch.Column{Type: booleanType, Ints: []int64{bit(truth)}})
}

func integerAt(offset int, value int64) *Expr {
	e := constantAt(offset, &batch.Column{Type: bigIntType, Ints: []int64{value}})
	if value >= math.MinInt32 && value <= math.MaxInt32 {
		e.flavour = intFlavour
	}
	return e
}

// textAt returns a STRING or BYTES literal.
func textAt(offset int, typ batch.Type, text string) *Expr {
	value := &batch.Column{Type: typ}
	value.AppendBytes([]byte(text))
	return constantAt(offset, value)
}

// numberAt types a number as Flink does: with an exponent it is a DOUBLE, and with a fraction a DECIMAL
// of as many digits as were written.
func numberAt(offset int, text string) *Expr {
	if strings.ContainsAny(text, "eE") {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			reject(offset, "%s is beyond the range of a DOUBLE", brief(text))
		}
		return constantAt(offset, &batch.Column{Type: doubleType, Floats: []float64{value}})
	}
	if value, err := strconv.ParseInt(strings.TrimSuffix(text, "."), 10, 64); err == nil {
		return integerAt(offset, value)
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	unscaled, err := decimal.Parse([]byte(text), len(fraction))
	if err != nil || len(fraction) > batch.MaxDecimalPrecision {
		reject(offset, "%s has more than %d digits; round it, or add E0 to make it a DOUBLE", brief(text), batch.MaxDecimalPrecision)
	}
	value := &batch.Column{Type: decimalOf(min(len(whole)+len(fraction), batch.MaxDecimalPrecision), len(fraction))}
	value.AppendDecimal(unscaled)
	return constantAt(offset, value)
}

// typedLiteral reads the string after X, TIMESTAMP or DATE.
func typedLiteral(word, value token) *Expr {
	if strings.EqualFold(word.text, "X") {
		decoded, err := hex.DecodeString(value.text)
		if err != nil {
			reject(value.offset, "X takes pairs of hexadecimal digits, as in X'00FF'")
		}
		return textAt(word.offset, bytesType, string(decoded))
	}
	isDate := strings.EqualFold(word.text, "DATE")
	millis, ok := timestampOfText([]byte(value.text))
	switch {
	case isDate && (!ok || strings.Contains(value.text, ":")):
		reject(value.offset, "'%s' is not a date; write one as DATE '2001-12-31'", brief(value.text))
	case !ok:
		reject(value.offset, "'%s' is not a timestamp; write one as TIMESTAMP '2001-12-31 23:59:59.999'", brief(value.text))
	}
	e := constantAt(word.offset, &batch.Column{Type: timestampType, Ints: []int64{millis}})
	if isDate {
		e.flavour, e.text = dateFlavour, fmt.Sprintf("DATE '%s'", appendDateText(nil, millis))
	}
	return e
}

// literalText spells one row's value as SQL.
func literalText(c *batch.Column, row int) string {
	if c.IsNull(row) {
		return "NULL"
	}
	switch kind := c.Type.Kind; kind {
	case dayInterval, monthInterval:
		return intervalText(kind, c.Ints[row])
	case batch.String:
		return "'" + strings.ReplaceAll(string(c.Bytes(row)), "'", "''") + "'"
	case batch.Bytes:
		return fmt.Sprintf("X'%X'", c.Bytes(row))
	case batch.Timestamp:
		return fmt.Sprintf("TIMESTAMP '%s'", appendValueText(nil, c, row))
	case batch.Double:
		text := string(appendValueText(nil, c, row))
		if !strings.ContainsAny(text, "ENI") { // Not an exponent, NaN or Infinity.
			text += "E0"
		}
		return text
	}
	return string(appendValueText(nil, c, row))
}
