package snapshot

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

var savedSplits = []Split{{ID: "a.csv", Position: []byte{1}, Watermark: 5}}

// checkpointed publishes checkpoints 9 and 10 in a new folder. The second has two parts, and builds on the first.
func checkpointed(t *testing.T, dir string) (blob.Folder, Metadata) {
	t.Helper()
	folder := blob.Open(dir)
	must(t, folder.Prepare())
	a, b := NewFullWriter(folder, "a"), NewFullWriter(folder, "b")
	metadata := Metadata{
		Run: protocol.Run{Job: "job", Token: "token"}, Name: "top", Kind: KindCheckpoint,
		Vertices: map[string]plan.StateShape{"top": {"operator": "global window"}},
		Manifest: protocol.Manifest{Checkpoint: 9, Parts: []protocol.Part{write(t, a, 9, keyed(logOf(0, 1, 2)))}},
	}
	must(t, PublishCheckpoint(folder, metadata))
	a.Confirm(9)
	metadata.Manifest = protocol.Manifest{Checkpoint: 10, Parts: []protocol.Part{
		write(t, a, 10, keyed(logOf(0, 2))),
		write(t, b, 10, keyed(logOf(1, 1)), State{Vertex: "cars", Splits: savedSplits}, State{Vertex: "out", Commits: [][]byte{{1}}}),
	}}
	must(t, PublishCheckpoint(folder, metadata))
	return folder, metadata
}

func exported(t *testing.T, dir string) Metadata {
	t.Helper()
	folder, metadata := checkpointed(t, t.TempDir())
	metadata.Kind = KindStopped
	must(t, Export(folder, metadata, blob.Open(dir)))
	must(t, folder.DeleteAll())
	return metadata
}

func wantRefused(t *testing.T, path string, mentions ...string) {
	t.Helper()
	_, _, err := Locate(blob.Open, path)
	for _, mention := range mentions {
		if err == nil || !strings.Contains(err.Error(), mention) {
			t.Fatalf("got %v, want an error that mentions %s", err, mention)
		}
	}
}

func TestASavepointHoldsOnlyLiveStateAndCanBeMoved(t *testing.T) {
	first, parent := filepath.Join(t.TempDir(), "new", "savepoint"), t.TempDir()
	want, moved := exported(t, first), filepath.Join(parent, "moved")
	must(t, os.Rename(first, moved))
	for _, path := range []string{moved, moved + "/", filepath.Join(moved, "_metadata"), parent} {
		dir, got, err := Locate(blob.Open, path)
		must(t, err)
		want.Manifest.Parts = got.Manifest.Parts
		if diff := cmp.Diff(want, got); diff != "" || dir != moved {
			t.Errorf("%s leads to %s\n%s", path, dir, diff)
		}
	}
	part := want.Manifest.Parts[0]
	restored := open(t, blob.Open(moved), part)
	wantLog(t, restored, logOf(0, 2))
	wantLog(t, restored, logOf(1, 1))
	if !cmp.Equal(restored.Splits("cars"), savedSplits) || commitsOf(t, restored, "out") != nil || part.StateBytes != 2*segmentSize+part.Index.Length {
		t.Errorf("got splits %v, commits %v and %+v", restored.Splits("cars"), commitsOf(t, restored, "out"), part)
	}
}

// tampered is a folder in which one file has other contents.
type tampered struct {
	blob.Folder
	name string
	data []byte
}

func (f tampered) Read(name string, offset, length int64) ([]byte, error) {
	if name != f.name {
		return f.Folder.Read(name, offset, length)
	}
	if offset+length > int64(len(f.data)) {
		return f.Folder.Read(name, -1, 0)
	}
	return f.data[offset : offset+length], nil
}

func TestEveryFlipAndTruncationOfASavepointIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	exported(t, dir)
	folder := blob.Open(dir)
	names, err := folder.List()
	must(t, err)
	for _, name := range names {
		good, err := os.ReadFile(folder.Locate(name))
		must(t, err)
		for i := range good {
			flipped := slices.Clone(good)
			flipped[i] ^= 1 << (i % 8)
			for _, bad := range [][]byte{flipped, good[:i]} {
				_, _, err := Locate(func(string) blob.Folder { return tampered{folder, name, bad} }, dir)
				if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), folder.Locate(name)) {
					t.Fatalf("%s with damage at byte %d of %d: %v", name, i, len(bad), err)
				}
			}
		}
		must(t, folder.Delete(name))
		wantRefused(t, dir, folder.Locate(name)+" is missing")
		must(t, folder.Publish(name, good))
	}
}

func TestNewerMetadataIsRefusedByItsVersion(t *testing.T) {
	dir := t.TempDir()
	file := []byte("NEAPMETA\x00\x00\x00\x02\x00\x00\x00\x03new")
	must(t, os.WriteFile(filepath.Join(dir, "_metadata"), binary.BigEndian.AppendUint32(file, crc32.Checksum(file, castagnoli)), 0o644))
	wantRefused(t, dir, "_metadata has format version 2", "run the newer release")
}

func TestACheckpointFolderGivesItsNewestMetadataOrNone(t *testing.T) {
	dir := t.TempDir()
	folder, want := checkpointed(t, dir)
	must(t, PublishCheckpoint(folder, want))
	must(t, folder.Publish("chk-11-_metadata.draft-X", nil))
	_, got, err := Locate(blob.Open, dir)
	must(t, err)
	want.Vertices["out"] = plan.PendingOutputShape()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	must(t, os.Truncate(folder.Locate("chk-10-_metadata"), 30))
	wantRefused(t, dir, "chk-10-_metadata is cut short")

	must(t, Sweep(folder, 10, want.Manifest.Parts))
	if names, _ := folder.List(); slices.Contains(names, "chk-9-_metadata") || !slices.Contains(names, "chk-10-_metadata") {
		t.Errorf("the sweep left %q", names)
	}
	must(t, folder.DeleteAll())
	if err := PublishCheckpoint(folder, want); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("publishing in a deleted folder: %v", err)
	}
}

func TestPastTheLimitOnlyLengthsAreVerified(t *testing.T) {
	folder, metadata := checkpointed(t, t.TempDir())
	verify := func(limit int64) error {
		return open(t, folder, metadata.Manifest.Parts...).verify(metadata.Manifest, limit)
	}
	blank := append([]byte(magic), make([]byte, 2*segmentSize)...)
	must(t, folder.Publish("chk-9-a", blank))
	if verify(0) != nil || verify(verifyLimit) == nil {
		t.Errorf("with wrong bytes, got %v past the limit and %v within it", verify(0), verify(verifyLimit))
	}
	must(t, folder.Publish("chk-9-a", blank[:len(blank)-1]))
	if err := verify(0); !errors.Is(err, ErrDamaged) {
		t.Errorf("with a short file: %v", err)
	}
}

func TestAPathWithoutOneSavepointIsExplained(t *testing.T) {
	root := t.TempDir()
	wantRefused(t, root, root+" does not exist or is empty")
	exported(t, filepath.Join(root, "one"))
	checkpointed(t, filepath.Join(root, "two"))
	wantRefused(t, root, filepath.Join(root, "one"), filepath.Join(root, "two"))
	wantRefused(t, filepath.Join(root, "one", "state-10"), "state-10", "give the folder of a savepoint")
	must(t, blob.Open(root).Publish("_metadata", append([]byte(flinkMagic), make([]byte, 20)...)))
	wantRefused(t, root, "_metadata was written by Flink")
}

func TestAnOldRunDoesNotHideTheSavepointsBesideIt(t *testing.T) {
	root := t.TempDir()
	run, savepoints := filepath.Join(root, "run"), filepath.Join(root, SavepointsFolder)
	wantFound := func(want string) {
		t.Helper()
		if dir, _, err := Locate(blob.Open, root); err != nil || dir != want {
			t.Fatalf("got %q (%v), want %s", dir, err, want)
		}
	}
	checkpointed(t, run)
	must(t, os.WriteFile(savepoints, nil, 0o600))
	wantRefused(t, root, "cannot look for savepoints in "+savepoints)
	must(t, os.Remove(savepoints))
	must(t, blob.Open(savepoints).Prepare())
	wantFound(run)

	first, second := filepath.Join(savepoints, "first"), filepath.Join(savepoints, "second")
	exported(t, first)
	wantRefused(t, root, "holds 2 ", run, first)
	must(t, os.RemoveAll(run))
	wantFound(first)
	exported(t, second)
	wantRefused(t, root, "holds 2 ", first, second)
}

func TestAnExportThatFailsLeavesNothingAndHarmsNothing(t *testing.T) {
	folder, metadata := checkpointed(t, t.TempDir())
	taken := t.TempDir()
	must(t, blob.Open(taken).Publish("state-10", []byte("left by a crash")))
	must(t, Export(folder, metadata, blob.Open(taken)))
	if err := Export(folder, metadata, blob.Open(taken)); !errors.Is(err, fs.ErrExist) {
		t.Errorf("exporting twice: %v", err)
	}
	_, _, err := Locate(blob.Open, taken)
	must(t, err)

	must(t, os.Truncate(folder.Locate("chk-9-a"), segmentSize))
	parent := blob.Open(t.TempDir())
	must(t, parent.Publish("notes", nil))
	for _, to := range []blob.Folder{blob.Open(parent.Locate("new")), parent} {
		err := Export(folder, metadata, to)
		if left, _ := parent.List(); !errors.Is(err, ErrDamaged) || !slices.Equal(left, []string{"notes"}) {
			t.Errorf("got %v, which left %q", err, left)
		}
	}
}

func TestASinkWithAShapeKeepsItWhileItHasPendingOutput(t *testing.T) {
	dir := t.TempDir()
	folder, metadata := checkpointed(t, dir)
	custom := plan.StateShape{"operator": "custom sink"}
	metadata.Vertices["out"], metadata.Manifest.Checkpoint = custom, 11
	must(t, PublishCheckpoint(folder, metadata))
	if _, found, err := Locate(blob.Open, dir); err != nil || !cmp.Equal(found.Vertices["out"], custom) {
		t.Errorf("the sink's shape is %v (%v)", found.Vertices["out"], err)
	}
}
