package state

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/neap-stream/neap/internal/keygroup"
)

// Key names a record. Its owner, the encoded key of the rows, decides the key group. A tag, a number
// and a name tell one owner's records apart, so that no record need hold all that the owner has.
type Key struct {
	owner, name []byte
	ownerHash   uint64
	number      int64
	tag         Tag
}

// Tag is a kind of record. Each operator has its own, and they are part of the stored format.
type Tag uint8

// MaxNameLength bounds the name in a Key.
const MaxNameLength = 1<<22 - 1

// KeyOf hashes an encoded key, once for any number of accesses. The Key aliases it.
func KeyOf(owner []byte) Key { return Key{owner: owner, ownerHash: keygroup.Hash(owner)} }

// Set is KeyOf in place. Like Aim, it serves a batch of keys, for which copying them costs more than finding them.
func (k *Key) Set(owner []byte) {
	k.owner, k.ownerHash = owner, keygroup.Hash(owner)
	k.Aim(0, 0, nil)
}

// Aim is At and then Named, in place. The name must be short.
func (k *Key) Aim(tag Tag, number int64, name []byte) { k.tag, k.number, k.name = tag, number, name }

// At returns the key of another record of the same owner, which has no name.
func (k Key) At(tag Tag, number int64) Key {
	return Key{owner: k.owner, ownerHash: k.ownerHash, tag: tag, number: number}
}

// Named returns the key with a name, which it aliases.
func (k Key) Named(name []byte) Key {
	if len(name) > MaxNameLength {
		panic("state: a record's name is too long")
	}
	k.name = name
	return k
}

// Owner returns the encoded key of the rows.
func (k Key) Owner() []byte { return k.owner }

// Tag returns what At was given, or zero.
func (k Key) Tag() Tag { return k.tag }

// Number returns what At was given, or zero.
func (k Key) Number() int64 { return k.number }

// Name returns what Named was given.
func (k Key) Name() []byte { return k.name }

// hash places the key in its group's index. It is not stored.
func (k *Key) hash() uint32 {
	const odd, otherOdd = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	mixed := k.ownerHash + (uint64(k.number)<<8|uint64(k.tag))*odd
	if len(k.name) > 0 {
		mixed ^= xxhash.Sum64(k.name)
	}
	high, low := bits.Mul64(mixed, otherOdd)
	return uint32(high ^ low)
}

func (k *Key) label() uint32 { return uint32(len(k.name))<<nameShift | uint32(k.tag)<<tagShift }
