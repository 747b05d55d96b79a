package driver

import (
	"errors"
	"fmt"
	"math"

	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// The bounds of event time, as the engine has them.
const (
	BeginningOfTime int64 = math.MinInt64
	EndOfTime       int64 = math.MaxInt64
)

// Function is a process function without its types. OnTimer and Close may be nil.
type Function struct {
	// In and Out point to the variables that OnRow reads, and that Emit does.
	In, Out any
	OnRow   func(*Runner) error
	OnTimer func(r *Runner, eventTime bool, due int64) error
	Close   func() error
}

// Host takes what a function gives. Its errors are passed back to it as they are.
type Host interface {
	// Emit takes an encoded row, its event time, and the watermark that it was behind at its source.
	Emit(row []byte, time, mark int64) error
	// RejectRow applies on-error to the row that was last passed.
	RejectRow(cause error) error
	RejectTimer(key []byte, timer string, cause error) error
	Warn(message string)
	// Now returns the processing time.
	Now() int64
}

// Runner is one subtask's instance of a function. Its times are in epoch milliseconds.
//
// A call is all or nothing: its rows and its timers are held until it returns, and its writes are undone if it fails.
type Runner struct {
	*State
	Host

	setup    *Setup
	function Function
	in, out  *record.Binding
	// watermark is ahead of passed while the timers between them fire.
	watermark, passed int64

	// These describe the current call.
	key        []byte
	time, mark int64
	rows       []byte
	rowEnds    []int
	timers     timerState
}

// StartFunction calls the function's constructor, and checks its types against the vertex.
func (s *Setup) StartFunction(host Host) (*Runner, error) {
	s.state = State{store: s.Store, journaling: s.SurvivesErrors}
	r := &Runner{State: &s.state, Host: host, setup: s, watermark: s.Watermark, passed: s.Watermark}
	err := s.construct(func() (err error) {
		if r.function, err = s.entry.NewFunction(s); err != nil {
			return err
		}
		if r.in, err = record.Reading(r.function.In, s.Input); err != nil {
			return fmt.Errorf("its input does not suit it: %w", err)
		}
		if r.out, err = record.Writing(r.function.Out, s.Output); err != nil {
			return fmt.Errorf("its output does not suit the vertex's columns: %w", err)
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Reads lists the columns of the input that Row takes, in order.
func (r *Runner) Reads() []int { return r.in.Columns }

// Row calls the function for an encoded row, and then for any timer that it sets behind the watermark.
func (r *Runner) Row(key, row []byte, time, mark int64) error {
	r.key, r.time, r.mark, r.timers.firing = key, time, mark, nil
	cause, err := r.call(func() error {
		if err := r.in.Decode(row); err != nil {
			return err
		}
		return r.function.OnRow(r)
	})
	if cause != nil {
		err = r.RejectRow(cause)
	}
	if err != nil || !r.timers.overdue {
		return err
	}
	return r.fireEventTimers()
}

// call returns either the cause of a call that is left to on-error, or an error that stops the task.
func (r *Runner) call(work func() error) (cause, err error) {
	r.begin()
	r.rows, r.rowEnds, r.timers.changes = r.rows[:0], r.rowEnds[:0], r.timers.changes[:0]
	cause = r.setup.entry.guard(func() error {
		for _, key := range r.setup.keys {
			if err := key.Decode(r.key); err != nil {
				return err
			}
		}
		return work()
	})
	if r.inCall = false; cause != nil {
		if isJudged(cause) {
			return nil, cause
		}
		r.rollBack()
		return cause, nil
	}
	r.applyTimers()
	start := 0
	for _, end := range r.rowEnds {
		if err := r.Emit(r.rows[start:end], r.time, r.mark); err != nil {
			return nil, err
		}
		start = end
	}
	return nil, nil
}

// Close calls the function's own.
func (r *Runner) Close() error { return r.setup.entry.guardIfSet(r.function.Close) }

// Hold adds the function's Out to the call's rows.
func (r *Runner) Hold() {
	r.MustBeInCall()
	var err error
	if r.rows, err = r.out.Append(r.rows); err != nil {
		panic(rowError{err})
	}
	r.rowEnds = append(r.rowEnds, len(r.rows))
}

// Time returns the call's event time, or false if the stream has none.
func (r *Runner) Time() (int64, bool) { return r.time, r.setup.Timed }

// Watermark returns EndOfTime once the input has ended.
func (r *Runner) Watermark() int64 { return r.watermark }

// Late reports whether the call is for a row that came behind a watermark.
func (r *Runner) Late() bool {
	return r.setup.Timed && r.timers.firing == nil && r.time <= max(r.watermark, r.mark)
}
