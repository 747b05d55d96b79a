package driver

import (
	"fmt"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// timer's note is, on processing time, the event time of the call that set it. On event time,
// it says whether it was set after the end of the input.
type timer struct {
	eventTime bool
	due, note int64
}

func (t *timer) String() string {
	clock := "processing"
	if t.eventTime {
		clock = "event"
	}
	return fmt.Sprintf("the %s-time timer of %s", clock, time.UnixMilli(t.due).UTC().Format(time.RFC3339Nano))
}

type timerChange struct {
	timer
	cancel bool
}

type timerState struct {
	// firing points to current during a timer's call.
	firing  *timer
	current timer
	changes []timerChange
	// overdue says that an event-time timer has been set behind the watermark.
	overdue bool
	// During a tick, ticked is the processing-time timer that fired last, and until is the time of the tick.
	ticking       bool
	ticked, until int64
	ending        ending
}

// ChangeTimer sets or cancels a timer of the current key, once the call has succeeded.
func (r *Runner) ChangeTimer(eventTime bool, at time.Time, cancel bool) {
	r.MustBeInCall()
	switch {
	case r.store == nil:
		Faultf("a timer needs a key; give the vertex a key-by")
	case eventTime && !r.setup.Timed:
		Faultf("an event-time timer needs event time; give the source an event-time, or use sdk.ProcessingTime")
	case r.function.OnTimer == nil:
		Faultf("it uses a timer and has no OnTimer; give it one")
	case at.Before(record.FirstTime):
		at = record.FirstTime
	case at.After(record.LastTime):
		at = record.LastTime
	}
	t, firing := timer{eventTime: eventTime, due: at.UnixMilli()}, r.timers.firing
	switch {
	case cancel:
	case !eventTime:
		if t.note = r.time; r.timers.ticking && t.due <= r.timers.ticked { // Otherwise a tick might never end.
			t.due = r.timers.until + 1
		}
	case firing != nil && firing.eventTime && t.due <= firing.due && t.due < record.LastTime.UnixMilli():
		Faultf("%s sets %s, which could go on for ever; set a later one", firing, new(t))
	case r.watermark == EndOfTime:
		t.note = setAfterTheEnd
	}
	r.timers.changes = append(r.timers.changes, timerChange{timer: t, cancel: cancel})
}

func (r *Runner) applyTimers() {
	mayAdd := r.watermark != EndOfTime || r.mayFollowUp()
	for _, change := range r.timers.changes {
		switch {
		case change.cancel:
			r.store.RemoveTimer(change.eventTime, change.due)
		case mayAdd:
			r.store.AddTimer(change.eventTime, change.due, change.note)
			r.timers.overdue = r.timers.overdue || (change.eventTime && change.due <= r.watermark)
		}
	}
}

// Advance raises the watermark, and fires the event-time timers that it has reached.
func (r *Runner) Advance(watermark int64) error {
	if r.watermark = max(r.watermark, watermark); r.store == nil {
		return nil
	}
	r.journaling = r.journaling || r.watermark == EndOfTime
	err := r.fireEventTimers()
	r.passed, r.timers.ending = r.watermark, ending{}
	return err
}

func (r *Runner) fireEventTimers() error {
	for {
		key, due, note, found := r.store.TakeTimer(true, r.watermark)
		if !found {
			r.timers.overdue = false
			return nil
		}
		if err := r.fire(key, timer{eventTime: true, due: due, note: note}, due); err != nil {
			return err
		}
	}
}

// Tick fires the processing-time timers that are due. After the end of the input none is.
func (r *Runner) Tick() (err error) {
	r.timers.ticking, r.timers.until = true, r.Now()
	for r.store != nil && r.watermark != EndOfTime && err == nil {
		key, due, note, found := r.store.TakeTimer(false, r.timers.until)
		if !found {
			break
		}
		r.timers.ticked = due
		// The wall clock is no time for the call's rows, which may belong to last year's input.
		err = r.fire(key, timer{due: due}, max(note, r.watermark+1))
		if err == nil && r.timers.overdue {
			err = r.fireEventTimers()
		}
	}
	r.timers.ticking = false
	return err
}

func (r *Runner) fire(key []byte, t timer, time int64) error {
	r.key, r.time, r.mark = key, time, BeginningOfTime
	if time <= r.passed { // Its rows are late, whether or not that watermark has got downstream.
		r.mark = r.passed
	}
	r.timers.current, r.timers.firing = t, &r.timers.current
	cause, err := r.call(func() error {
		if r.function.OnTimer == nil {
			Faultf("its state has timers, and it has no OnTimer; give it one")
		}
		return r.function.OnTimer(r, t.eventTime, t.due)
	})
	if cause != nil {
		return r.RejectTimer(key, r.timers.firing.String(), cause)
	}
	return err
}
