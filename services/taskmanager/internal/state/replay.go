package state

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/snapshot"
)

// NewGroup returns an empty key group.
func NewGroup(id int) *Group { return &Group{id: id} }

// Segment returns the bytes of a sealed segment, or nil if the group does not have it.
func (g *Group) Segment(sequence uint64) []byte {
	for _, segment := range g.segments {
		if segment.Sequence == sequence {
			return segment.Data
		}
	}
	return nil
}

// Follow brings a sealed group that no store has up to a later log of its own, replaying only the segments that are new.
// After an error the group is of no use.
func (g *Group) Follow(log []snapshot.Segment) error {
	shared := 0
	for shared < min(len(log), len(g.segments)) && log[shared].Sequence == g.segments[shared].Sequence {
		shared++
	}
	g.truncate(shared)
	for _, segment := range log[shared:] {
		if err := g.replay(segment); err != nil {
			return fmt.Errorf("%w: key group %d %w", snapshot.ErrDamaged, g.id, err)
		}
	}
	for clock := EventTime; clock < clocks; clock++ {
		if g.hasStaleTimers(clock) {
			g.rebuildTimers(clock)
		}
	}
	return nil
}

// truncate drops the segments that compaction has replaced. The records that they overrode stay
// out of the index: compaction keeps, for each such key, a newer record or a tombstone.
func (g *Group) truncate(kept int) {
	if kept == 0 {
		*g = Group{id: g.id}
		return
	}
	for _, segment := range g.segments[kept:] {
		for rest := record(segment.Data); len(rest) > 0; rest = rest[rest.size():] {
			key := rest.key()
			if at, current := g.find(&key, key.hash()); current != nil && &current[0] == &rest[0] {
				g.forget(at, current)
			}
		}
		g.total -= len(segment.Data)
	}
	g.segments = slices.Delete(g.segments, kept, len(g.segments))
}

func (g *Group) replay(segment snapshot.Segment) error {
	g.segments, g.lastSequence, g.total = append(g.segments, segment), segment.Sequence, g.total+len(segment.Data)
	for offset := 0; offset < len(segment.Data); {
		r := record(segment.Data[offset:])
		if !r.intact() {
			return fmt.Errorf("has a malformed record at byte %d of segment %d", offset, segment.Sequence)
		}
		key := r.key()
		hash := key.hash()
		if at, old := g.find(&key, hash); old != nil {
			g.forget(at, old)
		}
		if !r.isTombstone() {
			g.index.insert(entry{hash: hash, segment: uint32(len(g.segments)), offset: uint32(offset)})
			g.live += r.size()
			if g.count(r.clock(), 1); r.clock() != NoClock {
				g.timers[r.clock()].heap.push(timer{due: r.due(), id: hash})
			}
		}
		offset += r.size()
	}
	return nil
}
