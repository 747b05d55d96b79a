package aggregate

import (
	"encoding/binary"

	"github.com/neap-stream/neap/services/taskmanager/internal/operator/accumulator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// frame is a key's rows within the span, as a queue of numbered steps, one for each event time.
//
// MIN cannot be subtracted, and a subtracted DOUBLE drifts, so plain calls use two stacks: a step before
// split holds the total from itself up to split, a later one only its own, and back the total of those.
// That costs each step three merges however long the span is. Sets of distinct values would be copied
// into every such total, so they have a single one, from which steps are subtracted.
//
// The stored records, in little-endian:
//
//	bounds      first i64 | split i64 | end i64; its timer discards the frame
//	step n      event time i64 | accumulator of the plain calls
//	back        accumulator of the plain calls
//	step sets n, and sets: accumulators of the distinct calls
type frame struct {
	store       *state.Store
	plain, sets *accumulator.Calls
	hasSets     bool

	key               state.Key
	first, split, end int64
	own, total        accumulator.Scratch
}

const (
	boundsSize = 24
	timeSize   = 8
)

func getInt(src []byte) int64        { return int64(binary.LittleEndian.Uint64(src)) }
func putInt(dst []byte, value int64) { binary.LittleEndian.PutUint64(dst, uint64(value)) }

func (f *frame) find(tag state.Tag, number int64) *state.Entry {
	return f.store.Find(f.key.At(tag, number))
}

func (f *frame) open(key state.Key) {
	f.key, f.first, f.split, f.end = key, 0, 0, 0
	if bounds := f.find(boundsTag, 0).Value(); len(bounds) > 0 {
		f.first, f.split, f.end = getInt(bounds), getInt(bounds[8:]), getInt(bounds[16:])
	}
}

func (f *frame) close(expiry int64) {
	e := f.find(boundsTag, 0)
	bounds := e.Resize(boundsSize)
	putInt(bounds, f.first)
	putInt(bounds[8:], f.split)
	putInt(bounds[16:], f.end)
	e.SetTimer(state.EventTime, expiry)
}

func (f *frame) dropBefore(oldest int64) {
	for ; f.first < f.end; f.first++ {
		step := f.find(stepTag, f.first)
		if getInt(step.Value()) >= oldest {
			break
		}
		if step.Delete(); f.hasSets {
			e := f.find(stepSetsTag, f.first)
			leaving := e.Value()
			e.Delete()
			f.sets.Subtract(f.find(setsTag, 0), leaving)
		}
	}
	if f.first > f.split {
		f.flip()
	}
}

// flip makes every step a total, once one has left that back includes.
func (f *frame) flip() {
	total := f.total.Emptied()
	for n := f.end - 1; n >= f.first; n-- {
		step := f.find(stepTag, n)
		f.plain.Merge(total, step.Value()[timeSize:])
		copy(step.Resize(timeSize + len(*total))[timeSize:], *total)
	}
	f.split = f.end
	f.find(backTag, 0).Delete()
}

// push adds a step of the rows whose arguments the calls have loaded, and returns the frame's accumulators.
func (f *frame) push(at int64, rows int) (plain, sets []byte) {
	own := f.fold(f.plain, rows)
	step := f.find(stepTag, f.end).Resize(timeSize + len(own))
	putInt(step, at)
	copy(step[timeSize:], own)

	back := f.find(backTag, 0)
	f.plain.Merge(back, own)
	f.plain.Merge(f.total.Emptied(), back.Value())
	if f.first < f.split {
		f.plain.Merge(&f.total, f.find(stepTag, f.first).Value()[timeSize:])
	}
	if f.hasSets {
		own = f.fold(f.sets, rows)
		f.find(stepSetsTag, f.end).Put(own)
		all := f.find(setsTag, 0)
		f.sets.Merge(all, own)
		sets = all.Value()
	}
	f.end++
	return f.total, sets
}

func (f *frame) fold(calls *accumulator.Calls, rows int) []byte {
	own := f.own.Emptied()
	for row := range rows {
		calls.Add(own, row, f.store.Arrive())
	}
	return *own
}

func (f *frame) discard() {
	for n := f.first; n < f.end; n++ {
		if f.find(stepTag, n).Delete(); f.hasSets {
			f.find(stepSetsTag, n).Delete()
		}
	}
	for _, tag := range []state.Tag{boundsTag, backTag, setsTag} {
		f.find(tag, 0).Delete()
	}
}
