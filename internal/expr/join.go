package expr

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

// sides is a set of a join's inputs.
type sides uint8

const (
	leftSide sides = 1 << iota
	rightSide
)

// SplitJoin turns into keys the equalities between the two inputs that a condition requires. Each key reads
// its own input alone, and has the type of its twin; a NULL key matches nothing. What remains of the
// condition reads both inputs, and may be nil.
func SplitJoin(condition *Expr, leftColumns int) (left, right []*Expr, rest *Expr) {
	var others []*Expr
	for _, term := range conjuncts(condition) {
		a, b, ok := equalityAcross(term, leftColumns)
		if !ok {
			others = append(others, term)
			continue
		}
		if a.typ != b.typ {
			// Only exact numbers still differ. One that overflows at the finer scale equals none that has it.
			scale := max(a.typ.Scale, b.typ.Scale)
			leftWhole, _ := a.flavoured(plain).digits()
			rightWhole, _ := b.flavoured(plain).digits()
			common := target{typ: decimalOf(min(max(leftWhole, rightWhole)+scale, batch.MaxDecimalPrecision), scale)}
			a, b = castTo("TRY_CAST", a.offset, a, common), castTo("TRY_CAST", b.offset, b, common)
		}
		left = append(left, guarded(a, others, leftColumns))
		right = append(right, renumbered(guarded(b, others, leftColumns), -leftColumns))
	}
	if len(others) > 0 {
		rest = connect("AND", others...)
	}
	return left, right, rest
}

func conjuncts(e *Expr) (terms []*Expr) {
	if e.operator != "AND" || e.value != nil {
		return []*Expr{e}
	}
	for _, arg := range e.args {
		terms = append(terms, conjuncts(arg)...)
	}
	return terms
}

func equalityAcross(e *Expr, leftColumns int) (left, right *Expr, ok bool) {
	if e.operator != "=" || e.value != nil {
		return nil, nil, false
	}
	left, right = e.args[0], e.args[1]
	if sidesOf(left, leftColumns) == rightSide {
		left, right = right, left
	}
	return left, right, sidesOf(left, leftColumns) == leftSide && sidesOf(right, leftColumns) == rightSide
}

func sidesOf(e *Expr, leftColumns int) (read sides) {
	if index, ok := e.Column(); ok && index < leftColumns {
		return leftSide
	} else if ok {
		return rightSide
	}
	for _, arg := range e.args {
		read |= sidesOf(arg, leftColumns)
	}
	return read
}

// guarded keeps AND lazy: a computed key is NULL in the rows that an earlier term about its input rules out.
func guarded(key *Expr, earlier []*Expr, leftColumns int) *Expr {
	side := sidesOf(key, leftColumns)
	guards := slices.DeleteFunc(slices.Clone(earlier), func(term *Expr) bool { return sidesOf(term, leftColumns) != side })
	if _, bare := key.Column(); bare || len(guards) == 0 {
		return key
	}
	return choose("CASE", key.offset, []*Expr{connect("AND", guards...)}, []*Expr{key})
}

func renumbered(e *Expr, shift int) *Expr {
	return e.rewrite(func(part *Expr) *Expr {
		if index, ok := part.Column(); ok {
			return columnAt(part.offset, fromInput, index+shift, part.typ, part.text)
		}
		return nil
	})
}
