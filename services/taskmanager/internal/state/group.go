package state

import (
	"bytes"
	"math"
	"slices"

	"github.com/neap-stream/neap/internal/snapshot"
)

// maxTailGuess bounds the room that a new tail starts with, and so what a barrier copies to give it back.
const maxTailGuess = 128 << 10

// Group is one key group, with its index and timers. A later record of a key overrides an earlier one.
type Group struct {
	id       int
	index    index
	timers   [clocks]timers
	segments []snapshot.Segment
	// hasTail says that the last segment is not sealed.
	hasTail      bool
	lastSequence uint64
	// lastTail is the size that the next tail will probably reach.
	lastTail int
	// spare is empty, and has memory for the next tail until a barrier comes.
	spare []byte
	// total is the size of the log, and live of the records that the index points to.
	total, live int
	queued      bool
}

// find returns a key's place in the index and its record, which is nil if the key is absent.
func (g *Group) find(key *Key, hash uint32) (uint32, record) {
	if g.index.count == 0 {
		return 0, nil
	}
	mask := g.index.mask()
	for at := hash & mask; ; at = (at + 1) & mask {
		e := g.index.entries[at]
		if e.empty() {
			return 0, nil
		}
		if e.hash == hash {
			if r := g.recordAt(e); r.has(key) {
				return at, r
			}
		}
	}
}

func (g *Group) recordAt(e entry) record { return g.segments[e.segment-1].Data[e.offset:] }

func (g *Group) forget(at uint32, old record) {
	g.live -= old.size()
	g.count(old.clock(), -1)
	g.index.removeAt(at)
}

func (g *Group) inTail(at uint32) bool {
	return g.hasTail && int(g.index.entries[at].segment) == len(g.segments)
}

func (g *Group) append(key *Key, hash uint32, room int, length uint32) entry {
	if !g.hasTail {
		g.openTail(slices.Grow(g.spare, g.lastTail))
	}
	tail := &g.segments[len(g.segments)-1]
	offset := len(tail.Data)
	if uint64(offset+recordSize(key, room)) >= math.MaxUint32 {
		panic("state: a key group has outgrown 4 GiB; raise the vertex's max-parallelism, or keep less per key")
	}
	tail.Data = appendRecord(tail.Data, key, room, length)
	g.total += len(tail.Data) - offset
	return entry{hash: hash, segment: uint32(len(g.segments)), offset: uint32(offset)}
}

func (g *Group) openTail(data []byte) {
	g.lastSequence++
	g.segments, g.hasTail, g.spare = append(g.segments, snapshot.Segment{Sequence: g.lastSequence, Data: data}), true, nil
}

func (g *Group) sealedSize() int {
	if g.hasTail {
		return g.total - len(g.segments[len(g.segments)-1].Data)
	}
	return g.total
}

// trim gives back the room that has not been used since the last call. So a group that fills and empties with each window keeps its size.
func (g *Group) trim() {
	for clock := range g.timers {
		g.timers[clock].heap.trim(g.index.peak)
	}
	g.index.trim()
}

func (g *Group) dropSpareMemory() {
	if g.spare = nil; g.index.count == 0 && len(g.index.entries) > smallestIndex {
		g.index.peak = 0
		g.trim()
		g.index.rebuild(smallestIndex)
	}
}

func (g *Group) seal() []snapshot.Segment {
	if g.hasTail {
		tail := &g.segments[len(g.segments)-1]
		if g.lastTail = min(len(tail.Data), maxTailGuess); cap(tail.Data) > 2*len(tail.Data)+garbageAllowance {
			tail.Data = bytes.Clone(tail.Data)
		}
	}
	g.hasTail = false
	return slices.Clone(g.segments)
}
