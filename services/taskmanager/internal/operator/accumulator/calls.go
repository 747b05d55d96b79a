package accumulator

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
)

// function is an aggregate function whose slot is at some offset. A slot of zeros has seen nothing.
type function interface {
	size() int
	// add takes a value that is not NULL. The column is nil for COUNT(*).
	add(s *sheet, at int, column *batch.Column, row int, arrival int64)
	merge(s *sheet, at int, other []byte)
	// result appends nothing if it fails.
	result(data []byte, at int, into *batch.Column) error
}

// Calls is the Fold of some aggregate calls.
type Calls struct {
	slots  []slot
	inputs []*expr.Expr
	// empty is an accumulator that has only its slots.
	empty []byte
	sheet sheet
}

type slot struct {
	function
	at int
	// input indexes the inputs, or is -1. column is that one, once loaded.
	input  int
	column *batch.Column
}

// NewCalls returns the Fold of some calls, which may be none.
func NewCalls(calls []expr.Call) *Calls {
	c, size := &Calls{}, 0
	for _, call := range calls {
		s := slot{function: newFunction(call), at: size, input: -1}
		if call.Argument != nil {
			s.input, c.inputs = len(c.inputs), append(c.inputs, call.Argument)
		}
		c.slots, size = append(c.slots, s), size+s.size()
	}
	c.empty = make([]byte, size)
	return c
}

// CountsDistinct reports whether a call keeps a set of values, so that it can be subtracted.
func CountsDistinct(call expr.Call) bool {
	return call.Distinct && (call.Function == expr.Count || call.Function == expr.Sum || call.Function == expr.Avg)
}

func newFunction(call expr.Call) function {
	switch {
	case CountsDistinct(call):
		return newDistinct(call)
	case call.Function == expr.Count:
		return count{}
	case call.Function != expr.Sum && call.Function != expr.Avg:
		return newPick(call)
	case call.Type.Kind == batch.Double:
		return floatSum{average: call.Function == expr.Avg}
	}
	return &exactSum{call: call}
}

// Inputs implements Fold.
func (c *Calls) Inputs() []*expr.Expr { return c.inputs }

// Load implements Fold.
func (c *Calls) Load(_ *batch.Batch, inputs []batch.Column) {
	for i := range c.slots {
		if s := &c.slots[i]; s.input >= 0 {
			s.column = &inputs[s.input]
		}
	}
}

// Add implements Fold.
func (c *Calls) Add(into Cell, row int, arrival int64) {
	if c.sheet.cell = into; len(into.Value()) == 0 {
		c.sheet.data = into.Resize(len(c.empty))
	} else {
		c.sheet.data = into.Edit()
	}
	for i := range c.slots {
		if s := &c.slots[i]; s.column == nil || !s.column.IsNull(row) {
			s.add(&c.sheet, s.at, s.column, row, arrival)
		}
	}
}

// Merge implements Fold.
func (c *Calls) Merge(into Cell, other []byte) {
	if len(into.Value()) == 0 {
		copy(into.Resize(len(other)), other)
		return
	}
	c.sheet = sheet{cell: into, data: into.Edit()}
	for i := 0; i < len(c.slots) && len(other) > 0; i++ {
		c.slots[i].merge(&c.sheet, c.slots[i].at, other)
	}
}

// Subtract undoes a Merge. Every call must be one that CountsDistinct.
func (c *Calls) Subtract(from Cell, other []byte) {
	c.sheet = sheet{cell: from, data: from.Edit()}
	for _, s := range c.slots {
		s.function.(*distinct).subtract(&c.sheet, s.at, other)
	}
}

// Result appends one call's result to a column. If that is out of range, it appends NULL and says so.
func (c *Calls) Result(call int, accumulator []byte, into *batch.Column) error {
	if len(accumulator) == 0 {
		accumulator = c.empty
	}
	err := c.slots[call].result(accumulator, c.slots[call].at, into)
	if err != nil {
		into.AppendNull()
	}
	return err
}

// Results appends every call's result to its column, and returns the first error.
func (c *Calls) Results(accumulator []byte, into []batch.Column) (first error) {
	for call := range c.slots {
		if err := c.Result(call, accumulator, &into[call]); first == nil {
			first = err
		}
	}
	return first
}

// Columns names the results of some calls, for the errors that show them.
func Columns(calls []expr.Call) batch.Schema {
	schema := make(batch.Schema, len(calls))
	for i, call := range calls {
		schema[i] = batch.Field{Name: describe(call), Type: call.Type}
	}
	return schema
}

func describe(call expr.Call) string {
	argument := "*"
	if call.Argument != nil {
		argument = call.Argument.String()
	}
	if call.Distinct {
		argument = "DISTINCT " + argument
	}
	return string(call.Function) + "(" + argument + ")"
}
