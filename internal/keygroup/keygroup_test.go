package keygroup

import (
	"math"
	"strings"
	"testing"
)

// A change here makes every stored checkpoint restore its keys into the wrong groups.
func TestTheHashIsPinned(t *testing.T) {
	for _, c := range []struct {
		key          string
		hash         uint64
		of128, of100 int
	}{
		{"", 0xef46db3751d8e999, 119, 93},
		{"a", 0xd24ec4f1a98c6e5b, 105, 82},
		{"abc", 0x44bc2cf5ad770999, 34, 26},
		{"\x01*\x00\x00\x00\x00\x00\x00\x00", 0xee536f9035b71091, 119, 93},
		{strings.Repeat("long key ", 8), 0x50e9c8df7c02adbe, 40, 31},
	} {
		hash := Hash([]byte(c.key))
		if hash != c.hash || Of(hash, 128) != c.of128 || Of(hash, 100) != c.of100 {
			t.Errorf("%q hashes to %#x, in groups %d and %d; want %+v", c.key, hash, Of(hash, 128), Of(hash, 100), c)
		}
	}
}

func TestTheExtremeHashesAreInTheFirstAndLastGroups(t *testing.T) {
	for _, count := range []int{1, 7, Limit} {
		if first, last := Of(0, count), Of(math.MaxUint64, count); first != 0 || last != count-1 {
			t.Errorf("among %d groups they are in %d and %d", count, first, last)
		}
	}
}

func TestDefaultCount(t *testing.T) {
	for parallelism, want := range map[int]int{1: 128, 85: 128, 86: 256, 171: 256, 172: 512, Limit: Limit} {
		if got := DefaultCount(parallelism); got != want {
			t.Errorf("parallelism %d has %d key groups, want %d", parallelism, got, want)
		}
	}
}
