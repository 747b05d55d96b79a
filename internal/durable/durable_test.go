package durable_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/durable"
)

func TestRacingCallersAllGetTheFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b", "c")
	var callers errgroup.Group
	for range 8 {
		callers.Go(func() error { return durable.MkdirAll(path + "/") })
	}
	if err := errors.Join(callers.Wait(), durable.MkdirAll(path), durable.SyncDir(path)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		t.Errorf("got %v (%v), want a folder", info, err)
	}
}

func TestAFileInTheWayIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{file, filepath.Join(file, "a", "b")} {
		if err := durable.MkdirAll(path); !errors.Is(err, syscall.ENOTDIR) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestSyncingAMissingFolderIsAnError(t *testing.T) {
	if err := durable.SyncDir(filepath.Join(t.TempDir(), "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
