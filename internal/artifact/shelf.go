package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
)

// Identify returns the name of a cluster, in letters and digits. It is the same for all the cluster's life.
type Identify func(ctx context.Context) (string, error)

// Shelf is one cluster's use of a folder of artifacts. It is safe for concurrent use.
type Shelf struct {
	location string
	folder   blob.DraftFolder
	identify Identify
	identity atomic.Pointer[string]
	now      func() time.Time
}

// NewShelf returns the shelf in a checkpoint folder. Until there is an artifact, it writes nothing and does not call identify.
// A nil now is the real clock.
func NewShelf(checkpointDir string, identify Identify, now func() time.Time) *Shelf {
	if now == nil {
		now = time.Now
	}
	location := blobpath.Join(checkpointDir, FolderName)
	return &Shelf{location: location, folder: blob.OpenForDrafts(location), identify: identify, now: now}
}

// Location is what [Fetch] takes.
func (s *Shelf) Location() string { return s.location }

func (s *Shelf) cluster(ctx context.Context) (string, error) {
	if known := s.identity.Load(); known != nil {
		return *known, nil
	}
	identity, err := s.identify(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNotNow, err)
	}
	s.identity.Store(&identity)
	return identity, nil
}

func (s *Shelf) list() (listing, error) {
	names, err := s.folder.List()
	return parseListing(names), err
}

func (s *Shelf) write(n note) error {
	err := s.folder.Put(n.name(), func(io.Writer) error { return nil })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Keep returns the size of an artifact, which then stays for at least [Grace]; or ErrMissing.
func (s *Shelf) Keep(ctx context.Context, digest string) (int64, error) {
	if err := CheckDigest(digest); err != nil {
		return 0, err
	}
	if _, err := s.size(digest); err != nil {
		return 0, err
	}
	// It may go before the claim is written, and its folder with it.
	switch err := s.claim(ctx, digest); {
	case errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrNotNow):
		return 0, ErrMissing
	case err != nil:
		return 0, err
	}
	return s.size(digest)
}

func (s *Shelf) size(digest string) (int64, error) {
	size, err := s.folder.Size(digest)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, ErrMissing
	}
	return size, err
}

func (s *Shelf) claim(ctx context.Context, digest string) error {
	cluster, err := s.cluster(ctx)
	if err != nil {
		return err
	}
	now := s.now()
	if err := s.write(note{digest: digest, kind: claimNote, at: now, author: cluster}); err != nil {
		return err
	}
	found, err := s.list()
	if slices.ContainsFunc(found[digest], func(n note) bool { return n.kind == removalNote && !n.stale(now) }) {
		return fmt.Errorf("%w: %s is being removed", ErrNotNow, s.folder.Locate(digest))
	}
	return err
}

// Add stores what open returns, unless the artifact is stored already. Either way it is kept as by Keep.
func (s *Shelf) Add(ctx context.Context, digest string, open func() (io.ReadCloser, error)) error {
	if _, err := s.Keep(ctx, digest); !errors.Is(err, ErrMissing) {
		return err
	}
	// Copying may outlast ctx, which nothing needs once the identity is known.
	if _, err := s.cluster(ctx); err != nil {
		return err
	}
	contents, err := open()
	if err != nil {
		return err
	}
	defer contents.Close()
	d, err := s.begin(digest)
	if err != nil {
		return err
	}
	if _, err = io.Copy(d, contents); err == nil {
		err = d.commit(ctx)
	}
	return errors.Join(err, d.file.Discard())
}
