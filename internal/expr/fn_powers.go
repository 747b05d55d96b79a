package expr

import "math"

// These mend the standard library where Java's answer is visibly better.

// ln also serves subnormal numbers, which math.Log gets wrong on amd64.
func ln(x float64) float64 {
	const smallestNormal, shift = 0x1p-1022, 54
	if x > 0 && x < smallestNormal {
		return math.Log(x*(1<<shift)) - shift*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, so that FLOOR(LOG10(1000)) is 3.
func log10(x float64) float64 {
	result := ln(x) / math.Ln10
	if whole := math.Round(result); math.Abs(whole) <= 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

// power keeps twice the digits while it squares its way to the exponent, where math.Pow loses one bit in each step.
func power(x, y float64) float64 {
	if math.Abs(x) == 1 && (math.IsNaN(y) || math.IsInf(y, 0)) {
		return math.NaN()
	}
	const tiny, huge, maxExponent = 1e-280, 1e280, 1 << 30
	rough := math.Pow(x, y)
	if size := math.Abs(rough); math.Abs(y) < 1 || math.Abs(y) > maxExponent || !(size > tiny && size < huge) {
		return rough
	}
	whole, fraction := math.Modf(math.Abs(y))
	result, square := longFloat{high: math.Pow(x, fraction)}, longFloat{high: x}
	for n := int(whole); n > 0; n, square = n/2, square.times(square) {
		if n%2 == 1 {
			result = result.times(square)
		}
	}
	if y >= 0 {
		return result.high
	}
	inverse := 1 / result.high
	return math.FMA(inverse, math.FMA(-inverse, result.low, math.FMA(-inverse, result.high, 1)), inverse)
}

// longFloat is the sum of a float and what rounding took from it.
type longFloat struct{ high, low float64 }

func (a longFloat) times(b longFloat) longFloat {
	product := float64(a.high * b.high) // The conversion keeps the compiler from fusing it with the sums below.
	rest := math.FMA(a.high, b.low, math.FMA(a.low, b.high, math.FMA(a.high, b.high, -product)))
	high := product + rest
	return longFloat{high, rest - (high - product)}
}
