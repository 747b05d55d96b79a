package expr

import (
	"bytes"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

// relation says which outcomes of a comparison make it true. Nothing is less than, equal to or greater than NaN.
type relation struct{ less, equal, greater, unordered bool }

var relations = map[string]relation{
	"=":  {equal: true},
	"<>": {less: true, greater: true, unordered: true},
	"<":  {less: true},
	"<=": {less: true, equal: true},
	">":  {greater: true},
	">=": {greater: true, equal: true},
}

func holds[T int | int64 | float64](r relation, a, b T) bool {
	switch {
	case a < b:
		return r.less
	case a > b:
		return r.greater
	case a == b:
		return r.equal
	}
	return r.unordered
}

func compareWith(offset int, operator string, left, right *Expr) *Expr {
	c := infix(offset, operator, left, right)
	return c.build(booleanType, comparison(c, relations[operator]))
}

// notDistinct is equality under which NULL is a value like any other.
func notDistinct(offset int, left, right *Expr) *Expr {
	c := infix(offset, "IS NOT DISTINCT FROM", left, right)
	equal := comparison(c, relations["="]).row
	return c.build(booleanType, kernel{seesNulls: true, row: func(r *row) error {
		if r.anyNull() {
			return r.putBool(r.isNull(0) == r.isNull(1))
		}
		return equal(r)
	}})
}

// comparison converts the two arguments of a call so that they can be compared, and returns how.
func comparison(c *call, rel relation) kernel {
	left, right := comparands(c.offset, c.args[0], c.args[1])
	c.args = []*Expr{left, right}
	switch kind := left.typ.Kind; {
	case kind == batch.String, kind == batch.Bytes:
		return kernel{row: func(r *row) error { return r.putBool(holds(rel, bytes.Compare(r.text(0), r.text(1)), 0)) }}.comparingText(c, rel)
	case kind == batch.Double:
		return kernel{
			row: func(r *row) error { return r.putBool(holds(rel, r.float(0), r.float(1))) },
			loop: func(out *batch.Column, args []operand) bool {
				return compareAll(rel, out.Ints, args[0].Floats, args[1].Floats)
			},
		}
	case left.typ.Wide(), right.typ.Wide(), left.typ.Scale != right.typ.Scale:
		return kernel{row: func(r *row) error { return r.putBool(holds(rel, r.number(0).Compare(r.number(1)), 0)) }}
	}
	return kernel{
		row: func(r *row) error { return r.putBool(holds(rel, r.int(0), r.int(1))) },
		loop: func(out *batch.Column, args []operand) bool {
			return compareAll(rel, out.Ints, args[0].Ints, args[1].Ints)
		},
	}.comparingInts(c, rel)
}

// compareAll does not branch on the values.
func compareAll[T int64 | float64](rel relation, out []int64, a, b []T) bool {
	outcomes := bit(rel.unordered) | bit(rel.less)<<1 | bit(rel.greater)<<2 | bit(rel.equal)<<3
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = outcomes >> (uint64(bit(a[i] <= b[i])|bit(a[i] >= b[i])<<1) & 3) & 1
	}
	return true
}

// comparands returns two expressions of one type, or of exact types, which are compared without rounding.
func comparands(offset int, left, right *Expr) (*Expr, *Expr) {
	switch a, b := left.typ.Kind, right.typ.Kind; {
	case a == batch.Timestamp && b == batch.String, a == batch.String && b == batch.Timestamp:
		return convert(left, timestampType), convert(right, timestampType)
	case isExact(a) && isExact(b):
		return atScaleOf(left, right), atScaleOf(right, left)
	case a != b && a != untyped && b != untyped && (!isNumeric(a) || !isNumeric(b)):
		reject(offset, "cannot compare %s with %s; CAST one of them", left.described(), right.described())
	}
	common := commonType("a comparison", left, right)
	return convert(left, common), convert(right, common)
}

// atScaleOf gives a constant the type of what it is compared with, which is quicker, if that keeps its value.
func atScaleOf(e, other *Expr) *Expr {
	if e.value == nil || e.typ.Scale >= other.typ.Scale {
		return e
	}
	if converted := convert(e, other.typ); converted.value != nil {
		return converted
	}
	return e
}

func between(offset int, e, low, high *Expr) *Expr {
	return connect("AND", compareWith(offset, ">=", e, low), compareWith(offset, "<=", e, high))
}

// among is IN: a look-up in a set where it can be, and otherwise a run of comparisons.
func among(offset int, e *Expr, list []*Expr) *Expr {
	c := postfix(offset, "IN ("+joinTexts(list)+")", e)
	if set, ok := constantSet(e, list); ok {
		otherwise := func(r *row) error { return r.putBool(false) }
		if slices.ContainsFunc(list, (*Expr).isNull) {
			otherwise = (*row).putNull
		}
		return c.strict(booleanType, func(r *row) error {
			if r.scratch = r.args[0].EncodeValue(r.scratch, r.at&r.args[0].mask); set[string(r.scratch)] {
				return r.putBool(true)
			}
			return otherwise(r)
		})
	}
	requireSize(offset, len(list)*e.size)
	terms := make([]*Expr, len(list))
	for i, item := range list {
		terms[i] = compareWith(item.offset, "=", e, item)
	}
	return connect("OR", terms...)
}

// constantSet encodes a list of constants in the type of e. That of a DOUBLE does not show equality.
func constantSet(e *Expr, list []*Expr) (map[string]bool, bool) {
	set := map[string]bool{}
	for _, item := range list {
		if e.typ.Kind == batch.Double || item.value == nil {
			return nil, false
		}
		left, right := comparands(item.offset, e, item)
		if left != e || right.typ.Scale > e.typ.Scale {
			return nil, false
		}
		if right = convert(right, e.typ); right.value == nil {
			return nil, false
		}
		set[string(right.value.EncodeValue(nil, 0))] = true
	}
	return set, true
}
