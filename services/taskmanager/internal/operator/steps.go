package operator

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
)

// Project returns an operator that computes new columns from each row.
func Project(schema batch.Schema, exprs []*expr.Expr, sides *Sides, next Operator) Operator {
	return &projection{Operator: next, evaluator: NewEvaluator(schema, exprs, sides)}
}

// Select is Project for the items of a clause.
func Select(schema batch.Schema, items []expr.Item, sides *Sides, next Operator) Operator {
	exprs := make([]*expr.Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return Project(schema, exprs, sides, next)
}

type projection struct {
	Operator
	evaluator *Evaluator
	results   batch.Batch
}

func (p *projection) Process(rows *batch.Batch) error { return p.evaluator.Eval(rows, p.take) }

func (p *projection) take(rows *batch.Batch, columns []batch.Column) error {
	p.results = rows.WithColumns(columns)
	return p.Operator.Process(&p.results)
}

// Filter returns an operator that keeps the rows for which a condition is true.
func Filter(schema batch.Schema, condition *expr.Expr, sides *Sides, next Operator) Operator {
	return &filter{Operator: next, evaluator: NewEvaluator(schema, []*expr.Expr{condition}, sides), selection: NewSelection(schema)}
}

type filter struct {
	Operator
	evaluator *Evaluator
	selection *Selection
}

func (f *filter) Process(rows *batch.Batch) error { return f.evaluator.Eval(rows, f.take) }

func (f *filter) take(rows *batch.Batch, columns []batch.Column) error {
	for row, truth := range columns[0].Ints {
		if truth != 0 { // NULL holds zero.
			f.selection.Keep(row)
		}
	}
	return f.selection.Pass(rows, f.Operator)
}

// Selection picks some rows of a batch.
type Selection struct {
	kept []int32
	rows *batch.Batch
}

// NewSelection returns an empty selection.
func NewSelection(schema batch.Schema) *Selection { return &Selection{rows: batch.New(schema)} }

// Keep must be called with rising rows.
func (s *Selection) Keep(row int) { s.kept = append(s.kept, int32(row)) }

// Pass gives the kept rows, if any, to an operator, and empties the selection.
func (s *Selection) Pass(rows *batch.Batch, next Operator) error {
	kept := s.kept
	s.kept = s.kept[:0]
	switch len(kept) {
	case 0:
		return nil
	case rows.Len():
		return next.Process(rows)
	}
	s.rows.Reset()
	s.rows.AppendRows(rows, kept)
	return next.Process(s.rows)
}
