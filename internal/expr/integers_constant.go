package expr

import (
	"math"
	"math/bits"

	"github.com/neap-stream/neap/internal/batch"
)

// withConstantOperand gives an integer kernel a quicker loop, if one of the call's two arguments is a constant.
func (k kernel) withConstantOperand(c *call) kernel {
	fixed := 1
	if c.constant(1) == nil {
		fixed = 0
	}
	if c.constant(fixed) == nil {
		return k
	}
	switch n := c.constant(fixed).Ints[0]; {
	case n == math.MinInt64: // It has no negation.
	case c.name == "+":
		return k.absorbing(fixed, adding(n).apply)
	case c.name == "-" && fixed == 1:
		return k.absorbing(fixed, adding(-n).apply)
	case c.name == "*":
		return k.absorbing(fixed, multiplyingBy(n).apply)
	case c.name == "/" && fixed == 1 && n > 1:
		return k.absorbing(fixed, reciprocalOf(n).divideAll)
	case c.name == "MOD" && fixed == 1 && max(n, -n) > 1:
		return k.absorbing(fixed, reciprocalOf(max(n, -n)).remainderAll)
	}
	return k
}

// absorbing replaces the loop of a call with two arguments by one that knows the constant at fixed, and reads the other.
func (k kernel) absorbing(fixed int, loop func(results, values []int64) bool) kernel {
	k.absorbed = 1 << fixed
	k.loop = func(out *batch.Column, args []operand) bool { return loop(out.Ints, args[1-fixed].Ints) }
	return k
}

// linear is value*factor + offset, for the values from first to last.
type linear struct{ factor, offset, first, last int64 }

func adding(n int64) linear {
	return linear{factor: 1, offset: n, first: math.MinInt64 - min(n, 0), last: math.MaxInt64 - max(n, 0)}
}

// multiplyingBy leaves a product of math.MinInt64 to the row function, which keeps the range symmetric.
func multiplyingBy(n int64) linear {
	last := math.MaxInt64 / max(n, -n, 1)
	return linear{factor: n, first: -last, last: last}
}

// apply checks the range with a branch that is never taken, which is less work than gathering a flag.
func (l linear) apply(results, values []int64) bool {
	factor, offset, first, span := l.factor, l.offset, l.first, uint64(l.last-l.first)
	for i, value := range values[:len(results)] {
		if uint64(value-first) > span {
			return false
		}
		results[i] = value*factor + offset
	}
	return true
}

// reciprocal divides by a constant above 1 with a multiplication, after Granlund and Montgomery.
// The factor is 2^(64+shift)/divisor rounded up, which is exact for magnitudes up to 2^63.
//
// Its loops leave out the work for a sign until they meet a negative value.
type reciprocal struct {
	divisor int64
	factor  uint64
	shift   uint
}

func reciprocalOf(divisor int64) reciprocal {
	shift := uint(bits.Len64(uint64(divisor-1)) - 1)
	factor, _ := bits.Div64(1<<shift, 0, uint64(divisor))
	return reciprocal{divisor, factor + 1, shift}
}

func (r reciprocal) divideMagnitude(a int64) int64 {
	high, _ := bits.Mul64(uint64(a), r.factor)
	return int64(high >> (r.shift & 63))
}

func (r reciprocal) divide(a int64) int64 {
	sign := a >> 63
	return (r.divideMagnitude((a^sign)-sign) ^ sign) - sign
}

func (r reciprocal) divideAll(results, values []int64) bool {
	values, i := values[:len(results)], 0
	for ; i < len(values) && values[i] >= 0; i++ {
		results[i] = r.divideMagnitude(values[i])
	}
	for ; i < len(values); i++ {
		results[i] = r.divide(values[i])
	}
	return true
}

func (r reciprocal) remainderAll(results, values []int64) bool {
	values, i := values[:len(results)], 0
	for ; i < len(values) && values[i] >= 0; i++ {
		results[i] = values[i] - r.divideMagnitude(values[i])*r.divisor
	}
	for ; i < len(values); i++ {
		results[i] = values[i] - r.divide(values[i])*r.divisor
	}
	return true
}
