// Package window groups each key's rows, and emits results when a window fires.
//
// No window keeps rows that its result does not need: each has an accumulator.
package window

import (
	"encoding/binary"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// New returns the operator of a window vertex.
func New(setup operator.Setup) operator.Operator {
	spec, c := setup.Vertex.Window, newContents(setup)
	if spec.Global != nil {
		return &global{contents: c, spec: spec.Global}
	}
	w := &timed{contents: c, clock: state.EventTime, now: setup.Now, watermark: batch.BeginningOfTime, passed: batch.BeginningOfTime}
	if spec.ProcessingTime {
		w.clock = state.ProcessingTime
	}
	switch {
	case spec.Gap > 0:
		w.kind, w.lag = &sessions{timed: w, gap: spec.Gap}, 1
	case spec.Size == spec.Slide:
		t := &tumbling{timed: w, grid: gridOf(spec)}
		if w.kind = t; !spec.ProcessingTime {
			return &tallying{tumbling: t, tallies: tallies{grid: t.grid}}
		}
	default:
		w.kind = &hopping{timed: w, grid: gridOf(spec)}
	}
	return w
}

// timed is a window that fires by a clock. The state's watermark says how far that has come.
type timed struct {
	*contents
	kind  kind
	clock state.Clock
	now   func() int64
	// lag is how long after their own event time results are emitted.
	lag int64
	// watermark is the input's, and passed the output's.
	watermark, passed int64
	// stamps holds the processing time of each row.
	stamps []int64
}

// kind assigns rows to windows.
type kind interface {
	// aim points each row's key at the record that add starts from.
	aim(keys []state.Key, times []int64)
	// add puts a row into its windows that are open after horizon. It returns false if all have closed.
	add(key *state.Key, row int, at, horizon int64) bool
	// fire takes a record whose timer is due.
	fire(e *state.Entry, due int64) error
}

func (w *timed) Process(rows *batch.Batch) error { return w.load(rows, w.takeRows) }

func (w *timed) takeRows(rows *batch.Batch) error {
	if w.clock == state.ProcessingTime {
		rows = &batch.Batch{Times: w.stamp(rows.Len())} // None is late.
	}
	keys := w.aimed(rows.Times)
	for row, at := range rows.Times {
		if !w.kind.add(&keys[row], row, at, operator.Horizon(w.store, rows, row)) {
			w.sides.Late(0, rows, row)
		}
	}
	return nil
}

func (w *timed) aimed(times []int64) []state.Key {
	keys := w.input.Keys()
	w.kind.aim(keys, times)
	w.store.Prefetch(keys)
	return keys
}

func (w *timed) stamp(rows int) []int64 {
	at := max(w.now(), w.store.Watermark+1) // Another machine's clock may have been ahead of this one.
	for w.stamps = w.stamps[:0]; len(w.stamps) < rows; {
		w.stamps = append(w.stamps, at)
	}
	return w.stamps
}

func (w *timed) Advance(watermark int64) error {
	if w.watermark = watermark; w.clock == state.ProcessingTime && watermark != batch.EndOfTime {
		return w.Tick()
	}
	return w.reach(watermark)
}

// Tick implements operator.Clocked.
func (w *timed) Tick() error { return w.reach(w.now()) }

// reach fires the windows up to a time of their clock. The watermark that it passes on stays behind
// the results that are still to come, even if the input's event time is ahead of the processing time.
func (w *timed) reach(until int64) error {
	if err := operator.Reach(w.store, w.clock, until, w.kind.fire); err != nil {
		return err
	}
	if until != batch.EndOfTime {
		until = min(w.watermark, until-w.lag)
	}
	if until <= w.passed {
		return w.results.Flush()
	}
	w.passed = until
	return w.results.Advance(until)
}

var order = binary.LittleEndian

func getInt(src []byte) int64                  { return int64(order.Uint64(src)) }
func putInt(dst []byte, value int64)           { order.PutUint64(dst, uint64(value)) }
func appendInt(dst []byte, value int64) []byte { return order.AppendUint64(dst, uint64(value)) }
