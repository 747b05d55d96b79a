package lookup

import (
	"bytes"

	"github.com/cespare/xxhash/v2"
)

// noRow is what a missing key finds. The rows of a table count from 1, and this one is all NULL.
const noRow int32 = 0

// index maps encoded keys to rows. It holds no pointers, so a large one costs the garbage collector nothing.
type index struct {
	// slots is a hash table of rows, with linear probing, and at most half full.
	slots []int32
	// The key of a row is keys[ends[row-1]:ends[row]].
	keys []byte
	ends []uint32
}

func newIndex() index { return index{slots: make([]int32, 16), ends: []uint32{0}} }

func (x *index) key(row int32) []byte { return x.keys[x.ends[row-1]:x.ends[row]] }

// slot returns the one that has the key's row, or else the free one where it belongs.
func (x *index) slot(key []byte) *int32 {
	mask := uint64(len(x.slots) - 1)
	for i := xxhash.Sum64(key) & mask; ; i = (i + 1) & mask {
		if row := x.slots[i]; row == noRow || bytes.Equal(x.key(row), key) {
			return &x.slots[i]
		}
	}
}

func (x *index) find(key []byte) int32 { return *x.slot(key) }

// add gives a key the next row and returns noRow, or else returns the row that has the key.
func (x *index) add(key []byte) (taken int32) {
	slot := x.slot(key)
	if *slot != noRow {
		return *slot
	}
	last := int32(len(x.ends))
	x.keys = append(x.keys, key...)
	x.ends, *slot = append(x.ends, uint32(len(x.keys))), last
	if 2*int(last) > len(x.slots) {
		x.slots = make([]int32, 2*len(x.slots))
		for row := int32(1); row <= last; row++ {
			*x.slot(x.key(row)) = row
		}
	}
	return noRow
}
