package task

import (
	"time"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
)

const (
	// roomPause is how often a task whose sink is full looks again.
	roomPause = 2 * time.Millisecond
	// More than overdraftBytes ahead of a barrier suggests that it was never sent. From then on one batch is taken every tricklePause.
	overdraftBytes = 32 << 20
	tricklePause   = time.Second
)

// overdraft is the input that a task has taken, since the last barrier, while its sink was full.
type overdraft struct {
	bytes, partialBytes int
	takenAt             time.Time
}

// note allows each of so many producers the partials that it must release before its barrier.
func (o *overdraft) note(input exchange.Input, producers int) {
	switch {
	case input.Rows == nil:
		return
	case input.Partial:
		o.partialBytes += input.Rows.Size()
	default:
		o.bytes += input.Rows.Size()
	}
	if o.bytes+max(0, o.partialBytes-producers*window.MaxReleasedBytes) >= overdraftBytes {
		o.takenAt = time.Now()
	}
}

// mustWait reports whether a consumer should take no input now. Only a checkpoint makes room, so it does take the rows ahead of a barrier.
func (c *chain) mustWait() bool {
	if !c.full() {
		c.overdraft = overdraft{}
		return false
	}
	return c.Supervisor.Ordered() <= c.passed || time.Since(c.overdraft.takenAt) < tricklePause
}

// full reports whether a sink of the chain should get no more rows, and asks for the checkpoint that will make room.
func (c *chain) full() bool {
	fill := connector.Roomy
	for _, holder := range c.holders {
		fill = max(fill, holder.Fill())
	}
	if fill > connector.Roomy && c.asked <= c.passed {
		c.asked = c.passed + 1
		c.Supervisor.Needs(c.asked)
	}
	return fill == connector.Full
}
