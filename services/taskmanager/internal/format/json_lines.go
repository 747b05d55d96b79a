package format

import "github.com/neap-stream/neap/internal/batch"

// walkLines gives the walker up to limit records that start before an offset, and moves the position past those that
// it takes, each of which is one line. It stops at any other record, and fails only if the input does.
func (d *jsonDecoder) walkLines(into *batch.Batch, limit int, stopAt int64) (taken int, err error) {
	if d.walker == nil || !d.frames.lineWise {
		return 0, nil
	}
	s := d.frames.scanner
	if taken = d.walkBuffered(into, limit, stopAt); taken > 0 || s.drained || indexLineEnd(s.buf[s.start:], s.hasCR) >= 0 {
		return taken, nil
	}
	// The line is not all in memory yet.
	if _, err := s.next(); endsReading(err) {
		return 0, err
	}
	return d.walkBuffered(into, limit, stopAt), nil
}

func (d *jsonDecoder) walkBuffered(into *batch.Batch, limit int, stopAt int64) (taken int) {
	s := d.frames.scanner
	text, at, rows := s.padded(), s.start, into.Len()
	for stop := int(stopAt - s.base); taken < limit && at < stop; taken++ {
		end := d.walker.appendRow(into, rows+taken, text, at)
		if end != unusual {
			end = skipLineEnd(text, end)
		}
		if end == unusual || end-at > maxRecordSize {
			break
		}
		at = end
	}
	d.walker.finish(into, rows+taken)
	s.skip(at-s.start, int64(taken))
	return taken
}

// skipLineEnd passes over blanks and then LF or CRLF.
func skipLineEnd(text []byte, at int) int {
	if text[at] == '\n' {
		return at + 1
	}
	if at = blanksInLine.skip(text, at); text[at] == '\r' {
		at++
	}
	if text[at] != '\n' {
		return unusual
	}
	return at + 1
}
