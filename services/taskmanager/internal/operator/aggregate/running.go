// Package aggregate emits, for each row, aggregates of the rows of its key.
package aggregate

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/accumulator"
)

// New returns the operator of an aggregate vertex.
func New(setup operator.Setup) operator.Operator {
	spec := setup.Vertex.Aggregate
	schema := slices.Concat(setup.Vertex.Input, accumulator.Columns(spec.Aggregation.Calls))
	setup.Next = operator.Select(schema, spec.Aggregation.Select, setup.Sides, setup.Next)
	if spec.Over > 0 {
		return newOver(setup, schema)
	}
	calls := accumulator.NewCalls(spec.Aggregation.Calls)
	return &running{
		Expiry: operator.NewExpiry(setup, spec.TTL), setup: setup, schema: schema, calls: calls,
		input:   operator.NewKeyedInput(setup.Vertex.Input, setup.Vertex.Key, calls.Inputs(), setup.Sides),
		columns: batch.New(schema).Columns, good: operator.NewSelection(schema),
	}
}

// running covers all of a key's rows so far. Its state is one accumulator for each key.
type running struct {
	operator.Expiry
	setup operator.Setup
	input *operator.KeyedInput
	calls *accumulator.Calls

	// schema and columns are the input's, and then the calls'.
	schema   batch.Schema
	columns  []batch.Column
	results  batch.Batch
	failures []expr.Failure
	good     *operator.Selection
}

func (r *running) Process(rows *batch.Batch) error { return r.input.Load(rows, r.take) }

func (r *running) take(rows *batch.Batch, inputs []batch.Column) error {
	r.calls.Load(rows, inputs)
	keys := r.input.Keys()
	r.setup.State.Prefetch(keys)
	computed := r.columns[copy(r.columns, rows.Columns):]
	for i := range computed {
		computed[i].Truncate(0)
	}
	r.failures = r.failures[:0]
	for row := range rows.Len() {
		e := r.Find(&keys[row], rows, row)
		r.calls.Add(e, row, r.setup.State.Arrive())
		r.Renew(e)
		if err := r.calls.Results(e.Value(), computed); err != nil {
			r.failures = append(r.failures, expr.Failure{Row: row, Err: err})
		} else {
			r.good.Keep(row)
		}
	}
	r.results = rows.WithColumns(r.columns)
	for _, failure := range r.failures {
		if err := r.setup.Sides.RejectRow(r.schema, &r.results, failure.Row, failure.Err); err != nil {
			return err
		}
	}
	return r.good.Pass(&r.results, r.setup.Next)
}
