// Package operator defines the links of a chain.
package operator

import (
	"log/slog"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// Operator takes a stream and passes its results to the next one. It belongs to its task's goroutine.
//
// An operator has no code for checkpoints or rescales: what it must remember, it keeps in keyed state, or else it is a [Saver].
type Operator interface {
	// Process takes at least one row. The batch is borrowed, and must not be changed.
	Process(rows *batch.Batch) error
	// Advance raises the watermark. It reaches batch.EndOfTime when the input has ended.
	// Neither method holds results back when it returns.
	Advance(watermark int64) error
}

// Fanout gives one stream to several operators.
type Fanout []Operator

// Process implements Operator.
func (f Fanout) Process(rows *batch.Batch) error {
	for _, next := range f {
		if err := next.Process(rows); err != nil {
			return err
		}
	}
	return nil
}

// Advance implements Operator.
func (f Fanout) Advance(watermark int64) error {
	for _, next := range f {
		if err := next.Advance(watermark); err != nil {
			return err
		}
	}
	return nil
}

// TwoInputs is an operator whose Process takes the left of two inputs. One watermark covers both.
type TwoInputs interface {
	Operator
	ProcessRight(rows *batch.Batch) error
}

// PartialInput is an operator that also takes partials, which have the [plan.PartialColumns], in place of some of its rows.
type PartialInput interface {
	Operator
	ProcessPartials(partials *batch.Batch) error
}

// Saver is an operator that keeps some of what it must remember outside the state, until it is told that a barrier has come.
type Saver interface {
	Operator
	Save()
}

// Clocked is an operator that may set timers on processing time.
type Clocked interface {
	Operator
	// Tick acts on those that are due. It is called once the state's NextDue has come.
	Tick() error
}

// Setup is what an operator is made of.
type Setup struct {
	Vertex *plan.Vertex
	// State is set if the vertex is keyed.
	State *state.Store
	Next  Operator
	Sides *Sides
	// Now returns the processing time, in epoch milliseconds.
	Now func() int64
	Log *slog.Logger
}
