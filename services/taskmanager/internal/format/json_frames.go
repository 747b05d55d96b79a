package format

import (
	"bytes"
	"errors"
	"io"
)

// jsonLayout is what a JSON file has shown itself to be so far. Its numbers are part of the stored format.
type jsonLayout uint8

const (
	// outsideArray is the start of the file, and what follows an array.
	outsideArray jsonLayout = iota
	insideArray
	// objectSequence is objects one after another, on a line each or not. An array among them is a bad record.
	objectSequence
)

// jsonFrames finds where each record starts and ends, without parsing it.
type jsonFrames struct {
	scanner *scanner
	layout  jsonLayout
	// lineWise says that the last record was on a line of its own, and so the next may well be.
	lineWise bool
	brackets bracketStack
}

// next makes the scanner's record of the next value, or of the text that stands in its place. That is never blank.
func (f *jsonFrames) next() ([]byte, error) {
	f.lineWise = false
	first, err := f.skipPunctuation()
	if err != nil {
		return nil, err
	}
	s := f.scanner
	if f.layout == objectSequence && first != '{' {
		return s.next()
	}
	length, outcome, err := f.measureNext()
	switch {
	case err != nil:
		return nil, err
	case outcome == whole && f.layout == insideArray:
		return s.take(length), nil
	case outcome == whole:
		return f.takeWithLineEnd(length)
	case outcome == tooLong && (f.layout == insideArray || indexLineEnd(s.buf[s.start:][:maxRecordSize], true) >= 0):
		return nil, fileErrorf(s.line(), "the value that starts here is longer than the limit of %d MiB for a record; "+
			"if it holds the records, take them out of it, as jq -c '.name[]' does", maxRecordSize>>20)
	case outcome == cutOff && f.layout == insideArray:
		return nil, f.errCutOff()
	}
	indent, startsLine := f.indent()
	if f.layout == insideArray && !startsLine {
		return nil, fileErrorf(s.line(), "the quotes or brackets of %s do not match, so the rest of the array cannot be read; correct the record",
			excerpt(s.buf[s.start:]))
	}
	return f.takeBroken(indent)
}

func (f *jsonFrames) errCutOff() error {
	return fileErrorf(f.scanner.line(), "the file ends before its array is closed, so records may be missing; copy it again, whole")
}

// skipPunctuation moves the position to the next record, and returns its first byte.
func (f *jsonFrames) skipPunctuation() (byte, error) {
	for s := f.scanner; ; {
		rest, err := s.ahead(longestLineEnd)
		switch {
		case err != nil:
			return 0, err
		case len(rest) == 0 && f.layout == insideArray:
			return 0, f.errCutOff()
		case len(rest) == 0:
			return 0, io.EOF
		}
		length, lineEnds := 1, int64(0)
		switch c := rest[0]; {
		case isLineEnd(c):
			length, lineEnds = lineEndLength(rest), 1
		case isSpace(c), c == endOfFileMark, c == ',' && f.layout == insideArray:
		case c == '[' && f.layout == outsideArray:
			f.layout = insideArray
		case c == ']' && f.layout == insideArray:
			f.layout = outsideArray
		case bytes.HasPrefix(rest, []byte(byteOrderMark)): // Files that were joined each bring their own.
			length = len(byteOrderMark)
		default:
			if f.layout == outsideArray {
				f.layout = objectSequence
			}
			return c, nil
		}
		s.skip(length, lineEnds)
	}
}

func (f *jsonFrames) measureNext() (length int, outcome framing, err error) {
	for wanted := 1; ; {
		text, err := f.scanner.ahead(wanted)
		if err != nil {
			return 0, cutOff, err
		}
		length, outcome = f.brackets.measure(text[:min(len(text), maxRecordSize)])
		if outcome != cutOff || len(text) < wanted {
			return length, outcome, nil
		} else if len(text) >= maxRecordSize {
			return 0, tooLong, nil
		}
		wanted = len(text) + 1
	}
}

// takeWithLineEnd adds the rest of an object's line to it, unless another object follows there.
func (f *jsonFrames) takeWithLineEnd(length int) ([]byte, error) {
	s := f.scanner
	rest, err := s.ahead(length + behindSize)
	if err != nil {
		return nil, err
	}
	rest = bytes.TrimLeft(rest[length:min(len(rest), length+behindSize)], " \t\x1a")
	if record := s.take(length); len(rest) == 0 || rest[0] == '{' || bytes.HasPrefix(rest, []byte(byteOrderMark)) {
		return record, nil
	}
	f.lineWise = s.linesWithin == 0
	return s.extend()
}

// indent counts the spaces before the position, and reports whether nothing else precedes it on its line.
func (f *jsonFrames) indent() (spaces int, startsLine bool) {
	behind := f.scanner.behind()
	before := bytes.TrimRight(behind, " \t")
	return len(behind) - len(before), len(before) > 0 && isLineEnd(before[len(before)-1])
}

// takeBroken goes by the layout where the brackets cannot be trusted. A record is its first
// line and, if it is pretty-printed, the lines of its members and of its closing brace.
func (f *jsonFrames) takeBroken(indent int) ([]byte, error) {
	s := f.scanner
	record, err := s.next()
	if err != nil {
		return nil, err
	}
	for lines := 1; ; lines++ {
		length := len(record)
		if record, err = s.extend(); errors.Is(err, io.EOF) || errors.Is(err, errRecordTooLong) {
			return s.record(), nil
		} else if err != nil {
			return nil, err
		}
		line := bytes.TrimLeft(record[length:], " \t")
		deeper := len(record)-length-len(line) > indent
		switch {
		case len(line) == 0, line[0] == '{' && lines == 1, !deeper && line[0] != '"' && line[0] != '}':
			return s.take(length), nil
		case !deeper && line[0] == '}':
			return record, nil
		}
	}
}
