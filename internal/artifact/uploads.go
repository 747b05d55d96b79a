package artifact

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// maxOpenUploads bounds the drafts that one process has open.
	maxOpenUploads = 64
	// IdleTimeout is how long an upload may wait for its next chunk.
	IdleTimeout = 2 * time.Minute
)

// The ways in which an upload ends through no fault of its contents.
var (
	ErrInterrupted = errors.New("the dispatcher does not have the start of this upload, since the leader has changed or the upload stalled")
	ErrCrowded     = fmt.Errorf("the dispatcher is taking %d uploads already", maxOpenUploads)
)

// Uploads puts artifacts together from chunks, which may be repeated or late. It is safe for concurrent use.
type Uploads struct {
	shelf *Shelf
	// places has a value for each open draft.
	places chan struct{}

	mu sync.Mutex
	// known also has those that have ended, so that a repeated chunk gets the same answer.
	known map[string]*upload
}

type upload struct {
	// heardAt is guarded by the mutex of Uploads.
	heardAt time.Time

	mu sync.Mutex
	// draft is nil before the first chunk, and after the end.
	draft *draft
	size  int64
	ended bool
	err   error
}

// NewUploads returns a way in to a shelf.
func NewUploads(shelf *Shelf) *Uploads {
	return &Uploads{shelf: shelf, places: make(chan struct{}, maxOpenUploads), known: map[string]*upload{}}
}

func (u *Uploads) find(id string) *upload {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.known[id] == nil {
		u.known[id] = &upload{}
	}
	u.known[id].heardAt = u.shelf.now()
	return u.known[id]
}

// Take returns how many bytes have arrived. Any error but ErrNotNow ends the upload.
func (u *Uploads) Take(ctx context.Context, chunk protocol.ArtifactChunk) (int64, error) {
	up := u.find(chunk.Upload)
	up.mu.Lock()
	defer up.mu.Unlock()
	if up.ended {
		return up.size, up.err
	}
	err := u.extend(up, chunk)
	if err == nil && chunk.Last {
		err = up.draft.commit(ctx)
	}
	if (err != nil || chunk.Last) && !errors.Is(err, ErrNotNow) {
		u.end(up, err)
	}
	return up.size, err
}

func (u *Uploads) extend(up *upload, chunk protocol.ArtifactChunk) (err error) {
	if chunk.Offset > up.size {
		return ErrInterrupted
	}
	if up.draft == nil {
		select {
		case u.places <- struct{}{}:
		default:
			return ErrCrowded
		}
		if up.draft, err = u.shelf.begin(chunk.Digest); err != nil {
			<-u.places
			return err
		}
	}
	if chunk.Offset == up.size {
		_, err = up.draft.Write(chunk.Data)
		up.size = up.draft.size
	}
	return err
}

// end needs the upload's mutex.
func (u *Uploads) end(up *upload, err error) {
	if up.draft != nil {
		_ = up.draft.file.Discard() // A sweep deletes what this cannot.
		<-u.places
	}
	if !up.ended {
		up.draft, up.ended, up.err = nil, true, err
	}
}

func (u *Uploads) interrupt(uploads ...*upload) {
	for _, up := range uploads {
		up.mu.Lock()
		u.end(up, ErrInterrupted)
		up.mu.Unlock()
	}
}

// Abandon discards an upload, unless it is complete.
func (u *Uploads) Abandon(id string) { u.interrupt(u.find(id)) }

// Expire discards the uploads that have been silent for [IdleTimeout].
func (u *Uploads) Expire() {
	cutoff := u.shelf.now().Add(-IdleTimeout)
	var idle []*upload
	u.mu.Lock()
	for id, up := range u.known {
		if up.heardAt.Before(cutoff) {
			idle = append(idle, up)
			delete(u.known, id)
		}
	}
	u.mu.Unlock()
	u.interrupt(idle...)
}

// AbandonAll discards every upload that is not complete.
func (u *Uploads) AbandonAll() {
	u.mu.Lock()
	all := slices.Collect(maps.Values(u.known))
	u.mu.Unlock()
	u.interrupt(all...)
}
