package artifact

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/neap-stream/neap/internal/blob"
)

// Fetch returns an artifact's contents, checked against its digest.
func Fetch(location, digest string) ([]byte, error) {
	if err := CheckDigest(digest); err != nil {
		return nil, err
	}
	folder := blob.OpenForDrafts(location)
	size, err := folder.Size(digest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w as %s; every taskmanager must see the dispatcher's --checkpoint-dir at that location",
			ErrMissing, folder.Locate(digest))
	}
	if err != nil {
		return nil, err
	}
	contents, err := folder.Read(digest, 0, min(size, MaxSize+1))
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(contents)
	if err := checkSum(sum[:], digest); err != nil {
		return nil, fmt.Errorf("%s is damaged; delete it, and submit the job again: %w", folder.Locate(digest), err)
	}
	return contents, nil
}
