package sdk

import (
	"errors"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/driver"
	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// Process is the code of a process vertex. In has fields for some of the input's columns, and Out for all the vertex's own.
//
// One subtask's calls come one at a time. A call that returns an error has no effect: its rows are
// dropped, its changes to state and timers are undone, and its row or timer goes to the vertex's on-error.
type Process[In, Out any] struct {
	// OnRow is called for each row. It is required.
	OnRow func(c *Context[Out], row In) error
	// OnTimer is required if timers are set.
	OnTimer func(c *Context[Out], timer Timer) error
	// Close, if set, is called when the subtask stops, which a rescale or a failure also brings about.
	Close func() error
}

// NewProcess names a function. The constructor is called for each subtask whenever the job is deployed.
// What the function keeps outside the state that it declares there is lost at the next deployment.
func NewProcess[In, Out any](name string, constructor func(*Setup) (Process[In, Out], error)) Registration {
	return Registration{&driver.Entry{Kind: "process", Name: name, NewFunction: func(setup *driver.Setup) (driver.Function, error) {
		p, err := constructor(&Setup{setup})
		if err != nil {
			return driver.Function{}, err
		}
		in, c := new(In), new(Context[Out])
		f := driver.Function{In: in, Out: &c.out, Close: p.Close, OnRow: func(runner *driver.Runner) error {
			c.runner = runner
			return p.OnRow(c, *in)
		}}
		if p.OnTimer != nil {
			f.OnTimer = func(runner *driver.Runner, eventTime bool, due int64) error {
				timer := Timer{Clock: ProcessingTime, At: instant(due)}
				if c.runner = runner; eventTime {
					timer.Clock = EventTime
				}
				return p.OnTimer(c, timer)
			}
		}
		if p.OnRow == nil {
			return f, errors.New("its OnRow is nil; set it")
		}
		return f, nil
	}}}
}

// Clock is the kind of time that a timer runs on.
type Clock uint8

// The clocks.
const (
	// EventTime timers fire when the watermark reaches them, and at the end of the input.
	EventTime Clock = iota
	// ProcessingTime timers fire by the taskmanager's clock, until the end of the input.
	ProcessingTime
)

// Timer is a timer that has fired.
type Timer struct {
	Clock Clock
	At    time.Time
}

// Context is a call's way to the job. It must not be used after the call, or from another goroutine.
type Context[Out any] struct {
	runner *driver.Runner
	out    Out
}

// Emit adds a row, with the event time that Time returns, to the output. A value that does not
// fit its column ends the call, as if that had returned an error.
func (c *Context[Out]) Emit(row Out) {
	c.out = row
	c.runner.Hold()
}

// Time returns the event time of the row or of the event-time timer, or the zero time if the stream has none. For a
// processing-time timer it is that of the call that set it, or just after the watermark if that is later.
func (c *Context[Out]) Time() time.Time {
	if millis, timed := c.runner.Time(); timed {
		return instant(millis)
	}
	return time.Time{}
}

// Watermark returns the time up to which all rows have come, bar late ones.
// It is the zero time at first, and the end of the year 9999 once the input has ended.
func (c *Context[Out]) Watermark() time.Time {
	switch watermark := c.runner.Watermark(); watermark {
	case driver.BeginningOfTime:
		return time.Time{}
	case driver.EndOfTime:
		return record.LastTime
	default:
		return instant(watermark)
	}
}

// Late reports whether the row is further out of order than its source's max-delay allows. Late rows reach OnRow like any other.
func (c *Context[Out]) Late() bool { return c.runner.Late() }

// Ended reports whether the input has ended. A timer that repeats should then stop.
func (c *Context[Out]) Ended() bool { return c.runner.Watermark() == driver.EndOfTime }

// Now returns the processing time, which a test can control.
func (c *Context[Out]) Now() time.Time { return instant(c.runner.Now()) }

// SetTimer has OnTimer called for the current key. A key has at most one timer for each clock and
// millisecond, and each clock's timers fire in order. One that is already due fires after this call.
//
// An event-time timer's call may set only later event-time timers.
func (c *Context[Out]) SetTimer(clock Clock, at time.Time) {
	c.runner.ChangeTimer(clock == EventTime, at, false)
}

// CancelTimer removes a timer of the current key, if it has one then.
func (c *Context[Out]) CancelTimer(clock Clock, at time.Time) {
	c.runner.ChangeTimer(clock == EventTime, at, true)
}

func instant(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
