package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/neap-stream/neap/internal/durable"
)

// Stat is os.Stat.
func (f Folders) Stat(path string) (info fs.FileInfo, err error) {
	if path = f.clean(path); f.operatorNamed(path) {
		return os.Stat(path)
	}
	err = f.access("stat", path, followed, func(root *os.Root, name string) (err error) {
		info, err = root.Stat(name)
		return err
	})
	return info, err
}

// Lstat is os.Lstat.
func (f Folders) Lstat(path string) (info fs.FileInfo, err error) {
	if path = f.clean(path); f.operatorNamed(path) {
		return os.Lstat(path)
	}
	err = f.access("lstat", path, unfollowed, func(root *os.Root, name string) (err error) {
		info, err = root.Lstat(name)
		return err
	})
	return info, err
}

// clean makes what is used the same as what was judged: to the kernel, "link/.." is not the link's folder.
func (f Folders) clean(path string) string {
	if len(f) == 0 {
		return path
	}
	return filepath.Clean(path)
}

// Open is os.Open.
func (f Folders) Open(path string) (file *os.File, err error) {
	if len(f) == 0 {
		return os.Open(path)
	}
	err = f.access("open", path, followed, func(root *os.Root, name string) (err error) {
		file, err = root.Open(name)
		return err
	})
	return file, err
}

// CreateNew opens a new file for writing, or fails with fs.ErrExist.
func (f Folders) CreateNew(path string, mode fs.FileMode) (file *os.File, err error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if len(f) == 0 {
		return os.OpenFile(path, flags, mode)
	}
	err = f.access("open", path, unfollowed, func(root *os.Root, name string) (err error) {
		file, err = root.OpenFile(name, flags, mode)
		return err
	})
	return file, err
}

// ReadDir is os.ReadDir.
func (f Folders) ReadDir(path string) (entries []fs.DirEntry, err error) {
	if len(f) == 0 {
		return os.ReadDir(path)
	}
	err = f.access("open", path, followed, func(root *os.Root, name string) error {
		if err := checkFolder(root, name); err != nil {
			return err
		}
		folder, err := root.Open(name)
		if err != nil {
			return err
		}
		defer folder.Close()
		entries, err = folder.ReadDir(-1)
		return err
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// checkFolder must precede an open, which on a pipe would wait for a writer.
func checkFolder(root *os.Root, name string) error {
	info, err := root.Stat(name)
	if err == nil && !info.IsDir() {
		return syscall.ENOTDIR
	}
	return err
}

// Rename gives a file another name in its folder.
func (f Folders) Rename(folder, from, to string) error {
	if len(f) == 0 {
		return os.Rename(filepath.Join(folder, from), filepath.Join(folder, to))
	}
	return f.access("rename", filepath.Join(folder, from), unfollowed, func(root *os.Root, name string) error {
		return root.Rename(name, filepath.Join(filepath.Dir(name), to))
	})
}

// Remove is os.Remove.
func (f Folders) Remove(path string) error {
	if len(f) == 0 {
		return os.Remove(path)
	}
	return f.access("remove", path, unfollowed, (*os.Root).Remove)
}

// RemoveAll is os.RemoveAll.
func (f Folders) RemoveAll(path string) error {
	if len(f) == 0 {
		return os.RemoveAll(path)
	}
	if err := f.access("remove", path, unfollowed, (*os.Root).RemoveAll); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// MkdirAll is durable.MkdirAll.
func (f Folders) MkdirAll(path string) error {
	if path = filepath.Clean(path); f.operatorNamed(path) {
		return durable.MkdirAll(path)
	}
	check := func() error { return f.access("mkdir", path, followed, checkFolder) }
	if err := check(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	// Whoever loses a race to create the folder still syncs it: the winner may not have yet.
	err := f.access("mkdir", path, unfollowed, func(root *os.Root, name string) error { return root.Mkdir(name, 0o777) })
	if err != nil && check() != nil {
		return err
	}
	return f.SyncDir(filepath.Dir(path))
}

// SyncDir is durable.SyncDir.
func (f Folders) SyncDir(path string) error {
	if len(f) == 0 {
		return durable.SyncDir(path)
	}
	return f.access("sync", path, followed, func(root *os.Root, name string) error {
		if err := checkFolder(root, name); err != nil {
			return err
		}
		return durable.SyncDir(filepath.Join(root.Name(), name)) // A sync neither reveals nor changes anything.
	})
}
