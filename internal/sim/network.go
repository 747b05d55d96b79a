package sim

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// encodedShare of the messages go through the wire format. The rest pass as values, which is much quicker.
const encodedShare = 0.02

// link is one direction between two processes. The client is nil.
type link struct{ from, to *process }

// network is the bus. Each copy of a message takes its own time, so even calm weather reorders them.
type network struct {
	w        *world
	cutUntil map[link]time.Duration
	// traced holds the newest line on each topic, so that the trace leaves out heartbeats which say nothing new.
	traced map[string]string
}

func newNetwork(w *world) *network {
	return &network{w: w, cutUntil: map[link]time.Duration{}, traced: map[string]string{}}
}

func (n *network) publish(from *process, to protocol.Subject, received machine.Received) {
	switch message := received.Message.(type) {
	case protocol.Assignment:
		n.w.ledger.assigned(message)
	case protocol.Directive:
		n.w.ledger.directed(to, message)
	}
	if from != nil && from.offBus {
		return
	}
	if from != nil && n.w.options.Trace {
		n.trace(from, to, received.Message)
	}
	if n.w.chance(encodedShare) {
		received.Message = n.throughWire(received.Message)
	}
	if verdict, ok := received.Message.(protocol.Verdict); ok {
		n.carry(func() { n.w.client.hear(to, verdict) })
		return
	}
	for _, p := range n.w.processes {
		if slices.Contains(p.subjects, to) && n.w.now >= n.cutUntil[link{from, p}] {
			n.carry(func() {
				if !p.offBus {
					p.run(func() { p.step(received) })
				}
			})
		}
	}
}

func (n *network) carry(deliver func()) {
	w := n.w
	if w.chance(w.weather.repeat) {
		w.after(w.spell(), deliver)
	}
	switch {
	case w.chance(w.weather.loss):
	case w.chance(w.weather.delay):
		w.after(w.spell(), deliver)
	default:
		w.after(w.moment(), deliver)
	}
}

func (n *network) throughWire(message protocol.Message) protocol.Message {
	encoded, err := protocol.Encode(message)
	if err == nil {
		message, err = protocol.Decode(encoded)
	}
	if err != nil {
		n.w.violate(SoundMachines, "a message does not survive encoding: %v", err)
	}
	return message
}

func (n *network) trace(from *process, to protocol.Subject, message protocol.Message) {
	topic, content := describe(message)
	if key := from.name + string(to) + topic; n.traced[key] != topic+content {
		n.traced[key] = topic + content
		from.trace("-> %s: %s %s", to, topic, content)
	}
}
