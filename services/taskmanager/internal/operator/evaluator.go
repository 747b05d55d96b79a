package operator

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
)

// Evaluator computes expressions over a vertex's rows, and leaves to on-error the rows in which one fails.
type Evaluator struct {
	schema  batch.Schema
	program *expr.Program
	sides   *Sides

	// These hold what is left of a batch that had failures.
	kept    []int32
	rows    *batch.Batch
	columns []batch.Column
}

// NewEvaluator compiles expressions, which may be none, over rows of a schema.
func NewEvaluator(schema batch.Schema, exprs []*expr.Expr, sides *Sides) *Evaluator {
	e := &Evaluator{schema: schema, program: expr.Compile(exprs...), sides: sides, rows: batch.New(schema)}
	for _, computed := range exprs {
		e.columns = append(e.columns, batch.Column{Type: computed.Type()})
	}
	return e
}

// Eval returns the good rows, which may be none, and a column for each expression. Both are borrowed until the next call.
func (e *Evaluator) Eval(rows *batch.Batch) (*batch.Batch, []batch.Column, error) {
	columns, failures := e.program.Eval(rows)
	if e.kept = e.kept[:0]; len(failures) == 0 {
		return rows, columns, nil
	}
	for row := range rows.Len() {
		if len(failures) == 0 || failures[0].Row != row {
			e.kept = append(e.kept, int32(row))
			continue
		}
		if err := e.sides.RejectRow(e.schema, rows, row, failures[0].Err); err != nil {
			return nil, nil, err
		}
		failures = failures[1:]
	}
	e.rows.Reset()
	e.rows.AppendRows(rows, e.kept)
	for i := range e.columns {
		e.columns[i].Truncate(0)
		e.columns[i].AppendRows(&columns[i], e.kept)
	}
	return e.rows, e.columns, nil
}

// Origin returns the place of a row that Eval returned among those that it was given.
func (e *Evaluator) Origin(row int) int {
	if len(e.kept) == 0 {
		return row
	}
	return int(e.kept[row])
}
