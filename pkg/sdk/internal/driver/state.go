package driver

import "slices"

// Store is the host's keyed state. Its methods act on one key: the one that the host
// selected before it passed a row, or else that of the last timer that TakeTimer returned.
type Store interface {
	// Get returns a record's value, which is good until the next write. A tag is less than 16.
	Get(tag uint8, number int64, name []byte) (value []byte, found bool)
	Put(tag uint8, number int64, name, value []byte)
	Delete(tag uint8, number int64, name []byte)

	// AddTimer does nothing if the key has that timer. The note comes back with it.
	AddTimer(eventTime bool, due, note int64)
	RemoveTimer(eventTime bool, due int64)
	// TakeTimer removes a clock's earliest timer of any key, unless that is due after a time.
	TakeTimer(eventTime bool, until int64) (key []byte, due, note int64, found bool)
}

// The kinds of records, which are part of the stored format.
const (
	// tagHead, under a state's name, is a value or the head of a collection.
	tagHead uint8 = iota
	// tagElement, under a list's name and an index, is a value.
	tagElement
	// tagSlot, under a map's name and an index, is a key. The indexes have no gaps.
	tagSlot
	// tagEntry, under a map's name and a key, is the key's slot and a value.
	tagEntry
)

// State is a store, as one call at a time sees it.
type State struct {
	store  Store
	inCall bool

	// While journaling, undo lists what the call's writes replaced, and growth
	// adds up by how much they changed the key's size.
	journaling bool
	undo       []replaced
	undoBytes  []byte
	growth     int
}

type replaced struct {
	tag         uint8
	number      int64
	name, value []byte
	found       bool
}

// MustBeInCall guards every use of the current key.
func (s *State) MustBeInCall() {
	if !s.inCall {
		Faultf("there is no current row or timer here; use state, the key and the context only in OnRow and OnTimer")
	}
}

func (s *State) begin() {
	s.inCall, s.undo, s.undoBytes, s.growth = true, s.undo[:0], s.undoBytes[:0], 0
}

func (s *State) get(tag uint8, number int64, name []byte) ([]byte, bool) {
	s.MustBeInCall()
	return s.store.Get(tag, number, name)
}

func (s *State) put(tag uint8, number int64, name, value []byte) {
	s.remember(tag, number, name)
	s.growth += len(value)
	s.store.Put(tag, number, name, value)
}

func (s *State) delete(tag uint8, number int64, name []byte) {
	s.remember(tag, number, name)
	s.store.Delete(tag, number, name)
}

func (s *State) remember(tag uint8, number int64, name []byte) {
	if s.MustBeInCall(); s.journaling {
		old, found := s.store.Get(tag, number, name)
		s.undo = append(s.undo, replaced{tag: tag, number: number, name: s.keep(name), value: s.keep(old), found: found})
		s.growth -= len(old)
	}
}

func (s *State) keep(data []byte) []byte {
	s.undoBytes = append(s.undoBytes, data...)
	return s.undoBytes[len(s.undoBytes)-len(data):]
}

func (s *State) rollBack() {
	for _, old := range slices.Backward(s.undo) {
		if old.found {
			s.store.Put(old.tag, old.number, old.name, old.value)
		} else {
			s.store.Delete(old.tag, old.number, old.name)
		}
	}
}
