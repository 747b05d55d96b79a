package snapshot

import (
	"encoding/json"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
)

// Writer writes one taskmanager's parts during one deployment. It belongs to one goroutine.
//
// A part refers only to its own file and to extents of the last checkpoint known
// to be stored. One that was merely written may be swept at any time.
type Writer struct {
	folder blob.Folder
	id     protocol.TaskManagerID

	base *index
	// written holds the indexes of the parts whose fate is not known yet.
	written map[protocol.CheckpointID]*index
}

// NewWriter returns a writer that builds on the checkpoint that was restored.
func NewWriter(restored *Checkpoint, id protocol.TaskManagerID) *Writer {
	return &Writer{folder: restored.folder, id: id, base: restored.index, written: map[protocol.CheckpointID]*index{}}
}

// NewFullWriter returns a writer that builds on nothing, so that its first part holds all the state.
func NewFullWriter(folder blob.Folder, id protocol.TaskManagerID) *Writer {
	return NewWriter(&Checkpoint{folder: folder, index: newIndex()}, id)
}

// Confirm notes that a checkpoint is stored, and reports whether this writer has a part in it
// that was not confirmed before.
func (w *Writer) Confirm(stored protocol.CheckpointID) bool {
	confirmed := w.written[stored]
	if confirmed == nil {
		return false
	}
	w.base = confirmed
	maps.DeleteFunc(w.written, func(id protocol.CheckpointID, _ *index) bool { return id <= stored })
	return true
}

// Write makes a durable part. The barrier's base must have been confirmed.
func (w *Writer) Write(barrier protocol.Barrier, states []State) (protocol.Part, error) {
	// Checkpoints are taken one at a time, so those since the base have failed.
	clear(w.written)

	name := fileName(barrier.Checkpoint, w.id)
	contents := newIndex()
	var part protocol.Part
	err := w.folder.Put(name, func(file io.Writer) (err error) {
		out := newPartFile(name, file)
		for _, state := range states {
			part.StateBytes += w.addState(out, contents.vertex(state.Vertex), state)
		}
		part.Index, err = out.appendIndex(contents)
		part.Files = slices.Sorted(maps.Keys(out.needs))
		return err
	})
	if err != nil {
		return protocol.Part{}, err
	}
	w.written[barrier.Checkpoint] = contents
	part.Counts, part.KeyedBytes = contents.counts(), contents.keyedBytes()
	part.StateBytes += part.Index.Length
	part.WrittenBytes = part.Index.Offset + part.Index.Length - int64(len(magic))
	return part, nil
}

func (w *Writer) addState(out *partFile, vertex *vertexIndex, state State) (size int64) {
	vertex.Splits = append(vertex.Splits, state.Splits...)
	for _, commit := range state.Commits {
		stored := storedCommit{Data: commit}
		if len(commit) > maxCommitInIndex {
			stored, size = storedCommit{Extent: new(out.append(commit))}, size+int64(len(commit))
		}
		vertex.Commits = append(vertex.Commits, stored)
	}
	vertex.merge(state.HighWater, state.Counts)
	for _, group := range state.KeyGroups {
		known := w.base.vertex(state.Vertex).KeyGroups[group.Group]
		for _, segment := range group.Segments {
			stored := storedSegment{Sequence: segment.Sequence}
			if i := slices.IndexFunc(known, func(s storedSegment) bool { return s.Sequence == segment.Sequence }); i >= 0 {
				stored = known[i]
				out.needs[stored.File] = true
			} else {
				stored.Extent = out.append(segment.Data)
			}
			vertex.KeyGroups[group.Group] = append(vertex.KeyGroups[group.Group], stored)
			size += stored.Length
		}
	}
	return size
}

// partFile keeps the first error, so that callers check once at the end.
type partFile struct {
	name  string
	file  io.Writer
	size  int64
	needs map[string]bool
	err   error
}

func newPartFile(name string, file io.Writer) *partFile {
	f := &partFile{name: name, file: file, needs: map[string]bool{}}
	f.append([]byte(magic))
	return f
}

// appendIndex ends the file.
func (f *partFile) appendIndex(contents *index) (protocol.Extent, error) {
	encoded, err := json.Marshal(contents)
	if err != nil {
		return protocol.Extent{}, err
	}
	extent := f.append(encoded)
	return extent, f.err
}

func (f *partFile) append(data []byte) protocol.Extent {
	extent := protocol.Extent{File: f.name, Offset: f.size, Length: int64(len(data)), CRC: crc32.Checksum(data, castagnoli)}
	if f.err == nil {
		_, f.err = f.file.Write(data)
	}
	f.size += extent.Length
	f.needs[f.name] = true
	return extent
}
