package snapshot

import (
	"bytes"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t rapid.TB, folder blob.Folder, parts ...protocol.Part) *Checkpoint {
	t.Helper()
	checkpoint, err := Open(folder, &protocol.Manifest{Parts: parts})
	must(t, err)
	return checkpoint
}

func write(t rapid.TB, w *Writer, id protocol.CheckpointID, states ...State) protocol.Part {
	t.Helper()
	part, err := w.Write(protocol.Barrier{Checkpoint: id}, states)
	must(t, err)
	return part
}

const segmentSize = 1000

// logOf returns a key group whose segments all differ.
func logOf(group int, sequences ...uint64) KeyGroup {
	log := KeyGroup{Group: group}
	for _, sequence := range sequences {
		log.Segments = append(log.Segments, Segment{sequence, bytes.Repeat([]byte{byte(group), byte(sequence)}, segmentSize/2)})
	}
	return log
}

func keyed(logs ...KeyGroup) State { return State{Vertex: "top", KeyGroups: logs} }

func wantLog(t rapid.TB, checkpoint *Checkpoint, want KeyGroup) {
	t.Helper()
	got, err := checkpoint.KeyGroup("top", want.Group)
	must(t, err)
	same := func(a, b Segment) bool { return a.Sequence == b.Sequence && bytes.Equal(a.Data, b.Data) }
	if !slices.EqualFunc(got.Segments, want.Segments, same) {
		t.Fatalf("key group %d differs:\n%s", want.Group, cmp.Diff(want, got))
	}
}

func TestAnIncrementIsRelativeToTheLastConfirmedCheckpoint(t *testing.T) {
	folder := blob.Open(t.TempDir())
	w := NewWriter(open(t, folder), "a")
	expect := func(id protocol.CheckpointID, log KeyGroup, newSegments int64, files ...string) protocol.Part {
		t.Helper()
		part := write(t, w, id, keyed(log))
		if written := part.WrittenBytes - part.Index.Length; written != newSegments*segmentSize || !slices.Equal(part.Files, files) {
			t.Errorf("checkpoint %d wrote %d bytes and needs %q, want %d segments and %q", id, written, part.Files, newSegments, files)
		}
		if state := part.StateBytes - part.Index.Length; state != int64(len(log.Segments))*segmentSize {
			t.Errorf("checkpoint %d counts %d bytes of state", id, state)
		}
		wantLog(t, open(t, folder, part), log)
		return part
	}
	expect(1, logOf(0, 1), 1, "chk-1-a")
	expect(2, logOf(0, 1, 2), 2, "chk-2-a")
	if w.Confirm(1) || w.Confirm(3) || !w.Confirm(2) || w.Confirm(2) {
		t.Error("only the last part written can be confirmed, and only once")
	}
	expect(3, logOf(0, 1, 2, 3), 1, "chk-2-a", "chk-3-a")
	fourth := expect(4, logOf(0, 1, 2, 3, 4), 2, "chk-2-a", "chk-4-a")

	w = NewWriter(open(t, folder, fourth), "b")
	expect(5, logOf(0, 3, 5), 1, "chk-4-a", "chk-5-b")
}

func TestAPartThatFailedCannotBeConfirmed(t *testing.T) {
	w := NewWriter(open(t, blob.Open(t.TempDir()+"/missing")), "a")
	if _, err := w.Write(protocol.Barrier{Checkpoint: 1}, nil); err == nil || w.Confirm(1) {
		t.Errorf("a write to a missing folder gave %v, or was confirmed", err)
	}
}

func TestPartsAreJoinedByVertex(t *testing.T) {
	folder := blob.Open(t.TempDir())
	splits := []Split{{ID: "x", Position: []byte{0, 255}, Watermark: 1<<62 + 1}, {ID: "y", Finished: true}, {ID: "z", Watermark: -1 << 63}}
	commits := [][]byte{{1}, make([]byte, maxCommitInIndex+1), {3}}
	checkpoint := open(t, folder,
		write(t, NewWriter(open(t, folder), "a"), 1,
			keyed(logOf(0, 1, 2)), keyed(logOf(2, 1)), State{Vertex: "other", KeyGroups: []KeyGroup{logOf(1, 9)}},
			State{Vertex: "in", Splits: splits[:1]}, State{Vertex: "in", Splits: splits[1:2]}, State{Vertex: "out", Commits: commits[:2]}),
		write(t, NewWriter(open(t, folder), "b"), 1,
			keyed(logOf(1, 5)), State{Vertex: "in", Splits: splits[2:]}, State{Vertex: "out", Commits: commits[2:]}))

	indexBytes := checkpoint.BytesRead
	if indexBytes > maxCommitInIndex {
		t.Errorf("opening read %d bytes, and so the long commit", indexBytes)
	}
	for _, log := range []KeyGroup{logOf(0, 1, 2), logOf(1, 5), logOf(3)} {
		wantLog(t, checkpoint, log)
	}
	if read := checkpoint.BytesRead - indexBytes; read != 3*segmentSize {
		t.Errorf("fetching three segments read %d bytes", read)
	}
	if diff := cmp.Diff(splits, checkpoint.Splits("in")) + cmp.Diff(commits, commitsOf(t, checkpoint, "out")); diff != "" {
		t.Error(diff)
	}
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	flip := func(at func(size int) int) func([]byte, *protocol.Part) []byte {
		return func(file []byte, _ *protocol.Part) []byte {
			file[at(len(file))] ^= 1
			return file
		}
	}
	replaceIndex := func(index string) func([]byte, *protocol.Part) []byte {
		return func(file []byte, part *protocol.Part) []byte {
			part.Index.Length, part.Index.CRC = int64(len(index)), crc32.Checksum([]byte(index), castagnoli)
			return append(file[:part.Index.Offset], index...)
		}
	}
	for name, test := range map[string]struct {
		file string
		// spoil returns nil to delete the file.
		spoil func([]byte, *protocol.Part) []byte
		want  string
	}{
		"cut index":       {"chk-2-a", func(file []byte, _ *protocol.Part) []byte { return file[:len(file)-1] }, "is cut short"},
		"cut segment":     {"chk-1-a", func(file []byte, _ *protocol.Part) []byte { return file[:segmentSize] }, "is cut short"},
		"flipped index":   {"chk-2-a", flip(func(size int) int { return size - 2 }), "fails its checksum"},
		"flipped segment": {"chk-1-a", flip(func(int) int { return 100 }), "fails its checksum at byte 8"},
		"missing index":   {"chk-2-a", func([]byte, *protocol.Part) []byte { return nil }, "is missing"},
		"missing segment": {"chk-1-a", func([]byte, *protocol.Part) []byte { return nil }, "is missing"},
		"newer version":   {"chk-2-a", replaceIndex(`{"vertices": [], "version": 2}`), "has format version 2"},
		"malformed index": {"chk-2-a", replaceIndex(`{"version": 1`), "has a malformed index"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := blob.Open(t.TempDir())
			w := NewWriter(open(t, folder), "a")
			write(t, w, 1, keyed(logOf(0, 1)))
			w.Confirm(1)
			part := write(t, w, 2, keyed(logOf(0, 1, 2)))

			path := folder.Locate(test.file)
			contents, err := os.ReadFile(path)
			must(t, errors.Join(err, os.Remove(path)))
			if contents = test.spoil(contents, &part); contents != nil {
				must(t, os.WriteFile(path, contents, 0o644))
			}

			checkpoint, err := Open(folder, &protocol.Manifest{Parts: []protocol.Part{part}})
			if err == nil {
				_, err = checkpoint.KeyGroup("top", 0)
			}
			if err == nil || !strings.Contains(err.Error(), path+" "+test.want) {
				t.Fatalf("got %v, want %s %s", err, path, test.want)
			}
			// A missing file may be a missing mount, which a restart elsewhere gets round.
			if errors.Is(err, ErrDamaged) != (contents != nil) {
				t.Errorf("%v is ErrDamaged: %t", err, errors.Is(err, ErrDamaged))
			}
		})
	}
}

func commitsOf(t *testing.T, checkpoint *Checkpoint, vertex string) [][]byte {
	t.Helper()
	commits, err := checkpoint.Commits(vertex)
	if err != nil {
		t.Fatal(err)
	}
	return commits
}
