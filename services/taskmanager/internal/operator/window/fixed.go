package window

import (
	"slices"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// grid is the times at which windows start and end.
type grid struct {
	size, slide, offset int64
}

func gridOf(spec *plan.Window) grid {
	return grid{size: spec.Size, slide: spec.Slide, offset: spec.Offset}
}

// floor returns the last start that is not after a time.
func (g grid) floor(at int64) int64 {
	return operator.FloorDiv(at-g.offset, g.slide)*g.slide + g.offset
}

// endAfter returns the first end of a window that is after a time.
func (g grid) endAfter(at int64) int64 { return g.floor(at-g.size) + g.slide + g.size }

// tumbling has a record for each key and window, numbered by the window's end. It holds an accumulator.
type tumbling struct {
	*timed
	grid
}

func (t *tumbling) aim(keys []state.Key, times []int64) {
	var start, end int64 // One row's window is likely to be the next one's.
	for row, at := range times {
		if at < start || at >= end {
			start = t.floor(at)
			end = start + t.slide
		}
		keys[row].Aim(0, end, nil)
	}
}

func (t *tumbling) add(key *state.Key, row int, _, horizon int64) bool {
	due := key.Number() - 1
	if due <= horizon {
		return false
	}
	e := t.store.Seek(key)
	isNew := !e.Found()
	if t.accumulate(e, row); isNew {
		e.SetTimer(t.clock, due)
	}
	return true
}

func (t *tumbling) fire(e *state.Entry, due int64) error {
	key, accumulated := e.Owner(), e.Value()
	e.Delete()
	return t.emit(key, between(due+1-t.slide, due+1), accumulated)
}

// hopping adds each row to one slice, however many windows it is in. A slice is the rows of a key that
// have the same run of windows, and is known by the ends of the first and the last: two little-endian i64.
//
// Each slice is listed by the next of its windows to fire, and then handed on to the one after.
type hopping struct {
	*timed
	grid
	// slices holds that of each row of a batch.
	slices, handed []byte
}

const (
	// sliceTag's record is named by its slice, and holds an accumulator.
	sliceTag state.Tag = iota
	// listTag's record is numbered by a window's end, and lists slices.
	listTag

	sliceSize = 16
)

func (h *hopping) aim(keys []state.Key, times []int64) {
	h.slices = slices.Grow(h.slices[:0], sliceSize*len(times))
	for row, at := range times {
		h.slices = appendInt(appendInt(h.slices, h.endAfter(at)), h.floor(at)+h.size)
		keys[row].Aim(sliceTag, 0, h.slices[sliceSize*row:])
	}
}

func (h *hopping) add(key *state.Key, row int, at, horizon int64) bool {
	slice := h.slices[sliceSize*row:][:sliceSize]
	switch last := getInt(slice[8:]); {
	case last <= at: // It falls between two windows.
		return true
	case last-1 <= horizon:
		return false
	case at <= horizon:
		putInt(slice, h.endAfter(horizon+1))
	}
	e := h.store.Seek(key)
	isNew := !e.Found()
	if h.accumulate(e, row); isNew {
		h.list(*key, getInt(slice), slice)
	}
	return true
}

func (h *hopping) list(key state.Key, end int64, listed []byte) {
	e := h.store.Find(key.At(listTag, end))
	e.Append(listed)
	e.SetTimer(h.clock, end-1)
}

func (h *hopping) fire(e *state.Entry, due int64) error {
	key, listed, end := e.Key(), e.Value(), due+1
	e.Delete()
	total := h.scratch.Emptied()
	for h.handed = h.handed[:0]; len(listed) > 0; listed = listed[sliceSize:] {
		slice := h.store.Find(key.At(sliceTag, 0).Named(listed[:sliceSize]))
		if h.fold.Merge(total, slice.Value()); getInt(listed[8:]) == end {
			slice.Delete()
		} else {
			h.handed = append(h.handed, listed[:sliceSize]...)
		}
	}
	if len(h.handed) > 0 {
		h.list(key, end+h.slide, h.handed)
	}
	return h.emit(key.Owner(), between(end-h.size, end), *total)
}
