// Package lookup adds to each row the columns of a table that came with the job.
//
// A table is read once, and then shared by all the subtasks of a taskmanager. It is
// not state: a job that is upgraded to another table keeps all that it has.
package lookup

import (
	"cmp"
	"fmt"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

type lookup struct {
	operator.Operator
	spec    *plan.Lookup
	input   batch.Schema
	sides   *operator.Sides
	table   *table
	release func()
	// errMissing is the same for every row, which its report shows.
	errMissing error

	keys    []batch.Column
	encoded []byte
	// kept lists the rows that go on, and matches has the table's row for each.
	kept, matches []int32
	keptRows      *batch.Batch
	added         []batch.Column
	columns       []batch.Column
	results       batch.Batch
}

// New returns the operator of a lookup vertex, once its table is read. The operator is an io.Closer.
// With a nil cache, it uses one that the whole process shares.
func New(setup operator.Setup, cache *Cache) (operator.Operator, error) {
	spec := setup.Vertex.Lookup
	t, release, err := cmp.Or(cache, processCache).acquire(spec)
	if err != nil {
		return nil, err
	}
	l := &lookup{
		Operator: setup.Next, spec: spec, input: setup.Vertex.Input, sides: setup.Sides, table: t, release: release,
		errMissing: fmt.Errorf("artifact %s has no row with this %s", spec.Artifact.Name, keyNames(spec)),
		keys:       make([]batch.Column, len(spec.InputKey)), keptRows: batch.New(setup.Vertex.Input),
	}
	for i := range t.columns {
		l.added = append(l.added, batch.Column{Type: t.columns[i].Type})
	}
	return l, nil
}

// Preload reads a table into the cache that New would use, where it stays at least until release is called.
func Preload(spec *plan.Lookup, cache *Cache) (release func(), err error) {
	_, release, err = cmp.Or(cache, processCache).acquire(spec)
	return release, err
}

func (l *lookup) Process(rows *batch.Batch) error {
	pick(l.keys, rows, l.spec.InputKey)
	l.kept, l.matches = l.kept[:0], l.matches[:0]
	size := 0
	for row := range rows.Len() {
		// No key in the table has a NULL, so such a row finds nothing.
		l.encoded = batch.EncodeKey(l.encoded[:0], l.keys, row)
		match := l.table.index.find(l.encoded)
		if match == noRow && l.spec.OnMissing != jobspec.KeepMissing {
			if l.spec.OnMissing == jobspec.RejectMissing {
				if err := l.sides.RejectRow(l.input, rows, row, l.errMissing); err != nil {
					return err
				}
			}
			continue
		}
		l.kept, l.matches = append(l.kept, int32(row)), append(l.matches, match)
		// One wide row of the table may be repeated for every row of the batch.
		if size += int(l.table.sizes[match]); size >= operator.MaxBufferBytes {
			if err := l.pass(rows); err != nil {
				return err
			}
			size = 0
		}
	}
	return l.pass(rows)
}

// pass gives the kept rows, if any, to the next operator.
func (l *lookup) pass(rows *batch.Batch) error {
	if len(l.kept) == 0 {
		return nil
	}
	if len(l.kept) < rows.Len() {
		l.keptRows.Reset()
		l.keptRows.AppendRows(rows, l.kept)
		rows = l.keptRows
	}
	for i := range l.added {
		l.added[i].Truncate(0)
		l.added[i].AppendRows(&l.table.columns[i], l.matches)
	}
	l.kept, l.matches = l.kept[:0], l.matches[:0]
	l.columns = append(append(l.columns[:0], rows.Columns...), l.added...)
	l.results = rows.WithColumns(l.columns)
	return l.Operator.Process(&l.results)
}

func (l *lookup) Close() error {
	l.release()
	return nil
}

// pick makes into a view of some of a batch's columns.
func pick(into []batch.Column, rows *batch.Batch, columns []int) {
	for i, column := range columns {
		into[i] = rows.Columns[column]
	}
}
