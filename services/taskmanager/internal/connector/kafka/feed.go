package kafka

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	// trustTime is how long a broker's word that a partition has no more messages holds. It is several long polls.
	trustTime = 1500 * time.Millisecond

	firstFeedPause   = 20 * time.Millisecond
	longestFeedPause = time.Second
)

// feed is the queue between the fetchers and one reader. The source's mutex guards it.
//
// The last batch of the queue ends at the cursor, unless that is tentative.
type feed struct {
	partition
	openedAt time.Time

	queue       []recordBatch
	queuedBytes int
	// cursor is where the next fetch starts.
	cursor position
	// tentative says that the cursor was the earliest offset a moment ago. To find it gone is no loss.
	tentative bool
	// readTo is the reader's offset, and stableEnd the first that an open transaction may still hide.
	readTo, stableEnd int64
	batchSize         int

	leader leader
	// verifiedEpoch is that of the last leader that was found to have the log up to the cursor.
	verifiedEpoch int32
	// vanished says that the topic was made again with fewer partitions.
	vanished bool

	servedAt, measuredAt time.Time
	// caughtUpAt is when the leader last said that nothing follows the cursor, or zero.
	caughtUpAt time.Time

	// trouble passes, and failure does not.
	trouble, failure error
	retryAt          time.Time
	pause            time.Duration
}

func newFeed(of partition, from position) *feed {
	return &feed{
		partition: of, openedAt: time.Now(), cursor: from, readTo: from.offset,
		leader: leader{node: noNode}, verifiedEpoch: noEpoch,
	}
}

// push lets a batch with no data extend the one before, so that aborted ones take no room.
func (f *feed) push(batch recordBatch) {
	if f.cursor, f.tentative = batch.after, false; batch.data == nil && len(f.queue) > 0 {
		f.queue[len(f.queue)-1].after = batch.after
		return
	}
	f.queue, f.queuedBytes = append(f.queue, batch), f.queuedBytes+len(batch.data)
}

func (f *feed) moveTo(to position) { f.push(recordBatch{after: to}) }

// accept takes a broker's answer. Messages behind an open transaction are on their way, so the feed has not caught up.
func (f *feed) accept(answer *kmsg.FetchResponseTopicPartition, batches []recordBatch, lastSize int) {
	now := time.Now()
	if f.tentative {
		f.moveTo(f.cursor)
	}
	for _, batch := range batches {
		if batch.after.offset > f.cursor.offset {
			f.push(batch)
			f.servedAt = now
		}
	}
	if lastSize > 0 {
		f.batchSize = lastSize
	}
	f.stableEnd, f.measuredAt, f.verifiedEpoch, f.caughtUpAt = answer.LastStableOffset, now, f.leader.epoch, time.Time{}
	if f.cursor.offset >= answer.HighWatermark {
		f.caughtUpAt = now
	}
	f.clearTrouble()
}

// pop returns the next batch, or else what a Read has to say.
func (f *feed) pop() (recordBatch, error) {
	switch {
	case len(f.queue) > 0:
		batch := f.queue[0]
		f.queue[0] = recordBatch{}
		f.queue, f.queuedBytes = f.queue[1:], f.queuedBytes-len(batch.data)
		return batch, nil
	case f.failure != nil:
		return recordBatch{}, f.failure
	case f.vanished || time.Since(f.caughtUpAt) < trustTime:
		return recordBatch{}, connector.ErrNothingYet
	}
	return recordBatch{}, connector.ErrFetching
}

func (f *feed) backlog() int64 {
	if f.readTo < 0 {
		return 0
	}
	return max(0, f.stableEnd-f.readTo)
}

// stumble rests the feed, for longer each time.
func (f *feed) stumble(trouble error) {
	f.pause = min(max(firstFeedPause, 2*f.pause), longestFeedPause)
	f.trouble, f.caughtUpAt, f.retryAt = trouble, time.Time{}, time.Now().Add(f.pause)
}

func (f *feed) clearTrouble() { f.trouble, f.pause = nil, 0 }
