package state

const (
	// maxSegments bounds a group's chain of increments, and so the files that it keeps alive.
	maxSegments = 16
	// garbageAllowance keeps tiny groups from being compacted at every write.
	garbageAllowance = 512
	// largeGarbage is how much a group must have before memory counts for more than the cost of compacting it.
	largeGarbage = 512 << 10
	// maxReusedTail bounds the memory that a group keeps, until the next barrier, for records that have gone.
	maxReusedTail = 1 << 20
)

// wasteful lets a small group hold as much garbage as it has live bytes, and a large one from a fifth to a half.
// The share differs between groups, so that they fall due in turn and are not all at their largest together.
func (g *Group) wasteful() bool {
	garbage := g.total - g.live
	return garbage > g.live+garbageAllowance || garbage > largeGarbage && 50*garbage > g.live*(10+g.id%16)
}

// overdue says that the group has waited for compaction for as long as it may.
func (g *Group) overdue() bool {
	return g.total > 3*g.live+garbageAllowance || len(g.segments) > 2*maxSegments
}

func (g *Group) untidy() bool { return g.wasteful() || len(g.segments) > maxSegments }

// compact merges the newest segments into a new tail, and returns how many bytes it went through.
func (g *Group) compact(scratch *[]byte) int {
	if !g.untidy() {
		return 0
	}
	if from, size := g.chooseSuffix(); from > 0 {
		g.mergeFrom(from, size)
		return size
	}
	g.trim()
	g.rewrite(scratch)
	return g.live + len(g.index.entries)
}

// rewrite replaces the whole log. It goes by the index, so garbage costs it nothing.
func (g *Group) rewrite(scratch *[]byte) {
	// Where records come and go between barriers, a new tail would have to grow to the same size again. Nothing else has seen this one.
	tail := g.segments[len(g.segments)-1].Data
	if g.hasTail && cap(tail) >= withRoom(g.live) && cap(tail) <= maxReusedTail {
		*scratch = g.moveLive((*scratch)[:0])
		g.replaceFrom(0, g.total, append(tail[:0], *scratch...))
	} else {
		g.replaceFrom(0, g.total, g.moveLive(make([]byte, 0, withRoom(g.live))))
	}
}

// moveLive copies the live records into what is to be the only segment, and points the index there.
func (g *Group) moveLive(merged []byte) []byte {
	for i := 0; len(merged) < g.live; i++ {
		if e := g.index.entries[i]; !e.empty() {
			r := g.recordAt(e)
			g.index.entries[i] = entry{hash: e.hash, segment: 1, offset: uint32(len(merged))}
			merged = append(merged, r[:r.size()]...)
		}
	}
	return merged
}

// withRoom is the capacity of a merged segment. The next write must not have to copy it all again.
func withRoom(size int) int { return size + min(size/8, maxTailGuess) }

// mergeFrom leaves the older segments in their places, and so the index entries that point into them.
func (g *Group) mergeFrom(from, size int) {
	merged := make([]byte, 0, withRoom(min(size, g.live)))
	// The index is changed afterwards, since finding a key reads the old segments through it.
	type move struct{ at, offset uint32 }
	var moves []move
	for i := from; i < len(g.segments); i++ {
		for data, offset := g.segments[i].Data, 0; offset < len(data); {
			r := record(data[offset:])
			key := r.key()
			at, current := g.find(&key, key.hash())
			switch {
			case current != nil && &current[0] == &r[0]:
				moves = append(moves, move{at: at, offset: uint32(len(merged))})
				merged = append(merged, r[:r.size()]...)
			case current == nil && r.isTombstone(): // It may hide a record of an older segment.
				merged = appendRecord(merged, &key, 0, tombstone)
			}
			offset += r.size()
		}
	}
	g.replaceFrom(from, size, merged)
	for _, m := range moves {
		e := &g.index.entries[m.at]
		e.segment, e.offset = uint32(from+1), m.offset
	}
}

// replaceFrom puts a merged segment in the place of the newest ones, which have so many bytes.
func (g *Group) replaceFrom(from, size int, merged []byte) {
	clear(g.segments[from:])
	g.segments, g.hasTail, g.total = g.segments[:from], false, g.total-size+len(merged)
	if len(merged) > 0 {
		g.openTail(merged)
	} else {
		g.spare = merged
	}
}

// chooseSuffix takes the whole log if it is mostly garbage. Otherwise it stops at a segment much
// larger than all the newer ones together, so that cold state is seldom written again.
func (g *Group) chooseSuffix() (from, size int) {
	if g.wasteful() {
		return 0, g.total
	}
	for from = len(g.segments); from > 0; from-- {
		older := len(g.segments[from-1].Data)
		if from < maxSegments && older > 2*size {
			break
		}
		size += older
	}
	return from, size
}
