package operator

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// Horizon returns the time up to which all is closed for a row: the state's watermark, or else the row's mark.
func Horizon(store *state.Store, rows *batch.Batch, row int) int64 {
	return max(store.Watermark, rows.Mark(row))
}

// Reach raises the state's watermark, and fires the timers up to it in order. fire must delete or reset each.
//
// At the end of time the watermark stops at the last timer, so that a job which is
// resumed from there fires nothing twice, and yet has rows that are not late.
func Reach(store *state.Store, clock state.Clock, until int64, fire func(e *state.Entry, due int64) error) error {
	if until != batch.EndOfTime {
		store.Watermark = max(store.Watermark, until)
		until = store.Watermark
	}
	for e := store.Due(clock, until); e != nil; e = store.Due(clock, until) {
		_, due := e.Timer()
		store.Watermark = max(store.Watermark, due)
		if err := fire(e, due); err != nil {
			return err
		}
	}
	return nil
}

// FloorDiv rounds towards the past, also before 1970.
func FloorDiv(time, span int64) int64 {
	quotient := time / span
	if time%span < 0 {
		quotient--
	}
	return quotient
}

// Expiry is the Advance and the Tick of an operator that has one record for each key, and forgets
// it after a time to live. That runs on event time if the rows have any.
//
// A row finds a record expired by its own time, whether or not the watermark has removed it yet,
// so results do not depend on when watermarks come.
type Expiry struct {
	setup Setup
	ttl   int64
	clock state.Clock
	now   int64
}

// NewExpiry takes a time to live in milliseconds. Zero is forever.
func NewExpiry(setup Setup, ttl int64) Expiry {
	if setup.Vertex.Timed {
		return Expiry{setup: setup, ttl: ttl, clock: state.EventTime}
	}
	return Expiry{setup: setup, ttl: ttl, clock: state.ProcessingTime}
}

// Find returns the entry of a row's key, without any record that has expired. Rows come in order, from the first of a batch.
func (x *Expiry) Find(key *state.Key, rows *batch.Batch, row int) *state.Entry {
	e := x.setup.State.Seek(key)
	switch {
	case x.ttl == 0:
		return e
	case x.clock == state.EventTime:
		x.now = max(rows.Times[row], Horizon(x.setup.State, rows, row)+1)
	case row == 0:
		x.now = x.setup.Now()
	}
	if _, due := e.Timer(); due <= x.now {
		e.Delete()
	}
	return e
}

// Renew notes a write to the entry that Find returned. A row that is out of order never shortens its life.
func (x *Expiry) Renew(e *state.Entry) {
	if clock, due := e.Timer(); x.ttl > 0 && (clock == state.NoClock || due < x.now+x.ttl) {
		e.SetTimer(x.clock, x.now+x.ttl)
	}
}

// Advance implements Operator. The end of the input expires nothing, so a savepoint taken there is whole.
func (x *Expiry) Advance(watermark int64) error {
	if x.clock == state.EventTime && watermark != batch.EndOfTime {
		x.setup.State.Watermark = max(x.setup.State.Watermark, watermark)
		x.expire(watermark)
	}
	return x.setup.Next.Advance(watermark)
}

// Tick implements Clocked.
func (x *Expiry) Tick() error {
	x.expire(x.setup.Now())
	return nil
}

func (x *Expiry) expire(until int64) {
	for e := x.setup.State.Due(x.clock, until); e != nil; e = x.setup.State.Due(x.clock, until) {
		e.Delete()
	}
}
