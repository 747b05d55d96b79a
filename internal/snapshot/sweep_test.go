package snapshot

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
)

// memoryFolder has what writing, reading and sweeping need, without a disk's syncs.
type memoryFolder struct {
	blob.Folder
	files map[string][]byte
}

func (f memoryFolder) Locate(name string) string { return name }
func (f memoryFolder) List() ([]string, error)   { return slices.Sorted(maps.Keys(f.files)), nil }

func (f memoryFolder) Put(name string, fill func(io.Writer) error) error {
	var contents bytes.Buffer
	err := fill(&contents)
	f.files[name] = contents.Bytes()
	return err
}

func (f memoryFolder) Read(name string, offset, length int64) ([]byte, error) {
	if f.files[name] == nil {
		return nil, fs.ErrNotExist
	}
	return f.files[name][offset : offset+length], nil
}

func (f memoryFolder) Delete(name string) error {
	delete(f.files, name)
	return nil
}

// history is a job with one key group on each of two taskmanagers.
type history struct {
	folder    memoryFolder
	keep      int
	lastID    protocol.CheckpointID
	retained  []stored
	writers   []*Writer
	sequences [2][]uint64
	// late holds work that may still happen: sweeps, and the writes of stopped deployments.
	late []func(*rapid.T)
}

type stored struct {
	id        protocol.CheckpointID
	parts     []protocol.Part
	sequences [2][]uint64
}

func (h *history) newest() stored { return h.retained[len(h.retained)-1] }

func (h *history) checkpoint(t *rapid.T) {
	h.lastID++
	taken := stored{id: h.lastID}
	for group, w := range h.writers {
		old := h.sequences[group]
		h.sequences[group] = append(slices.Clone(old[:len(old)-rapid.IntRange(0, len(old)).Draw(t, "merged")]), uint64(h.lastID))
		w.Confirm(h.newest().id)
		taken.parts = append(taken.parts, write(t, w, h.lastID, keyed(logOf(group, h.sequences[group]...))))
		// A sweep may fall between a write and the row that makes it count.
		h.catchUp(t)
	}
	if taken.sequences = h.sequences; rapid.Bool().Draw(t, "stored") {
		h.retained = append(h.retained, taken)
		h.retained = h.retained[max(0, len(h.retained)-h.keep):]
	}
	h.late = append(h.late, h.sweep())
}

func (h *history) sweep() func(*rapid.T) {
	below, parts := h.newest().id, []protocol.Part{}
	if h.lastID > below { // It has failed.
		below = h.lastID + 1
	}
	for _, checkpoint := range h.retained {
		parts = append(parts, checkpoint.parts...)
	}
	return func(t *rapid.T) { must(t, Sweep(h.folder, below, parts)) }
}

func (h *history) restart(t *rapid.T) {
	h.lastID++
	for group, w := range h.writers {
		id, log := h.lastID, logOf(group, h.sequences[group]...)
		h.late = append(h.late, func(t *rapid.T) { write(t, w, id, keyed(log)) })
	}
	h.writers, h.sequences = nil, h.newest().sequences
	for _, id := range rapid.Permutation([]protocol.TaskManagerID{"a", "b", "7-c"}).Draw(t, "hosts")[:2] {
		h.writers = append(h.writers, NewWriter(open(t, h.folder, h.newest().parts...), id))
	}
}

func (h *history) catchUp(t *rapid.T) {
	if i := rapid.IntRange(0, len(h.late)).Draw(t, "late"); i > 0 {
		h.late[len(h.late)-i](t)
	}
}

func (h *history) check(t *rapid.T) {
	for _, checkpoint := range h.retained {
		for group, sequences := range checkpoint.sequences {
			wantLog(t, open(t, h.folder, checkpoint.parts...), logOf(group, sequences...))
		}
	}
}

func TestSweepDeletesAllThatIsNotNeededAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := &history{
			folder: memoryFolder{files: map[string][]byte{"notes.txt": {1}}},
			keep:   rapid.IntRange(1, 3).Draw(t, "keep"), retained: []stored{{}},
		}
		h.restart(t)
		t.Repeat(map[string]func(*rapid.T){"checkpoint": h.checkpoint, "restart": h.restart, "catch up": h.catchUp, "": h.check})

		h.sweep()(t)
		h.check(t)
		if h.folder.files["notes.txt"] == nil {
			t.Fatal("a file that is no checkpoint's was swept")
		}
		for _, checkpoint := range h.retained {
			for _, part := range checkpoint.parts {
				maps.DeleteFunc(h.folder.files, func(name string, _ []byte) bool { return slices.Contains(part.Files, name) })
			}
		}
		for name := range h.folder.files {
			if id, ok := checkpointOf(name); ok && id < h.newest().id {
				t.Fatalf("%s was left behind", name)
			}
		}
	})
}

func TestASweepAfterAFailedCheckpointLeavesTheNewestMetadata(t *testing.T) {
	folder := memoryFolder{files: map[string][]byte{checkpointMetadataName(9): {1}, checkpointMetadataName(10): {1}}}
	must(t, Sweep(folder, 12, nil))
	if len(folder.files) != 1 || folder.files[checkpointMetadataName(10)] == nil {
		t.Errorf("the sweep has left %v", slices.Sorted(maps.Keys(folder.files)))
	}
}
