package format

import (
	"errors"

	"github.com/cespare/xxhash/v2"
)

const headSize = 4096

// Position is a place between two records. The zero value is the start. It is part of the stored format.
//
// It refers to the input's text, after decompression and in UTF-8. Both checksums cover only text that was
// read, so an input may grow, and a bad record may be corrected, without invalidating a checkpoint.
type Position struct {
	// Offset and Lines count the bytes and the line ends before it.
	Offset, Lines int64
	// HeadSum covers the start of the text, and BehindSum the bytes just before Offset.
	HeadSum, BehindSum uint64
	// Layout is what a JSON input has shown itself to be up to here.
	Layout jsonLayout
}

// Position returns where the next Read starts.
func (r *Reader) Position() Position {
	at := r.scanner.position()
	position := Position{Offset: at.offset, Lines: at.lines, HeadSum: r.headSum(at.offset), BehindSum: xxhash.Sum64(r.scanner.behind())}
	if r.json != nil {
		position.Layout = r.json.frames.layout
	}
	return position
}

func (r *Reader) headSum(offset int64) uint64 {
	if offset >= int64(len(r.head)) {
		return r.wholeHeadSum
	}
	return xxhash.Sum64(r.head[:offset])
}

// checkHead precedes any parsing, so that a file that was replaced is not blamed for what it holds now.
func (r *Reader) checkHead(at Position) error {
	switch {
	case int64(len(r.head)) < min(at.Offset, headSize):
		return at.changed("truncated")
	case at.Offset > 0 && at.HeadSum != r.headSum(at.Offset):
		return at.changed("replaced or edited")
	}
	return nil
}

func (r *Reader) resume(at Position) error {
	err := r.scanner.seek(place{at.Offset, at.Lines})
	switch {
	case errors.Is(err, errBeyondEnd):
		return at.changed("truncated")
	case err != nil:
		return err
	case at.BehindSum != xxhash.Sum64(r.scanner.behind()):
		return at.changed("replaced or edited")
	case r.json != nil:
		r.json.frames.layout = at.Layout
		return nil
	}
	rest, err := r.scanner.ahead(1)
	behind := r.scanner.behind()
	if len(rest) > 0 && !isLineEnd(rest[0]) && !isLineEnd(behind[len(behind)-1]) {
		return at.changed("extended within its last line")
	}
	return err
}

func (p Position) changed(how string) error {
	return fileErrorf(0, "the file was %s after the job had read %d lines of it; restore the file, or start the job afresh", how, p.Lines)
}
