package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

var errUnclosedQuote = errors.New(`a quote opens here and is never closed; close it, and write a quote inside a cell as ""`)

// cell is a range of a record, without its surrounding quotes. It holds offsets
// because the record may move in memory while it gains lines.
type cell struct {
	start, end      int32
	quoted, escaped bool
}

// cellSplitter cuts records into cells, as RFC 4180 has it.
type cellSplitter struct {
	scanner   *scanner
	delimiter byte
	// padded says that spaces around a cell are not part of it.
	padded bool
	// record lacks its last line end.
	record []byte
	// cells holds no more than limit of the record's count.
	cells        []cell
	count, limit int
	unescaped    []byte
}

// split takes more lines from the scanner for as long as a quote is open. If the quotes turn out
// to be wrong it gives those lines back, since they may well be records of their own.
func (s *cellSplitter) split(line []byte) error {
	s.record, s.cells, s.count = trimLineEnd(line), s.cells[:0], 0
	if !s.padded && bytes.IndexByte(line, '"') < 0 {
		s.splitPlain()
		return nil
	}
	err := s.splitQuoted()
	if err != nil && !endsReading(err) && len(s.scanner.record()) > len(line) {
		s.scanner.take(len(line))
		if !errors.Is(err, errUnclosedQuote) {
			err = fmt.Errorf("a quote opens here and is not closed as it should be: on a later line, %w", err)
		}
	}
	return err
}

// splitPlain cuts a record that has no quotes.
func (s *cellSplitter) splitPlain() {
	record, delimiter, start, at := s.record, s.delimiter, 0, 0
	for at+wordSize <= len(record) {
		marks := markByte(wordAt(record, at), delimiter)
		if marks == 0 {
			at += wordSize
			continue
		}
		at += firstMarked(marks)
		s.add(cell{start: int32(start), end: int32(at)})
		start, at = at+1, at+1
	}
	for ; at < len(record); at++ {
		if record[at] == delimiter {
			s.add(cell{start: int32(start), end: int32(at)})
			start = at + 1
		}
	}
	s.add(cell{start: int32(start), end: int32(len(record))})
}

func (s *cellSplitter) add(c cell) {
	if s.count++; s.count <= s.limit {
		s.cells = append(s.cells, c)
	}
}

func (s *cellSplitter) splitQuoted() (err error) {
	for at := 0; at <= len(s.record); at++ {
		var c cell
		if at = s.skipPadding(at); at < len(s.record) && s.record[at] == '"' {
			c, at, err = s.quotedCell(at)
		} else {
			c, at, err = s.plainCell(at)
		}
		if err != nil {
			return err
		}
		s.add(c)
	}
	return nil
}

func (s *cellSplitter) skipPadding(at int) int {
	for s.padded && at < len(s.record) && s.record[at] == ' ' {
		at++
	}
	return at
}

// plainCell returns the cell at start and the offset of what ends it. A quote within it,
// as in 5" nail, is text. After nothing but spaces it might be meant to open the cell.
func (s *cellSplitter) plainCell(start int) (c cell, end int, err error) {
	record, delimiter := s.record, s.delimiter
	for end = start; end < len(record) && record[end] != delimiter; {
		end++
	}
	text := record[start:end]
	if len(text) > 1 && isSpace(text[0]) && bytes.HasPrefix(trimSpace(text), []byte{'"'}) {
		return c, end, fmt.Errorf("cell %d has a space before its opening quote, at %s; remove the space", s.count+1, excerpt(text))
	}
	if s.padded {
		text = bytes.TrimRight(text, " ")
	}
	return cell{start: int32(start), end: int32(start + len(text))}, end, nil
}

func (s *cellSplitter) quotedCell(open int) (c cell, end int, err error) {
	c = cell{start: int32(open + 1), quoted: true}
	for end = open + 1; ; {
		i := bytes.IndexByte(s.record[end:], '"')
		if i < 0 {
			record, err := s.scanner.extend()
			if errors.Is(err, io.EOF) || errors.Is(err, errRecordTooLong) {
				return c, end, errUnclosedQuote
			} else if err != nil {
				return c, end, err
			}
			end, s.record = len(s.record), trimLineEnd(record)
			continue
		}
		if end += i + 1; end < len(s.record) && s.record[end] == '"' {
			c.escaped = true
			end++
			continue
		}
		c.end = int32(end - 1)
		if end = s.skipPadding(end); end < len(s.record) && s.record[end] != s.delimiter {
			return c, end, fmt.Errorf(`cell %d goes on after its closing quote, with %s; write a quote inside a cell as ""`,
				s.count+1, excerpt(s.record[end:]))
		}
		return c, end, nil
	}
}

// isBlank reports whether a line has only empty cells: none of them quoted or, if quotedToo, all of them.
func (s *cellSplitter) isBlank(line []byte, quotedToo bool) bool {
	cells, quoted := 1, 0
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == s.delimiter:
			cells++
		case c == '"' && quoted < cells && i+1 < len(line) && line[i+1] == '"':
			quoted, i = quoted+1, i+1
		case !isSpace(c) && c != endOfFileMark:
			return false
		}
	}
	return quoted == 0 || (quotedToo && quoted == cells && !bytes.Contains(line, []byte(`"""`)))
}

// text returns what a cell says. It is valid until the next call.
func (s *cellSplitter) text(c cell) []byte {
	text := s.record[c.start:c.end]
	if c.escaped {
		return s.unescape(text)
	}
	return text
}

func (s *cellSplitter) unescape(text []byte) []byte {
	s.unescaped = s.unescaped[:0]
	for i := bytes.IndexByte(text, '"'); i >= 0; i = bytes.IndexByte(text, '"') {
		s.unescaped, text = append(s.unescaped, text[:i+1]...), text[i+2:]
	}
	s.unescaped = append(s.unescaped, text...)
	return s.unescaped
}
