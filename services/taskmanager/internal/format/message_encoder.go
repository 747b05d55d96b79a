package format

import (
	"bytes"
	"sync"

	"github.com/neap-stream/neap/internal/batch"
)

// AppendText appends a value that is not NULL as bare text: a STRING or BYTES as it is, and any other as a CSV cell has it.
func AppendText(dst []byte, c *batch.Column, row int) []byte {
	if c.Type.Kind == batch.String || c.Type.Kind == batch.Bytes {
		return append(dst, c.Bytes(row)...)
	}
	return appendPlain(dst, c, row)
}

// rowTexts lends EachRow its buffer.
var rowTexts = sync.Pool{New: func() any { return new([]byte) }}

// EachRow calls each with the text of every row, which has no line end and is borrowed. It stops at the first error.
func EachRow(encoder Encoder, rows *batch.Batch, each func(row int, text []byte) error) error {
	_, quotesLineEnds := encoder.(csvEncoder)
	buffer := rowTexts.Get().(*[]byte)
	defer rowTexts.Put(buffer)
	*buffer = encoder.AppendRows((*buffer)[:0], rows)
	for row, rest := 0, *buffer; len(rest) > 0; row++ {
		end := 0
		for quotes := 0; end == 0 || quotes%2 != 0; {
			line := rest[end:][:bytes.IndexByte(rest[end:], '\n')+1]
			if end += len(line); quotesLineEnds {
				quotes += bytes.Count(line, []byte{'"'})
			}
		}
		if err := each(row, rest[:end-1]); err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
}
