package file

import (
	"errors"
	"io/fs"
	"os"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const flushSize = 64 << 10

// writer fills one file per checkpoint, and none if no row came.
type writer struct {
	sink     *sink
	subtask  int
	sequence int64

	// file is nil until the first row after a Prepare; final is the path that it will get.
	file   *os.File
	final  string
	buffer []byte
	// failed keeps a file that may have a gap from being prepared.
	failed error
}

func (w *writer) Write(rows *batch.Batch) error {
	if rows.Len() == 0 || w.failed != nil {
		return w.failed
	}
	if w.file == nil {
		if w.failed = outputError(w.create()); w.failed != nil {
			return w.failed
		}
	}
	if w.buffer = w.sink.encoder.AppendRows(w.buffer, rows); len(w.buffer) >= flushSize || w.sink.atOnce {
		w.flush()
	}
	return w.failed
}

func (w *writer) create() (err error) {
	w.final = w.sink.finalPath(w.subtask, w.sequence)
	w.sequence++
	name := pendingPath(w.final)
	if w.sink.atOnce {
		name = w.final
	}
	if w.file, err = w.sink.within.CreateNew(name, 0o666); err != nil {
		return err
	}
	// O_EXCL cannot see a name that was used and committed, which a second commit would overwrite.
	if _, err := w.sink.within.Lstat(w.final); err == nil && !w.sink.atOnce {
		return &fs.PathError{Op: "create", Path: w.final, Err: fs.ErrExist}
	}
	w.buffer = w.sink.encoder.AppendHeader(w.buffer[:0])
	return nil
}

func (w *writer) flush() {
	_, err := w.file.Write(w.buffer)
	w.buffer, w.failed = w.buffer[:0], outputError(err)
}

func (w *writer) Prepare() (*connector.Prepared, error) {
	if w.file == nil || w.failed != nil {
		return nil, w.failed
	}
	if w.flush(); w.failed != nil {
		return nil, w.failed
	}
	file, sink := w.file, w.sink
	w.file = nil
	var commit []byte
	if !w.sink.atOnce {
		commit = append([]byte{commitVersion}, w.final...)
	}
	return &connector.Prepared{
		Commit: commit,
		Sync: func() error {
			if err := errors.Join(file.Sync(), file.Close()); err != nil {
				return outputError(err)
			}
			return outputError(sink.within.SyncDir(sink.folder))
		},
	}, nil
}

func (w *writer) Close() error {
	if w.file == nil {
		return nil
	}
	file := w.file
	w.file = nil
	if w.sink.atOnce {
		return outputError(file.Close())
	}
	return errors.Join(outputError(file.Close()), w.sink.removeIfPresent(pendingPath(w.final)))
}
