package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	// batchInputSize is how much input ends a batch early. No value is much larger
	// in a column than as text, so it bounds a batch of wide rows.
	batchInputSize = 1 << 20
	// rawOfLongRecord is how much of a record that is too long is handed on.
	rawOfLongRecord = 1 << 10
)

// Reader reads the records of one input in order.
type Reader struct {
	name    []byte
	scanner *scanner
	// head is the start of the text, and wholeHeadSum its checksum.
	head         []byte
	wholeHeadSum uint64
	// Exactly one of the decoders is set.
	csv  *csvDecoder
	json *jsonDecoder
	// fileColumns and lineColumns are the METADATA columns.
	fileColumns, lineColumns []int
}

// NewReader reads an input from a position. Errors and the METADATA column file call it name.
func NewReader(name string, in io.ReaderAt, spec *plan.Records, from Position) (*Reader, error) {
	r := &Reader{name: []byte(name)}
	for i, column := range spec.Columns {
		if column.Metadata && column.From[0].Name == "line" {
			r.lineColumns = append(r.lineColumns, i)
		} else if column.Metadata {
			r.fileColumns = append(r.fileColumns, i)
		}
	}
	if err := r.open(in, spec, from); err != nil {
		return nil, r.locate(err)
	}
	return r, nil
}

func (r *Reader) open(in io.ReaderAt, spec *plan.Records, from Position) error {
	text, set, err := openText(in, spec.Dialect.Encoding)
	if err != nil {
		return err
	}
	r.scanner = newScanner(text)
	start, err := r.scanner.ahead(headSize)
	if err != nil {
		return err
	}
	r.head = bytes.Clone(start[:min(len(start), headSize)])
	r.wholeHeadSum = xxhash.Sum64(r.head)
	if err := r.checkHead(from); err != nil {
		return err
	}
	if bytes.HasPrefix(start, []byte(byteOrderMark)) {
		r.scanner.skip(len(byteOrderMark), 0)
	}
	fields, err := newFields(spec, set)
	if err != nil {
		return err
	}
	if spec.Format == jobspec.CSV {
		r.csv, err = newCSVDecoder(r.scanner, fields, spec.Dialect)
	} else if r.json = newJSONDecoder(r.scanner, fields, spec.Dialect, set); from.Offset == 0 {
		err = r.json.survey()
	}
	if err != nil || from.Offset <= r.scanner.position().offset {
		return err
	}
	return r.resume(from)
}

// Read takes up to limit records, and fewer if they are wide. It appends the good ones and gives the bad ones to reject.
// It returns io.EOF, with or without rows, at the end. After any error the batch holds exactly the rows before the position.
func (r *Reader) Read(into *batch.Batch, limit int, reject connector.Reject) error {
	stopAt := r.scanner.position().offset + batchInputSize
	for rows := into.Len(); limit > 0 && r.scanner.position().offset < stopAt; {
		if r.json != nil {
			line := r.scanner.line()
			if taken, err := r.json.walkLines(into, limit, stopAt); err != nil {
				return r.locate(err)
			} else if taken > 0 {
				r.appendMetadata(into, line, taken)
				rows, limit = rows+taken, limit-taken
				continue
			}
		}
		appended, err := r.decode(into)
		switch {
		case err != nil:
			into.Truncate(rows)
			if err := r.passOver(err, reject); err != nil {
				return err
			}
			limit--
		case appended:
			r.appendMetadata(into, r.scanner.line(), 1)
			rows, limit = rows+1, limit-1
		}
		r.scanner.accept()
	}
	return nil
}

// appendMetadata completes the rows of so many lines in a run.
func (r *Reader) appendMetadata(into *batch.Batch, firstLine int64, count int) {
	for _, i := range r.fileColumns {
		for range count {
			into.Columns[i].AppendBytes(r.name)
		}
	}
	for _, i := range r.lineColumns {
		for n := range int64(count) {
			into.Columns[i].AppendInt(firstLine + n)
		}
	}
}

// decode makes the scanner's record of the next one, and appends a row unless that is blank.
// After an error, some columns may have gained a value.
func (r *Reader) decode(into *batch.Batch) (appended bool, err error) {
	if r.csv != nil {
		return r.csv.decode(into)
	}
	return true, r.json.decode(into)
}

// passOver returns nil if cause is the fault of one record, and reject lets reading go on.
func (r *Reader) passOver(cause error, reject connector.Reject) error {
	if endsReading(cause) || errors.Is(cause, io.EOF) {
		return r.locate(cause)
	}
	s, tooLong := r.scanner, errors.Is(cause, errRecordTooLong)
	bad := connector.BadRow{Raw: trimLineEnd(s.record()), Position: r.place(s.line()), Err: cause}
	if tooLong {
		bad.Raw = s.buf[s.start:][:rawOfLongRecord]
	}
	if err := reject(bad); err != nil || !tooLong {
		return err
	}
	if err := s.skipLongLine(); err != nil {
		return r.locate(err)
	}
	return nil
}

func (r *Reader) place(line int64) string {
	if line == 0 {
		return string(r.name)
	}
	return fmt.Sprintf("%s, line %d", r.name, line)
}

func (r *Reader) locate(err error) error {
	var fault fileError
	switch {
	case errors.As(err, &fault):
		return connector.Permanent(fmt.Errorf("%s: %w", r.place(fault.line), fault.error))
	case errors.Is(err, io.EOF):
		return io.EOF
	}
	return fmt.Errorf("reading %s: %w", r.name, err)
}

// ReadAll hands each batch of a whole input to each, which borrows it. A bad row fails it.
func ReadAll(name string, in io.ReaderAt, records *plan.Records, each func(rows *batch.Batch) error) error {
	const rowsPerBatch = 1024
	r, err := NewReader(name, in, records, Position{})
	if err != nil {
		return err
	}
	var schema batch.Schema
	for _, column := range records.Columns {
		schema = append(schema, column.Field)
	}
	for rows, ended := batch.New(schema), false; !ended; rows.Reset() {
		err := r.Read(rows, rowsPerBatch, connector.FailOnBadRow)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		if rows.Len() == 0 {
			continue
		}
		if err := each(rows); err != nil {
			return err
		}
	}
	return nil
}
