package expr

import (
	"bytes"
	"math"

	"github.com/neap-stream/neap/internal/batch"
)

// constantSide finds an argument of a comparison that is a constant, and turns the relation so that it is on the right.
func constantSide(c *call, rel relation) (fixed int, turned relation, found bool) {
	if c.constant(1) != nil {
		return 1, rel, true
	}
	rel.less, rel.greater = rel.greater, rel.less
	return 0, rel, c.constant(0) != nil
}

// comparingInts gives a comparison with a constant a loop that tests for a range: each relation holds
// either inside a range that ends at the constant, or outside it.
func (k kernel) comparingInts(c *call, rel relation) kernel {
	fixed, rel, found := constantSide(c, rel)
	if !found {
		return k
	}
	first, outside := c.constant(fixed).Ints[0], bit(!rel.equal)
	last := first
	if rel.less == rel.equal {
		first = math.MinInt64
	}
	if rel.greater == rel.equal {
		last = math.MaxInt64
	}
	span := uint64(last - first)
	return k.absorbing(fixed, func(results, values []int64) bool {
		for i, value := range values[:len(results)] {
			results[i] = bit(uint64(value-first) <= span) ^ outside
		}
		return true
	})
}

// comparingText gives a comparison of a STRING or BYTES with a constant a loop.
func (k kernel) comparingText(c *call, rel relation) kernel {
	fixed, rel, found := constantSide(c, rel)
	if !found {
		return k
	}
	constant := c.constant(fixed).Bytes(0)
	k.absorbed = 1 << fixed
	k.loop = func(out *batch.Column, args []operand) bool {
		results, texts := out.Ints, args[1-fixed].Column
		for i := range results {
			if rel.less == rel.greater {
				results[i] = bit(bytes.Equal(texts.Bytes(i), constant) == rel.equal)
			} else {
				results[i] = bit(holds(rel, bytes.Compare(texts.Bytes(i), constant), 0))
			}
		}
		return true
	}
	return k
}
