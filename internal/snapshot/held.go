package snapshot

import (
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
)

// Held is the segments of one checkpoint that a taskmanager has in memory. It never changes, and nil holds nothing.
type Held struct {
	// Sequence numbers come again after a rollback, and extents never do.
	segments map[protocol.Extent][]byte
	newest   map[groupName]uint64
}

type groupName struct {
	vertex string
	group  int
}

// Hold pairs the checkpoint's extents with the segments of states that were taken at its barrier, or restored from it.
func (c *Checkpoint) Hold(states []State) *Held { return hold(c.index, states) }

// Hold is Checkpoint.Hold for the part that Write has just made of the states.
func (w *Writer) Hold(written protocol.CheckpointID, states []State) *Held {
	return hold(w.written[written], states)
}

func hold(contents *index, states []State) *Held {
	h := &Held{segments: map[protocol.Extent][]byte{}, newest: map[groupName]uint64{}}
	for _, state := range states {
		for _, group := range state.KeyGroups {
			for _, stored := range contents.log(state.Vertex, group.Group) {
				if i := slices.IndexFunc(group.Segments, func(s Segment) bool { return s.Sequence == stored.Sequence }); i >= 0 {
					h.segments[stored.Extent], h.newest[groupName{state.Vertex, group.Group}] = group.Segments[i].Data, stored.Sequence
				}
			}
		}
	}
	return h
}

// Segment returns the bytes of an extent, or nil.
func (h *Held) Segment(extent protocol.Extent) []byte {
	if h == nil {
		return nil
	}
	return h.segments[extent]
}

// Without returns a later log of the same deployment, with no data for the segments that the checkpoint has.
func (h *Held) Without(vertex string, log KeyGroup) KeyGroup {
	if h == nil {
		return log
	}
	newest, segments := h.newest[groupName{vertex, log.Group}], slices.Clone(log.Segments)
	for i := range segments {
		if segments[i].Sequence <= newest {
			segments[i].Data = nil
		}
	}
	return KeyGroup{Group: log.Group, Segments: segments}
}
