package state

// index is an open-addressed hash table of record locations. The keys themselves stay in the log.
type index struct {
	// entries has a power-of-two length, and is at most three quarters full.
	entries []entry
	// peak is the highest count since the last trim.
	count, peak int
}

type entry struct {
	hash uint32
	// segment counts from 1, so that the zero entry is an empty one.
	segment uint32
	offset  uint32
}

// An index that has grown to keptIndex is not trimmed, so that a few records can come and go without allocating.
const smallestIndex, keptIndex = 8, 128

func (e entry) empty() bool { return e.segment == 0 }

func (x *index) mask() uint32 { return uint32(len(x.entries) - 1) }

// insert returns the place of the entry.
func (x *index) insert(e entry) uint32 {
	if x.count++; 4*x.count > 3*len(x.entries) {
		x.rebuild(max(smallestIndex, 2*len(x.entries)))
	}
	x.peak = max(x.peak, x.count)
	return x.place(e)
}

func (x *index) trim() {
	size := len(x.entries)
	for size > keptIndex && 8*x.peak < size {
		size /= 2
	}
	if x.peak = x.count; size < len(x.entries) {
		x.rebuild(size)
	}
}

func (x *index) place(e entry) uint32 {
	at := e.hash & x.mask()
	for !x.entries[at].empty() {
		at = (at + 1) & x.mask()
	}
	x.entries[at] = e
	return at
}

func (x *index) rebuild(size int) {
	old := x.entries
	x.entries = make([]entry, size)
	for _, e := range old {
		if !e.empty() {
			x.place(e)
		}
	}
}

// removeAt shifts later entries back into the hole, so that lookups need no tombstones.
func (x *index) removeAt(hole uint32) {
	mask := x.mask()
	for at := (hole + 1) & mask; !x.entries[at].empty(); at = (at + 1) & mask {
		if home := x.entries[at].hash & mask; (at-home)&mask >= (at-hole)&mask {
			x.entries[hole], hole = x.entries[at], at
		}
	}
	x.entries[hole] = entry{}
	x.count--
}
