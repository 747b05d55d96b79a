package format

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

const (
	maxHeaderCells = 1 << 16
	// linesBelowTitle is how far below a line with one name, which may be a title, a wider header is looked for.
	linesBelowTitle = 5
)

// candidate is a line, read with one delimiter, that may be the header.
type candidate struct {
	at        place
	delimiter byte
	names     header
	// matched counts the fields that it names. Err is why it could not be split.
	matched int
	err     error
}

func (c *candidate) compare(other *candidate) int {
	return cmp.Or(cmp.Compare(c.matched, other.matched), cmp.Compare(c.names.named(), other.names.named()))
}

// findHeader takes the first line that names every field. If none does, it explains what the nearest lacks.
func (d *csvDecoder) findHeader(delimiters []byte) error {
	var best *candidate
	start, sinceMatch := d.scanner.position(), 0
	err := d.eachLine(delimiters, func() (bool, error) {
		here, err := d.bestReading(delimiters)
		if err != nil {
			return false, err
		}
		if best == nil || (here.matched > 0 && here.compare(best) > 0) {
			best = here
		}
		if best.matched < len(d.fields) {
			return true, nil
		}
		sinceMatch++
		return best.names.named() == 1 && sinceMatch <= linesBelowTitle, nil
	})
	if err != nil || best == nil {
		return err
	}
	if err := d.adopt(best); err != nil {
		return err
	}
	rows := d.scanner.position()
	if err := d.checkTitle(start, best.at); err != nil {
		return err
	}
	return d.scanner.seek(rows)
}

func (d *csvDecoder) bestReading(delimiters []byte) (best *candidate, err error) {
	for _, delimiter := range delimiters {
		c := &candidate{at: d.scanner.position(), delimiter: delimiter}
		if c.names, c.err = d.readNames(delimiter); endsReading(c.err) {
			return nil, c.err
		}
		for i := range d.fields {
			c.matched += min(1, len(c.names.matches(d.fields[i].From[0].Name)))
		}
		// A line that its delimiter cannot split passes for one long name with any other.
		if best == nil || (c.compare(best) > 0 && (best.err == nil || c.matched > 0 || len(c.names) > 1)) {
			best = c
		}
	}
	return best, nil
}

func (d *csvDecoder) readNames(delimiter byte) (header, error) {
	d.limit, d.padded = maxHeaderCells, delimiter != ' '
	if err := d.splitBy(delimiter); err != nil {
		return nil, err
	}
	if d.count > maxHeaderCells {
		return nil, fmt.Errorf("the header has %d cells, and the limit is %d; drop the unused columns", d.count, maxHeaderCells)
	}
	names := make(header, len(d.cells))
	for i, c := range d.cells {
		names[i] = string(d.text(c))
	}
	return names, nil
}

// adopt moves the scanner past the header.
func (d *csvDecoder) adopt(c *candidate) error {
	if err := d.scanner.seek(c.at); err != nil {
		return err
	}
	names, err := d.readNames(c.delimiter)
	if endsReading(err) {
		return err
	}
	d.cellOf = make([]int, len(d.fields))
	for i := 0; i < len(d.fields) && err == nil; i++ {
		d.cellOf[i], err = names.find(d.fields[i].From[0].Name)
		d.named = max(d.named, d.cellOf[i]+1)
	}
	if text := string(trimSpace(d.scanner.record())); err != nil && c.matched == 0 && strings.IndexAny(text, "{[") == 0 {
		return fileErrorf(d.scanner.line(), "the file looks like JSON, which needs format: json: %w", err)
	} else if err != nil {
		return fileError{err, d.scanner.line()}
	}
	for i, name := range names {
		if name != "" {
			d.named = max(d.named, i+1)
		}
	}
	d.width, d.limit, d.padded, d.header = len(names), len(names), d.isPadded(), bytes.Clone(d.record)
	d.scanner.accept()
	return nil
}

// checkTitle refuses to pass over a line above the header that is a complete row, as in a file that was sorted.
func (d *csvDecoder) checkTitle(start, headerAt place) error {
	if !d.typed {
		return nil
	}
	if err := d.scanner.seek(start); err != nil {
		return err
	}
	for ; d.scanner.position().offset < headerAt.offset; d.scanner.accept() {
		if found, err := d.nextRow(); endsReading(err) {
			return err
		} else if found && d.isCompleteRow() {
			return fileErrorf(d.scanner.line(), "%s looks like a row, but the header is below it, on line %d; "+
				"move the header above all the rows, or remove this line", excerpt(d.record), headerAt.lines+1)
		}
	}
	return nil
}

func (d *csvDecoder) isCompleteRow() bool {
	for i := range d.fields {
		f, text := &d.fields[i], d.text(d.cells[d.cellOf[i]])
		if f.appendText(&batch.Column{Type: f.Type}, text, notation{}) != nil {
			return false
		}
	}
	return true
}
