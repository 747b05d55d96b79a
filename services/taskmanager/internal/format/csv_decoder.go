package format

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
)

type csvDecoder struct {
	cellSplitter
	fields []field
	// cellOf gives each field's place in a row. A row has width cells, but may lack those after the named ones.
	cellOf       []int
	width, named int
	// header is the header's text, or nil if there is none.
	header     []byte
	notation   notation
	nullValues []string
	// typed says that some field cannot hold empty text, so that a row of "" holds nothing.
	typed bool
}

// newCSVDecoder moves the scanner to the first row.
func newCSVDecoder(s *scanner, fields []field, dialect jobspec.Dialect) (*csvDecoder, error) {
	d := &csvDecoder{
		cellSplitter: cellSplitter{scanner: s, delimiter: ','}, fields: fields, nullValues: dialect.NullValues,
		typed: slices.ContainsFunc(fields, func(f field) bool { return !f.canBeEmpty() }),
	}
	d.notation = notationOf(dialect)
	if err := d.findLayout(dialect); err != nil {
		return nil, err
	}
	return d, d.survey(dialect)
}

func (d *csvDecoder) decode(into *batch.Batch) (appended bool, err error) {
	if appended, err = d.nextRow(); appended {
		err = d.appendRow(into)
	}
	return appended, err
}

// nextRow splits the next record, unless it is blank or the header again, as in files that were joined.
func (d *csvDecoder) nextRow() (found bool, err error) {
	line, err := d.scanner.next()
	if err != nil {
		return false, err
	}
	if first := line[0]; (first <= '"' || first == d.delimiter) && d.isBlank(line, d.typed) {
		return false, nil
	}
	if err = d.split(line); err == nil && (d.count < d.named || d.count > d.width) {
		err = d.explainWidth(len(line))
	}
	if err != nil && endsReading(err) {
		return false, err
	}
	if d.typed && d.repeatsHeader() {
		return false, nil
	}
	return err == nil, err
}

func (d *csvDecoder) repeatsHeader() bool {
	extra := len(d.record) - len(d.header)
	return (extra == 0 || extra == len(byteOrderMark)) && d.header != nil &&
		bytes.Equal(bytes.TrimPrefix(trimLineEnd(d.scanner.record()), []byte(byteOrderMark)), d.header)
}

func (d *csvDecoder) explainWidth(firstLineLength int) error {
	// Two stray quotes can enclose whole rows. Those must not be lost with this one.
	if later := d.scanner.record()[firstLineLength:]; len(later) > 0 {
		if end := indexLineEnd(later, true); end >= 0 {
			later = later[:end]
		}
		if bytes.Count(later, []byte{d.delimiter}) >= d.named-1 {
			d.scanner.take(firstLineLength)
			return errUnclosedQuote
		}
	}
	expected, remedy := "the header has", fmt.Sprintf("give every row all its cells, and quote those that hold %q or a line break", rune(d.delimiter))
	if d.header == nil {
		expected = "the columns call for"
	}
	if d.width == 1 && d.delimiter == ',' {
		remedy = `quote a cell that holds a comma, or set decimal-mark: "," if it is a decimal comma`
	}
	return fmt.Errorf("%s %d cells but this row has %d, in %s; %s", expected, d.width, d.count, excerpt(d.record), remedy)
}

func (d *csvDecoder) appendRow(into *batch.Batch) (err error) {
	for i := range d.fields {
		f, c := &d.fields[i], d.cells[d.cellOf[i]]
		if text := d.text(c); d.isNull(f, text, c.quoted) {
			err = f.appendNull(&into.Columns[f.column])
		} else if err = f.appendText(&into.Columns[f.column], text, d.notation); err != nil && !f.isEventTime && looksLikeNull(text) {
			err = fmt.Errorf("%w; if it stands for no value, set null-values: [%q]", err, trimSpace(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isNull lets "" be NULL where it can be nothing else, since some tools quote every cell.
func (d *csvDecoder) isNull(f *field, text []byte, quoted bool) bool {
	for _, null := range d.nullValues {
		if string(text) == null || string(trimSpace(text)) == null {
			return true
		}
	}
	if len(text) > 0 && text[0] > ' ' {
		return false
	}
	if f.canBeEmpty() {
		return len(text) == 0 && !quoted
	}
	return len(trimSpace(text)) == 0
}

func looksLikeNull(text []byte) bool {
	switch string(bytes.ToLower(trimSpace(text))) {
	case "null", "(null)", "nil", "none", "na", "n/a", "#n/a", "nan", "nat", "-", "?", `\n`:
		return true
	}
	return false
}
