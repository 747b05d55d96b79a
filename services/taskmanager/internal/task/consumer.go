package task

import (
	"context"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// alignmentPatience is how long in all a task sits idle for the rest of a barrier. A jobmaster
// that dies while triggering leaves one half sent, and records must not wait for its successor.
// Busy time does not count, so that a slow task still completes its checkpoints.
const alignmentPatience = 30 * time.Second

// Consume runs a task that is fed by other tasks, until ctx ends, it fails or it is cut.
// keyed is the state of the chain's head, if it has any.
func Consume(ctx context.Context, config Config, keyed *state.Store) error {
	c := newChain(config, keyed)
	return c.operate(func() error { return c.consume(ctx) })
}

func (c *chain) consume(ctx context.Context) (err error) {
	inbox := c.Mesh.Inbox(c.Chain, c.Subtask)
	patience := time.NewTimer(alignmentPatience)
	defer patience.Stop()
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	var awaited protocol.CheckpointID
	var idle time.Duration
	for ctx.Err() == nil && err == nil && !c.cut {
		if c.mustWait() {
			c.flush()
			c.Gauge.turnTo(full)
			_ = connector.Sleep(ctx, roomPause)
			continue
		}
		c.Gauge.turnTo(working)
		// Timers and inputs take turns, so neither starves the other.
		if wait, set := c.untilTick(); set && wait <= 0 {
			if err = c.tick(); err != nil {
				break
			}
		}
		input, ok := inbox.Poll()
		switch {
		case ok && input.Barrier.Checkpoint != 0:
			err = c.checkpoint(input.Barrier, c.keyedState())
			continue
		case ok:
			c.overdraft.note(input, inbox.Producers())
			err = c.push(input)
			continue
		}

		if aligning := inbox.Aligning(); aligning != awaited {
			awaited, idle = aligning, 0
		}
		var giveUp, due <-chan time.Time
		if awaited != 0 {
			patience.Reset(alignmentPatience - idle)
			giveUp = patience.C
		}
		if wait, set := c.untilTick(); set {
			alarm.Reset(max(wait, time.Millisecond))
			due = alarm.C
		}
		c.Gauge.turnTo(resting)
		idleSince := time.Now()
		select {
		case <-inbox.Ready():
		case <-due:
		case <-c.flushTimer.C:
			c.flush()
		case <-giveUp:
			c.Supervisor.GaveUp(awaited, alignmentPatience)
			inbox.EndAlignment()
			c.passed = max(c.passed, awaited)
		case <-ctx.Done():
		}
		idle += time.Since(idleSince)
	}
	return err
}

// longestSleep bounds how late a timer is after the wall clock has been set forward.
const longestSleep = time.Second

// untilTick returns how long it is until the head's next timer on processing time, or false if none is to come.
// After the end of the input none does, since the last checkpoint might not cover its output.
func (c *chain) untilTick() (time.Duration, bool) {
	if c.clocked == nil || c.progress.Flow == exchange.Ended {
		return 0, false
	}
	due, set := c.keyed.NextDue(state.ProcessingTime)
	if !set {
		return 0, false
	}
	now := processingTime()
	return time.Duration(min(max(due, now)-now, longestSleep.Milliseconds())) * time.Millisecond, true
}

func (c *chain) tick() error {
	if err := c.head.settle(c.clocked.Tick()); err != nil {
		return err
	}
	c.tidy()
	return nil
}

// keyedState seals the head's state, if it has any.
func (c *chain) keyedState() snapshot.State {
	if c.keyed == nil {
		return snapshot.State{}
	}
	if saver, saves := c.head.operator.(operator.Saver); saves {
		saver.Save()
	}
	return snapshot.State{KeyGroups: c.keyed.Seal(), HighWater: &snapshot.HighWater{Watermark: c.keyed.Watermark, Arrivals: c.keyed.Arrivals}}
}
