package snapshot

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/protocol"
)

// Export copies a stored checkpoint into a savepoint: one file of state, and then its metadata.
// Pending commits are left out, so the checkpoint's output must have been committed.
//
// On an error it leaves nothing. That error is fs.ErrExist if to holds a savepoint already.
func Export(from blob.Folder, metadata Metadata, to blob.Folder) error {
	names, err := to.List()
	if err != nil {
		return exportError(to, err)
	}
	if slices.Contains(names, metadataName) {
		return fmt.Errorf("%s: %w; give each savepoint a folder of its own", to.Locate(metadataName), fs.ErrExist)
	}
	checkpoint, err := Open(from, &metadata.Manifest)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("state-%d", metadata.Manifest.Checkpoint)
	if err := checkpoint.export(metadata, to, name); err != nil {
		discardExport(to, name)
		if errors.Is(err, ErrDamaged) {
			return err
		}
		return exportError(to, err)
	}
	return nil
}

func exportError(to blob.Folder, err error) error {
	if blobpath.IsS3(to.Locate("")) || errors.Is(err, confine.ErrOutside) {
		return err // It names the place, and has a remedy of its own.
	}
	return fmt.Errorf("cannot write the savepoint %s: %w; choose a folder that the dispatcher can write to", to.Locate(""), err)
}

// discardExport does what it can: whatever stays has no metadata, and so is no savepoint.
func discardExport(to blob.Folder, stateFile string) {
	if to.Delete(metadataName) != nil || to.Delete(stateFile) != nil {
		return
	}
	if others, err := to.List(); err == nil && len(others) == 0 {
		_ = to.DeleteAll()
	}
}

func (c *Checkpoint) export(metadata Metadata, to blob.Folder, name string) error {
	if err := to.Prepare(); err != nil {
		return err
	}
	if err := to.Delete(name); err != nil { // An interrupted export may have left it.
		return err
	}
	part := protocol.Part{Files: []string{name}, Counts: c.index.counts(), KeyedBytes: c.index.keyedBytes()}
	err := to.Put(name, func(file io.Writer) error {
		out := newPartFile(name, file)
		contents, err := c.copySegments(out)
		if err == nil {
			part.Index, err = out.appendIndex(contents)
		}
		return err
	})
	if err != nil {
		return err
	}
	part.WrittenBytes = part.Index.Offset + part.Index.Length - int64(len(magic))
	part.StateBytes = part.WrittenBytes
	metadata.Manifest.Parts = []protocol.Part{part}
	return publish(to, metadataName, metadata)
}

// copySegments returns the index of the copy.
func (c *Checkpoint) copySegments(out *partFile) (*index, error) {
	contents, ids := newIndex(), slices.Sorted(maps.Keys(c.index.Vertices))
	for _, id := range ids {
		for _, segment := range c.index.vertex(id).segments() {
			c.expect(segment.Extent)
		}
	}
	for _, id := range ids {
		from, into := c.index.vertex(id), contents.vertex(id)
		into.Splits, into.HighWater, into.Counts = from.Splits, from.HighWater, from.Counts
		for group, segment := range from.segments() {
			data, err := c.read(segment.Extent)
			if err != nil {
				return nil, err
			}
			if segment.Extent = out.append(data); out.err != nil {
				return nil, out.err
			}
			into.KeyGroups[group] = append(into.KeyGroups[group], segment)
		}
	}
	return contents, nil
}
