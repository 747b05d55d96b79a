package format

import (
	"encoding/base64"
	"strconv"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
)

// Encoder writes rows of one schema as text. It is safe for concurrent use.
type Encoder interface {
	// AppendHeader appends what a file starts with, if anything.
	AppendHeader(dst []byte) []byte
	// AppendRows appends each row and a line feed.
	AppendRows(dst []byte, rows *batch.Batch) []byte
	// Extension returns how the name of such a file ends, with the dot.
	Extension() string
}

// NewEncoder returns the encoder of a format.
func NewEncoder(format jobspec.Format, schema batch.Schema) Encoder {
	if format == jobspec.CSV {
		return csvEncoder{names: schema.Names()}
	}
	encoder, before := jsonEncoder{}, byte('{')
	for _, name := range schema.Names() {
		prefix := append(appendJSONString([]byte{before}, []byte(name)), ':')
		encoder.prefixes, before = append(encoder.prefixes, prefix), ','
	}
	return encoder
}

// appendPlain writes a value of any type but STRING. No format needs to escape the result.
func appendPlain(dst []byte, c *batch.Column, row int) []byte {
	switch c.Type.Kind {
	case batch.Boolean:
		return strconv.AppendBool(dst, c.Ints[row] != 0)
	case batch.Double:
		return appendDouble(dst, c.Floats[row])
	case batch.Decimal:
		value := c.Decimal(row)
		if narrow, fits := value.Int64(); fits && c.Type.Scale <= int64Digits {
			return appendScaled(dst, narrow, c.Type.Scale)
		}
		return value.Append(dst, c.Type.Scale)
	case batch.Timestamp:
		return appendTimestamp(dst, c.Ints[row])
	case batch.Bytes:
		return base64.StdEncoding.AppendEncode(dst, c.Bytes(row))
	default:
		return appendInt(dst, c.Ints[row])
	}
}

type jsonEncoder struct {
	// prefixes holds what precedes each column's value: a brace or a comma, and the name.
	prefixes [][]byte
}

func (jsonEncoder) Extension() string { return ".jsonl" }

func (jsonEncoder) AppendHeader(dst []byte) []byte { return dst }

func (e jsonEncoder) AppendRows(dst []byte, rows *batch.Batch) []byte {
	for row := range rows.Len() {
		for i, prefix := range e.prefixes {
			dst = append(dst, prefix...)
			c := &rows.Columns[i]
			switch kind := c.Type.Kind; {
			case c.IsNull(row):
				dst = append(dst, "null"...)
			case kind == batch.BigInt:
				dst = appendInt(dst, c.Ints[row])
			case kind == batch.String:
				dst = appendJSONString(dst, c.Bytes(row))
			case kind == batch.Timestamp, kind == batch.Bytes, kind == batch.Double && !isFinite(c.Floats[row]):
				dst = append(appendPlain(append(dst, '"'), c, row), '"')
			default:
				dst = appendPlain(dst, c, row)
			}
		}
		dst = append(dst, '}', '\n')
	}
	return dst
}

type csvEncoder struct{ names []string }

func (csvEncoder) Extension() string { return ".csv" }

func (e csvEncoder) AppendHeader(dst []byte) []byte {
	for _, name := range e.names {
		dst = append(appendCSVString(dst, []byte(name)), ',')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func (csvEncoder) AppendRows(dst []byte, rows *batch.Batch) []byte {
	for row := range rows.Len() {
		for i := range rows.Columns {
			c := &rows.Columns[i]
			switch kind := c.Type.Kind; {
			case c.IsNull(row):
			case kind == batch.BigInt:
				dst = appendInt(dst, c.Ints[row])
			case kind == batch.String, kind == batch.Bytes && len(c.Bytes(row)) == 0:
				dst = appendCSVString(dst, c.Bytes(row))
			default:
				dst = appendPlain(dst, c, row)
			}
			dst = append(dst, ',')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}
