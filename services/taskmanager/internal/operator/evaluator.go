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

	// from is where the present piece starts in its batch.
	from int
	// These hold what is left of a piece that had failures.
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

// Computed takes at least one good row, and a column for each expression. It borrows both.
type Computed func(rows *batch.Batch, columns []batch.Column) error

// Eval passes on the good rows in order: all at once, or in pieces if their results are large.
func (e *Evaluator) Eval(rows *batch.Batch, take Computed) error {
	for e.from = 0; e.from < rows.Len(); {
		piece, columns, failures := e.program.Eval(rows, e.from)
		good, columns, err := e.sift(piece, columns, failures)
		if err == nil && good.Len() > 0 {
			err = take(good, columns)
		}
		if err != nil {
			return err
		}
		e.from += piece.Len()
	}
	return nil
}

func (e *Evaluator) sift(rows *batch.Batch, columns []batch.Column, failures []expr.Failure) (*batch.Batch, []batch.Column, error) {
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

// Origin returns the place of a row that Eval is passing on among those that it was given.
func (e *Evaluator) Origin(row int) int {
	if len(e.kept) == 0 {
		return e.from + row
	}
	return e.from + int(e.kept[row])
}
