// Package blobtest is the contract that every kind of folder keeps.
package blobtest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
)

// Run tests the folders that open returns for locations below root, which must be empty.
func Run(t *testing.T, root string, open func(location string) blob.DraftFolder) {
	for name, test := range map[string]func(*testing.T, opener){
		"a file is written once and read by extent": writtenOnce,
		"a large file is written once too":          largeFile,
		"a failed put leaves no file":               failedPut,
		"publishing replaces":                       publishing,
		"a draft appears only when committed":       drafts,
		"a listing has files and folders, in order": listing,
		"deleting repeats, and spares neighbours":   deleting,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(folder string) blob.DraftFolder {
				opened := open(blobpath.Join(blobpath.Join(root, name), folder))
				want(t, opened.Prepare(), nil)
				return opened
			})
		})
	}
}

// opener returns a prepared folder that belongs to one test.
type opener func(folder string) blob.DraftFolder

// Contents is a fill for Put.
func Contents(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Large returns bytes that take S3 more than one request.
func Large() []byte {
	data := make([]byte, 8<<20+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
	return data
}

func text(contents string) func(io.Writer) error { return Contents([]byte(contents)) }

func want(t *testing.T, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Fatalf("got error %v, want %v", got, wanted)
	}
}

func wantFiles(t *testing.T, folder blob.Folder, names ...string) {
	t.Helper()
	if got, err := folder.List(); err != nil || !slices.Equal(got, names) {
		t.Fatalf("the folder lists %q (%v), want %q", got, err, names)
	}
}

// WantContents ends the test unless a file holds exactly these bytes.
func WantContents(t *testing.T, folder blob.DraftFolder, name string, contents []byte) {
	t.Helper()
	size, err := folder.Size(name)
	want(t, err, nil)
	if got, err := folder.Read(name, 0, size); err != nil || !bytes.Equal(got, contents) {
		t.Fatalf("%s holds %d bytes that start %.20q (%v), want %d that start %.20q", name, len(got), got, err, len(contents), contents)
	}
}

func writtenOnce(t *testing.T, open opener) {
	folder := open("50% ü+a")
	want(t, folder.Put("ab", text("0123456789")), nil)
	want(t, folder.Put("ab", text("other")), fs.ErrExist)
	for extent, contents := range map[[2]int64]string{{7, 3}: "789", {0, 1}: "0", {0, 10}: "0123456789", {10, 0}: ""} {
		if got, err := folder.Read("ab", extent[0], extent[1]); err != nil || string(got) != contents {
			t.Errorf("%v: got %q and %v, want %q", extent, got, err, contents)
		}
	}
	for _, extent := range [][2]int64{{7, 4}, {10, 1}, {11, 0}, {-1, 2}, {0, -1}, {0, math.MaxInt64}, {1, math.MaxInt64}} {
		_, err := folder.Read("ab", extent[0], extent[1])
		want(t, err, io.ErrUnexpectedEOF)
	}
	want(t, folder.Put("empty", text("")), nil)
	WantContents(t, folder, "empty", nil)
	_, err := folder.Read("empty", 0, 1)
	want(t, err, io.ErrUnexpectedEOF)

	_, err = folder.Read("a", 0, 1)
	want(t, err, fs.ErrNotExist)
	_, err = folder.Size("a")
	want(t, err, fs.ErrNotExist)
}

func largeFile(t *testing.T, open opener) {
	folder, large := open("a"), Large()
	want(t, folder.Put("large", func(w io.Writer) (err error) {
		for piece := range slices.Chunk(large, 1_000_003) {
			err = errors.Join(err, Contents(piece)(w))
		}
		return err
	}), nil)
	want(t, folder.Put("large", Contents(large[1:])), fs.ErrExist)
	WantContents(t, folder, "large", large)
}

func failedPut(t *testing.T, open opener) {
	folder, broken := open("a"), errors.New("the contents broke off")
	for _, half := range [][]byte{[]byte("half"), Large()} {
		want(t, folder.Put("a", func(w io.Writer) error { return errors.Join(Contents(half)(w), broken) }), broken)
		wantFiles(t, folder)
	}
}

func publishing(t *testing.T, open opener) {
	folder := open("a")
	for _, contents := range []string{"the first", "second"} {
		want(t, folder.Publish("a", []byte(contents)), nil)
		WantContents(t, folder, "a", []byte(contents))
		wantFiles(t, folder, "a")
	}
}

func drafts(t *testing.T, open opener) {
	folder := open("a")
	begin := func(contents []byte) blob.Draft {
		draft, err := folder.Begin("draft", "a")
		want(t, err, nil)
		want(t, Contents(contents)(draft), nil)
		return draft
	}
	draft := begin(Large())
	_, err := folder.Size("a")
	want(t, err, fs.ErrNotExist)
	want(t, draft.Discard(), nil)
	wantFiles(t, folder)
	for _, contents := range [][]byte{[]byte("small"), Large()} {
		draft := begin(contents)
		want(t, draft.Commit(), nil)
		want(t, draft.Discard(), nil)
		folder.DeleteIfEmpty()
		WantContents(t, folder, "a", contents)
		wantFiles(t, folder, "a")
	}
}

func listing(t *testing.T, open opener) {
	folder := open("a")
	wantFiles(t, folder)
	for _, name := range []string{"c", "b-1", "a"} {
		want(t, folder.Put(name, text(name)), nil)
	}
	want(t, open("a/b/deep").Put("inner", text("")), nil)
	want(t, open("ab").Put("neighbour", text("")), nil)
	wantFiles(t, folder, "a", "b", "b-1", "c")
}

func deleting(t *testing.T, open opener) {
	folder, inner, neighbour := open("a/b"), open("a/b/c"), open("a/bc")
	for _, f := range []blob.Folder{folder, inner, neighbour} {
		want(t, errors.Join(f.Put("x", text("")), f.Put("xy", text(""))), nil)
	}
	for range 2 {
		want(t, folder.Delete("x"), nil)
		wantFiles(t, folder, "c", "xy")
	}
	for range 2 {
		want(t, folder.DeleteAll(), nil)
		wantFiles(t, folder)
		wantFiles(t, inner)
		wantFiles(t, neighbour, "x", "xy")
	}
}
