package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/protocol"
)

// bucket is a directory that passes for s3://bucket, and counts its reads.
type bucket struct {
	root  string
	reads atomic.Int64
	// away is a location that cannot be reached.
	away string
}

type bucketFolder struct {
	blob.Folder
	*bucket
	location string
}

func (b *bucket) open(location string) blob.Folder {
	_, prefix := blobpath.Split(location)
	return bucketFolder{blob.Open(filepath.Join(b.root, prefix)), b, location}
}

func (f bucketFolder) Locate(name string) string { return blobpath.Join(f.location, name) }

func (f bucketFolder) Read(name string, offset, length int64) ([]byte, error) {
	if f.reads.Add(1); f.location == f.away {
		return nil, blob.ErrUnavailable
	}
	return f.Folder.Read(name, offset, length)
}

func (f bucketFolder) List() ([]string, error) {
	if f.location == f.away {
		return nil, blob.ErrUnavailable
	}
	return f.Folder.List()
}

const scatteredGroups = 100

// scattered writes three checkpoints, each of which adds a segment to every key group.
func scattered(t *testing.T, folder blob.Folder) (part protocol.Part) {
	w := NewFullWriter(folder, "a")
	for id := range protocol.CheckpointID(3) {
		var logs []KeyGroup
		for group := range scatteredGroups {
			logs = append(logs, logOf(group, []uint64{1, 2, 3}[:id+1]...))
		}
		part = write(t, w, id+1, keyed(logs...))
		w.Confirm(id + 1)
	}
	return part
}

func nothingAtHand(uint64, protocol.Extent) []byte { return nil }

func TestExpectedNeighboursAreFetchedTogether(t *testing.T) {
	b := &bucket{root: t.TempDir()}
	folder := b.open("s3://bucket")
	part := scattered(t, folder)
	checkpoint := open(t, folder, part)
	b.reads.Store(0)
	for group := 0; group < scatteredGroups; group += 2 {
		checkpoint.ExpectKeyGroup("top", group, nothingAtHand)
	}
	for group := 0; group < scatteredGroups; group += 2 {
		wantLog(t, checkpoint, logOf(group, 1, 2, 3))
	}
	if reads := b.reads.Load(); reads != 3 || len(checkpoint.ahead.expected) > 0 {
		t.Errorf("three files took %d reads, and %d extents are still held", reads, len(checkpoint.ahead.expected))
	}
	wantLog(t, checkpoint, logOf(1, 1, 2, 3))

	b.reads.Store(0)
	savepoint := blob.Open(t.TempDir())
	must(t, Export(folder, Metadata{Manifest: protocol.Manifest{Checkpoint: 3, Parts: []protocol.Part{part}}}, savepoint))
	if reads := b.reads.Load(); reads != 4 {
		t.Errorf("exporting an index and three files took %d reads", reads)
	}
	metadata, err := readMetadata(savepoint, metadataName)
	must(t, err)
	wantLog(t, open(t, savepoint, metadata.Manifest.Parts...), logOf(scatteredGroups-1, 1, 2, 3))
}

func TestFetchingAheadTellsAnOutageFromDamage(t *testing.T) {
	b := &bucket{root: t.TempDir()}
	folder := b.open("s3://bucket")
	part := scattered(t, folder)
	load := func(away string) error {
		b.away = ""
		checkpoint := open(t, folder, part)
		checkpoint.ExpectKeyGroup("top", 7, nothingAtHand)
		b.away = away
		_, err := checkpoint.KeyGroup("top", 7)
		return err
	}
	if err := load("s3://bucket"); !errors.Is(err, blob.ErrUnavailable) || errors.Is(err, ErrDamaged) {
		t.Errorf("an outage gives %v", err)
	}
	for how, contents := range map[string][]byte{"checksum": make([]byte, scatteredGroups*segmentSize), "cut short": nil} {
		must(t, os.WriteFile(filepath.Join(b.root, "chk-1-a"), contents, 0o644))
		if err := load(""); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), how) {
			t.Errorf("got %v, want damage: %s", err, how)
		}
	}
}

func TestASpanIsBounded(t *testing.T) {
	extent := func(file string, offset, length int64) protocol.Extent {
		return protocol.Extent{File: file, Offset: offset, Length: length}
	}
	spans := spansOf([]protocol.Extent{
		extent("b", 0, spanBytes), extent("b", spanBytes, 1), extent("a", 11+gapBytes, 1), extent("a", 0, 1), extent("a", 9, 1),
	})
	if len(spans) != 4 || spans[0].start != 0 || spans[0].end != 10 || len(spans[0].extents) != 2 {
		t.Errorf("got %+v", spans)
	}
}

func TestAnOutageNeverHidesACandidate(t *testing.T) {
	b := &bucket{root: t.TempDir()}
	checkpointed(t, filepath.Join(b.root, "old"))
	if dir, _, err := Locate(b.open, "s3://bucket/"); err != nil || dir != "s3://bucket/old" {
		t.Fatalf("got %s and %v", dir, err)
	}
	exported(t, filepath.Join(b.root, SavepointsFolder, "new"))
	b.away = "s3://bucket/savepoints/new"
	if dir, _, err := Locate(b.open, "s3://bucket"); !errors.Is(err, blob.ErrUnavailable) {
		t.Errorf("got %s and %v", dir, err)
	}
}
