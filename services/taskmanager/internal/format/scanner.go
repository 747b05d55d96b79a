package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	// maxRecordSize bounds the memory that a file without line ends, or with an unclosed quote, can take.
	maxRecordSize = 16 << 20
	// behindSize is how many bytes before the position stay in memory.
	behindSize = 256
	bufferSize = 32 << 10
)

var (
	errRecordTooLong = fmt.Errorf("the record is longer than the limit of %d MiB; put each record on a line of its own", maxRecordSize>>20)
	errBeyondEnd     = errors.New("the place is beyond the end of the input")
)

// place counts the bytes and the line ends before some point of a text.
type place struct{ offset, lines int64 }

// scanner cuts a text into records.
//
// buf[start:end] is the current record. The position stays at its start until accept, so it is never
// inside a record, whatever fails. A slice that it returns is valid until it is next asked for more.
type scanner struct {
	in         io.ReaderAt
	buf        []byte
	base       int64 // the offset of buf[0]
	start, end int
	// linesBefore precede the record; linesWithin are part of it.
	linesBefore, linesWithin int64
	drained, hasCR           bool
}

func newScanner(in io.ReaderAt) *scanner {
	return &scanner{in: in, buf: make([]byte, 0, bufferSize)}
}

// padded returns the text that is in memory, and the zeros that fill leaves after it.
func (s *scanner) padded() []byte { return s.buf[:len(s.buf)+padding] }

func (s *scanner) position() place { return place{s.base + int64(s.start), s.linesBefore} }

// line returns the number of the record's first line.
func (s *scanner) line() int64 { return s.linesBefore + 1 }

func (s *scanner) behind() []byte { return s.buf[max(0, s.start-behindSize):s.start] }

func (s *scanner) record() []byte { return s.buf[s.start:s.end] }

// seek changes nothing if it fails.
func (s *scanner) seek(to place) error {
	moved := *s
	if from := max(0, to.offset-behindSize); from < s.base || to.offset > s.base+int64(len(s.buf)) {
		moved = *newScanner(s.in)
		moved.base = from
		if err := moved.fill(); err != nil {
			return err
		}
		if to.offset > from+int64(len(moved.buf)) {
			return errBeyondEnd
		}
	}
	*s = moved
	s.start, s.linesBefore = int(to.offset-s.base), to.lines
	s.end, s.linesWithin = s.start, 0
	return nil
}

// next makes a record of the line at the position, with its line end, or returns io.EOF.
func (s *scanner) next() ([]byte, error) {
	s.end, s.linesWithin = s.start, 0
	return s.extend()
}

// extend adds a line to the record and returns all of it, or io.EOF if there is none to add.
// If it fails, the record stays as it was.
func (s *scanner) extend() ([]byte, error) {
	for searched := 0; ; {
		rest := s.buf[s.end:]
		length, ended := len(rest), int64(0)
		i := indexLineEnd(rest[searched:], s.hasCR)
		switch at := searched + i; {
		case i >= 0 && (rest[at] == '\n' || s.drained || at+longestLineEnd <= len(rest)):
			length, ended = at+lineEndLength(rest[at:]), 1
		case !s.drained && len(s.buf)-s.start <= maxRecordSize+longestLineEnd:
			searched = max(0, len(rest)-longestLineEnd)
			if err := s.fill(); err != nil {
				return nil, err
			}
			continue
		}
		if length == 0 {
			return nil, io.EOF
		} else if s.end+length-s.start > maxRecordSize {
			return nil, errRecordTooLong
		}
		s.end += length
		s.linesWithin += ended
		return s.record(), nil
	}
}

// ahead returns at least so many bytes from the position on, unless the input ends first.
func (s *scanner) ahead(length int) ([]byte, error) {
	for len(s.buf)-s.start < length && !s.drained {
		if err := s.fill(); err != nil {
			return nil, err
		}
	}
	return s.buf[s.start:], nil
}

// take makes a record of bytes that are in memory. They must not end within a line end.
func (s *scanner) take(length int) []byte {
	s.end = s.start + length
	s.linesWithin = countLineEnds(s.record(), s.hasCR)
	return s.record()
}

// accept moves the position past the record.
func (s *scanner) accept() {
	s.start = s.end
	s.linesBefore += s.linesWithin
	s.linesWithin = 0
}

// skip moves the position past bytes that are in memory, and hold so many line ends.
func (s *scanner) skip(length int, lineEnds int64) {
	s.end, s.linesWithin = s.start+length, lineEnds
	s.accept()
}

// skipLongLine moves the position past the record and the line that was too long to add to it.
func (s *scanner) skipLongLine() error {
	before := s.position()
	s.accept()
	for {
		_, err := s.next()
		switch {
		case err == nil, errors.Is(err, io.EOF):
			s.accept()
			return nil
		case !errors.Is(err, errRecordTooLong):
			return errors.Join(err, s.seek(before))
		}
		s.skip(maxRecordSize-longestLineEnd, 0)
	}
}

func (s *scanner) fill() error {
	dropped := max(0, s.start-behindSize)
	kept := s.buf[dropped:]
	if len(kept) > cap(s.buf)/2 {
		s.buf = make([]byte, 0, 2*cap(s.buf))
	}
	s.buf = append(s.buf[:0], kept...)
	s.base, s.start, s.end = s.base+int64(dropped), s.start-dropped, s.end-dropped

	n, err := s.in.ReadAt(s.buf[len(s.buf):cap(s.buf)-padding], s.base+int64(len(s.buf)))
	if s.drained = errors.Is(err, io.EOF); err != nil && !s.drained {
		clear(s.padded()[len(s.buf):])
		return err
	}
	s.buf = s.buf[:len(s.buf)+n]
	clear(s.padded()[len(s.buf):])
	s.hasCR = bytes.IndexByte(s.buf, '\r') >= 0
	return nil
}
