package task

import (
	"errors"
	"slices"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// These bound a subtask's descriptors and buffers. Readers reopen from their positions.
// More stay open for endless splits, since each is needed again within moments, and for ever.
const (
	maxOpenReaders        = 32
	maxOpenEndlessReaders = 1024
)

// readers opens and closes the readers of a subtask's splits.
type readers struct {
	source  connector.Source
	reject  connector.Reject
	bounded bool
	// open is in order of opening.
	open []*activeSplit
}

func (r *readers) ensureOpen(split *activeSplit) error {
	if split.reader != nil {
		return nil
	}
	// A reader that fetches in the background would be closed before its first rows came. Its source bounds the buffers.
	_, fetches := r.source.(connector.Starting)
	if !fetches && len(r.open) == maxOpenEndlessReaders || r.bounded && len(r.open) == maxOpenReaders {
		// Splits come round in turn, so the one opened last is needed last.
		if err := r.closeReader(r.open[len(r.open)-1]); err != nil {
			return err
		}
	}
	reader, err := r.source.Open(split.ID, split.Position, r.reject)
	if err == nil {
		split.reader, r.open = reader, append(r.open, split)
	}
	return err
}

func (r *readers) closeReader(split *activeSplit) error {
	reader := split.reader
	split.Position, split.reader = reader.Position(), nil
	r.open = slices.DeleteFunc(r.open, func(other *activeSplit) bool { return other == split })
	return reader.Close()
}

func (r *readers) savePositions() {
	for _, split := range r.open {
		split.Position = split.reader.Position()
	}
}

func (r *readers) close() (err error) {
	for _, split := range r.open {
		err = errors.Join(err, split.reader.Close())
	}
	return err
}
