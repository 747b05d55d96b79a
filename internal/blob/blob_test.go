package blob_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blob/blobtest"
)

func TestADirectoryKeepsTheContract(t *testing.T) {
	blobtest.Run(t, t.TempDir(), blob.OpenForDrafts)
}

func TestAStragglerCannotBringBackADirectory(t *testing.T) {
	folder := blob.Open(filepath.Join(t.TempDir(), "run"))
	if err := errors.Join(folder.Prepare(), folder.DeleteAll()); err != nil {
		t.Fatal(err)
	}
	if err := folder.Put("late", blobtest.Contents(nil)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
