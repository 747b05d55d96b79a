// Package snapshot is the format of checkpoints and savepoints.
//
// Each taskmanager writes one file per checkpoint:
//
//	"NEAPCKPT" | the state segments not stored before, and long commits | a JSON index
//
// The index lists all that the taskmanager held, by vertex and key group or
// split, never by subtask. Older segments stay in older files. The file has no
// trailer: a [protocol.Part] in the checkpoint's row locates the index, and every
// extent carries a CRC-32C, so all that is read hangs on that row.
//
// A [Metadata] file repeats the row, for restoring without the database. A savepoint is
// a folder with one such file and one file of state, and refers to nothing outside itself.
package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
)

// FormatVersion covers the metadata, the index, the segments' records and the key hash.
const FormatVersion = 1

const magic = "NEAPCKPT"

// ErrDamaged marks a checkpoint that this release will never be able to read.
var ErrDamaged = errors.New("cannot restore the checkpoint")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// State is what some subtasks of one vertex hold at a barrier.
type State struct {
	Vertex    string
	KeyGroups []KeyGroup
	Splits    []Split
	// Commits is a sink's output that is prepared and not yet released, oldest first.
	Commits [][]byte
	// HighWater is nil for a vertex that has none.
	HighWater *HighWater
	// Counts is summed over the subtasks.
	Counts protocol.RowCounts
}

// HighWater holds the numbers that belong to a vertex as a whole. They only rise, so a checkpoint
// keeps the highest that any subtask had.
type HighWater struct {
	Watermark int64 `json:"watermark"`
	// Arrivals is a keyed vertex's.
	Arrivals int64 `json:"arrivals,omitempty"`
	// Furthest is a growing source's: the highest watermark of any split, forgotten ones included.
	Furthest int64 `json:"furthest,omitempty"`
}

// KeyGroup is one key group's log, oldest segment first.
type KeyGroup struct {
	Group    int
	Segments []Segment
}

// Segment is an immutable piece of a log. A key group never uses a sequence number twice.
type Segment struct {
	Sequence uint64
	Data     []byte
}

// Split is a source's progress through one split.
type Split struct {
	ID string `json:"id"`
	// Position is nil for a split that has not been opened.
	Position  []byte `json:"position,omitempty"`
	Watermark int64  `json:"watermark"`
	// Newest is the highest event time that has counted, or batch.BeginningOfTime.
	Newest int64 `json:"newest"`
	// Ahead is how many of the last rows were too far ahead to count, and EarliestAhead their lowest event time.
	Ahead         int   `json:"ahead,omitempty"`
	EarliestAhead int64 `json:"earliestAhead,omitempty"`
	Finished      bool  `json:"finished,omitempty"`
}

// NewSplit returns a split of which nothing has been read.
func NewSplit(id string) Split {
	return Split{ID: id, Watermark: batch.BeginningOfTime, Newest: batch.BeginningOfTime}
}

type index struct {
	Version  int                     `json:"version"`
	Vertices map[string]*vertexIndex `json:"vertices"`
}

type vertexIndex struct {
	KeyGroups map[int][]storedSegment `json:"keyGroups,omitempty"`
	Splits    []Split                 `json:"splits,omitempty"`
	Commits   []storedCommit          `json:"commits,omitempty"`
	HighWater *HighWater              `json:"highWater,omitempty"`
	Counts    protocol.RowCounts      `json:"counts,omitzero"`
}

// merge takes in some subtasks' share of what belongs to the whole vertex.
func (v *vertexIndex) merge(high *HighWater, counts protocol.RowCounts) {
	v.Counts = v.Counts.Plus(counts)
	if high == nil {
		return
	}
	own := cmp.Or(v.HighWater, high)
	v.HighWater = &HighWater{
		Watermark: max(own.Watermark, high.Watermark), Arrivals: max(own.Arrivals, high.Arrivals), Furthest: max(own.Furthest, high.Furthest),
	}
}

// segments yields each segment with its key group, in order.
func (v *vertexIndex) segments() iter.Seq2[int, storedSegment] {
	return func(yield func(int, storedSegment) bool) {
		for _, group := range slices.Sorted(maps.Keys(v.KeyGroups)) {
			for _, segment := range v.KeyGroups[group] {
				if !yield(group, segment) {
					return
				}
			}
		}
	}
}

func (x *index) vertex(id string) *vertexIndex {
	if x.Vertices[id] == nil {
		x.Vertices[id] = &vertexIndex{}
	}
	if x.Vertices[id].KeyGroups == nil {
		x.Vertices[id].KeyGroups = map[int][]storedSegment{}
	}
	return x.Vertices[id]
}

// log is safe for concurrent use, unlike vertex.
func (x *index) log(vertex string, group int) []storedSegment {
	if v := x.Vertices[vertex]; v != nil {
		return v.KeyGroups[group]
	}
	return nil
}

// counts leaves out the vertices that have counted nothing, and is nil if all have.
func (x *index) counts() (byVertex map[string]protocol.RowCounts) {
	for id, vertex := range x.Vertices {
		if vertex.Counts == (protocol.RowCounts{}) {
			continue
		}
		if byVertex == nil {
			byVertex = map[string]protocol.RowCounts{}
		}
		byVertex[id] = vertex.Counts
	}
	return byVertex
}

func newIndex() *index { return &index{Version: FormatVersion, Vertices: map[string]*vertexIndex{}} }

type storedSegment struct {
	Sequence uint64 `json:"sequence"`
	protocol.Extent
}

// storedCommit is in the index if it is short, so that only the one taskmanager that needs a sink's rows reads them.
type storedCommit struct {
	Data   []byte           `json:"data,omitempty"`
	Extent *protocol.Extent `json:"extent,omitempty"`
}

const maxCommitInIndex = 4 << 10

func fileName(checkpoint protocol.CheckpointID, writer protocol.TaskManagerID) string {
	return fmt.Sprintf("chk-%d-%s", checkpoint, writer)
}

func checkpointOf(file string) (checkpoint protocol.CheckpointID, ok bool) {
	_, err := fmt.Sscanf(file, "chk-%d-", &checkpoint)
	return checkpoint, err == nil
}

func (x *index) keyedBytes() (byVertex map[string]int64) {
	for id, vertex := range x.Vertices {
		for _, segment := range vertex.segments() {
			if byVertex == nil {
				byVertex = map[string]int64{}
			}
			byVertex[id] += segment.Length
		}
	}
	return byVertex
}
