package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"sync"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/protocol"
)

// Checkpoint is a stored checkpoint, with the parts of all its taskmanagers put together.
// It belongs to one goroutine, except that several may fetch key groups while nothing else uses it.
type Checkpoint struct {
	folder blob.Folder
	index  *index
	// foreign is set if the folder is not the run's own.
	foreign bool
	// BytesRead is how much has been fetched so far.
	BytesRead int64
	counting  sync.Mutex
	ahead     readAhead
}

// Open reads a checkpoint's indexes. A nil manifest gives the empty checkpoint that a new job starts from.
func Open(folder blob.Folder, manifest *protocol.Manifest) (*Checkpoint, error) {
	return load(&Checkpoint{folder: folder, index: newIndex()}, manifest)
}

// OpenForeign is Open for a savepoint, or for another run's checkpoint. A missing file is then ErrDamaged.
func OpenForeign(folder blob.Folder, manifest *protocol.Manifest) (*Checkpoint, error) {
	return load(&Checkpoint{folder: folder, index: newIndex(), foreign: true}, manifest)
}

func load(c *Checkpoint, manifest *protocol.Manifest) (*Checkpoint, error) {
	if manifest == nil {
		return c, nil
	}
	for _, part := range manifest.Parts {
		c.expect(part.Index)
	}
	for _, part := range manifest.Parts {
		if err := c.addPart(part); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Checkpoint) addPart(part protocol.Part) error {
	encoded, err := c.read(part.Index)
	if err != nil {
		return err
	}
	var contents index
	err = json.Unmarshal(encoded, &contents)
	if contents.Version > FormatVersion {
		return damaged(c.folder, part.Index.File, tooNew(contents.Version))
	}
	if err != nil {
		return damaged(c.folder, part.Index.File, "has a malformed index: "+err.Error())
	}
	for id := range contents.Vertices {
		from, into := contents.vertex(id), c.index.vertex(id)
		maps.Copy(into.KeyGroups, from.KeyGroups)
		into.Splits = append(into.Splits, from.Splits...)
		into.Commits = append(into.Commits, from.Commits...)
		into.merge(from.HighWater, from.Counts)
	}
	return nil
}

// Drop forgets the state of some vertices, so that it is neither restored nor built on.
func (c *Checkpoint) Drop(dropped func(vertex string) bool) {
	maps.DeleteFunc(c.index.Vertices, func(id string, _ *vertexIndex) bool { return dropped(id) })
}

// Splits returns every split of a source.
func (c *Checkpoint) Splits(vertex string) []Split { return c.index.vertex(vertex).Splits }

// Commits fetches every commit that a sink had pending.
func (c *Checkpoint) Commits(vertex string) (commits [][]byte, err error) {
	for _, stored := range c.index.vertex(vertex).Commits {
		if stored.Extent != nil {
			if stored.Data, err = c.read(*stored.Extent); err != nil {
				return nil, err
			}
		}
		commits = append(commits, stored.Data)
	}
	return commits, nil
}

// HighWater returns the highest that any subtask of a vertex had, or nil.
func (c *Checkpoint) HighWater(vertex string) *HighWater { return c.index.vertex(vertex).HighWater }

// Counts returns the sum over a vertex's subtasks.
func (c *Checkpoint) Counts(vertex string) protocol.RowCounts { return c.index.vertex(vertex).Counts }

// KeyGroup fetches one key group's log.
func (c *Checkpoint) KeyGroup(vertex string, group int) (KeyGroup, error) {
	return c.KeyGroupWith(vertex, group, func(uint64, protocol.Extent) []byte { return nil })
}

// KeyGroupWith is KeyGroup, but fetches only the segments for which atHand returns nil.
func (c *Checkpoint) KeyGroupWith(vertex string, group int, atHand func(sequence uint64, extent protocol.Extent) []byte) (_ KeyGroup, err error) {
	loaded := KeyGroup{Group: group}
	for _, stored := range c.index.log(vertex, group) {
		data := atHand(stored.Sequence, stored.Extent)
		if data == nil {
			if data, err = c.read(stored.Extent); err != nil {
				return KeyGroup{}, err
			}
		}
		loaded.Segments = append(loaded.Segments, Segment{Sequence: stored.Sequence, Data: data})
	}
	return loaded, nil
}

func (c *Checkpoint) read(extent protocol.Extent) ([]byte, error) {
	data, err := c.take(extent)
	if err != nil {
		return nil, err
	}
	if crc32.Checksum(data, castagnoli) != extent.CRC {
		return nil, damaged(c.folder, extent.File, fmt.Sprintf("fails its checksum at byte %d%s", extent.Offset, putBack))
	}
	c.counting.Lock()
	defer c.counting.Unlock()
	c.BytesRead += extent.Length
	return data, nil
}

func (c *Checkpoint) fetch(file string, offset, length int64) ([]byte, error) {
	if !filepath.IsLocal(file) {
		return nil, damaged(c.folder, "", fmt.Sprintf("refers to %.200q, which is outside it; take the savepoint again", file))
	}
	data, err := c.folder.Read(file, offset, length)
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.foreign:
		return nil, damaged(c.folder, file,
			"is missing; the whole folder must stay at that path, for the dispatcher and every taskmanager, until the job has completed a checkpoint")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("checkpoint file %s is missing; every taskmanager must see the same checkpoint folder at that path",
			c.folder.Locate(file))
	case errors.Is(err, confine.ErrOutside):
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, damaged(c.folder, file, cutShort)
	case err != nil:
		return nil, fmt.Errorf("read the checkpoint: %w", err)
	}
	return data, nil
}

const (
	putBack  = "; put back a good copy of the file"
	cutShort = "is cut short" + putBack
)

func tooNew(version int) string {
	return fmt.Sprintf("has format version %d and this release reads up to %d; run the newer release", version, FormatVersion)
}

func damaged(folder blob.Folder, file, how string) error {
	return fmt.Errorf("%w: %s %s", ErrDamaged, folder.Locate(file), how)
}
