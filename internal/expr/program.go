package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

// Program computes expressions over batches. It belongs to one goroutine, and allocates only
// to grow and to describe a failure.
type Program struct {
	exprs   []*Expr
	roots   []node
	columns []batch.Column
	frame   frame

	// stride is how many rows are likely to fit in pieceRoom. piece and picked serve a batch that has more.
	stride int
	piece  *batch.Batch
	picked []int32
}

// Compile prepares expressions, which may be none, that read the same rows.
func Compile(exprs ...*Expr) *Program {
	return &Program{exprs: exprs, roots: compileAll(exprs), columns: make([]batch.Column, len(exprs)), stride: math.MaxInt}
}

// Eval computes as many rows, from one on, as fit in bounded memory. Nearly always the piece is the whole batch, and it is
// empty only if that is. It returns a column for each expression, and the first failure of each row of the piece that has one,
// in order of rows. A failed row holds some value of each column's type. The results must not be changed; they
// may alias rows, and last until the next call.
func (p *Program) Eval(rows *batch.Batch, from int) (piece *batch.Batch, columns []batch.Column, failures []Failure) {
	for {
		room := pieceRoom
		if piece = p.cut(rows, from); piece.Len() == 1 {
			room = batch.MaxRowSize
		}
		if used, ok := p.attempt(piece, room); ok {
			if piece.Len() == p.stride && used < pieceRoom/4 {
				p.stride *= 2
			}
			break
		}
		p.roots = compileAll(p.exprs)
		if piece.Len() == 1 {
			p.refuseRow()
			break
		}
		p.stride = max(1, piece.Len()/4)
	}
	if failures = p.frame.failures; len(failures) == 0 {
		return piece, p.columns, nil
	}
	slices.SortFunc(failures, func(a, b Failure) int { return cmp.Compare(a.Row, b.Row) })
	return piece, p.columns, failures
}

func (p *Program) cut(rows *batch.Batch, from int) *batch.Batch {
	count := min(rows.Len()-from, p.stride)
	if count == rows.Len() {
		return rows
	}
	if p.piece == nil {
		p.piece = &batch.Batch{Columns: make([]batch.Column, len(rows.Columns))}
		for i := range rows.Columns {
			p.piece.Columns[i].Type = rows.Columns[i].Type
		}
	}
	p.picked = p.picked[:0]
	for row := range count {
		p.picked = append(p.picked, int32(from+row))
	}
	p.piece.Reset()
	p.piece.AppendRows(rows, p.picked)
	return p.piece
}

// attempt holds both the text that is made and the results to the room. A result that only names a column counts too,
// since whatever takes it will copy it.
func (p *Program) attempt(rows *batch.Batch, room int) (used int, ok bool) {
	f, results := &p.frame, 0
	*f = frame{columns: rows.Columns, length: rows.Len(), room: room, failures: f.failures[:0], failed: f.failed[:0]}
	ended := fits(func() {
		for i, root := range p.roots {
			p.columns[i] = *root.eval(f, nil)
			results += p.columns[i].Size()
		}
	})
	return max(room-f.room, results), ended && results <= room
}

func (p *Program) refuseRow() {
	for i, e := range p.exprs {
		p.columns[i] = batch.Column{Type: e.typ}
		p.columns[i].AppendNull()
	}
	p.frame.fail(0, errRowTooLarge)
}

// frame is one evaluation.
type frame struct {
	columns  []batch.Column
	length   int
	room     int // how many more bytes of text it may make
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
	f.spendOn(n.value, 0, f.length)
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
