package window

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// ProcessPartials implements operator.PartialInput. A partial is late only after its producer was idle, or after a restore.
func (w *timed) ProcessPartials(partials *batch.Batch) error {
	w.input.LoadEncoded(&partials.Columns[plan.PartialKey])
	w.partials = &partials.Columns[plan.PartialAccumulator]
	keys := w.aimed(partials.Times)
	for row, at := range partials.Times {
		if !w.kind.add(&keys[row], row, at, w.store.Watermark) {
			w.countLate(partials, row, row+1)
		}
	}
	return nil
}

func (w *timed) countLate(partials *batch.Batch, from, to int) {
	for _, rows := range partials.Columns[plan.PartialRows].Ints[from:to] {
		w.sides.Counts.Late += rows
	}
}

// tallying is a tumbling window on event time that keeps its partials in tallies until a barrier comes. Most come just
// before their window fires, so a window that opens and fires between two barriers never pays for records and timers.
type tallying struct {
	*tumbling
	tallies
	encoded batch.Column
}

// ProcessPartials implements operator.PartialInput.
func (w *tallying) ProcessPartials(partials *batch.Batch) error {
	for from, end := 0, 0; from < partials.Len(); from = end {
		t, s := w.find(partials.Times[from])
		for end++; end < partials.Len() && s.has(partials.Times[end]); {
			end++
		}
		if s.due <= w.store.Watermark {
			w.countLate(partials, from, end)
			continue
		}
		if t == nil {
			t = w.begin(s)
		}
		t.keys.NumberEncoded(w.idsFor(end-from), &partials.Columns[plan.PartialKey], from)
		w.calls.MergeAll(&t.accumulators, w.ids, &partials.Columns[plan.PartialAccumulator], from)
		if len(w.open) == maxTallies || w.tooLarge() {
			w.Save()
		}
	}
	return nil
}

// Save implements operator.Saver.
func (w *tallying) Save() {
	_ = w.close(batch.EndOfTime, w.save) // It cannot fail.
}

func (w *tallying) save(t *tally) error {
	const perPrefetch = 1024
	for from := 0; from < t.keys.Len(); from += perPrefetch {
		t.keys.SetEncoded(&w.encoded, from, min(from+perPrefetch, t.keys.Len()))
		w.input.LoadEncoded(&w.encoded)
		keys := w.input.Keys()
		for i := range keys {
			keys[i].Aim(0, t.end, nil)
		}
		w.store.Prefetch(keys)
		for i := range keys {
			e := w.store.Seek(&keys[i])
			w.calls.Merge(e, w.calls.Of(&t.accumulators, from+i))
			e.SetTimer(state.EventTime, t.due)
		}
	}
	return nil
}

// Advance implements operator.Operator.
func (w *tallying) Advance(watermark int64) error {
	if err := w.close(watermark, w.fireTally); err != nil {
		return err
	}
	return w.timed.Advance(watermark)
}

// fireTally leaves a window to its timers if the state may have some of it.
func (w *tallying) fireTally(t *tally) error {
	if err := operator.Reach(w.store, state.EventTime, t.due-1, w.fire); err != nil {
		return err
	}
	if due, set := w.store.NextDue(state.EventTime); set && due <= t.due {
		return w.save(t)
	}
	w.store.Watermark = max(w.store.Watermark, t.due)
	for id := range t.keys.Len() {
		if err := w.emit(t.keys.Encoded(id), between(t.start, t.end), w.calls.Of(&t.accumulators, id)); err != nil {
			return err
		}
	}
	return nil
}
