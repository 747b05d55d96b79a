package exchange

import (
	"sync"
	"time"
)

const (
	// targetDelay is how long a batch may wait to be processed. A barrier waits as long at each hop.
	targetDelay = 200 * time.Millisecond

	smallestWindow = 4
	firstWindow    = 64
	largestWindow  = 8192
	maxBatchRows   = 1024
	maxBatchBytes  = 256 << 10
	maxBytesInUse  = 1 << 20
	// maxStepBytes is the size of input above which a batch is filled a row at a time, so as to pass maxBatchBytes by one row at most.
	maxStepBytes = 4 << 20
)

// credit is one channel's flow control. It bounds what is sent and not yet
// processed in bytes, and in time: the window of rows shrinks when batches take
// longer than targetDelay to be acknowledged, and grows while they are prompt.
type credit struct {
	// granted is shared by an output's channels, and yields when any has an acknowledgement.
	granted chan struct{}

	mu          sync.Mutex
	window      int
	rows, bytes int
	inFlight    []flight
	shrunkAt    time.Time
}

type flight struct {
	rows, bytes int
	sentAt      time.Time
}

// allowance says whether a batch may be sent now, and how many rows the next should have.
func (c *credit) allowance() (available bool, batchRows int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rows < c.window && c.bytes < maxBytesInUse, min(c.window/2, maxBatchRows)
}

func (c *credit) spend(rows, bytes int, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rows, c.bytes, c.inFlight = c.rows+rows, c.bytes+bytes, append(c.inFlight, flight{rows, bytes, now})
}

func (c *credit) acknowledge(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inFlight) == 0 {
		return
	}
	oldest := c.inFlight[0]
	switch delay := now.Sub(oldest.sentAt); {
	case delay > targetDelay && oldest.sentAt.After(c.shrunkAt): // Once per round trip.
		c.window, c.shrunkAt = max(smallestWindow, int(float64(c.window)*float64(targetDelay/2)/float64(delay))), now
	case delay < targetDelay/2 && 2*c.rows >= c.window:
		c.window = min(largestWindow, c.window+oldest.rows)
	}
	c.rows, c.bytes = c.rows-oldest.rows, c.bytes-oldest.bytes
	c.inFlight = c.inFlight[:copy(c.inFlight, c.inFlight[1:])]
	signal(c.granted)
}
