package state

// probe is where a key's record probably is.
type probe struct {
	group *Group
	hash  uint32
	entry entry
}

const (
	// smallestPrefetched is the size of a group's index below which the state is likely to be cached anyway.
	smallestPrefetched = 64
	cacheLine          = 64
	// Timers are prefetched by whole groups until there are enough, but no more than a cache holds.
	enoughDueProbes = 512
	mostDueProbes   = 8192
)

// Prefetch brings the records of a batch's keys into the processor's cache. It changes only how long finding them takes.
//
// A look-up waits for memory twice, for the index and then for the record, and the next row cannot
// start before it has ended. Touching the same places in tight loops lets those waits overlap.
func (s *Store) Prefetch(keys []Key) {
	probes := s.probes[:0]
	for i := range keys {
		if g := s.groupOf(&keys[i]); len(g.index.entries) >= smallestPrefetched {
			probes = append(probes, probe{group: g, hash: keys[i].hash()})
		}
	}
	s.touch(probes)
}

// prefetchDue does the same for the records that are due by a time in the group whose timer is first, and in some of the others.
func (s *Store) prefetchDue(clock Clock, until int64) {
	probes := s.probes[:0]
	s.timers[clock].visitDue(0, until, func(listed timer) bool {
		g := s.groups[listed.id]
		if own := &g.timers[clock]; own.prefetched != until {
			own.prefetched = until
			own.heap.visitDue(0, until, func(t timer) bool {
				probes = append(probes, probe{group: g, hash: t.id})
				return len(probes) < mostDueProbes
			})
		}
		return len(probes) < enoughDueProbes
	})
	s.touch(probes)
}

// visitDue goes through the timers, from a place down, that are due by a time, until visit returns false.
func (h timerHeap) visitDue(at int, until int64, visit func(timer) bool) bool {
	return at >= len(h) || h[at].due > until || visit(h[at]) && h.visitDue(2*at+1, until, visit) && h.visitDue(2*at+2, until, visit)
}

func (s *Store) touch(probes []probe) {
	for i := range probes {
		p := &probes[i]
		p.entry = p.group.index.entries[p.hash&p.group.index.mask()]
	}
	for i := range probes {
		p := &probes[i]
		for at, mask := p.hash+1, p.group.index.mask(); p.entry.hash != p.hash && !p.entry.empty(); at++ {
			p.entry = p.group.index.entries[at&mask]
		}
	}
	var touched byte
	for i := range probes {
		if p := &probes[i]; !p.entry.empty() {
			r := p.group.recordAt(p.entry)
			touched += r[0] + r[min(cacheLine, len(r)-1)]
		}
	}
	s.probes, s.touched = probes, touched
}
