// Package machine separates deciding from doing.
//
// A service's decisions are a [Machine]: time comes in with each event and work
// goes out as effects, with no I/O, clock or map order in between. A [Loop]
// performs the effects and decides nothing, so a test can stand in for it.
package machine

import (
	"context"
	"log/slog"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// Machine is a service's decision code. It belongs to one goroutine.
type Machine interface {
	// Step applies one event and returns what must be done, in order.
	Step(now time.Time, event Event) []Effect
}

// Event is something that has happened. Machines add their own kinds, as the results of calls.
type Event interface{ IsEvent() }

type (
	// Tick says that the earliest wake-up is due. The others are forgotten with it,
	// so a machine answers by asking again for all that it still needs.
	Tick struct{}
	// Received is a message from the bus. ReplyTo is empty except for requests.
	Received struct {
		Message protocol.Message
		ReplyTo protocol.Subject
	}
	// Oversized hands back a message that the bus will never take, since it has more than Limit bytes.
	Oversized struct {
		To          protocol.Subject
		Message     protocol.Message
		Size, Limit int
	}
	// Connection says whether the bus can be reached. A machine starts out disconnected.
	Connection struct{ Up bool }
	// Shutdown asks the machine to wind down and Exit.
	Shutdown struct{}
)

// IsEvent implements Event.
func (Tick) IsEvent() {}

// IsEvent implements Event.
func (Received) IsEvent() {}

// IsEvent implements Event.
func (Connection) IsEvent() {}

// IsEvent implements Event.
func (Oversized) IsEvent() {}

// IsEvent implements Event.
func (Shutdown) IsEvent() {}

// Effect is something to be done.
type Effect interface{ isEffect() }

type (
	// Send publishes a message, which may be lost.
	Send struct {
		To      protocol.Subject
		Message protocol.Message
	}
	// Wake asks for a Tick no later than At.
	Wake struct{ At time.Time }
	// Log writes a line.
	Log struct {
		Level   slog.Level
		Message string
		Attrs   []slog.Attr
	}
	// Call does slow work in the service's environment, beside other calls. Its result comes back as an event.
	Call[Env any] func(ctx context.Context, env Env) Event
	// Command acts on the service's environment at once and in order. It must not block.
	Command[Env any] func(env Env)
	// Exit ends the service.
	Exit struct{ Err error }
)

func (Send) isEffect()         {}
func (Wake) isEffect()         {}
func (Log) isEffect()          {}
func (Call[Env]) isEffect()    {}
func (Command[Env]) isEffect() {}
func (Exit) isEffect()         {}
