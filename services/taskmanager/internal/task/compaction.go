package task

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

const (
	// restPerCompaction is how many times as long as it has compacted a task then works on rows alone. Under
	// an even load all the groups fall due together, and one after each batch would hold rows up for seconds.
	restPerCompaction = 4
	// What compaction replaces stays in memory until the next checkpoint. So it takes turnover to go through all of a state, or through smallestPaced bytes.
	turnover      = 12 * time.Second
	smallestPaced = 512 << 20
	// warmingLimit ends the wait for a barrier after a move that was abandoned.
	// Compacting too soon only makes the handover larger.
	warmingLimit = time.Minute
)

// compactor decides when a task's state is compacted.
type compactor struct {
	heldUntil, restUntil, pacedUntil time.Time
	// tight overrides the hold and the pace. Garbage counts against the state budget, and a move must not fail a job that fits it.
	tight bool
}

func (c *compactor) pass(barrier protocol.Barrier) {
	if c.heldUntil = (time.Time{}); barrier.Warming {
		c.heldUntil = time.Now().Add(warmingLimit)
	}
}

func (c *compactor) run(keyed *state.Store) {
	untidy, overdue := keyed.Untidy()
	if !untidy {
		return
	}
	began := time.Now()
	resting := began.Before(c.restUntil) || began.Before(c.pacedUntil) && !c.tight
	if (began.Before(c.heldUntil) && !c.tight) || (resting && !overdue) {
		return
	}
	replaced := keyed.Tidy()
	_, size := keyed.Size()
	paced := time.Duration(float64(turnover) * float64(replaced) / float64(max(size, smallestPaced)))
	c.restUntil, c.pacedUntil = began.Add((1+restPerCompaction)*time.Since(began)), began.Add(paced)
}
