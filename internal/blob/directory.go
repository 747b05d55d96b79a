package blob

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/neap-stream/neap/internal/confine"
)

// directory is a folder of a local or mounted file system.
type directory struct {
	path   string
	within confine.Folders
}

func (d directory) Locate(name string) string { return filepath.Join(d.path, name) }

func (d directory) Prepare() error { return ExplainWrite(d.within.MkdirAll(d.path)) }

func (d directory) Put(name string, fill func(io.Writer) error) error {
	file, err := d.within.CreateNew(d.Locate(name), 0o644)
	if err != nil {
		return ExplainWrite(err)
	}
	if err := errors.Join(writeAndSync(file, fill), file.Close()); err != nil {
		return errors.Join(ExplainWrite(err), d.Delete(name))
	}
	return ExplainWrite(d.within.SyncDir(d.path))
}

func (d directory) Publish(name string, data []byte) error {
	// The draft keeps the name's start, so whatever sweeps the one sweeps the other.
	draft := name + ".draft-" + rand.Text()
	err := d.Put(draft, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	if err := d.within.Rename(d.path, draft, name); err != nil {
		return errors.Join(ExplainWrite(err), d.Delete(draft))
	}
	return ExplainWrite(d.within.SyncDir(d.path))
}

func writeAndSync(file *os.File, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Sync()
}

func (d directory) Read(name string, offset, length int64) ([]byte, error) {
	file, err := d.within.Open(d.Locate(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if offset < 0 || length < 0 || length > info.Size()-offset {
		return nil, io.ErrUnexpectedEOF
	}
	data := make([]byte, length)
	_, err = file.ReadAt(data, offset)
	return data, err
}

func (d directory) List() ([]string, error) {
	entries, err := d.within.ReadDir(d.path)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, ignoreMissing(err)
}

func (d directory) Delete(name string) error { return ignoreMissing(d.within.Remove(d.Locate(name))) }

func (d directory) DeleteAll() error { return d.within.RemoveAll(d.path) }

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d directory) Size(name string) (int64, error) {
	info, err := d.within.Stat(d.Locate(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (d directory) DeleteIfEmpty() { _ = syscall.Rmdir(d.path) } // Unlike os.Remove, it spares a link to a folder.

func (d directory) Begin(draft, name string) (Draft, error) {
	file, err := d.within.CreateNew(d.Locate(draft), 0o644)
	if err != nil {
		return nil, ExplainWrite(err)
	}
	return draftFile{File: file, folder: d, draft: draft, name: name}, nil
}

type draftFile struct {
	*os.File
	folder      directory
	draft, name string
}

func (f draftFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, ExplainWrite(err)
}

func (f draftFile) Commit() error {
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = f.folder.within.Rename(f.folder.path, f.draft, f.name)
	}
	if err != nil {
		return errors.Join(ExplainWrite(err), f.Discard())
	}
	return ExplainWrite(f.folder.within.SyncDir(f.folder.path))
}

func (f draftFile) Discard() error {
	_ = f.Close() // It may be closed already, and its contents no longer matter.
	return f.folder.Delete(f.draft)
}
