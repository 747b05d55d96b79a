package format

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// rawOfBadMessage is how much of a bad message is handed on, so that the row of an error fits wherever it is routed.
const rawOfBadMessage = 8 << 10

// maxWalkedMessage bounds the copy that a decoder keeps.
const maxWalkedMessage = 256 << 10

var errEmptyMessage = errors.New("the message is empty; put one record into each message")

// Message is a record from a broker, and the facts about it that METADATA columns can hold.
type Message struct {
	Data []byte
	// Log is the stream or the topic, and Offset the sequence number or the offset in it.
	Log       string
	Offset    int64
	Subject   string
	Partition int64
	Time      time.Time
	// Key is nil if there is none.
	Key     []byte
	Headers Headers
}

// Headers gives a message's headers. It may be nil.
type Headers interface {
	// Header returns the last value of that name.
	Header(name string) (value []byte, found bool)
}

// MessageDecoder makes a row of each message. It belongs to one goroutine.
type MessageDecoder struct {
	maxSize int
	place   func(*Message) string
	facts   []fact
	// At most one of the decoders is set, and neither if every column is a fact.
	json *jsonDecoder
	csv  *csvDecoder
	// padded is the copy of a message that the walker reads.
	padded []byte
}

// fact is a METADATA column.
type fact struct {
	plan.SourceColumn
	column int
}

// NewMessageDecoder takes a function that says where a message is, as in "stream ORDERS, sequence 7".
func NewMessageDecoder(spec *plan.Records, maxSize int, place func(*Message) string) (*MessageDecoder, error) {
	fields, err := newFields(spec, messageCharset)
	if err != nil {
		return nil, connector.Permanent(err)
	}
	d := &MessageDecoder{maxSize: maxSize, place: place}
	for i, column := range spec.Columns {
		if column.Metadata {
			d.facts = append(d.facts, fact{column, i})
		}
	}
	switch {
	case len(fields) == 0:
	case spec.Format == jobspec.JSON:
		d.json = newJSONDecoder(nil, fields, spec.Dialect, messageCharset)
	default:
		splitter := cellSplitter{scanner: &scanner{}, delimiter: ',', limit: len(fields)}
		d.csv = &csvDecoder{cellSplitter: splitter, fields: fields, width: len(fields), named: len(fields), notation: notationOf(spec.Dialect)}
		for i := range fields {
			d.csv.cellOf = append(d.csv.cellOf, i)
		}
	}
	return d, nil
}

// Decode appends a message's row, or else hands the message to reject and returns what that does.
func (d *MessageDecoder) Decode(into *batch.Batch, m *Message, reject connector.Reject) error {
	rows, kept := into.Len(), rawOfBadMessage
	var err error
	if len(m.Data) > d.maxSize {
		kept, err = rawOfLongRecord, fmt.Errorf("the message has %d bytes, and the limit is %d; raise the source's max-size", len(m.Data), d.maxSize)
	} else if err = d.decodeData(into, m.Data); err == nil {
		err = d.appendFacts(into, m)
	}
	if err == nil {
		return nil
	}
	into.Truncate(rows)
	return reject(connector.BadRow{Raw: m.Data[:min(len(m.Data), kept)], Position: d.place(m), Err: err})
}

func (d *MessageDecoder) decodeData(into *batch.Batch, data []byte) error {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	switch record := bytes.TrimSpace(data); {
	case d.json == nil && d.csv == nil:
		return nil
	case len(record) == 0 && (d.json != nil || d.csv.width > 1):
		return errEmptyMessage
	case d.json != nil:
		if d.walk(into, record) {
			return nil
		}
		if err := d.json.findValues(record); err != nil {
			return err
		}
		return d.json.appendRow(into)
	}
	// The whole message is the record, so the scanner has nothing to add to it.
	*d.csv.scanner = scanner{buf: data, end: len(data), drained: true}
	if err := d.csv.split(data); err != nil {
		return err
	}
	if d.csv.count != d.csv.width {
		return fmt.Errorf("the columns call for %d cells but this message has %d, in %s; put one row into each message, with no header",
			d.csv.width, d.csv.count, excerpt(data))
	}
	return d.csv.appendRow(into)
}

// walk reports whether the walker has made a row of a record. If not, the batch is as it was.
func (d *MessageDecoder) walk(into *batch.Batch, record []byte) bool {
	if d.json.walker == nil || len(record) > maxWalkedMessage {
		return false
	}
	var zeros [padding]byte
	d.padded = append(append(d.padded[:0], record...), zeros[:]...)
	rows := into.Len()
	taken := d.json.walker.appendRow(into, rows, d.padded, 0) == len(record)
	if taken {
		rows++
	}
	d.json.walker.finish(into, rows)
	return taken
}

func (d *MessageDecoder) appendFacts(into *batch.Batch, m *Message) (err error) {
	for i := 0; i < len(d.facts) && err == nil; i++ {
		f := &d.facts[i]
		switch to, name := &into.Columns[f.column], f.From[0].Name; name {
		case plan.MetadataSequence, plan.MetadataOffset:
			to.AppendInt(m.Offset)
		case plan.MetadataPartition:
			to.AppendInt(m.Partition)
		case plan.MetadataTimestamp:
			to.AppendInt(m.Time.UnixMilli())
		case plan.MetadataStream, plan.MetadataTopic:
			err = f.appendBytes(to, []byte(m.Log), true)
		case plan.MetadataSubject:
			err = f.appendBytes(to, []byte(m.Subject), true)
		case plan.MetadataKey:
			err = f.appendBytes(to, m.Key, m.Key != nil)
		default:
			var value []byte
			found := m.Headers != nil
			if found {
				value, found = m.Headers.Header(strings.TrimPrefix(name, plan.MetadataHeader))
			}
			err = f.appendBytes(to, value, found)
		}
	}
	return err
}

func (f *fact) appendBytes(to *batch.Column, value []byte, present bool) error {
	switch {
	case !present:
		to.AppendNull()
	case f.Type.Kind == batch.String && !utf8.Valid(value):
		return fmt.Errorf("column %q: cannot read %s as STRING: it is not UTF-8; declare a key or a header as BYTES", f.Name, excerpt(bytes.Clone(value)))
	default:
		to.AppendBytes(value)
	}
	return nil
}
