package aggregate

import (
	"cmp"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/accumulator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// The records of a key. Those after waitingTag make up its frame.
const (
	// waitingTag, by event time, holds rows that wait for the watermark. Each is followed by its calls' arguments.
	waitingTag state.Tag = iota
	boundsTag
	stepTag
	backTag
	stepSetsTag
	setsTag
)

// over covers the rows of a span of event time that ends at each row's own.
// Rows wait until the watermark passes them, and then enter their key's frame in order of time.
type over struct {
	setup operator.Setup
	span  int64
	input *operator.KeyedInput
	frame frame
	// slots says, for each call, where the frame has it.
	slots []slot

	arguments []batch.Column
	encoded   []byte
	results   *operator.Buffer
}

type slot struct {
	inSets bool
	call   int
}

func newOver(setup operator.Setup, schema batch.Schema) *over {
	vertex := setup.Vertex
	o := &over{setup: setup, span: vertex.Aggregate.Over, results: operator.NewBuffer(schema, setup.Next)}
	var plain, sets []expr.Call
	for _, call := range vertex.Aggregate.Aggregation.Calls {
		if accumulator.CountsDistinct(call) {
			o.slots, sets = append(o.slots, slot{inSets: true, call: len(sets)}), append(sets, call)
		} else {
			o.slots, plain = append(o.slots, slot{call: len(plain)}), append(plain, call)
		}
	}
	o.frame = frame{store: setup.State, plain: accumulator.NewCalls(plain), sets: accumulator.NewCalls(sets), hasSets: len(sets) > 0}
	arguments := slices.Concat(o.frame.plain.Inputs(), o.frame.sets.Inputs())
	for _, argument := range arguments {
		o.arguments = append(o.arguments, batch.Column{Type: argument.Type()})
	}
	o.frame.plain.Load(nil, o.arguments)
	o.frame.sets.Load(nil, o.arguments[len(o.frame.plain.Inputs()):])
	o.input = operator.NewKeyedInput(vertex.Input, vertex.Key, arguments, setup.Sides)
	return o
}

func (o *over) Process(rows *batch.Batch) error { return o.input.Load(rows, o.take) }

func (o *over) take(rows *batch.Batch, arguments []batch.Column) error {
	for row, at := range rows.Times {
		if at <= operator.Horizon(o.setup.State, rows, row) {
			o.setup.Sides.Late(0, rows, row)
			continue
		}
		o.encoded = rows.EncodeRow(o.encoded[:0], row)
		for i := range arguments {
			o.encoded = arguments[i].EncodeValue(o.encoded, row)
		}
		e := o.setup.State.Find(o.input.Key(row).At(waitingTag, at))
		e.Append(o.encoded)
		e.SetTimer(state.EventTime, at)
	}
	return nil
}

func (o *over) Advance(watermark int64) error {
	if err := operator.Reach(o.setup.State, state.EventTime, watermark, o.fire); err != nil {
		return err
	}
	return o.results.Advance(watermark)
}

func (o *over) fire(e *state.Entry, at int64) error {
	key, waiting := e.Key(), e.Value()
	if key.Tag() == boundsTag {
		o.frame.open(key)
		o.frame.discard()
		return nil
	}
	e.Delete()

	width := len(o.setup.Vertex.Input)
	for i := range o.arguments {
		o.arguments[i].Truncate(0)
	}
	// All the rows of one time have the same result, so they pass through the buffer twice.
	first, count := o.results.Len(), 0
	for rest := waiting; len(rest) > 0; count++ {
		rest = batch.AppendEncoded(o.arguments, batch.AppendEncoded(o.results.Columns[:width], rest))
		o.results.Truncate(first)
	}
	o.frame.open(key)
	o.frame.dropBefore(at - o.span)
	plain, sets := o.frame.push(at, count)
	o.frame.close(at + o.span + 1) // After the last row that can see this one.

	for rest := waiting; len(rest) > 0; {
		rest = batch.AppendEncoded(o.arguments, batch.AppendEncoded(o.results.Columns[:width], rest))
		o.results.Times = append(o.results.Times, at)
		if err := o.results.Settle(o.appendResults(plain, sets, o.results.Columns[width:]), o.setup.Sides); err != nil {
			return err
		}
	}
	return nil
}

func (o *over) appendResults(plain, sets []byte, into []batch.Column) (first error) {
	for i, s := range o.slots {
		if s.inSets {
			first = cmp.Or(first, o.frame.sets.Result(s.call, sets, &into[i]))
		} else {
			first = cmp.Or(first, o.frame.plain.Result(s.call, plain, &into[i]))
		}
	}
	return first
}
