package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// link is one direction between two processes. The client is nil.
type link struct{ from, to *process }

// network is the bus. Each copy of a message takes its own time, so even calm weather reorders them.
type network struct {
	w        *world
	cutUntil map[link]time.Duration
	// encodedShare of the messages go through the wire format. The rest pass as values, which is much quicker.
	encodedShare float64
	// listeners holds the live processes on each subject, oldest first.
	listeners map[protocol.Subject][]*process
	// admit sees each message that is sent, and reports whether the bus takes it.
	admit func(from *process, to protocol.Subject, message protocol.Message) bool
	// traced holds the newest line on each topic, so that the trace leaves out heartbeats which say nothing new.
	traced map[string]string
}

func newNetwork(w *world) *network {
	n := &network{w: w, cutUntil: map[link]time.Duration{}, listeners: map[protocol.Subject][]*process{}, traced: map[string]string{}}
	n.admit, n.encodedShare = n.showLedger, 0.02
	return n
}

func (n *network) connect(p *process) {
	for _, subject := range p.subjects {
		n.listeners[subject] = append(n.listeners[subject], p)
	}
}

func (n *network) disconnect(p *process) {
	for _, subject := range p.subjects {
		n.listeners[subject] = slices.DeleteFunc(n.listeners[subject], func(other *process) bool { return other == p })
	}
}

func (n *network) showLedger(_ *process, to protocol.Subject, message protocol.Message) bool {
	switch message := message.(type) {
	case protocol.Assignment:
		n.w.ledger.assigned(message)
	case protocol.Directive:
		n.w.ledger.directed(to, message)
	}
	return true
}

func (n *network) publish(from *process, to protocol.Subject, received machine.Received) {
	if !n.admit(from, to, received.Message) || (from != nil && from.offBus) {
		return
	}
	if from != nil && n.w.options.Trace {
		n.trace(from, to, received.Message)
	}
	if n.w.chance(n.encodedShare) {
		received.Message = n.throughWire(received.Message)
	}
	if strings.HasPrefix(string(to), "inbox.") {
		n.carry(func() { n.w.client.hear(to, received.Message) })
		return
	}
	for _, p := range n.listeners[to] {
		if n.w.now >= n.cutUntil[link{from, p}] {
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
