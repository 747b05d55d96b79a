// Package blob stores write-once files in a folder that every taskmanager and master can reach:
// a directory, or a prefix in an S3 bucket.
package blob

import (
	"io"

	"github.com/neap-stream/neap/internal/confine"
)

// Folder is a flat set of files. A missing file is reported as fs.ErrNotExist.
type Folder interface {
	// Prepare creates the folder. In a directory Put does not, so that a straggler cannot bring back a deleted one.
	// A bucket cannot refuse a straggler, so whoever deletes a folder there looks again later.
	Prepare() error
	// Put makes a new file of what fill writes, or fails with fs.ErrExist. The file is durable once Put returns nil.
	Put(name string, fill func(io.Writer) error) error
	// Publish makes a small, durable file that appears whole or not at all. It replaces any of that name.
	Publish(name string, data []byte) error
	// Read returns exactly length bytes, or io.ErrUnexpectedEOF if the file is shorter.
	Read(name string, offset, length int64) ([]byte, error)
	// List returns the names in order; none if the folder is missing.
	List() ([]string, error)
	// Delete and DeleteAll succeed if there is nothing to delete.
	Delete(name string) error
	DeleteAll() error
	// Locate says where a file is, for messages.
	Locate(name string) string
}

// Open returns the folder at a location.
func Open(location string) Folder { return OpenForDrafts(location) }

// Confine returns a folder that fails with confine.ErrOutside where it, or a file in it, leads out of within.
// Only a directory has links, so any other folder is returned as it is.
func Confine(folder Folder, within confine.Folders) Folder {
	if d, ok := folder.(directory); ok {
		return directory{path: d.path, within: within}
	}
	return folder
}
