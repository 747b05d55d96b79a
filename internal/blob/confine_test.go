package blob_test

import (
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blob/blobtest"
)

func TestAConfinedDirectoryKeepsTheContract(t *testing.T) {
	root := t.TempDir()
	blobtest.Run(t, root, func(location string) blob.DraftFolder {
		return blob.Confine(blob.Open(location), []string{root}).(blob.DraftFolder)
	})
}
