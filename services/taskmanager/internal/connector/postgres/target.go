package postgres

import (
	"fmt"

	"github.com/neap-stream/neap/internal/batch"
)

// target is a table that was found fit for a job's rows. It does not change.
type target struct {
	name string
	// gates has one for each of the job's columns.
	gates     []gate
	statement statement
	progress  progressTable
}

// gate keeps out of checkpoints the values that a column would refuse: there, they would fail every resumption too.
type gate struct {
	column *column
	// refusesNull says why, or is "".
	refusesNull string
	admit       rule
}

func (t *target) admit(rows *batch.Batch) error {
	for i, g := range t.gates {
		values := &rows.Columns[i]
		if g.admit == nil && (g.refusesNull == "" || !values.MayHaveNulls()) {
			continue
		}
		for row := range rows.Len() {
			if objection := g.objection(values, row); objection != "" {
				return fmt.Errorf("column %s (%s) of table %s cannot take %s: %s; change the table, or the job so that it mends or "+
					"leaves out such rows, and resume --from the job's checkpoint folder", g.column.Quoted, g.column.Declared, t.name, show(values, row), objection)
			}
		}
	}
	return nil
}

func (g gate) objection(values *batch.Column, row int) string {
	switch {
	case values.IsNull(row):
		return g.refusesNull
	case g.admit == nil:
		return ""
	}
	return g.admit(values, row)
}

func show(values *batch.Column, row int) string {
	switch {
	case values.IsNull(row):
		return "NULL"
	case values.Type.Kind == batch.String:
		return fmt.Sprintf("%.80q", values.Bytes(row))
	}
	return string(appendField(nil, values, row))
}
