package expr

import (
	"cmp"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

// Program computes expressions over batches. It belongs to one goroutine, and allocates only
// to grow and to describe a failure.
type Program struct {
	roots   []node
	columns []batch.Column
	frame   frame
}

// Compile prepares expressions, which may be none, that read the same rows.
func Compile(exprs ...*Expr) *Program {
	return &Program{roots: compileAll(exprs), columns: make([]batch.Column, len(exprs))}
}

// Eval returns a column for each expression, and the first failure of each row that has one, in order
// of rows. A failed row holds some value of each column's type. The results must not be changed; they
// may alias rows, and last until the next call.
func (p *Program) Eval(rows *batch.Batch) ([]batch.Column, []Failure) {
	f := &p.frame
	f.columns, f.length, f.failures, f.failed = rows.Columns, rows.Len(), f.failures[:0], f.failed[:0]
	for i, root := range p.roots {
		p.columns[i] = *root.eval(f, nil)
	}
	if len(f.failures) == 0 {
		return p.columns, nil
	}
	slices.SortFunc(f.failures, func(a, b Failure) int { return cmp.Compare(a.Row, b.Row) })
	return p.columns, f.failures
}

// frame is one evaluation.
type frame struct {
	columns  []batch.Column
	length   int
	failures []Failure
	failed   []bool // empty until the first failure
}

func (f *frame) fail(row int, err error) {
	if len(f.failed) == 0 {
		f.failed = filled(f.failed, f.length, false)
	}
	if !f.failed[row] {
		f.failed[row] = true
		f.failures = append(f.failures, Failure{row, err})
	}
}

// filled returns length copies of a value, in the memory of an old slice.
func filled[T any](old []T, length int, value T) []T {
	values := slices.Grow(old[:0], length)[:length]
	for i := range values {
		values[i] = value
	}
	return values
}

// node computes one expression. If live is nil, every row is.
type node interface {
	eval(f *frame, live []bool) *batch.Column
}

func compile(e *Expr) node {
	switch {
	case e.value != nil:
		return &constantNode{value: e.value, repeated: batch.Column{Type: e.typ}}
	case e.build != nil:
		return e.build(e)
	}
	return columnNode(e.index)
}

func compileAll(exprs []*Expr) []node {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		nodes[i] = compile(e)
	}
	return nodes
}

type columnNode int

func (n columnNode) eval(f *frame, _ []bool) *batch.Column { return &f.columns[n] }

type constantNode struct {
	value    *batch.Column
	repeated batch.Column
}

func (n *constantNode) eval(f *frame, _ []bool) *batch.Column {
	n.repeated.Truncate(f.length)
	n.repeated.AppendRepeated(n.value, 0, f.length-n.repeated.Len())
	return &n.repeated
}

// everyRow is the mask of an operand that is as long as the batch.
const everyRow = -1

// evalOperand is eval that leaves a constant at one row.
func evalOperand(n node, f *frame, live []bool) operand {
	if constant, ok := n.(*constantNode); ok {
		return operand{Column: constant.value}
	}
	return operand{n.eval(f, live), everyRow}
}
