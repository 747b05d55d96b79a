// Package sdktest runs a process function in a test, with no cluster and on clocks that the test moves.
//
// The function is driven by the same code as in a job, and its rows and state are encoded as they are there.
package sdktest

import (
	"fmt"
	"testing"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/pkg/sdk/internal/driver"
	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// Config stands for the function's vertex. Its input has a column for each field of the harness's In.
type Config struct {
	// KeyBy lists the columns of the key.
	KeyBy []string
	// EventTime names the column that holds each row's event time, if rows have one.
	EventTime string
	Options   map[string]string
	// Columns is as in a job file. By default there is one for each field of Out, and a DECIMAL is DECIMAL(38,18).
	Columns string
	// Now is where processing time starts. By default that is the start of the year 2000.
	Now time.Time
	// OnError takes the errors that a job leaves to on-error. Without it they end the test, as all others do.
	OnError func(error)
}

// Harness is one subtask that has every key. In and Out are usually the function's own types.
type Harness[In, Out any] struct {
	t      testing.TB
	entry  *driver.Entry
	config Config
	input  *input[In]
	host   *host[Out]
	store  *store
	runner *driver.Runner
}

// New starts a function, and closes it when the test ends.
func New[In, Out any](t testing.TB, function sdk.Registration, config Config) *Harness[In, Out] {
	t.Helper()
	h := &Harness[In, Out]{t: t, entry: function.Driver(), config: config, store: newStore()}
	if h.entry == nil || h.entry.NewFunction == nil {
		t.Fatalf("%q is not from sdk.NewProcess", function)
	}
	var err error
	h.input, err = newInput[In](config)
	h.must(err)
	h.host, err = newHost[Out](t, config)
	h.must(err)
	h.start(driver.BeginningOfTime)
	t.Cleanup(func() {
		if h.runner != nil {
			h.must(h.runner.Close())
		}
	})
	return h
}

func (h *Harness[In, Out]) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *Harness[In, Out]) start(watermark int64) {
	h.t.Helper()
	s := h.entry.Setup()
	s.Options, s.Input, s.Output, s.Timed = h.config.Options, h.input.schema, h.host.schema, h.input.timeColumn >= 0
	s.Watermark, s.SurvivesErrors, s.VerifiesState = watermark, true, true
	for _, column := range h.input.keyColumns {
		s.Store, s.Key = h.store, append(s.Key, h.input.schema[column])
	}
	var err error
	h.runner, err = s.StartFunction(h.host)
	h.must(err)
}

func (h *Harness[In, Out]) mustGoOn() {
	h.t.Helper()
	if h.runner.Watermark() == driver.EndOfTime {
		h.t.Fatal("the input has ended")
	}
}

// Feed passes rows to the function. It moves neither clock.
func (h *Harness[In, Out]) Feed(rows ...In) {
	h.t.Helper()
	h.mustGoOn()
	for _, row := range rows {
		encoded, err := h.input.encode(row, h.runner.Reads())
		h.must(err)
		h.store.key = string(encoded.key)
		h.must(h.runner.Row(encoded.key, encoded.row, encoded.time, driver.BeginningOfTime))
	}
}

// AdvanceWatermark raises the watermark, and fires the event-time timers up to and including it.
func (h *Harness[In, Out]) AdvanceWatermark(to time.Time) {
	h.t.Helper()
	h.mustGoOn()
	if h.input.timeColumn < 0 {
		h.t.Fatal("rows without event time have no watermark; set Config.EventTime")
	}
	h.must(h.runner.Advance(to.UnixMilli()))
}

// AdvanceClock moves processing time on in one jump, which may be zero, and fires the timers that are then due.
func (h *Harness[In, Out]) AdvanceClock(by time.Duration) {
	h.t.Helper()
	if by < 0 {
		h.t.Fatalf("the clock cannot move by %s", by)
	}
	h.host.now = h.host.now.Add(by)
	h.must(h.runner.Tick())
}

// End ends the input, which fires the event-time timers that are left.
func (h *Harness[In, Out]) End() {
	h.t.Helper()
	h.must(h.runner.Advance(driver.EndOfTime))
}

// Restart closes the function and constructs it again, as a failure or a rescale does. Only its state and timers remain.
func (h *Harness[In, Out]) Restart() {
	h.t.Helper()
	h.mustGoOn()
	closing := h.runner
	h.runner = nil
	h.must(closing.Close())
	h.start(closing.Watermark())
}

// Output returns the rows that have been emitted since it was last called.
func (h *Harness[In, Out]) Output() []Out {
	rows := h.host.rows
	h.host.rows = nil
	return rows
}

// Keys returns how many keys have state or a timer. A function that leaks none gets back to zero.
func (h *Harness[In, Out]) Keys() int { return h.store.keys() }

// host is the driver's Host.
type host[Out any] struct {
	t       testing.TB
	schema  []record.Column
	binding *record.Binding
	row     Out
	rows    []Out
	now     time.Time
	onError func(error)
}

func newHost[Out any](t testing.TB, config Config) (h *host[Out], err error) {
	h = &host[Out]{t: t, now: config.Now, onError: config.OnError}
	if h.now.IsZero() {
		h.now = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	if h.schema, err = outputSchema[Out](config.Columns); err == nil {
		h.binding, err = record.Reading(&h.row, h.schema)
	}
	return h, err
}

func (h *host[Out]) Emit(row []byte, _, _ int64) error {
	if err := h.binding.Decode(pick(row, h.schema, h.binding.Columns)); err != nil {
		return err
	}
	h.rows = append(h.rows, h.row)
	return nil
}

func (h *host[Out]) RejectRow(cause error) error {
	if h.onError == nil {
		return cause
	}
	h.onError(cause)
	return nil
}

func (h *host[Out]) RejectTimer(_ []byte, timer string, cause error) error {
	return h.RejectRow(fmt.Errorf("%s: %w", timer, cause))
}

func (h *host[Out]) Warn(message string) { h.t.Log(message) }

func (h *host[Out]) Now() int64 { return h.now.UnixMilli() }
