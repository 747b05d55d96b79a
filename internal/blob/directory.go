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

	"github.com/neap-stream/neap/internal/durable"
)

// directory is a folder of a local or mounted file system.
type directory string

func (d directory) Locate(name string) string { return filepath.Join(string(d), name) }

func (d directory) Prepare() error { return durable.MkdirAll(string(d)) }

func (d directory) Put(name string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(d.Locate(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if err := errors.Join(writeAndSync(file, fill), file.Close()); err != nil {
		return errors.Join(err, d.Delete(name))
	}
	return durable.SyncDir(string(d))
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
	if err := os.Rename(d.Locate(draft), d.Locate(name)); err != nil {
		return errors.Join(err, d.Delete(draft))
	}
	return durable.SyncDir(string(d))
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
	file, err := os.Open(d.Locate(name))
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
	entries, err := os.ReadDir(string(d))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, ignoreMissing(err)
}

func (d directory) Delete(name string) error { return ignoreMissing(os.Remove(d.Locate(name))) }

func (d directory) DeleteAll() error { return os.RemoveAll(string(d)) }

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d directory) Size(name string) (int64, error) {
	info, err := os.Stat(d.Locate(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (d directory) DeleteIfEmpty() { _ = syscall.Rmdir(string(d)) } // Unlike os.Remove, it spares a link to a folder.

func (d directory) Begin(draft, name string) (Draft, error) {
	file, err := os.OpenFile(d.Locate(draft), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	return draftFile{File: file, folder: d, name: name}, nil
}

type draftFile struct {
	*os.File
	folder directory
	name   string
}

func (f draftFile) Commit() error {
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), f.folder.Locate(f.name))
	}
	if err != nil {
		return errors.Join(err, f.Discard())
	}
	return durable.SyncDir(string(f.folder))
}

func (f draftFile) Discard() error {
	_ = f.Close() // It may be closed already, and its contents no longer matter.
	return ignoreMissing(os.Remove(f.Name()))
}
