package exchange

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
)

// saturate keeps a channel full for a while, against a consumer that takes perRow for each row.
// It returns how long the last batch waited.
func saturate(c *credit, now *time.Time, span, perRow time.Duration) (delay time.Duration) {
	for end := now.Add(span); now.Before(end); {
		for available, rows := c.allowance(); available; available, rows = c.allowance() {
			c.spend(rows, 8*rows, *now)
		}
		oldest := c.inFlight[0]
		*now = now.Add(time.Duration(oldest.rows) * perRow)
		delay = now.Sub(oldest.sentAt)
		c.acknowledge(*now)
	}
	return delay
}

func TestTheWindowFollowsTheConsumersSpeed(t *testing.T) {
	c, now := &credit{granted: make(chan struct{}, 1), window: firstWindow}, time.Unix(0, 0)
	if saturate(c, &now, time.Second, time.Microsecond); c.window != largestWindow {
		t.Errorf("a fast consumer has a window of %d rows", c.window)
	}
	if delay := saturate(c, &now, time.Minute, 2*time.Millisecond); delay > 2*targetDelay || c.window <= smallestWindow {
		t.Errorf("a slow consumer has a window of %d rows, which wait %s", c.window, delay)
	}
	if saturate(c, &now, 10*time.Minute, time.Second); c.window != smallestWindow {
		t.Errorf("a crawling consumer has a window of %d rows", c.window)
	}
	if saturate(c, &now, time.Second, time.Microsecond); c.window != largestWindow {
		t.Errorf("a consumer that has recovered has a window of %d rows", c.window)
	}
}

func TestCreditIsBoundedInBytes(t *testing.T) {
	c, now := &credit{granted: make(chan struct{}, 1), window: largestWindow}, time.Unix(0, 0)
	c.acknowledge(now) // One that answers nothing earns nothing.
	c.spend(1, maxBytesInUse, now)
	if available, _ := c.allowance(); available {
		t.Error("there is credit with every byte in use")
	}
	c.acknowledge(now)
	if available, _ := c.allowance(); !available || len(c.granted) == 0 {
		t.Error("an acknowledgement did not return the credit and wake the sender")
	}
}

func TestWatermarksDoNotPileUp(t *testing.T) {
	inbox := newInbox()
	c := inbox.addChannel(nil, &plan.Edge{To: &plan.Chain{Head: &plan.Vertex{}}, From: &plan.Outlet{Vertex: &plan.Vertex{Chain: &plan.Chain{}}}})
	for watermark := range int64(1000) {
		c.push(item{progress: Progress{Watermark: watermark}})
	}
	if len(c.queue) != 1 {
		t.Errorf("%d watermarks are queued", len(c.queue))
	}
	if input, _ := inbox.Poll(); input.Watermark != 999 {
		t.Errorf("the watermark is %d", input.Watermark)
	}
}

func TestWideRowsLeaveInBatchesOfBoundedSize(t *testing.T) {
	const wide = maxBatchBytes / 4
	schema := batch.Schema{{Type: batch.Type{Kind: batch.Bytes}}}
	output := &Output{ctx: t.Context(), pool: newBatchPool(schema), router: &router{selected: make([][]int32, 1)}, granted: make(chan struct{}, 1)}
	l, delivered := output.addLane(), 0
	l.deliver = func(it item) {
		if delivered += it.rows.Len(); it.rows.Size() > 2*maxBatchBytes {
			t.Errorf("a batch has %d bytes", it.rows.Size())
		}
		l.credit.acknowledge(time.Now())
	}
	rows := batch.New(schema)
	rows.Columns[0].AppendBytes(make([]byte, wide))
	for range 100 {
		if err := output.Process(rows); err != nil {
			t.Fatal(err)
		}
	}
	if output.Flush(); delivered != 100 {
		t.Errorf("%d rows were delivered", delivered)
	}
}
