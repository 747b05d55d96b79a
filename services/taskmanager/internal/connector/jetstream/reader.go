package jetstream

import (
	"context"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	// A queue takes no more pulls once it holds this much.
	queuedMessages = 4096
	queuedBytes    = 2 << 20
	// caughtUpFor is how long the server's word that it has no more is believed.
	caughtUpFor = 2 * pullTime
	// batchBytes is how much input ends a batch early.
	batchBytes = 1 << 20
)

// chunk is what one pull brought, and the position that follows it.
type chunk struct {
	messages []format.Message
	after    position
	bytes    int
}

// queue goes from a fetcher to a reader.
type queue struct {
	taken chan struct{}

	mu              sync.Mutex
	chunks          []chunk
	messages, bytes int
	// inHand counts the messages that the reader has taken and not read, and pending those that the server has.
	inHand, pending int64
	caughtUpAt      time.Time
	err             error
}

func newQueue() *queue { return &queue{taken: make(chan struct{}, 1)} }

func (q *queue) put(c chunk, pending uint64) {
	for i := range c.messages {
		c.bytes += len(c.messages[i].Data)
		for name, values := range c.messages[i].Headers.(headers) {
			for _, value := range values {
				c.bytes += len(name) + len(value)
			}
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := len(q.chunks) - 1; last >= 0 && len(c.messages)+len(q.chunks[last].messages) == 0 {
		q.chunks = q.chunks[:last] // A quiet split that is not read must not grow.
	}
	q.chunks, q.messages, q.bytes = append(q.chunks, c), q.messages+len(c.messages), q.bytes+c.bytes
	if q.pending, q.caughtUpAt = int64(pending), (time.Time{}); pending == 0 {
		q.caughtUpAt = time.Now()
	}
}

func (q *queue) setPending(pending uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = int64(pending)
}

// doubt notes that the server may have more than it has said.
func (q *queue) doubt() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.caughtUpAt = time.Time{}
}

// fail gives the reader an error once it has read all that came before.
func (q *queue) fail(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.err = err
}

// awaitRoom returns false if there is none in time, or ctx ends.
func (q *queue) awaitRoom(ctx context.Context, patience time.Duration) bool {
	for timeout := time.After(patience); ; {
		q.mu.Lock()
		hasRoom := q.messages < queuedMessages && q.bytes < queuedBytes
		q.mu.Unlock()
		if hasRoom {
			return true
		}
		select {
		case <-q.taken:
		case <-timeout:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// take returns the next chunk, or else what a Read says when there is none.
func (q *queue) take() (chunk, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case len(q.chunks) > 0:
	case q.err != nil:
		return chunk{}, q.err
	case time.Since(q.caughtUpAt) < caughtUpFor:
		return chunk{}, connector.ErrNothingYet
	default:
		return chunk{}, connector.ErrFetching
	}
	first := q.chunks[0]
	q.chunks[0] = chunk{}
	q.chunks, q.messages, q.bytes = q.chunks[1:], q.messages-len(first.messages), q.bytes-first.bytes
	select {
	case q.taken <- struct{}{}:
	default:
	}
	return first, nil
}

func (q *queue) setInHand(messages int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inHand = int64(messages)
}

func (q *queue) backlog() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.inHand + int64(q.messages) + q.pending
}

// reader is a [connector.Reader].
type reader struct {
	queue   *queue
	decoder *format.MessageDecoder
	reject  connector.Reject
	stop    func()

	unread []format.Message
	at     position
	// placed is false while the split is still to begin at whatever is earliest.
	placed bool
}

func (r *reader) Read(into *batch.Batch, limit int) error {
	defer func() { r.queue.setInHand(len(r.unread)) }()
	for size := 0; limit > 0 && size < batchBytes; {
		if len(r.unread) == 0 {
			c, err := r.queue.take()
			if err != nil {
				return err
			}
			if r.unread, r.at, r.placed = c.messages, c.after, true; len(r.unread) == 0 {
				continue
			}
		}
		message := &r.unread[0]
		if err := r.decoder.Decode(into, message, r.reject); err != nil {
			return err
		}
		size, limit, r.unread = size+len(message.Data), limit-1, r.unread[1:]
	}
	return nil
}

func (r *reader) Position() []byte {
	if !r.placed {
		return nil
	}
	at := r.at
	if len(r.unread) > 0 {
		at.Sequence = uint64(r.unread[0].Offset) - 1
	}
	return at.encode()
}

func (r *reader) Close() error {
	r.stop()
	return nil
}
