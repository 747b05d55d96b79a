package snapshot

import (
	"errors"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
)

// Sweep deletes the files of checkpoints before below that none of the retained parts needs, but not the newest metadata.
//
// It is safe at any later time and under any epoch, provided that the end of each of those checkpoints is stored,
// and that the newest completed one's parts are retained: every later checkpoint builds on it or on a successor.
func Sweep(folder blob.Folder, below protocol.CheckpointID, retained []protocol.Part) error {
	needed := map[string]bool{}
	for _, part := range retained {
		for _, file := range part.Files {
			needed[file] = true
		}
	}
	files, err := folder.List()
	// No part names it, and after a failed checkpoint it is older than below. The folder cannot be resumed from without it.
	needed[newestMetadata(files)] = true
	for _, file := range files {
		if errors.Is(err, blob.ErrUnavailable) {
			break // Each of the others would wait as long.
		}
		if id, ok := checkpointOf(file); ok && id < below && !needed[file] {
			err = errors.Join(err, folder.Delete(file))
		}
	}
	return err
}
