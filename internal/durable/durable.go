// Package durable makes changes to folders survive a power cut.
//
// Syncing a file saves its bytes but not its name: the name belongs to the
// folder, which needs a sync of its own after each create and rename.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// MkdirAll creates a folder and its missing parents, and syncs the parent of each new one.
func MkdirAll(path string) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	if err := checkDir(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MkdirAll(parent); err != nil {
		return err
	}
	// Whoever loses a race to create the folder still syncs it: the winner may not have yet.
	if err := os.Mkdir(path, 0o777); err != nil && checkDir(path) != nil {
		return err
	}
	return SyncDir(parent)
}

func checkDir(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return &fs.PathError{Op: "mkdir", Path: path, Err: syscall.ENOTDIR}
	}
	return err
}

// SyncDir saves a folder's list of names. It does nothing where folders cannot be synced,
// as on Windows and on some network mounts.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if runtime.GOOS == "windows" || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}
