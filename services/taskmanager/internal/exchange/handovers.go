package exchange

import (
	"context"
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
)

// MaxHandover is the size in bytes of the largest handover.
const MaxHandover = 64 << 20

// Handovers is the connections of a move, from each host of the previous layout to every other host of the next.
// Each carries one message. One that breaks fails nothing, since the cut's checkpoint holds the same.
type Handovers struct{ mesh *Mesh }

// OpenHandovers starts to accept the connections. receive borrows the message, and is called at most once for each giver.
func (n *Network) OpenHandovers(run protocol.Run, previous, next protocol.Layout, receive func(protocol.TaskManagerID, []byte)) *Handovers {
	m := n.newMesh(meshName(run, next.Number)+"-handover", func(error) {})
	m.receiverFrom = func(l *link) frameHandler {
		heard := false
		return func(kind frameKind, _ channelID, payload []byte) error {
			if kind != handoverFrame || heard {
				return errMalformedFrame
			}
			heard = true
			receive(l.peer.TaskManager, payload)
			return nil
		}
	}
	n.linkHosts(m.outgoing, previous, next)
	n.linkHosts(m.awaited, next, previous)
	n.accept(context.Background(), m)
	return &Handovers{mesh: m}
}

// linkHosts adds a link with every other host of theirs, if this is a host of ours.
func (n *Network) linkHosts(links map[protocol.TaskManagerID]*link, ours, theirs protocol.Layout) {
	if !slices.Contains(ours.TaskManagers(), n.self) {
		return
	}
	for _, slot := range theirs.Slots() {
		if slot.TaskManager != n.self {
			linkWith(links, slot)
		}
	}
}

// Connect dials every taskmanager that this one hands over to.
func (h *Handovers) Connect(ctx context.Context) error { return h.mesh.Connect(ctx) }

// Send queues a message of at most MaxHandover bytes. It never blocks, and is safe on any goroutine, even after Close.
func (h *Handovers) Send(to protocol.TaskManagerID, message []byte) {
	h.mesh.outgoing[to].send(handoverFrame, channelID{}, func(dst []byte) []byte { return append(dst, message...) })
}

// Close hangs up, and returns when receive is no longer called. Connect must have returned.
func (h *Handovers) Close() { h.mesh.Close() }
