package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/jobspec"
)

// searchedLines is how many lines that are not blank are searched for a header, or for a row that shows the delimiter.
const searchedLines = 100

// findLayout settles the delimiter and where each field is, and moves the scanner past whatever precedes the rows.
func (d *csvDecoder) findLayout(dialect jobspec.Dialect) error {
	delimiters := []byte(dialect.Delimiter)
	switch announced, err := d.announcedDelimiter(); {
	case err != nil:
		return err
	case announced != nil:
		delimiters = announced
	case dialect.Delimiter == "" && dialect.DecimalMark == ",":
		delimiters = []byte(";\t|,") // The first is taken if rows have only one cell.
	case dialect.Delimiter == "":
		delimiters = []byte(",;\t|")
	}
	if dialect.Headless {
		return d.findDelimiter(delimiters)
	}
	return d.findHeader(delimiters)
}

// announcedDelimiter passes over a first line such as sep=; which is written for Excel, and returns its delimiter.
func (d *csvDecoder) announcedDelimiter() ([]byte, error) {
	line, err := d.scanner.next()
	if endsReading(err) {
		return nil, err
	}
	const prefix = "sep="
	line = bytes.Trim(trimLineEnd(line), `"`)
	if len(line) <= len(prefix) || !bytes.EqualFold(line[:len(prefix)], []byte(prefix)) {
		return nil, nil
	}
	delimiter := []byte{line[len(prefix)]}
	if delimiter[0] >= utf8.RuneSelf || delimiter[0] == '"' || len(bytes.Trim(line[len(prefix):], string(delimiter))) > 0 {
		return nil, nil
	}
	d.scanner.accept()
	return delimiter, nil
}

// eachLine calls visit at the start of each of the first lines that are not blank, for as long as it returns true.
// It may leave the scanner anywhere.
func (d *csvDecoder) eachLine(delimiters []byte, visit func() (more bool, err error)) error {
	blank := " \t\r\n\"\x1a" + string(delimiters)
	for lines := 0; lines < searchedLines; d.scanner.accept() {
		line, err := d.scanner.next()
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, errRecordTooLong) && lines > 0:
			return nil
		case errors.Is(err, errRecordTooLong):
			return fileError{err, d.scanner.line()}
		case err != nil:
			return err
		case len(bytes.TrimLeft(line, blank)) == 0 && bytes.Count(line, []byte{'"'})%2 == 0:
			continue
		}
		if more, err := visit(); err != nil || !more {
			return err
		}
		d.scanner.take(len(line))
		lines++
	}
	return nil
}

// splitBy splits the record at the position.
func (d *csvDecoder) splitBy(delimiter byte) error {
	line, err := d.scanner.next()
	if err != nil {
		return err
	}
	d.delimiter = delimiter
	return d.split(line)
}

// findDelimiter serves a file without a header. It takes the delimiter that gives the first row as many cells as there are fields.
func (d *csvDecoder) findDelimiter(delimiters []byte) error {
	d.width = max(1, len(d.fields))
	d.named, d.limit, d.delimiter = d.width, d.width, delimiters[0]
	for i := range d.fields {
		d.cellOf = append(d.cellOf, i)
	}
	if len(delimiters) == 1 || d.width == 1 {
		return nil
	}
	var fitting []byte
	var line int64
	start := d.scanner.position()
	err := d.eachLine(delimiters, func() (bool, error) {
		for _, delimiter := range delimiters {
			if err := d.splitBy(delimiter); endsReading(err) {
				return false, err
			} else if err == nil && d.count == d.width {
				fitting = append(fitting, delimiter)
			}
		}
		if line == 0 || len(fitting) > 0 {
			line = d.scanner.line()
		}
		return len(fitting) == 0, nil
	})
	switch {
	case err != nil, line == 0:
		return err
	case len(fitting) == 0:
		return fileErrorf(line, "no row at the start of the file has %d cells, one for each column; declare a column for each cell, or set delimiter", d.width)
	case len(fitting) > 1:
		return fileErrorf(line, "both %q and %q cut this row into %d cells; set delimiter", rune(fitting[0]), rune(fitting[1]), d.width)
	}
	d.delimiter = fitting[0]
	return d.scanner.seek(start)
}

// isPadded reports whether the record, split as if it were, has a space after every delimiter.
func (d *csvDecoder) isPadded() bool {
	later := slices.DeleteFunc(slices.Clone(d.cells[1:]), func(c cell) bool { return c.start == c.end })
	return d.padded && len(later) > 0 && !slices.ContainsFunc(later, func(c cell) bool {
		if c.quoted {
			c.start--
		}
		return d.record[c.start-1] != ' '
	})
}
