package artifact

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"hash"
	"io/fs"

	"github.com/neap-stream/neap/internal/blob"
)

// draft is an artifact on its way in.
type draft struct {
	shelf  *Shelf
	digest string
	file   blob.Draft
	hash   hash.Hash
	size   int64
}

func (s *Shelf) begin(digest string) (*draft, error) {
	if err := CheckDigest(digest); err != nil {
		return nil, err
	}
	var file blob.Draft
	err := fs.ErrNotExist
	// A sweep may delete the folder while it is empty.
	for try := 0; try < 3 && errors.Is(err, fs.ErrNotExist); try++ {
		if err = s.folder.Prepare(); err == nil {
			file, err = s.folder.Begin(note{digest: digest, kind: draftNote, at: s.now(), author: rand.Text()}.name(), digest)
		}
	}
	if err != nil {
		return nil, err
	}
	return &draft{shelf: s, digest: digest, file: file, hash: sha256.New()}, nil
}

func (d *draft) Write(data []byte) (int, error) {
	if d.size += int64(len(data)); d.size > MaxSize {
		return 0, ErrTooLarge
	}
	d.hash.Write(data)
	return d.file.Write(data)
}

// commit may be repeated after ErrNotNow.
func (d *draft) commit(ctx context.Context) error {
	if err := checkSum(d.hash.Sum(nil), d.digest); err != nil {
		return err
	}
	if err := d.shelf.claim(ctx, d.digest); err != nil {
		return err
	}
	return d.file.Commit()
}
