// Package dedupe passes the first row of each key.
package dedupe

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// dedupe's state is an empty record for each key that it has seen.
type dedupe struct {
	operator.Expiry
	input *operator.KeyedInput
	first *operator.Selection
	store *state.Store
	next  operator.Operator
}

// New returns the operator of a dedupe vertex.
func New(setup operator.Setup) operator.Clocked {
	vertex := setup.Vertex
	return &dedupe{
		Expiry: operator.NewExpiry(setup, vertex.Dedupe.TTL),
		input:  operator.NewKeyedInput(vertex.Input, vertex.Key, nil, setup.Sides),
		first:  operator.NewSelection(vertex.Input),
		store:  setup.State,
		next:   setup.Next,
	}
}

func (d *dedupe) Process(rows *batch.Batch) error { return d.input.Load(rows, d.take) }

func (d *dedupe) take(rows *batch.Batch, _ []batch.Column) error {
	keys := d.input.Keys()
	d.store.Prefetch(keys)
	for row := range rows.Len() {
		if e := d.Find(&keys[row], rows, row); !e.Found() {
			e.Edit()
			d.Renew(e)
			d.first.Keep(row)
		}
	}
	return d.first.Pass(rows, d.next)
}
