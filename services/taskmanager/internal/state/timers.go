package state

import "slices"

// Clock is the kind of time that a timer runs on. Its numbers are part of the stored format.
type Clock uint8

// The clocks.
const (
	NoClock Clock = iota
	EventTime
	ProcessingTime
	clocks
)

// staleAllowance keeps small heaps from being rebuilt all the time.
const staleAllowance = 64

// timers is one key group's timers on one clock. The records are the truth, and the heap only a
// reminder: for each record with a timer, it holds that record's hash with a time that is no later.
// So deleting a record or putting its timer off leaves the heap alone, and nothing here is stored.
type timers struct {
	heap  timerHeap
	armed int
	// listed says that the store's heap of groups has this one under listedDue. Any other mention is stale.
	listed    bool
	listedDue int64
	// prefetched is the time up to which the records were last prefetched.
	prefetched int64
}

func (g *Group) count(clock Clock, change int) { g.timers[clock].armed += change }

func (s *Store) schedule(g *Group, clock Clock, t timer) {
	if g.timers[clock].heap.push(t); g.hasStaleTimers(clock) {
		g.rebuildTimers(clock)
	}
	s.list(g, clock)
}

// A rebuild goes through the whole index, so it waits for as many more pushes as pay for that.
func (g *Group) hasStaleTimers(clock Clock) bool {
	own := &g.timers[clock]
	return len(own.heap) > 2*own.armed+len(g.index.entries)/8+staleAllowance
}

func (g *Group) rebuildTimers(clock Clock) {
	own := &g.timers[clock]
	own.heap = own.heap[:0]
	for _, place := range g.index.entries {
		if place.empty() {
			continue
		}
		if r := g.recordAt(place); r.clock() == clock {
			own.heap.push(timer{due: r.due(), id: place.hash})
		}
	}
}

// list makes sure that the store looks at a group no later than its first timer.
func (s *Store) list(g *Group, clock Clock) {
	own, queue := &g.timers[clock], &s.timers[clock]
	if len(own.heap) == 0 || (own.listed && own.listedDue <= own.heap[0].due) {
		return
	}
	own.listed, own.listedDue = true, own.heap[0].due
	if queue.push(timer{due: own.listedDue, id: uint32(g.id)}); len(*queue) <= 2*len(s.groups)+staleAllowance {
		return
	}
	*queue = (*queue)[:0]
	for _, other := range s.groups {
		if other != nil && other.timers[clock].listed {
			queue.push(timer{due: other.timers[clock].listedDue, id: uint32(other.id)})
		}
	}
}

// NextDue returns a time before which no timer of a clock is due, or false if it has none.
func (s *Store) NextDue(clock Clock) (int64, bool) {
	if len(s.timers[clock]) == 0 {
		return 0, false
	}
	return s.timers[clock][0].due, true
}

// Due returns the record with the earliest timer of a clock, or nil if that is after a time.
// It returns the same record again unless the caller deletes it or changes its timer.
func (s *Store) Due(clock Clock, until int64) *Entry {
	for queue := &s.timers[clock]; len(*queue) > 0 && (*queue)[0].due <= until; {
		first := (*queue)[0]
		g := s.groups[first.id]
		own := &g.timers[clock]
		if !own.listed || own.listedDue != first.due {
			queue.pop()
			continue
		}
		if own.prefetched != until && len(g.index.entries) >= smallestPrefetched {
			s.prefetchDue(clock, until)
		}
		switch at, r := g.earliest(clock); {
		case r == nil:
			own.listed = false
			queue.pop()
		case r.due() > first.due:
			own.listedDue = r.due()
			queue.postponeFirst(r.due())
		default:
			r.readKey(&s.held)
			e := &s.entry
			e.store, e.group, e.key, e.hash, e.at, e.record = s, g, &s.held, g.index.entries[at].hash, at, r
			return e
		}
	}
	return nil
}

// earliest brings the top of a heap up to date, and returns its record and that one's place in the index.
func (g *Group) earliest(clock Clock) (uint32, record) {
	for heap := &g.timers[clock].heap; len(*heap) > 0; {
		switch at, r := g.earliestOfHash(clock, (*heap)[0].id); {
		case r == nil:
			heap.pop()
		case r.due() > (*heap)[0].due:
			heap.postponeFirst(r.due())
		default:
			return at, r
		}
	}
	return 0, nil
}

func (g *Group) earliestOfHash(clock Clock, hash uint32) (place uint32, earliest record) {
	mask := g.index.mask()
	for at := hash & mask; !g.index.entries[at].empty(); at = (at + 1) & mask {
		if e := g.index.entries[at]; e.hash == hash {
			if r := g.recordAt(e); r.clock() == clock && (earliest == nil || r.due() < earliest.due()) {
				place, earliest = at, r
			}
		}
	}
	return place, earliest
}

// timer's id is a record's hash or a group's number.
type timer struct {
	due int64
	id  uint32
}

// timerHeap is a binary heap by due. container/heap would allocate at every push.
type timerHeap []timer

func (h *timerHeap) push(t timer) {
	*h = append(*h, t)
	heap, at := *h, len(*h)-1
	for ; at > 0 && t.due < heap[(at-1)/2].due; at = (at - 1) / 2 {
		heap[at] = heap[(at-1)/2]
	}
	heap[at] = t
}

func (h *timerHeap) pop() {
	last := len(*h) - 1
	(*h)[0], *h = (*h)[last], (*h)[:last]
	if last > 0 {
		h.postponeFirst((*h)[0].due)
	}
}

// trim gives back the room of a heap that is far larger than so many timers need.
func (h *timerHeap) trim(most int) {
	if cap(*h) > 8*max(most, len(*h))+staleAllowance {
		*h = slices.Clone(*h)
	}
}

func (h *timerHeap) postponeFirst(due int64) {
	heap, at := *h, 0
	moved := timer{due: due, id: heap[0].id}
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1].due < heap[child].due {
			child++
		}
		if heap[child].due >= due {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = moved
}
