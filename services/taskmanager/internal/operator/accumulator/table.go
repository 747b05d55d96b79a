package accumulator

import (
	"math/bits"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

// tabular is a function whose slot is all that it has, and whose result is the same in any order and grouping of the rows.
type tabular interface {
	// addAll folds rows, from the given one on, into the slots that lie stride bytes apart and that ids number.
	addAll(slots []byte, stride int, ids []uint32, column *batch.Column, from int)
}

// Tabular reports whether the calls can accumulate in a [Table].
func (c *Calls) Tabular() bool {
	return !slices.ContainsFunc(c.slots, func(s slot) bool {
		_, is := s.function.(tabular)
		return !is
	})
}

// Table is numbered accumulators of some calls, side by side, so that a batch is folded in a call at a time.
type Table struct{ data []byte }

// AddAll folds loaded rows, from the given one on, into the accumulators that ids number. There are count of those, and new ones are empty.
func (c *Calls) AddAll(into *Table, count int, ids []uint32, from int) {
	stride, had := len(c.empty), len(into.data)
	into.data = slices.Grow(into.data, stride*count-had)[:stride*count]
	clear(into.data[had:])
	for i := range c.slots {
		s := &c.slots[i]
		s.function.(tabular).addAll(into.data[s.at:], stride, ids, s.column, from)
	}
}

// MergeAll is AddAll for the accumulators in a column. Each id is that of one in the table, or the next.
func (c *Calls) MergeAll(into *Table, ids []uint32, others *batch.Column, from int) {
	for i, id := range ids {
		other := others.Bytes(from + i)
		if int(id)*len(c.empty) == len(into.data) {
			into.data = append(into.data, other...)
			continue
		}
		c.sheet = sheet{data: c.Of(into, int(id))}
		for _, s := range c.slots {
			s.merge(&c.sheet, s.at, other)
		}
	}
}

// Of returns one of a table's accumulators.
func (c *Calls) Of(table *Table, id int) []byte { return table.data[id*len(c.empty):][:len(c.empty)] }

// Size is in bytes.
func (t *Table) Size() int { return len(t.data) }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() { t.data = t.data[:0] }

func (count) addAll(slots []byte, stride int, ids []uint32, column *batch.Column, from int) {
	hasNulls := column != nil && column.MayHaveNulls()
	for i, id := range ids {
		if !hasNulls || !column.IsNull(from+i) {
			at := int(id) * stride
			addInt(slots[at:at+8:at+8], 1)
		}
	}
}

func (e *exactSum) addAll(slots []byte, stride int, ids []uint32, column *batch.Column, from int) {
	if column.MayHaveNulls() || column.Type.Wide() {
		for i, id := range ids {
			if !column.IsNull(from + i) {
				includeExactly(slots[int(id)*stride:], 1, column.Decimal(from+i))
			}
		}
		return
	}
	for i, value := range column.Ints[from:][:len(ids)] {
		slot := (*[wrapsAt]byte)(slots[int(ids[i])*stride:])
		low, carry := bits.Add64(order.Uint64(slot[sumAt:]), uint64(value), 0)
		order.PutUint64(slot[sumAt:], low)
		addInt(slot[sumAt+8:], value>>63+int64(carry))
		addInt(slot[:], 1)
	}
}

func (p intPick) addAll(slots []byte, stride int, ids []uint32, column *batch.Column, from int) {
	for i, value := range column.Ints[from:][:len(ids)] {
		if !column.IsNull(from + i) {
			p.offer(slots[int(ids[i])*stride:], value)
		}
	}
}
