package blob

import (
	"io"

	"github.com/neap-stream/neap/internal/blobpath"
)

// DraftFolder is a Folder that also takes files which arrive in parts, over some time.
type DraftFolder interface {
	Folder
	// Begin starts the file of a name. Until that ends, List may show it as draft, and deleting what it shows makes it fail.
	Begin(draft, name string) (Draft, error)
	Size(name string) (int64, error)
	// DeleteIfEmpty undoes Prepare, if it can do so without deleting any file.
	DeleteIfEmpty()
}

// Draft is a file that is being written. Either of its methods ends it.
type Draft interface {
	io.Writer
	// Commit makes it a durable file that appears whole or not at all. It replaces any of its name.
	Commit() error
	// Discard does nothing to a draft that has ended.
	Discard() error
}

// OpenForDrafts returns the folder at a location.
func OpenForDrafts(location string) DraftFolder {
	if blobpath.IsS3(location) {
		return processS3.Open(location)
	}
	return directory{path: location}
}
