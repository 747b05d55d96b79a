package task

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// liveJob's watermark is 1 ms behind the newest row.
const liveJob = `name: live
vertices:
  - id: in
    source: {file: {path: /in, format: csv}, columns: ts TIMESTAMP, event-time: {column: ts, idle-timeout: 1m, max-jump: 1h}}
  - {id: out, input: in, slot-sharing-group: other, sink: {discard: {}}}
`

const idleTimeout = time.Minute

// unreadable stands for a bad record in a feed.
const unreadable = -666

// feed is a source whose splits a test adds to while it is read.
type feed struct {
	mu     sync.Mutex
	splits map[string]*fedSplit
	// perRead is how long each read takes.
	perRead        time.Duration
	reads          int
	discoveryError error
}

type fedSplit struct {
	times []int64
	// A split that is hidden exists, but is not listed.
	ended, hidden, fetching bool
}

func (f *feed) change(id string, how func(*fedSplit)) *feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.splits == nil {
		f.splits = map[string]*fedSplit{}
	}
	if f.splits[id] == nil {
		f.splits[id] = &fedSplit{}
	}
	how(f.splits[id])
	return f
}

func (f *feed) add(id string, times ...int64) *feed {
	return f.change(id, func(s *fedSplit) { s.times = append(s.times, times...) })
}

// drop adds a split that is whole from the start, as a file is.
func (f *feed) drop(id string, times ...int64) *feed {
	return f.change(id, func(s *fedSplit) { *s = fedSplit{times: times, ended: true} })
}

func (f *feed) remove(id string) { f.change(id, func(*fedSplit) { delete(f.splits, id) }) }

func (*feed) Bounded() bool { return false }

func (f *feed) Discover() ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.splits)), func(id string) bool { return f.splits[id].hidden }), f.discoveryError
}

func (f *feed) Exists(id string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.splits[id] != nil, nil
}

func (f *feed) Open(id string, position []byte, reject connector.Reject) (connector.Reader, error) {
	r := &feedReader{feed: f, reject: reject}
	r.read, _ = strconv.Atoi(string(position))
	f.change(id, func(s *fedSplit) { r.split = s })
	return r, nil
}

type feedReader struct {
	*feed
	split  *fedSplit
	reject connector.Reject
	read   int
}

func (r *feedReader) Read(into *batch.Batch, limit int) error {
	time.Sleep(r.perRead)
	r.mu.Lock()
	split := *r.split
	r.reads++
	r.mu.Unlock()
	for end := min(r.read+limit, len(split.times)); r.read < end; r.read++ {
		if at := split.times[r.read]; at != unreadable {
			into.Columns[0].AppendInt(at)
		} else if err := r.reject(connector.BadRow{Raw: []byte("?"), Position: fmt.Sprint("record ", r.read), Err: errors.New("no time")}); err != nil {
			return err
		}
	}
	switch {
	case r.read < len(split.times):
		return nil
	case split.ended:
		return io.EOF
	case split.fetching:
		return connector.ErrFetching
	}
	return connector.ErrNothingYet
}

func (r *feedReader) Position() []byte { return strconv.AppendInt(nil, int64(r.read), 10) }
func (*feedReader) Close() error       { return nil }

// tap stands in for the second chain.
type tap struct {
	*rig
	progress exchange.Progress
	// marked lists the times of the rows that came with a mark.
	times, marked []int64
}

// pass lets time go by, and takes all that was sent.
func (t *tap) pass(span time.Duration) exchange.Progress {
	t.after(span)
	for inbox, took := t.mesh.Inbox(t.plan.Chains[1], 0), true; took; t.after(linger) {
		took = false
		for input, ok := inbox.Poll(); ok; input, ok = inbox.Poll() {
			if took = true; input.Barrier.Checkpoint == 0 {
				t.progress = input.Progress
			}
			for row := 0; input.Rows != nil && row < input.Rows.Len(); row++ {
				if t.times = append(t.times, input.Rows.Times[row]); input.Rows.Mark(row) != batch.BeginningOfTime {
					t.marked = append(t.marked, input.Rows.Times[row])
				}
			}
		}
	}
	return t.progress
}

// save takes a checkpoint of one source subtask, and returns its head's state.
func (r *rig) save(barriers Barriers) snapshot.State {
	before := len(r.after(0).snapshots)
	barriers.Offer(protocol.Barrier{Checkpoint: protocol.CheckpointID(before + 1)})
	return r.after(0).snapshots[before].States[0]
}

func active(watermark int64) exchange.Progress { return exchange.Progress{Watermark: watermark} }

func idle(watermark int64) exchange.Progress {
	return exchange.Progress{Watermark: watermark, Flow: exchange.Idle}
}

func series(first int64, count int) (times []int64) {
	for i := range int64(count) {
		times = append(times, first+i)
	}
	return times
}
