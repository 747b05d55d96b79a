// Package state holds keyed state, by key group.
//
// A key group is a hash index over a log of byte segments, and has no pointers
// per key. The newest segment, the tail, is changed in place. A barrier seals
// it, and a sealed segment never changes, so a checkpoint can be written from
// it on another goroutine without a copy, and only once.
//
// A record may have a timer, which is stored and moved as a part of it.
package state

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/snapshot"
)

// Store is the keyed state of one subtask of one vertex. It belongs to one goroutine.
type Store struct {
	// Watermark and Arrivals belong to the vertex, not to a key group. Each only rises, so after
	// a restore every subtask has the highest that any had.
	//
	// Watermark is how far the operator has acted on event time, and is never batch.EndOfTime.
	Watermark int64
	// Arrivals numbers rows, where a result depends on their order.
	Arrivals int64

	// groups is indexed by key group, and nil for those that another subtask owns.
	groups []*Group
	// timers orders the groups by their first timers.
	timers [clocks]timerHeap
	// untidy lists the groups that wait for compaction. A write to one that is overdue makes sure that the first is.
	untidy  []*Group
	scratch []byte
	entry   Entry
	// held is the entry's key, unless that came from Seek.
	held Key
	// These serve Prefetch. touched keeps its reads from being optimized away.
	probes  []probe
	touched byte
}

// Restore returns a store that owns the given logs, among count key groups. A new job's logs are empty.
func Restore(count int, logs []snapshot.KeyGroup) (*Store, error) {
	groups := make([]*Group, len(logs))
	for i, log := range logs {
		groups[i] = NewGroup(log.Group)
		if err := groups[i].Follow(log.Segments); err != nil {
			return nil, err
		}
	}
	return Assemble(count, groups), nil
}

// Assemble returns a store that owns some of count key groups. It takes no longer for large ones.
func Assemble(count int, groups []*Group) *Store {
	s := &Store{Watermark: batch.BeginningOfTime, groups: make([]*Group, count)}
	for _, g := range groups {
		s.groups[g.id], g.queued = g, false
		s.note(g)
		for clock := EventTime; clock < clocks; clock++ {
			g.timers[clock].listed = false
			s.list(g, clock)
		}
	}
	return s
}

// Disband gives up the store's key groups, by number, and leaves it with none.
func (s *Store) Disband() map[int]*Group {
	groups := map[int]*Group{}
	for id, g := range s.groups {
		if g != nil {
			groups[id] = g
		}
	}
	*s = Store{}
	return groups
}

func (s *Store) groupOf(key *Key) *Group {
	id := keygroup.Of(key.ownerHash, len(s.groups))
	if s.groups[id] == nil {
		panic("state: a key reached a subtask that does not own its group")
	}
	return s.groups[id]
}

// Find returns a key's entry, through which it is read and written.
func (s *Store) Find(key Key) *Entry {
	s.held = key
	return s.Seek(&s.held)
}

// Seek is Find without the cost of copying the key, which must not change while the entry is in use.
func (s *Store) Seek(key *Key) *Entry {
	e := &s.entry
	e.store, e.key, e.group, e.hash = s, key, s.groupOf(key), key.hash()
	e.at, e.record = e.group.find(key, e.hash)
	return e
}

// Get returns a key's value, which must not be changed. It leaves the entry where it is.
func (s *Store) Get(key Key) (value []byte, found bool) {
	if _, r := s.groupOf(&key).find(&key, key.hash()); r != nil {
		return r.value(), true
	}
	return nil, false
}

// Arrive returns a number from 1 that is higher than any before.
func (s *Store) Arrive() int64 {
	s.Arrivals++
	return s.Arrivals
}

// Size returns how many records the store has, and the bytes of their logs.
func (s *Store) Size() (records, bytes int) {
	for _, g := range s.groups {
		if g != nil {
			records, bytes = records+g.index.count, bytes+g.total
		}
	}
	return records, bytes
}

func (s *Store) note(g *Group) {
	if !g.queued && g.untidy() {
		g.queued, s.untidy = true, append(s.untidy, g)
	}
	if g.queued && g.overdue() && !s.untidy[0].overdue() {
		at := slices.Index(s.untidy, g)
		s.untidy[0], s.untidy[at] = g, s.untidy[0]
	}
}

// Untidy reports whether Tidy has work, and whether putting that off would let a log outgrow its bounds.
func (s *Store) Untidy() (untidy, overdue bool) {
	return len(s.untidy) > 0, len(s.untidy) > 0 && s.untidy[0].overdue()
}

// Tidy compacts groups until it has been through about a megabyte. A task calls it between batches,
// so that compaction is spread out and never falls on a barrier.
//
// It returns how many sealed bytes it has replaced. Those stay in memory until the next checkpoint is stored.
func (s *Store) Tidy() (replaced int) {
	done := 0
	for budget := 1 << 20; budget > 0 && done < len(s.untidy); done++ {
		g := s.untidy[done]
		sealed := g.sealedSize()
		budget -= g.compact(&s.scratch)
		g.queued, replaced = false, replaced+sealed-g.sealedSize()
	}
	s.untidy = slices.Delete(s.untidy, 0, done)
	return replaced
}

// Seal returns every group's log as it is now, sharing its bytes.
func (s *Store) Seal() []snapshot.KeyGroup {
	var logs []snapshot.KeyGroup
	for id, g := range s.groups {
		if g == nil {
			continue
		}
		if g.dropSpareMemory(); len(g.segments) > 0 {
			logs = append(logs, snapshot.KeyGroup{Group: id, Segments: g.seal()})
		}
	}
	return logs
}
