package decimal

import "math/bits"

// Number is a value with its scale, which is from 0 to MaxPrecision.
//
// Its operations take the scale of their result, round half up unless they say otherwise, and report
// false if the result has more than MaxPrecision digits. None allocates.
type Number struct {
	Unscaled Int
	Scale    int
}

// Rounding says what becomes of dropped digits.
type Rounding uint8

// The roundings.
const (
	HalfUp  Rounding = iota // to the nearest, and a tie away from zero
	Down                    // towards zero
	Floor                   // towards the lower
	Ceiling                 // towards the higher
)

func (a Number) negative() bool { return a.Unscaled.Hi < 0 }

// Rescale returns the value at another scale. A negative one counts tens, hundreds and so on.
func (a Number) Rescale(scale int, rounding Rounding) (Int, bool) {
	if scale == a.Scale {
		return a.Unscaled, a.Unscaled.Fits(MaxPrecision)
	}
	w := a.Unscaled.magnitude()
	return w.rescaled(a.negative(), scale-a.Scale, rounding)
}

// align returns two magnitudes at the greater of their scales.
func align(a, b Number) (x, y wide, scale int) {
	x, y, scale = a.Unscaled.magnitude(), b.Unscaled.magnitude(), max(a.Scale, b.Scale)
	x.shiftUp(scale - a.Scale)
	y.shiftUp(scale - b.Scale)
	return x, y, scale
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Number) Compare(b Number) int {
	if a.Scale == b.Scale || a.negative() != b.negative() {
		return a.Unscaled.Compare(b.Unscaled)
	}
	x, y, _ := align(a, b)
	if a.negative() {
		return y.compare(&x)
	}
	return x.compare(&y)
}

// Add returns a+b.
func (a Number) Add(b Number, scale int) (Int, bool) {
	if a.Scale == scale && b.Scale == scale {
		sum, ok := a.Unscaled.Add(b.Unscaled)
		return sum, ok && sum.Fits(MaxPrecision)
	}
	x, y, exact := align(a, b)
	if x.compare(&y) < 0 {
		a, b, x, y = b, a, y, x
	}
	if a.negative() == b.negative() {
		x.add(&y)
	} else {
		x.subtract(&y)
	}
	return x.rescaled(a.negative(), scale-exact, HalfUp)
}

// Sub returns a-b.
func (a Number) Sub(b Number, scale int) (Int, bool) {
	return a.Add(Number{b.Unscaled.Neg(), b.Scale}, scale)
}

// Mul returns a*b.
func (a Number) Mul(b Number, scale int) (Int, bool) {
	x, y := a.Unscaled.magnitude(), b.Unscaled.magnitude()
	if x[1]|y[1] == 0 {
		x[1], x[0] = bits.Mul64(x[0], y[0])
	} else {
		high := wide{0, x[0], x[1]}
		high.multiplyAdd(y[1], 0)
		x.multiplyAdd(y[0], 0)
		x.add(&high)
	}
	return x.rescaled(a.negative() != b.negative(), scale-a.Scale-b.Scale, HalfUp)
}

// Div returns a/b. It also reports false if b is zero.
func (a Number) Div(b Number, scale int) (Int, bool) {
	x, y := a.Unscaled.magnitude(), b.Unscaled.magnitude()
	digits := scale - a.Scale + b.Scale
	// A dividend beyond 256 bits over a divisor within 128 is beyond 128.
	if y == (wide{}) || !x.shiftUp(digits) || !y.shiftUp(-digits) {
		return Int{}, false
	}
	remainder := x.divide(&y)
	if remainder.add(&remainder); remainder.compare(&y) >= 0 {
		x.add(&wide{1})
	}
	return x.signed(a.negative() != b.negative())
}

// Rem returns what is left of a, with its sign, when b is taken from it a whole number of times.
// It also reports false if b is zero.
func (a Number) Rem(b Number, scale int) (Int, bool) {
	x, y, exact := align(a, b)
	if y == (wide{}) {
		return Int{}, false
	}
	remainder := x.divide(&y)
	return remainder.rescaled(a.negative(), scale-exact, HalfUp)
}
