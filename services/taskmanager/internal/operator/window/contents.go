package window

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/accumulator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// contents is what every kind of window has: how rows get into accumulators, and results out of them.
type contents struct {
	store *state.Store
	sides *operator.Sides
	input *operator.KeyedInput
	// fold is either calls or top.
	fold  accumulator.Fold
	calls *accumulator.Calls
	top   *accumulator.Top
	// partials has the accumulators of the batch in hand, if that is of partials.
	partials *batch.Column

	results *operator.Buffer
	// copied is how many of the results' columns come from the key, or else from a top row.
	copied         int
	bounded, timed bool
	scratch        accumulator.Scratch
}

func newContents(setup operator.Setup) *contents {
	vertex, spec := setup.Vertex, setup.Vertex.Window
	c := &contents{store: setup.State, sides: setup.Sides, bounded: spec.Global == nil, timed: vertex.Timed}
	if spec.Top != nil {
		c.top = accumulator.NewTop(spec.Top)
		c.fold, c.copied, c.results = c.top, len(vertex.Input), operator.NewBuffer(vertex.Output, setup.Next)
	} else {
		var schema batch.Schema
		for _, key := range vertex.Key {
			schema = append(schema, batch.Field{Name: key.String(), Type: key.Type()})
		}
		if timestamp := (batch.Type{Kind: batch.Timestamp}); c.bounded {
			schema = append(schema, batch.Field{Name: "window_start", Type: timestamp}, batch.Field{Name: "window_end", Type: timestamp})
		}
		schema = append(schema, accumulator.Columns(spec.Aggregation.Calls)...)
		c.calls = accumulator.NewCalls(spec.Aggregation.Calls)
		c.fold, c.copied = c.calls, len(vertex.Key)
		c.results = operator.NewBuffer(schema, operator.Select(schema, spec.Aggregation.Select, setup.Sides, setup.Next))
	}
	c.input = operator.NewKeyedInput(vertex.Input, vertex.Key, c.fold.Inputs(), setup.Sides)
	return c
}

// load passes on the rows for which all that the window needs can be computed.
func (c *contents) load(rows *batch.Batch, take func(*batch.Batch) error) error {
	c.partials = nil
	return c.input.Load(rows, func(rows *batch.Batch, inputs []batch.Column) error {
		c.fold.Load(rows, inputs)
		return take(rows)
	})
}

func (c *contents) accumulate(into accumulator.Cell, row int) {
	if c.partials != nil {
		c.fold.Merge(into, c.partials.Bytes(row))
	} else {
		c.fold.Add(into, row, c.store.Arrive())
	}
}

// firing is a window that fires, and the event time and the mark of its results.
type firing struct {
	start, end, at, mark int64
}

func between(start, end int64) firing {
	return firing{start: start, end: end, at: end - 1, mark: batch.BeginningOfTime}
}

func (c *contents) emit(key []byte, f firing, accumulated []byte) error {
	copied, rest := c.results.Columns[:c.copied], c.results.Columns[c.copied:]
	if c.calls != nil {
		batch.AppendEncoded(copied, key)
		if c.bounded {
			rest[0].AppendInt(f.start)
			rest[1].AppendInt(f.end)
			rest = rest[2:]
		}
		return c.settle(f, c.calls.Results(accumulated, rest))
	}
	for rank, row := range c.top.Rows(accumulated) {
		if batch.AppendEncoded(copied, row); len(rest) > 0 {
			rest[0].AppendInt(rank)
		}
		if err := c.settle(f, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *contents) settle(f firing, failure error) error {
	if c.timed {
		c.results.SetMark(len(c.results.Times), f.mark)
		c.results.Times = append(c.results.Times, f.at)
	}
	return c.results.Settle(failure, c.sides)
}
