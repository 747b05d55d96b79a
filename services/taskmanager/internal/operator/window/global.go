package window

import (
	"math"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// global is one endless window per key, which rows fire. Watermarks play no part.
type global struct {
	*contents
	spec *plan.GlobalWindow
}

const (
	// paneTag's record is a pane if there is an evictor, and otherwise an accumulator.
	paneTag state.Tag = iota
	// triggerTag's record is a count i64, or else a delta trigger's reference: an f64 or an i128.
	triggerTag
)

func (g *global) Process(rows *batch.Batch) error { return g.load(rows, g.takeRows) }

func (g *global) takeRows(rows *batch.Batch) error {
	for row := range rows.Len() {
		if err := g.add(rows, row); err != nil {
			return err
		}
	}
	return g.results.Flush()
}

func (g *global) Advance(watermark int64) error { return g.results.Advance(watermark) }

func (g *global) add(rows *batch.Batch, row int) error {
	key, f := g.input.Key(row), firing{mark: rows.Mark(row)}
	if g.timed {
		f.at = rows.Times[row]
	}
	fires := g.trigger(g.store.Find(key.At(triggerTag, 0)), rows, row)
	e := g.store.Find(key.At(paneTag, 0))
	var accumulated []byte
	if g.spec.KeepMillis == 0 && g.spec.KeepCount == 0 {
		g.accumulate(e, row)
		accumulated = e.Value()
	} else {
		accumulated = g.addToPane(e, row, f.at, fires)
	}
	if !fires {
		return nil
	}
	if g.spec.Purge {
		e.Delete()
	}
	return g.emit(key.Owner(), f, accumulated)
}

// addToPane returns the accumulator of the rows that are not evicted, if the window fires.
func (g *global) addToPane(e *state.Entry, row int, at int64, fires bool) []byte {
	g.accumulate(g.scratch.Emptied(), row)
	p := appendToPane(e, at, g.scratch)
	// Flink evicts only on firing. Doing it sooner changes no result, since the newest time
	// only rises, and it bounds the state of a key that never fires.
	if fires || p.overgrown() {
		p = e.Resize(p.evict(g.spec))
	}
	total := g.scratch.Emptied()
	for rest := p.rows(); fires && len(rest) > 0; rest = rest.next() {
		g.fold.Merge(total, rest.accumulator())
	}
	return *total
}

func (g *global) trigger(e *state.Entry, rows *batch.Batch, row int) bool {
	if g.spec.Count == 0 {
		return g.triggerByDelta(e, &rows.Columns[g.spec.DeltaColumn], row)
	}
	counter := e.Resize(8)
	if putInt(counter, getInt(counter)+1); getInt(counter) < g.spec.Count {
		return false
	}
	e.Delete()
	return true
}

// triggerByDelta makes a key's first value the reference. A later one that is more than the threshold past it replaces it, and fires.
func (g *global) triggerByDelta(e *state.Entry, column *batch.Column, row int) bool {
	if column.IsNull(row) {
		return false
	}
	fires := e.Found() && delta(column, row, e.Value()) > g.spec.Threshold
	switch {
	case e.Found() && !fires:
	case column.Type.Kind == batch.Double:
		order.PutUint64(e.Resize(8), math.Float64bits(column.Floats[row]))
	default:
		column.Decimal(row).Put(e.Resize(decimal.Size))
	}
	return fires
}

// delta subtracts before it rounds, so that large integers keep their low digits.
func delta(column *batch.Column, row int, reference []byte) float64 {
	if column.Type.Kind == batch.Double {
		return column.Floats[row] - math.Float64frombits(order.Uint64(reference))
	}
	value, old, scale := column.Decimal(row), decimal.Read(reference), column.Type.Scale
	if difference, fits := value.Add(old.Neg()); fits {
		return difference.Float(scale)
	}
	return value.Float(scale) - old.Float(scale)
}
