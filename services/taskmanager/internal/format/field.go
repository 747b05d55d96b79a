package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
)

var (
	errNotBoolean = errors.New("write true or false, or declare the column as STRING")
	errNotBase64  = errors.New("write it in padded base64, or declare the column as STRING")
)

// field fills one column from text, whatever format the text came in.
type field struct {
	plan.SourceColumn
	// column is its place in a batch.
	column      int
	isEventTime bool
	charset     charset
	times       timeParser
	scratch     []byte
}

// newFields leaves out the METADATA columns.
func newFields(spec *plan.Records, set charset) (fields []field, err error) {
	for i, column := range spec.Columns {
		f := field{SourceColumn: column, column: i, isEventTime: i == spec.TimeColumn, charset: set}
		if f.times, err = newTimeParser(column.Format, spec.Zone); err != nil {
			return nil, fileErrorf(0, "column %q: %w", column.Name, err)
		}
		if !column.Metadata {
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// canBeEmpty reports whether empty text is a value of the field's type.
func (f *field) canBeEmpty() bool { return f.Type.Kind == batch.String || f.Type.Kind == batch.Bytes }

func (f *field) isNumber() bool {
	return f.Type.Kind == batch.BigInt || f.Type.Kind == batch.Double || f.Type.Kind == batch.Decimal
}

func (f *field) appendNull(to *batch.Column) error {
	if f.isEventTime {
		return fmt.Errorf("column %q is missing or NULL, but it is the event time; "+
			"give every record a time, or check that the column's name or FROM matches the input", f.Name)
	}
	to.AppendNull()
	return nil
}

// appendText may leave a meaningless value in the column if it fails.
func (f *field) appendText(to *batch.Column, text []byte, numbers notation) (err error) {
	var integer int64
	switch f.Type.Kind {
	case batch.BigInt:
		if value, ok := parsePlainInt(text); ok {
			to.AppendInt(value)
			return nil
		}
		err = f.appendNumber(to, trimSpace(text), numbers)
	case batch.Double:
		if value, ok := parseShortDouble(text); ok && numbers.mark == '.' {
			to.AppendFloat(value)
			return nil
		}
		err = f.appendNumber(to, trimSpace(text), numbers)
	case batch.Decimal:
		err = f.appendNumber(to, trimSpace(text), numbers)
	case batch.Timestamp:
		integer, err = f.times.parse(trimSpace(text), numbers)
		to.AppendInt(integer)
	case batch.Boolean:
		integer, err = parseBoolean(trimSpace(text))
		to.AppendInt(integer)
	case batch.String:
		if !utf8.Valid(text) {
			return f.refuse(text, nil)
		}
		to.AppendBytes(text)
	case batch.Bytes:
		if f.scratch, err = base64.StdEncoding.AppendDecode(f.scratch[:0], trimSpace(text)); err != nil {
			err = errNotBase64
		}
		to.AppendBytes(f.scratch)
	}
	if err != nil {
		return f.refuse(text, err)
	}
	return nil
}

func (f *field) appendNumber(to *batch.Column, text []byte, numbers notation) (err error) {
	if f.Type.Kind != batch.Double && !numbers.literal && looksRounded(text) {
		return errRounded
	}
	if numbers.mark == '.' {
		if err := appendStandardNumber(to, text); err == nil || !errors.Is(err, errNotNumber) {
			return err
		}
	}
	if f.scratch, err = numbers.standardize(f.scratch[:0], text); err != nil {
		return err
	}
	return appendStandardNumber(to, f.scratch)
}

// appendStandardNumber appends nothing if it fails.
func appendStandardNumber(to *batch.Column, text []byte) error {
	switch to.Type.Kind {
	case batch.Double:
		value, err := parseDouble(text)
		if err == nil {
			to.AppendFloat(value)
		}
		return err
	case batch.Decimal:
		value, err := parseDecimal(text, to.Type)
		if err == nil {
			to.AppendDecimal(value)
		}
		return err
	}
	value, err := parseBigInt(text)
	if err == nil {
		to.AppendInt(value)
	}
	return err
}

// refuse gives the reason, unless the text is not even characters.
func (f *field) refuse(text []byte, reason error) error {
	if !utf8.Valid(text) {
		reason = f.charset.errInvalid()
	}
	return fmt.Errorf("column %q: cannot read %s as %s: %w", f.Name, excerpt(text), f.Type, reason)
}

func parseBoolean(text []byte) (int64, error) {
	is := func(word string) bool { return len(text) == len(word) && bytes.EqualFold(text, []byte(word)) }
	switch {
	case is("true"), is("t"), is("1"):
		return 1, nil
	case is("false"), is("f"), is("0"):
		return 0, nil
	}
	return 0, errNotBoolean
}
