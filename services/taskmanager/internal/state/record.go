package state

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// A record is one entry of a log, and part of the stored format. Its numbers are little-endian:
//
//	owner length u32 | label u32 | room u32 | value length u32 | number i64 | due i64 | owner | name | value, padded to room
//
// From the top, the label is the name's length in 22 bits, the tag in 8 and the timer's clock in 2.
// Room lets a value grow in place. A record whose value length is all ones is a tombstone.
type record []byte

const (
	headerSize = 32
	tombstone  = math.MaxUint32

	tagShift  = 2
	nameShift = 10
	clockMask = 1<<tagShift - 1
)

func (r record) ownerLength() int  { return int(binary.LittleEndian.Uint32(r)) }
func (r record) label() uint32     { return binary.LittleEndian.Uint32(r[4:]) &^ clockMask }
func (r record) clock() Clock      { return Clock(r[4] & clockMask) }
func (r record) room() int         { return int(binary.LittleEndian.Uint32(r[8:])) }
func (r record) length() uint32    { return binary.LittleEndian.Uint32(r[12:]) }
func (r record) number() int64     { return int64(binary.LittleEndian.Uint64(r[16:])) }
func (r record) due() int64        { return int64(binary.LittleEndian.Uint64(r[24:])) }
func (r record) isTombstone() bool { return r.length() == tombstone }
func (r record) nameAt() int       { return headerSize + r.ownerLength() }
func (r record) valueAt() int      { return r.nameAt() + int(r.label()>>nameShift) }
func (r record) size() int         { return r.valueAt() + r.room() }

func (r record) setLength(length uint32) { binary.LittleEndian.PutUint32(r[12:], length) }

func (r record) setTimer(clock Clock, due int64) {
	r[4] = r[4]&^clockMask | byte(clock)
	binary.LittleEndian.PutUint64(r[24:], uint64(due))
}

func (r record) key() (key Key) {
	r.readKey(&key)
	return key
}

// readKey spares the copy, which costs more than the rest.
func (r record) readKey(into *Key) {
	nameAt, valueAt := r.nameAt(), r.valueAt()
	into.Set(r[headerSize:nameAt:nameAt])
	into.Aim(Tag(r.label()>>tagShift), r.number(), r[nameAt:valueAt:valueAt])
}

func (r record) has(key *Key) bool {
	return r.number() == key.number && r.label() == key.label() && bytes.Equal(r[headerSize:r.nameAt()], key.owner) &&
		(len(key.name) == 0 || bytes.Equal(r[r.nameAt():r.valueAt()], key.name))
}

func (r record) value() []byte {
	start := r.valueAt()
	end := start + int(r.length())
	return r[start:end:end]
}

// intact reports whether the bytes begin with a whole record.
func (r record) intact() bool {
	return len(r) >= headerSize && r.size() <= len(r) && r.clock() < clocks && (r.isTombstone() || int(r.length()) <= r.room())
}

func recordSize(key *Key, room int) int { return headerSize + len(key.owner) + len(key.name) + room }

func appendRecord(log []byte, key *Key, room int, length uint32) []byte {
	le, start, size := binary.LittleEndian, len(log), recordSize(key, room)
	log = slices.Grow(log, size)[:start+size]
	header, rest := (*[headerSize]byte)(log[start:]), log[start+headerSize:]
	le.PutUint32(header[0:], uint32(len(key.owner)))
	le.PutUint32(header[4:], key.label())
	le.PutUint32(header[8:], uint32(room))
	le.PutUint32(header[12:], length)
	le.PutUint64(header[16:], uint64(key.number))
	le.PutUint64(header[24:], 0)
	if rest = rest[copy(rest, key.owner):]; len(key.name) > 0 {
		rest = rest[copy(rest, key.name):]
	}
	clear(rest)
	return log
}
