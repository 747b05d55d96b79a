package artifact

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// chunksOf has a chunk for each byte, and then an empty last one.
func chunksOf(upload, contents string) (chunks []protocol.ArtifactChunk) {
	for i := range len(contents) + 1 {
		chunks = append(chunks, protocol.ArtifactChunk{
			Upload: upload, Digest: digestOf(contents), Offset: int64(i), Data: []byte(contents[i:min(i+1, len(contents))]), Last: i == len(contents),
		})
	}
	return chunks
}

func take(t *testing.T, u *Uploads, want error, chunks ...protocol.ArtifactChunk) {
	t.Helper()
	for _, chunk := range chunks {
		size, err := u.Take(t.Context(), chunk)
		if wantError(t, err, want); err == nil && size < chunk.Offset+int64(len(chunk.Data)) {
			t.Fatalf("%d bytes are acknowledged after %+v", size, chunk)
		}
	}
}

func TestChunksMayRepeatAndUploadsInterleave(t *testing.T) {
	for _, contents := range []string{"", "table"} {
		r := newRig(t)
		u := NewUploads(r.shelf("a"))
		one, other := chunksOf("one", contents), chunksOf("other", contents)
		for i := range one {
			_, err := u.shelf.Keep(t.Context(), digestOf(contents))
			wantError(t, err, ErrMissing)
			take(t, u, nil, one[:i+1]...)
			take(t, u, nil, other[i], other[i])
		}
		u.Abandon("one")
		take(t, u, nil, one...)
		r.wantStored(contents)
		r.sweep(u.shelf, final())
		r.wantNothingLeft()
	}
}

func TestAnUploadThatEndsEarlyLeavesNothing(t *testing.T) {
	chunks := chunksOf("id", "table")
	for name, end := range map[string]func(*rig, *Uploads){
		"abandoned": func(_ *rig, u *Uploads) { u.Abandon("id") },
		"shut down": func(_ *rig, u *Uploads) { u.AbandonAll() },
		"silent":    func(r *rig, u *Uploads) { r.pass(IdleTimeout + time.Second); u.Expire() },
		"with a chunk that went to another leader": func(r *rig, u *Uploads) { take(r.t, u, ErrInterrupted, chunks[3]) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			u := NewUploads(r.shelf("a"))
			take(t, u, nil, chunks[0])
			r.pass(IdleTimeout)
			u.Expire()
			take(t, u, nil, chunks[1])
			end(r, u)
			if take(t, u, ErrInterrupted, chunks[2:]...); len(r.files())+len(u.places) > 0 {
				t.Errorf("left %q, and %d places taken", r.files(), len(u.places))
			}
			take(t, u, nil, chunksOf("again", "table")...)
			r.wantStored("table")
		})
	}
}

func TestAnUploadIsVerified(t *testing.T) {
	r := newRig(t)
	u := NewUploads(r.shelf("a"))
	wrong := protocol.ArtifactChunk{Upload: "wrong", Digest: digestOf("table"), Data: []byte("tablE"), Last: true}
	take(t, u, ErrMismatch, wrong, wrong)

	take(t, u, nil, chunksOf("large", "table")[0])
	large := u.known["large"]
	large.size, large.draft.size = MaxSize-1, MaxSize-1
	take(t, u, nil, protocol.ArtifactChunk{Upload: "large", Offset: MaxSize - 1, Data: []byte("a")})
	if take(t, u, ErrTooLarge, protocol.ArtifactChunk{Upload: "large", Offset: MaxSize, Data: []byte("a")}); len(r.files()) > 0 {
		t.Errorf("left %q", r.files())
	}
}

func TestTheLastChunkOutlastsAnOutageOfTheStore(t *testing.T) {
	r, outage := newRig(t), errors.New("away")
	u := NewUploads(NewShelf(r.dir, func(context.Context) (string, error) { return "a", outage }, nil))
	only := protocol.ArtifactChunk{Upload: "id", Digest: digestOf("table"), Data: []byte("table"), Last: true}
	take(t, u, ErrNotNow, only, only)
	outage = nil
	take(t, u, nil, only)
	r.wantStored("table")
}

func TestOpenUploadsAreBounded(t *testing.T) {
	u := NewUploads(newRig(t).shelf("a"))
	defer u.AbandonAll()
	for i := range maxOpenUploads {
		take(t, u, nil, chunksOf(fmt.Sprint(i), "table")[0])
	}
	take(t, u, ErrCrowded, chunksOf("one too many", "table")[0])
	take(t, u, nil, chunksOf("0", "table")...)
	take(t, u, nil, chunksOf("next", "table")...)
}
