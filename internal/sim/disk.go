package sim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/blob"
)

var errDisk = errors.New("input/output error")

// disk is the file system that all processes share. It holds each folder's files by name.
type disk struct {
	w       *world
	folders map[string]map[string][]byte
}

func newDisk(w *world) *disk { return &disk{w: w, folders: map[string]map[string][]byte{}} }

// folder is a blob.Folder. One with no user belongs to the checks, and has no faults.
type folder struct {
	*disk
	dir  string
	user *process
}

func (p *process) openFolder(dir string) blob.Folder {
	return folder{disk: p.w.disk, dir: dir, user: p}
}

func (d *disk) inspect(dir string) blob.Folder { return folder{disk: d, dir: dir} }

// begin precedes every access. A dead process's stalled call has no further effect.
func (f folder) begin(changes bool) error {
	if f.user == nil {
		return nil
	}
	f.user.stall()
	if f.user.dead || (changes && f.w.chance(f.w.weather.diskError)) {
		return errDisk
	}
	return nil
}

func (f folder) Locate(name string) string { return path.Join(f.dir, name) }

func (f folder) Prepare() error {
	err := f.begin(false)
	for dir := f.dir; err == nil && f.folders[dir] == nil; dir = path.Dir(dir) {
		f.folders[dir] = map[string][]byte{}
	}
	return err
}

func (f folder) Put(name string, fill func(io.Writer) error) error {
	var data bytes.Buffer
	if err := fill(&data); err != nil {
		return err
	}
	return f.create(name, data.Bytes(), false)
}

func (f folder) Publish(name string, data []byte) error {
	return f.create(name, slices.Clone(data), true)
}

func (f folder) create(name string, data []byte, replace bool) error {
	if err := f.begin(true); err != nil {
		return err
	}
	files := f.folders[f.dir]
	if files == nil {
		return fmt.Errorf("%s: %w", f.dir, fs.ErrNotExist)
	}
	if _, taken := files[name]; taken && !replace {
		return fmt.Errorf("%s: %w", f.Locate(name), fs.ErrExist)
	}
	files[name] = data
	return nil
}

func (f folder) Read(name string, offset, length int64) ([]byte, error) {
	if err := f.begin(false); err != nil {
		return nil, err
	}
	data, found := f.folders[f.dir][name]
	if !found {
		return nil, fmt.Errorf("%s: %w", f.Locate(name), fs.ErrNotExist)
	}
	if offset < 0 || length < 0 || length > int64(len(data))-offset {
		return nil, io.ErrUnexpectedEOF
	}
	return slices.Clone(data[offset : offset+length]), nil
}

// List includes the folders inside, as a directory's does.
func (f folder) List() ([]string, error) {
	if err := f.begin(false); err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(f.folders[f.dir]))
	for dir := range f.folders {
		if name, inside := strings.CutPrefix(dir, f.dir+"/"); inside && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (f folder) Delete(name string) error {
	if err := f.begin(true); err != nil {
		return err
	}
	delete(f.folders[f.dir], name)
	f.w.ledger.checkFiles(f.dir, f.user.name+" has deleted "+name)
	return nil
}

func (f folder) DeleteAll() error {
	if err := f.begin(true); err != nil {
		return err
	}
	f.user.trace("deletes %s", f.dir)
	for _, dir := range slices.Sorted(maps.Keys(f.folders)) {
		if dir == f.dir || strings.HasPrefix(dir, f.dir+"/") {
			delete(f.folders, dir)
			f.w.ledger.checkFiles(dir, f.user.name+" has deleted "+f.dir)
		}
	}
	return nil
}
