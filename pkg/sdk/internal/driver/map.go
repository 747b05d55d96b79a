package driver

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/neap-stream/neap/pkg/sdk/internal/codec"
)

const (
	slotSize     = 8
	maxKeyLength = 1 << 20
)

// Map has two records for each pair: an entry, to find it by, and a slot, to list it by.
// Its head has the number of pairs, and the shape of its keys.
type Map struct {
	Named
	// shape tells the type of the keys, since a key of another type would just not be found.
	shape int64

	head                  [headSize]byte
	entry, value, lastKey []byte
}

// NewMap takes the encoding of the zero key.
func NewMap(named Named, zeroKey []byte) *Map {
	return &Map{Named: named, shape: int64(crc32.ChecksumIEEE(zeroKey))}
}

// Len returns the number of pairs.
func (m *Map) Len() int {
	count, shape := m.readHead(codec.Map, "an sdk.Map")
	if count > 0 && shape != m.shape {
		m.Unreadable(errors.New("its keys have another type"))
	}
	return int(count)
}

func (m *Map) setLen(count int) {
	if count == 0 {
		m.Named.Clear()
		return
	}
	m.writeHead(&m.head, codec.Map, int64(count), m.shape)
}

// find also leaves the entry's name in m.entry.
func (m *Map) find(key []byte) (slot int64, value []byte, found bool) {
	if len(key) > maxKeyLength {
		m.Unstorable(fmt.Errorf("its key takes %d bytes, and the limit is %d", len(key), maxKeyLength))
	}
	m.entry = append(append(append(m.entry[:0], byte(len(m.name))), m.name...), key...)
	stored, found := m.state.get(tagEntry, 0, m.entry)
	if !found {
		return int64(m.Len()), nil, false
	}
	return int64(binary.BigEndian.Uint64(stored)), stored[slotSize:], true
}

func (m *Map) putEntry(slot int64, value []byte) {
	m.value = append(binary.BigEndian.AppendUint64(m.value[:0], uint64(slot)), value...)
	m.state.put(tagEntry, 0, m.entry, m.value)
}

// Get returns a value, which is good until the next write.
func (m *Map) Get(key []byte) ([]byte, bool) {
	_, value, found := m.find(key)
	return value, found
}

// Set adds or replaces a pair.
func (m *Map) Set(key, value []byte) {
	slot, _, found := m.find(key)
	if m.putEntry(slot, value); !found {
		m.state.put(tagSlot, slot, m.name, key)
		m.setLen(int(slot) + 1)
	}
}

// Delete moves the last pair into the slot that it frees.
func (m *Map) Delete(key []byte) {
	slot, _, found := m.find(key)
	if !found {
		return
	}
	m.state.delete(tagEntry, 0, m.entry)
	last := int64(m.Len() - 1)
	if slot != last {
		_, value, _ := m.find(m.keyAt(last))
		m.putEntry(slot, value)
		m.state.put(tagSlot, slot, m.name, m.lastKey)
	}
	m.state.delete(tagSlot, last, m.name)
	m.setLen(int(last))
}

// keyAt copies a key to m.lastKey.
func (m *Map) keyAt(slot int64) []byte {
	key, _ := m.state.get(tagSlot, slot, m.name)
	m.lastKey = append(m.lastKey[:0], key...)
	return m.lastKey
}

// Clear removes every pair.
func (m *Map) Clear() {
	for slot := range int64(m.Len()) {
		m.find(m.keyAt(slot))
		m.state.delete(tagEntry, 0, m.entry)
		m.state.delete(tagSlot, slot, m.name)
	}
	m.setLen(0)
}

// All goes through the keys that the map has now, in the order of their bytes, and passes over those deleted meanwhile.
func (m *Map) All(yield func(key, value []byte) bool) {
	keys := make([][]byte, m.Len())
	var copies []byte
	for slot := range keys {
		key := m.keyAt(int64(slot))
		copies = append(copies, key...)
		keys[slot] = copies[len(copies)-len(key):]
	}
	slices.SortFunc(keys, bytes.Compare)
	for _, key := range keys {
		if value, found := m.Get(key); found && !yield(key, value) {
			return
		}
	}
}
