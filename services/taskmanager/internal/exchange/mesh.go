package exchange

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// LinkError reports a data connection that could not be made, or broke.
type LinkError struct {
	Peer protocol.Slot
	Err  error
}

func (e *LinkError) Error() string {
	return fmt.Sprintf("the data connection with taskmanager %s at %s failed: %v", e.Peer.TaskManager, e.Peer.Address, e.Err)
}

func (e *LinkError) Unwrap() error { return e.Err }

// Mesh is the channels of one deployment that have an end on this taskmanager.
type Mesh struct {
	network *Network
	name    string
	ctx     context.Context
	cancel  context.CancelFunc
	onBreak func(error)
	links   sync.WaitGroup
	// receiverFrom returns what takes the frames of an incoming link.
	receiverFrom func(*link) frameHandler

	inboxes map[subtaskID]*Inbox
	outputs map[subtaskID]*Output
	// outgoing and incoming are by peer. awaited is the incoming links not yet connected; the network's lock guards it.
	outgoing, incoming, awaited map[protocol.TaskManagerID]*link
	// These are the local ends of the channels that cross the network.
	receivers map[channelID]remoteEnd
	senders   map[channelID]*lane
}

// subtaskID names a consuming subtask by its chain, or a producing one by its edge.
type subtaskID struct{ owner, subtask int }

type remoteEnd struct {
	channel *channel
	link    *link
}

// Open wires up a deployment and starts to accept its connections. tasks ends its outputs' waits.
// onBreak hears of each connection that breaks before Close.
func (n *Network) Open(tasks context.Context, run protocol.Run, p *plan.Plan, layout protocol.Layout, onBreak func(error)) (*Mesh, error) {
	m := n.newMesh(meshName(run, layout.Number), onBreak)
	m.receiverFrom = m.receiveItems
	for _, edge := range p.Edges {
		if err := m.wireEdge(tasks, edge, layout); err != nil {
			return nil, err
		}
	}
	n.accept(tasks, m)
	return m, nil
}

func (n *Network) newMesh(name string, onBreak func(error)) *Mesh {
	return &Mesh{
		network: n, name: name, onBreak: onBreak,
		inboxes: map[subtaskID]*Inbox{}, outputs: map[subtaskID]*Output{},
		outgoing: map[protocol.TaskManagerID]*link{}, incoming: map[protocol.TaskManagerID]*link{}, awaited: map[protocol.TaskManagerID]*link{},
		receivers: map[channelID]remoteEnd{}, senders: map[channelID]*lane{},
	}
}

func (n *Network) accept(ctx context.Context, m *Mesh) {
	m.ctx, m.cancel = context.WithCancel(context.WithoutCancel(ctx))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.meshes[m.name] = m
}

func (m *Mesh) wireEdge(tasks context.Context, edge *plan.Edge, layout protocol.Layout) (err error) {
	producers, consumers := layout.Chains[edge.From.Vertex.Chain.Index], layout.Chains[edge.To.Index]
	var owners []int32
	if edge.To.Keyed() {
		if owners, err = consumers.KeyGroups.Owners(edge.To.KeyGroups); err != nil {
			return fmt.Errorf("vertex %q: %w", edge.To.ID(), err)
		}
	}
	pool, self := newBatchPool(edge.From.Schema), m.network.self
	for producer, from := range producers.Slots {
		var output *Output
		if from.TaskManager == self {
			output = &Output{
				ctx: tasks, pool: pool, router: newRouter(edge, owners, len(consumers.Slots), producer),
				granted: make(chan struct{}, 1), progress: beginning,
			}
			m.outputs[subtaskID{edge.Index, producer}] = output
		}
		for consumer, to := range consumers.Slots {
			id := channelID{edge: uint32(edge.Index), producer: uint16(producer), consumer: uint16(consumer)}
			switch {
			case output != nil && to.TaskManager == self:
				wireLocal(output.addLane(), m.Inbox(edge.To, consumer).addChannel(pool, edge))
			case output != nil:
				m.wireSender(id, output.addLane(), pool, to)
			case to.TaskManager == self:
				m.wireReceiver(id, m.Inbox(edge.To, consumer).addChannel(pool, edge), from)
			}
		}
	}
	return nil
}

func wireLocal(l *lane, c *channel) {
	l.deliver, c.acknowledge = c.push, func() { l.credit.acknowledge(time.Now()) }
}

func (m *Mesh) wireSender(id channelID, l *lane, pool *batchPool, to protocol.Slot) {
	via := linkWith(m.outgoing, to)
	m.senders[id] = l
	l.deliver = func(it item) {
		via.sendItem(id, it)
		pool.put(it)
	}
}

func (m *Mesh) wireReceiver(id channelID, c *channel, from protocol.Slot) {
	via := linkWith(m.incoming, from)
	m.awaited[from.TaskManager], m.receivers[id] = via, remoteEnd{channel: c, link: via}
	c.acknowledge = func() { via.sendAck(id) }
}

func linkWith(links map[protocol.TaskManagerID]*link, peer protocol.Slot) *link {
	if links[peer.TaskManager] == nil {
		links[peer.TaskManager] = newLink(peer)
	}
	return links[peer.TaskManager]
}

// Inbox returns the input of a local subtask of a chain that is not a source.
func (m *Mesh) Inbox(chain *plan.Chain, subtask int) *Inbox {
	id := subtaskID{chain.Index, subtask}
	if m.inboxes[id] == nil {
		m.inboxes[id] = newInbox()
	}
	return m.inboxes[id]
}

// Output returns a local subtask's end of an edge.
func (m *Mesh) Output(edge *plan.Edge, subtask int) *Output {
	return m.outputs[subtaskID{edge.Index, subtask}]
}

// Connect dials every taskmanager that this one sends to.
func (m *Mesh) Connect(ctx context.Context) error {
	dials, ctx := errgroup.WithContext(ctx)
	for _, l := range m.outgoing {
		dials.Go(func() error {
			conn, incoming, err := m.network.dial(ctx, m.name, l.peer)
			if err != nil {
				return &LinkError{Peer: l.peer, Err: err}
			}
			m.links.Go(func() { m.broke(l, l.serve(m.ctx, conn, incoming, m.receiveAck)) })
			return nil
		})
	}
	return dials.Wait()
}

func (m *Mesh) receiveItems(l *link) frameHandler {
	return func(kind frameKind, id channelID, payload []byte) error {
		end := m.receivers[id]
		if end.link != l {
			return errMalformedFrame
		}
		it, err := decodeItem(kind, payload, end.channel.pool)
		if err == nil {
			end.channel.push(it)
		}
		return err
	}
}

func (m *Mesh) receiveAck(kind frameKind, id channelID, _ []byte) error {
	l := m.senders[id]
	if kind != ackFrame || l == nil {
		return errMalformedFrame
	}
	l.credit.acknowledge(time.Now())
	return nil
}

func (m *Mesh) broke(l *link, err error) {
	if m.ctx.Err() == nil {
		m.onBreak(&LinkError{Peer: l.peer, Err: err})
	}
}

// Close hangs up, and returns when no goroutine of the mesh is left. Connect must have returned.
func (m *Mesh) Close() {
	m.network.mu.Lock()
	delete(m.network.meshes, m.name)
	m.network.mu.Unlock()
	m.cancel()
	m.links.Wait()
}
