package operator

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/keygroup"
)

// KeyTable numbers keys from 0, in the order in which it first sees them. It must always be given columns of the same types.
// The zero KeyTable is empty.
type KeyTable struct {
	// slots is open-addressed and at most half full. Each is zero, or one more than a key's number.
	slots []uint32
	shift uint8
	// words has each key itself if that is one integer, and otherwise the hash of its encoding, which encoded then has.
	words   []int64
	encoded batch.Column
	isInt   bool
	// null is one more than the number of the integer key NULL, which has no slot.
	null uint32

	scratch batch.Column
	hashes  []int64
}

const smallestKeyTable = 16

// Len returns the number of keys.
func (t *KeyTable) Len() int { return len(t.words) }

// Size is in bytes.
func (t *KeyTable) Size() int { return 4*len(t.slots) + 8*len(t.words) + t.encoded.Size() }

// MostlyUnused reports whether the table has memory for far more keys than it holds.
func (t *KeyTable) MostlyUnused() bool { return cap(t.words) > 16*len(t.words)+1024 }

// Encoded returns a key that was given to NumberEncoded.
func (t *KeyTable) Encoded(id int) []byte { return t.encoded.Bytes(id) }

// Reset empties the table, and expects about as many keys again.
func (t *KeyTable) Reset() {
	t.emptySlots(len(t.words))
	t.words, t.null = t.words[:0], 0
	t.encoded.Truncate(0)
}

// Number sets ids to the numbers of the keys of as many rows, from the given one on.
func (t *KeyTable) Number(ids []uint32, keys []batch.Column, from int) {
	if t.isInt = batch.IsIntKey(keys); !t.isInt {
		t.scratch.SetKeys(keys, from, from+len(ids))
		t.NumberEncoded(ids, &t.scratch, 0)
		return
	}
	t.makeRoom(len(ids))
	for column := &keys[0]; len(ids) > 0; {
		run := len(ids)
		if column.MayHaveNulls() {
			for run = 0; run < len(ids) && !column.IsNull(from+run); {
				run++
			}
		}
		if t.numberInts(ids, column.Ints[from:][:run]); run < len(ids) {
			ids[run], run = t.numberNull(), run+1
		}
		ids, from = ids[run:], from+run
	}
}

// home takes the high bits of a product with 2^64 over the golden ratio, which spreads runs of integers evenly.
func home(word int64, shift uint8) int { return int(uint64(word) * 0x9e3779b97f4a7c15 >> (shift & 63)) }

// guess reads each word's first slot. A loop with no branch lets the waits for memory overlap.
func (t *KeyTable) guess(ids []uint32, words []int64) {
	slots, shift := t.slots, t.shift
	for i, word := range words[:len(ids)] {
		ids[i] = slots[home(word, shift)] - 1
	}
}

func (t *KeyTable) numberInts(ids []uint32, keys []int64) {
	slots, words, shift := t.slots, t.words, t.shift
	ids = ids[:len(keys)]
	t.guess(ids, keys)
	for i, key := range keys {
		if id := uint(ids[i]); id < uint(len(words)) && words[id] == key {
			continue
		}
		at := home(key, shift)
		for slots[at] != 0 && words[slots[at]-1] != key {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			words = append(words, key)
			slots[at] = uint32(len(words))
		}
		ids[i] = slots[at] - 1
	}
	t.words = words
}

func (t *KeyTable) numberNull() uint32 {
	if t.null == 0 {
		t.words = append(t.words, 0)
		t.null = uint32(len(t.words))
	}
	return t.null - 1
}

// NumberEncoded is Number for keys that are encoded already.
func (t *KeyTable) NumberEncoded(ids []uint32, keys *batch.Column, from int) {
	t.makeRoom(len(ids))
	t.hashes = t.hashes[:0]
	for i := range ids {
		t.hashes = append(t.hashes, int64(keygroup.Hash(keys.Bytes(from+i))))
	}
	t.guess(ids, t.hashes) // Only to bring the slots into the cache.
	for i, hash := range t.hashes {
		key, at := keys.Bytes(from+i), home(hash, t.shift)
		for id := t.slots[at]; id != 0 && (t.words[id-1] != hash || !bytes.Equal(t.encoded.Bytes(int(id-1)), key)); id = t.slots[at] {
			at = (at + 1) & (len(t.slots) - 1)
		}
		if t.slots[at] == 0 {
			t.words = append(t.words, hash)
			t.encoded.AppendBytes(key)
			t.slots[at] = uint32(len(t.words))
		}
		ids[i] = t.slots[at] - 1
	}
}

func (t *KeyTable) emptySlots(keys int) {
	width := bits.Len(uint(max(smallestKeyTable, 2*keys) - 1))
	t.slots, t.shift = slices.Grow(t.slots[:0], 1<<width)[:1<<width], uint8(64-width)
	clear(t.slots)
}

func (t *KeyTable) makeRoom(more int) {
	if 2*(len(t.words)+more) <= len(t.slots) {
		return
	}
	t.emptySlots(len(t.words) + more)
	for id, word := range t.words {
		if uint32(id+1) == t.null {
			continue
		}
		at := home(word, t.shift)
		for t.slots[at] != 0 {
			at = (at + 1) & (len(t.slots) - 1)
		}
		t.slots[at] = uint32(id + 1)
	}
}

// SetEncoded makes a BYTES column of the encodings of the keys that are numbered from..to-1.
func (t *KeyTable) SetEncoded(into *batch.Column, from, to int) {
	if !t.isInt {
		into.Truncate(0)
		for id := from; id < to; id++ {
			into.AppendBytes(t.encoded.Bytes(id))
		}
		return
	}
	keys := [1]batch.Column{{Type: batch.Type{Kind: batch.BigInt}, Ints: t.words[from:to]}}
	if null := int(t.null) - 1; null >= from && null < to {
		keys[0].SetNull(null - from)
	}
	into.SetKeys(keys[:], 0, to-from)
}
