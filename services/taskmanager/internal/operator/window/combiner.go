package window

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/accumulator"
)

const (
	// MaxReleasedBytes bounds the batches that a combiner sends when it releases all that it holds.
	MaxReleasedBytes = 2 * maxTallyBytes

	partialsPerBatch = 1024
	// Combining pays if a partial stands for leastGain rows. If it has not, restFactor times as many rows then pass as they are.
	leastGain  = 2
	restFactor = 16
)

// Combiner runs ahead of the shuffle into a window, and sends it one partial for all of a key's rows that have the same windows.
//
// It changes no result, and delays none. It has no state: it releases a partial before the watermark that could fire
// it, and its task calls Release before a barrier and before it falls idle. A row that may be bad or late passes as it is.
type Combiner struct {
	tallies
	next operator.PartialInput
	// program computes the key's columns, and then the inputs of the calls.
	program  *expr.Program
	keyCount int
	calls    *accumulator.Calls

	watermark int64
	// rows and partials count what was released since the gain was last judged. resting counts the rows that are still to pass.
	rows, partials, resting int64

	passing *operator.Selection
	out     *batch.Batch
}

// NewCombiner returns nil unless an edge leads to a window whose results do not depend on how its rows are grouped and ordered.
func NewCombiner(edge *plan.Edge, next operator.PartialInput) *Combiner {
	vertex, spec := edge.To.Head, edge.To.Head.Window
	if spec == nil || spec.Size == 0 || spec.ProcessingTime || spec.Aggregation == nil {
		return nil
	}
	calls, late := accumulator.NewCalls(spec.Aggregation.Calls), vertex.Late[0]
	if !calls.Tabular() || len(late.Chained)+len(late.Out) > 0 { // A partial that came late could not give its rows back.
		return nil
	}
	return &Combiner{
		tallies: tallies{grid: gridOf(spec)}, next: next, program: expr.Compile(slices.Concat(vertex.Key, calls.Inputs())...), keyCount: len(vertex.Key), calls: calls,
		watermark: batch.BeginningOfTime, passing: operator.NewSelection(vertex.Input), out: batch.New(plan.PartialColumns),
	}
}

// Process implements operator.Operator.
func (c *Combiner) Process(rows *batch.Batch) error {
	if c.resting > 0 {
		c.resting -= int64(rows.Len())
		return c.next.Process(rows)
	}
	for from := 0; from < rows.Len(); {
		piece, columns, failures := c.program.Eval(rows, from)
		if err := c.take(piece, columns, failures); err != nil {
			return err
		}
		from += piece.Len()
	}
	return nil
}

func (c *Combiner) take(rows *batch.Batch, columns []batch.Column, failures []expr.Failure) error {
	c.calls.Load(rows, columns[c.keyCount:])
	from := 0
	for _, failure := range failures {
		if err := c.combine(rows, columns[:c.keyCount], from, failure.Row); err != nil {
			return err
		}
		c.passing.Keep(failure.Row)
		from = failure.Row + 1
	}
	if err := c.combine(rows, columns[:c.keyCount], from, rows.Len()); err != nil {
		return err
	}
	if err := c.passing.Pass(rows, c.next); err != nil || !c.tooLarge() {
		return err
	}
	return c.Release()
}

// combine takes rows in runs that have one span.
func (c *Combiner) combine(rows *batch.Batch, keys []batch.Column, from, to int) error {
	for times := rows.Times[:to]; from < to; {
		t, s := c.find(times[from])
		if s.due <= max(c.watermark, rows.Mark(from)) {
			c.passing.Keep(from)
			from++
			continue
		}
		end := from + 1
		for end < to && s.has(times[end]) && rows.Mark(end) < s.due {
			end++
		}
		if t == nil {
			if len(c.open) == maxTallies {
				if err := c.Release(); err != nil {
					return err
				}
			}
			t = c.begin(s)
		}
		c.add(t, keys, from, end)
		from = end
	}
	return nil
}

func (c *Combiner) add(t *tally, keys []batch.Column, from, to int) {
	t.keys.Number(c.idsFor(to-from), keys, from)
	had := len(t.rows)
	rows := slices.Grow(t.rows, t.keys.Len()-had)[:t.keys.Len()]
	clear(rows[had:])
	for _, id := range c.ids {
		rows[id]++
	}
	t.rows = rows
	c.calls.AddAll(&t.accumulators, len(rows), c.ids, from)
}

// Advance implements operator.Operator.
func (c *Combiner) Advance(watermark int64) error {
	c.watermark = watermark
	if err := c.release(watermark); err != nil {
		return err
	}
	return c.next.Advance(watermark)
}

// Release passes on all that the combiner holds.
func (c *Combiner) Release() error { return c.release(batch.EndOfTime) }

func (c *Combiner) release(until int64) error {
	if err := c.close(until, c.send); err != nil {
		return err
	}
	if c.partials >= partialsPerBatch {
		if c.rows < leastGain*c.partials {
			c.resting, c.spare = restFactor*c.rows, nil
		}
		c.rows, c.partials = 0, 0
	}
	return nil
}

func (c *Combiner) send(t *tally) error {
	for from := 0; from < len(t.rows); from += partialsPerBatch {
		to, out := min(from+partialsPerBatch, len(t.rows)), c.out.Columns
		c.out.Reset()
		t.keys.SetEncoded(&out[plan.PartialKey], from, to)
		for id := from; id < to; id++ {
			out[plan.PartialRows].AppendInt(t.rows[id])
			out[plan.PartialAccumulator].AppendBytes(c.calls.Of(&t.accumulators, id))
			c.out.Times, c.rows = append(c.out.Times, t.start), c.rows+t.rows[id]
		}
		if err := c.next.ProcessPartials(c.out); err != nil {
			return err
		}
	}
	c.partials += int64(len(t.rows))
	return nil
}
