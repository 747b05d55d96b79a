package expr

import (
	"math"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

// Each of these reports false if the result does not fit.

func addInts(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func subtractInts(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

func multiplyInts(a, b int64) (int64, bool) {
	return decimal.Product(a, b).Int64()
}

// integerKernel is +, -, *, / or MOD of two arguments that are kept in Ints.
func integerKernel(c *call) kernel { return integerKernels[c.name].withConstantOperand(c) }

var integerKernels = map[string]kernel{
	"+":   {loop: addAll, row: func(r *row) error { return r.putChecked(addInts(r.int(0), r.int(1))) }},
	"-":   {loop: subtractAll, row: func(r *row) error { return r.putChecked(subtractInts(r.int(0), r.int(1))) }},
	"*":   {loop: multiplyAll, row: func(r *row) error { return r.putChecked(multiplyInts(r.int(0), r.int(1))) }},
	"/":   {loop: divideAll, row: divideRow},
	"MOD": {loop: remainderAll, row: remainderRow},
}

func divideRow(r *row) error {
	a, b := r.int(0), r.int(1)
	if b == 0 {
		return errDivisionByZero
	}
	return r.putChecked(a/b, a != math.MinInt64 || b != -1)
}

func remainderRow(r *row) error {
	if r.int(1) == 0 {
		return errDivisionByZero
	}
	return r.putInt(r.int(0) % r.int(1))
}

// intSlices returns slices of one length, which spares a loop its bounds checks.
func intSlices(out *batch.Column, args []operand) (results, a, b []int64) {
	return out.Ints, args[0].Ints[:len(out.Ints)], args[1].Ints[:len(out.Ints)]
}

func addAll(out *batch.Column, args []operand) (ok bool) {
	results, a, b := intSlices(out, args)
	for i := range results {
		if results[i], ok = addInts(a[i], b[i]); !ok {
			return false
		}
	}
	return true
}

func subtractAll(out *batch.Column, args []operand) (ok bool) {
	results, a, b := intSlices(out, args)
	for i := range results {
		if results[i], ok = subtractInts(a[i], b[i]); !ok {
			return false
		}
	}
	return true
}

func multiplyAll(out *batch.Column, args []operand) (ok bool) {
	results, a, b := intSlices(out, args)
	for i := range results {
		if results[i], ok = multiplyInts(a[i], b[i]); !ok {
			return false
		}
	}
	return true
}

func divideAll(out *batch.Column, args []operand) bool {
	results, a, b := intSlices(out, args)
	for i := range results {
		if b[i] == 0 || a[i] == math.MinInt64 {
			return false
		}
		results[i] = a[i] / b[i]
	}
	return true
}

func remainderAll(out *batch.Column, args []operand) bool {
	results, a, b := intSlices(out, args)
	for i := range results {
		if b[i] == 0 {
			return false
		}
		results[i] = a[i] % b[i]
	}
	return true
}
