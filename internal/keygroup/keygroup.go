// Package keygroup divides a vertex's keys into a fixed number of groups, and
// says which subtask owns each.
//
// A key's group never changes, so state is stored and moved by group. [Hash] and
// [Of] are therefore part of the stored format.
package keygroup

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Limits on a vertex's number of key groups, which is its max parallelism.
const (
	SmallestDefault = 128
	Limit           = 32768
)

// DefaultCount returns the number of key groups for a vertex submitted with the given parallelism.
func DefaultCount(parallelism int) int {
	wanted := max(parallelism+parallelism/2, SmallestDefault)
	return min(1<<bits.Len(uint(wanted-1)), Limit)
}

// Hash hashes an encoded key.
func Hash(key []byte) uint64 { return xxhash.Sum64(key) }

// Of returns the group of a hash among count groups. It uses the high 32 bits,
// which leaves the low ones for indexing within the group.
func Of(hash uint64, count int) int { return int((hash >> 32) * uint64(count) >> 32) }
