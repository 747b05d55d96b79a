package file

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/confine"
)

// watcher tells the files that are complete from those that are still being written.
type watcher struct {
	mu sync.Mutex
	// seen holds the files of the last listing.
	seen map[string]sighting
}

type sighting struct {
	size     int64
	modified time.Time
	// since is when the file was first seen as it is. It settles a file whose time stamp comes from a clock that is ahead.
	since   time.Time
	settled bool
}

// settledFiles lists the files that have at some time been left alone for an interval.
// An empty one has not settled: it is what a slow writer's output starts as.
func (w *watcher) settledFiles(within confine.Folders, path string, interval time.Duration) ([]string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	var files map[string]fs.FileInfo
	in, err := locate(within, path)
	if err == nil {
		if files, err = in.list(true); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, inputError(err)
	}
	var splits []string
	seen := make(map[string]sighting, len(files))
	for split, info := range files {
		file := w.seen[split]
		if file.size != info.Size() || !file.modified.Equal(info.ModTime()) {
			file.size, file.modified, file.since = info.Size(), info.ModTime(), now
		}
		file.settled = file.settled || (file.size > 0 && max(now.Sub(file.modified), now.Sub(file.since)) >= interval)
		if seen[split] = file; file.settled {
			splits = append(splits, split)
		}
	}
	w.seen = seen
	slices.Sort(splits)
	return splits, nil
}
