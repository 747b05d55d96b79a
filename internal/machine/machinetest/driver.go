// Package machinetest steps one machine on a fake clock, in place of a [machine.Loop].
package machinetest

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// maxStepsAtOnce tells a machine that spins from one that is busy.
const maxStepsAtOnce = 10_000

// Driver performs a machine's effects in order, on the test's goroutine. Like
// the real loop, it keeps only the earliest wake-up and forgets it at the Tick.
type Driver[Env any] struct {
	// Now may be moved on by the test, to freeze the process for a while.
	Now time.Time
	// Hold makes new calls wait for Perform or Release.
	Hold bool
	// OnSend, if set, sees each message as it is sent. It may call Step and Receive.
	OnSend func(machine.Send)

	Sent []machine.Send
	// Exit is nil while the machine runs.
	Exit *machine.Exit

	t       testing.TB
	machine machine.Machine
	env     Env

	held     []machine.Call[Env]
	queue    []machine.Event
	stepping bool
	wakeAt   time.Time
}

// New returns a driver that has a clock and no machine yet.
func New[Env any](t testing.TB) *Driver[Env] {
	return &Driver[Env]{t: t, Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

// Clock returns Now.
func (d *Driver[Env]) Clock() time.Time { return d.Now }

// Start connects a machine. One that ran before has crashed, and its held calls are lost.
func (d *Driver[Env]) Start(m machine.Machine, env Env) {
	d.machine, d.env = m, env
	d.held, d.queue, d.wakeAt, d.Sent, d.Exit = nil, nil, time.Time{}, nil, nil
	d.Step(machine.Connection{Up: true})
}

// Receive steps the machine with a message.
func (d *Driver[Env]) Receive(message protocol.Message) { d.Step(machine.Received{Message: message}) }

// Step applies events, and then all that follows from them without time passing.
func (d *Driver[Env]) Step(events ...machine.Event) {
	d.queue = append(d.queue, events...)
	if d.stepping {
		return
	}
	d.stepping = true
	for steps := 0; d.Exit == nil && (len(d.queue) > 0 || d.wakesBy(d.Now)); steps++ {
		if steps == maxStepsAtOnce {
			d.t.Fatalf("the machine spins at %s", d.Now)
		}
		if len(d.queue) == 0 {
			d.queue, d.wakeAt = append(d.queue, machine.Tick{}), time.Time{}
		}
		event := d.queue[0]
		d.queue = d.queue[1:]
		for _, effect := range d.machine.Step(d.Now, event) {
			d.perform(effect)
		}
	}
	d.stepping = false
}

func (d *Driver[Env]) wakesBy(at time.Time) bool { return !d.wakeAt.IsZero() && !d.wakeAt.After(at) }

func (d *Driver[Env]) perform(effect machine.Effect) {
	switch effect := effect.(type) {
	case machine.Send:
		if d.Sent = append(d.Sent, effect); d.OnSend != nil {
			d.OnSend(effect)
		}
	case machine.Wake:
		d.wakeAt = machine.Earliest(d.wakeAt, effect.At)
	case machine.Log:
		d.t.Log(d.Now.Format("04:05.000"), effect.Message, effect.Attrs)
	case machine.Call[Env]:
		if d.Hold {
			d.held = append(d.held, effect)
		} else {
			d.queue = append(d.queue, effect(d.t.Context(), d.env))
		}
	case machine.Exit:
		d.Exit = &effect
	default:
		d.t.Fatalf("the driver cannot perform %T", effect)
	}
}

// Advance lets time pass, with a Tick at each wake-up on the way.
func (d *Driver[Env]) Advance(by time.Duration) {
	until := d.Now.Add(by)
	for d.Exit == nil && d.wakesBy(until) {
		if d.wakeAt.After(d.Now) {
			d.Now = d.wakeAt
		}
		d.wakeAt = time.Time{}
		d.Step(machine.Tick{})
	}
	d.Now = until
}

// Perform runs the oldest held call. The machine hears of it when the test steps the result.
func (d *Driver[Env]) Perform() machine.Event {
	d.t.Helper()
	if len(d.held) == 0 {
		d.t.Fatal("no call is held")
	}
	call := d.held[0]
	d.held = d.held[1:]
	return call(d.t.Context(), d.env)
}

// Release stops holding calls, and completes those that are held.
func (d *Driver[Env]) Release() {
	for d.Hold = false; len(d.held) > 0; {
		d.Step(d.Perform())
	}
}

// Messages returns the messages of one kind among those sent, oldest first.
func Messages[M protocol.Message](sent []machine.Send) (messages []M) {
	for _, send := range sent {
		if message, ok := send.Message.(M); ok {
			messages = append(messages, message)
		}
	}
	return messages
}

// Last returns the newest message of one kind among those sent, or a zero one.
func Last[M protocol.Message](sent []machine.Send) (last M) {
	if messages := Messages[M](sent); len(messages) > 0 {
		last = messages[len(messages)-1]
	}
	return last
}
