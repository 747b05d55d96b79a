package file

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const positionVersion = 1

// position is a stored format: these fields in order, little-endian.
type position struct {
	Version uint8
	format.Position
}

// content is a file up to the length that it had when it was opened.
type content struct {
	file *os.File
	info fs.FileInfo
	// fetched is where the last read ended.
	fetched int64
}

// ReadAt does not let a file that shrinks pass for one that has ended.
func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	n, err := io.NewSectionReader(c.file, 0, c.info.Size()).ReadAt(p, offset)
	if c.fetched = offset + int64(n); errors.Is(err, io.EOF) && c.fetched < c.info.Size() {
		return n, permanentf("the file was truncated while the job was reading it; restore the file, or start the job afresh")
	}
	return n, err
}

// progress is the part of a reader that outlives its descriptor.
type progress struct {
	content content
	records *format.Reader
}

type reader struct {
	*progress
	reject connector.Reject
	parked *parking
	// stopped says that the file has ended or failed.
	stopped bool
}

func (s *source) openReader(name string, stored []byte, reject connector.Reject) (connector.Reader, error) {
	from, err := decodePosition(name, stored)
	if err != nil {
		return nil, err
	}
	opened, err := s.openContent(name)
	if err != nil {
		return nil, err
	}
	r := &reader{progress: s.parked.take(opened, from), reject: reject, parked: &s.parked}
	if r.progress != nil {
		r.content = opened
		return r, nil
	}
	r.progress = &progress{content: opened}
	if r.records, err = format.NewReader(name, &r.content, s.records, from); err != nil {
		return nil, errors.Join(err, opened.file.Close())
	}
	return r, nil
}

func decodePosition(name string, stored []byte) (format.Position, error) {
	var at position
	if stored == nil {
		return at.Position, nil
	}
	if err := connector.RefuseNewer("the saved position in "+name, connector.VersionAfter("", stored), positionVersion); err != nil {
		return at.Position, err
	}
	n, err := binary.Decode(stored, binary.LittleEndian, &at)
	if err != nil || n != len(stored) || at.Version != positionVersion || at.Offset < 0 || at.Lines < 0 {
		return at.Position, permanentf("the saved position in %s is not one that this version's file source wrote; "+
			"resume with the version and the kind of source that saved it, or start the job afresh", name)
	}
	return at.Position, nil
}

func (s *source) openContent(name string) (c content, err error) {
	if c.info, err = s.within.Stat(name); err != nil {
		return c, inputError(err)
	}
	if err := checkRegular(name, c.info); err != nil {
		return c, err
	}
	if c.file, err = s.within.Open(name); err != nil {
		return c, inputError(err)
	}
	if c.info, err = c.file.Stat(); err != nil { // The name may have been given to another file meanwhile.
		return c, errors.Join(inputError(err), c.file.Close())
	}
	return c, nil
}

func (r *reader) Read(into *batch.Batch, limit int) error {
	err := r.records.Read(into, limit, r.reject)
	r.stopped = err != nil
	return err
}

func (r *reader) Position() []byte {
	// Append fails only on types without a fixed size.
	stored, _ := binary.Append(nil, binary.LittleEndian, position{positionVersion, r.records.Position()})
	return stored
}

func (r *reader) Close() error {
	err := r.content.file.Close()
	if !r.stopped && err == nil {
		r.parked.put(r.progress)
	}
	return err
}
