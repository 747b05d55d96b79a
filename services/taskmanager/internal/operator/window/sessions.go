package window

import (
	"sort"

	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// sessions joins a key's rows that are no more than a gap apart.
//
// A row at a session's very end still joins it, so the session fires when the watermark
// reaches its end, a millisecond later than another window would.
type sessions struct {
	*timed
	gap int64
}

const (
	// sessionTag's record is numbered by a session's id, and holds an accumulator.
	sessionTag state.Tag = iota
	// indexTag's record lists a key's sessions in order of their ends, which all differ. It has the timer of the
	// first that is still to fire. Those before it are cut off once they are half the list, not one by one.
	indexTag
)

// A session is stored as three little-endian i64.
type session struct{ start, end, id int64 }

const sessionSize = 24

func readSession(src []byte) session { return session{getInt(src), getInt(src[8:]), getInt(src[16:])} }

func (s session) put(dst []byte) {
	putInt(dst, s.start)
	putInt(dst[8:], s.end)
	putInt(dst[16:], s.id)
}

// endingFrom returns the offset in an index of the first session that does not end before a time.
func endingFrom(index []byte, at int64) int {
	return sessionSize * sort.Search(len(index)/sessionSize, func(i int) bool { return readSession(index[i*sessionSize:]).end >= at })
}

func (*sessions) aim(keys []state.Key, _ []int64) {
	for row := range keys {
		keys[row].Aim(indexTag, 0, nil)
	}
}

func (s *sessions) add(key *state.Key, row int, at, horizon int64) bool {
	index := s.store.Seek(key).Value()
	// A session that has ended by the row's mark is closed to it, even if it has not fired yet.
	from := endingFrom(index, max(at, horizon+1))
	joined, to := session{start: at, end: at + s.gap}, from
	for ; to < len(index) && readSession(index[to:]).start <= at+s.gap; to += sessionSize {
		joined = s.join(key, joined, readSession(index[to:]))
	}
	switch {
	case joined.end <= horizon:
		return false
	case joined.id == 0:
		joined.id = s.store.Arrive()
	}
	s.accumulate(s.store.Find(key.At(sessionTag, joined.id)), row)

	e, later := s.store.Seek(key), len(index)-to
	earliest := joined.end
	if clock, due := e.Timer(); clock != state.NoClock {
		earliest = min(earliest, due)
	}
	index = e.Resize(max(to, from+sessionSize) + later)
	if to != from+sessionSize {
		copy(index[from+sessionSize:], index[to:][:later])
		index = e.Resize(from + sessionSize + later)
	}
	joined.put(index[from:])
	e.SetTimer(s.clock, readSession(index[endingFrom(index, earliest):]).end)
	return true
}

// join merges two sessions. The first has no id while it has no accumulator.
func (s *sessions) join(key *state.Key, joined, other session) session {
	if joined.id != 0 {
		e := s.store.Find(key.At(sessionTag, other.id))
		absorbed := e.Value()
		e.Delete()
		s.fold.Merge(s.store.Find(key.At(sessionTag, joined.id)), absorbed)
		other.id = joined.id
	}
	return session{start: min(joined.start, other.start), end: max(joined.end, other.end), id: other.id}
}

func (s *sessions) fire(e *state.Entry, due int64) error {
	key, index := e.Key(), e.Value()
	unfired := index[endingFrom(index, due):]
	first, rest := readSession(unfired), unfired[sessionSize:]
	if len(rest) == 0 {
		e.Delete()
	} else if e.SetTimer(s.clock, readSession(rest).end); 2*len(rest) <= len(index) {
		index = e.Edit()
		e.Resize(copy(index, index[len(index)-len(rest):]))
	}
	e = s.store.Find(key.At(sessionTag, first.id))
	accumulated := e.Value()
	e.Delete()
	return s.emit(key.Owner(), between(first.start, first.end), accumulated)
}
