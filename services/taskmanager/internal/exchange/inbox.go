// Package exchange moves batches between the tasks of one deployment, in memory
// within a taskmanager and over TCP between them.
//
// A channel joins one producing subtask to one consuming subtask, and keeps order.
// Its receiving end never blocks: the sender alone holds back, when too much is
// unacknowledged. So a socket's reader is never stuck behind one slow or aligning
// consumer, and a barrier, which needs no credit, always gets into the queue.
package exchange

import (
	"sync"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// item is what travels on a channel: a barrier, or progress that may follow some rows.
type item struct {
	rows *batch.Batch
	// partial says that the rows have the [plan.PartialColumns].
	partial  bool
	progress Progress
	barrier  protocol.Barrier
}

func (it item) isBarrier() bool { return it.barrier.Checkpoint != 0 }

// Input is the next thing for a task to do: an aligned Barrier, or else Rows, if any, and then the Progress.
type Input struct {
	// Rows is borrowed until the next Poll.
	Rows *batch.Batch
	// Right says that the rows are of a join's right input, and Partial that they have the [plan.PartialColumns].
	Right, Partial bool
	// Progress is that of all the channels together.
	Progress
	Barrier protocol.Barrier
}

// Records returns how many rows Rows has or stands for.
func (in Input) Records() (count int) {
	if !in.Partial {
		return in.Rows.Len()
	}
	for _, rows := range in.Rows.Columns[plan.PartialRows].Ints {
		count += int(rows)
	}
	return count
}

// Inbox merges the channels into one task. Only that task's goroutine calls its methods.
type Inbox struct {
	ready chan struct{}
	// mu guards the channels' queues. All else belongs to the consumer.
	mu       sync.Mutex
	channels []*channel
	// kin has the same channels, by where their event time comes from.
	kin []kin

	turn     int
	progress Progress
	// aligning is the barrier that some channels have delivered, and are blocked behind.
	aligning protocol.Barrier
	blocked  int
	// passed is the newest barrier that was delivered or given up.
	passed protocol.CheckpointID

	lent     item
	lentFrom *channel
}

// channel is the receiving end of a channel.
type channel struct {
	inbox *Inbox
	pool  *batchPool
	right bool
	// acknowledge tells the sender that its oldest batch has been processed. It is set before the first push.
	acknowledge func()

	queue    []item
	head     int
	progress Progress
	blocked  bool
	rein     rein
}

func newInbox() *Inbox {
	return &Inbox{ready: make(chan struct{}, 1), progress: beginning}
}

func (in *Inbox) addChannel(pool *batchPool, edge *plan.Edge) *channel {
	c, inlet := &channel{inbox: in, pool: pool, right: edge.Right, progress: beginning}, in.inletOf(edge)
	if window := edge.To.Head.Window; window != nil {
		c.rein.lead = uint64(window.Size)
	}
	in.channels, inlet.channels = append(in.channels, c), append(inlet.channels, c)
	return c
}

func (c *channel) push(it item) {
	c.inbox.mu.Lock()
	last := len(c.queue) - 1
	if it.rows == nil && !it.isBarrier() && last >= c.head && !c.queue[last].isBarrier() {
		c.queue[last].progress = it.progress // It needs no credit, so it must not pile up.
	} else {
		c.queue = append(c.queue, it)
	}
	c.inbox.mu.Unlock()
	signal(c.inbox.ready)
}

// Producers returns the number of channels.
func (in *Inbox) Producers() int { return len(in.channels) }

// Ready yields a value when Poll may have something new.
func (in *Inbox) Ready() <-chan struct{} { return in.ready }

// Poll returns the next input, or false if there is none yet.
func (in *Inbox) Poll() (Input, bool) {
	if in.lent.rows != nil {
		in.lentFrom.pool.put(in.lent)
		in.lentFrom.acknowledge()
		in.lent = item{}
	}
	for {
		c, it := in.next()
		switch {
		case c == nil:
			return Input{}, false
		case it.isBarrier():
			if in.align(c, it.barrier) {
				return Input{Barrier: it.barrier}, true
			}
		default:
			if moved := in.advance(c, it.progress); moved || it.rows != nil {
				if in.lent, in.lentFrom = it, c; it.partial {
					c.reinIn(it.rows.Len())
				}
				return Input{Rows: it.rows, Right: c.right, Partial: it.partial, Progress: in.progress}, true
			}
		}
	}
}

// next takes from the unblocked channels in turn.
func (in *Inbox) next() (*channel, item) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for range in.channels {
		in.turn = (in.turn + 1) % len(in.channels)
		c := in.channels[in.turn]
		if c.blocked || c.head == len(c.queue) || (in.blocked == 0 && c.rein.holds()) {
			continue
		}
		it := c.queue[c.head]
		if c.head++; 2*c.head >= len(c.queue) {
			waiting := copy(c.queue, c.queue[c.head:])
			clear(c.queue[waiting:])
			c.queue, c.head = c.queue[:waiting], 0
		}
		return c, it
	}
	return nil, item{}
}

// advance reports whether a channel's progress has changed the inbox's.
func (in *Inbox) advance(c *channel, progress Progress) bool {
	was := c.progress
	c.progress = progress
	if progress == was || (progress.Flow == Active && was.Flow == Active && was.Watermark > in.progress.Watermark) {
		return false
	}
	merged := noStream
	for _, k := range in.kin {
		merged = merged.merge(k.progress())
	}
	merged.Watermark = max(merged.Watermark, in.progress.Watermark)
	was, in.progress = in.progress, merged
	return merged != was
}

// align reports whether a barrier has now come on every channel. A higher one ends the wait for a lower.
func (in *Inbox) align(c *channel, barrier protocol.Barrier) bool {
	if barrier.Checkpoint <= in.passed || barrier.Checkpoint < in.aligning.Checkpoint {
		return false
	}
	if barrier.Checkpoint > in.aligning.Checkpoint {
		in.EndAlignment()
		in.aligning = barrier
	}
	c.blocked = true
	if in.blocked++; in.blocked < len(in.channels) {
		return false
	}
	in.EndAlignment()
	return true
}

// Aligning returns the checkpoint whose barrier some channels are still to deliver, or 0.
func (in *Inbox) Aligning() protocol.CheckpointID { return in.aligning.Checkpoint }

// EndAlignment unblocks the channels. The awaited barrier is ignored from then on.
func (in *Inbox) EndAlignment() {
	in.passed, in.aligning, in.blocked = max(in.passed, in.aligning.Checkpoint), protocol.Barrier{}, 0
	for _, c := range in.channels {
		c.blocked = false
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
