package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/protocol"
)

// A request to S3 takes about as long as a megabyte does, and most segments are far smaller. So a reader says which
// extents it will want, and they are fetched in batches: neighbours in one request, and several requests at once.
const (
	// batchBytes is about how much is fetched ahead of its reader.
	batchBytes = 64 << 20
	// A request covers at most spanBytes, unless one extent is longer, and skips no gap wider than gapBytes.
	spanBytes, gapBytes = 4 << 20, 64 << 10
	requestsAtOnce      = 16
)

// readAhead holds the extents that are expected and not yet taken. It stays empty for a directory.
type readAhead struct {
	mu sync.Mutex
	// queue has those that are not fetched yet, in the order in which they are expected.
	queue []protocol.Extent
	// expected has nil for those in the queue.
	expected map[protocol.Extent][]byte
	// err is that of a batch. It stays, so that each waiting reader does not sit through the same outage.
	err error
}

func (c *Checkpoint) remote() bool { return blobpath.IsS3(c.folder.Locate("")) }

// ExpectKeyGroup says that KeyGroupWith will be called with these arguments, after the groups that were expected before.
func (c *Checkpoint) ExpectKeyGroup(vertex string, group int, atHand func(sequence uint64, extent protocol.Extent) []byte) {
	if !c.remote() {
		return
	}
	for _, stored := range c.index.log(vertex, group) {
		if atHand(stored.Sequence, stored.Extent) == nil {
			c.expect(stored.Extent)
		}
	}
}

func (c *Checkpoint) expect(extents ...protocol.Extent) {
	if !c.remote() {
		return
	}
	a := &c.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.expected == nil {
		a.expected = map[protocol.Extent][]byte{}
	}
	for _, extent := range extents {
		// One that no file could hold is left to fail by itself.
		if _, known := a.expected[extent]; !known && extent.Offset >= 0 && extent.Length > 0 && extent.Offset+extent.Length > 0 {
			a.expected[extent], a.queue = nil, append(a.queue, extent)
		}
	}
}

// take returns an extent's bytes, unchecked.
func (c *Checkpoint) take(extent protocol.Extent) ([]byte, error) {
	if data, err := c.takeExpected(extent); data != nil || err != nil {
		return data, err
	}
	return c.fetch(extent.File, extent.Offset, extent.Length)
}

// takeExpected returns nil for an extent that was not expected.
func (c *Checkpoint) takeExpected(extent protocol.Extent) ([]byte, error) {
	a := &c.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		data, expected := a.expected[extent]
		switch {
		case data != nil || !expected:
			delete(a.expected, extent)
			return data, nil
		case a.err != nil:
			return nil, a.err
		}
		a.err = c.fetchBatch()
	}
}

// fetchBatch needs the mutex of c.ahead.
func (c *Checkpoint) fetchBatch() error {
	a, count := &c.ahead, 0
	for room := int64(batchBytes); count < len(a.queue) && room > 0; count++ {
		room -= a.queue[count].Length
	}
	spans := spansOf(a.queue[:count])
	a.queue = a.queue[count:]
	pieces := make([][][]byte, len(spans))
	err := c.fetchEach(len(spans), func(i int) (err error) {
		pieces[i], err = c.fetchSpan(spans[i])
		return err
	})
	for i, span := range spans {
		for j, data := range pieces[i] {
			a.expected[span.extents[j]] = data
		}
	}
	return err
}

// span is a range of one file, and the extents in it.
type span struct {
	file       string
	start, end int64
	extents    []protocol.Extent
}

func spansOf(extents []protocol.Extent) (spans []span) {
	byPlace := func(a, b protocol.Extent) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
	}
	for _, extent := range slices.SortedFunc(slices.Values(extents), byPlace) {
		end := extent.Offset + extent.Length
		if n := len(spans); n == 0 || spans[n-1].file != extent.File || extent.Offset-spans[n-1].end > gapBytes || end-spans[n-1].start > spanBytes {
			spans = append(spans, span{file: extent.File, start: extent.Offset})
		}
		last := &spans[len(spans)-1]
		last.end, last.extents = max(last.end, end), append(last.extents, extent)
	}
	return spans
}

// fetchSpan returns the bytes of each extent. They are copies, since a segment may outlive its neighbours by far.
func (c *Checkpoint) fetchSpan(s span) (pieces [][]byte, err error) {
	data, err := c.fetch(s.file, s.start, s.end-s.start)
	if err != nil {
		return nil, err
	}
	if len(s.extents) == 1 {
		return [][]byte{data}, nil
	}
	for _, extent := range s.extents {
		pieces = append(pieces, bytes.Clone(data[extent.Offset-s.start:][:extent.Length]))
	}
	return pieces, nil
}

// fetchEach calls fetch for each number below count, several at once if the folder is remote. It begins none after an error.
func (c *Checkpoint) fetchEach(count int, fetch func(i int) error) (err error) {
	if !c.remote() {
		for i := 0; i < count && err == nil; i++ {
			err = fetch(i)
		}
		return err
	}
	requests, failed := errgroup.WithContext(context.Background())
	requests.SetLimit(requestsAtOnce)
	for i := range count {
		requests.Go(func() error {
			if err := failed.Err(); err != nil {
				return err
			}
			return fetch(i)
		})
	}
	return requests.Wait()
}
