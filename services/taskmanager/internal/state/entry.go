package state

// Entry is one key's place in a store, whether or not it has a record. A store has only one,
// which its next Find or Due moves elsewhere.
//
// A value may be changed only until the store's next write. It may be read until that key's next write, other than Delete, or the next Tidy.
type Entry struct {
	store *Store
	group *Group
	key   *Key
	hash  uint32
	// at is the place in the index of record, which is nil if the key is absent.
	at     uint32
	record record
}

// Key returns the entry's key. If the entry came from Due, its bytes last until the next Tidy.
func (e *Entry) Key() Key { return *e.key }

// Owner is that of its key.
func (e *Entry) Owner() []byte { return e.key.owner }

// Found reports whether the key has a record.
func (e *Entry) Found() bool { return e.record != nil }

// Value returns the value, which must not be changed. It is empty if there is no record.
func (e *Entry) Value() []byte {
	if e.record == nil {
		return nil
	}
	return e.record.value()
}

// Edit returns the value, to be changed in place. It makes an empty record if there is none.
func (e *Entry) Edit() []byte {
	if e.record != nil && e.group.inTail(e.at) {
		return e.record.value()
	}
	return e.Resize(len(e.Value()))
}

// Resize gives the value a length, and returns it to be changed in place.
// As much of the old value as fits is kept, and the rest is zero.
func (e *Entry) Resize(length int) []byte {
	g, old := e.group, e.record
	if old == nil {
		place := g.append(e.key, e.hash, length, uint32(length))
		e.at, e.record = g.index.insert(place), g.recordAt(place)
		g.live += e.record.size()
		e.store.note(g)
		return e.record.value()
	}
	room := min(old.room(), 2*length)
	switch {
	case length > old.room():
		room = length + length/2 // A value that has grown will grow again.
	case g.inTail(e.at) && old.room() <= 4*length+garbageAllowance:
		kept := min(length, int(old.length()))
		old.setLength(uint32(length))
		clear(old.value()[kept:])
		return old.value()
	}
	g.index.entries[e.at] = g.append(e.key, e.hash, room, uint32(length))
	e.record = g.recordAt(g.index.entries[e.at])
	e.record.setTimer(old.clock(), old.due())
	copy(e.record.value(), old.value())
	g.live += e.record.size() - old.size()
	e.store.note(g)
	return e.record.value()
}

// Put replaces the value with a copy of another, which must not be a part of it.
func (e *Entry) Put(value []byte) { copy(e.Resize(len(value)), value) }

// Append adds to the value.
func (e *Entry) Append(more []byte) {
	end := len(e.Value())
	copy(e.Resize(end + len(more))[end:], more)
}

// Delete removes the record, and its timer with it.
func (e *Entry) Delete() {
	if e.record == nil {
		return
	}
	inTail := e.group.inTail(e.at)
	if e.group.forget(e.at, e.record); inTail {
		e.record.setLength(tombstone)
	} else {
		e.group.append(e.key, e.hash, 0, tombstone)
	}
	e.record = nil
	e.store.note(e.group)
}

// Timer returns when the record is due. The clock is NoClock if it has no timer.
func (e *Entry) Timer() (Clock, int64) {
	if e.record == nil {
		return NoClock, 0
	}
	return e.record.clock(), e.record.due()
}

// SetTimer replaces the record's one timer, or removes it if the clock is NoClock. It makes an
// empty record if there is none. Putting a timer off costs no more than changing the value.
func (e *Entry) SetTimer(clock Clock, due int64) {
	oldClock, oldDue := e.Timer()
	if e.record != nil && clock == oldClock && due == oldDue {
		return
	}
	e.Edit()
	e.record.setTimer(clock, due)
	e.group.count(oldClock, -1)
	e.group.count(clock, 1)
	if clock != NoClock && (clock != oldClock || due < oldDue) {
		e.store.schedule(e.group, clock, timer{due: due, id: e.hash})
	}
}
