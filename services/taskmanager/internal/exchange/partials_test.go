package exchange_test

import (
	"cmp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// partialsOf returns count partials of one key, each for three rows.
func partialsOf(key, count int) *batch.Batch {
	partials := batch.New(plan.PartialColumns)
	column := batch.Column{Type: batch.Type{Kind: batch.BigInt}, Ints: []int64{int64(key)}}
	for range count {
		partials.Columns[plan.PartialKey].AppendBytes(column.EncodeKey(nil, 0))
		partials.Columns[plan.PartialRows].AppendInt(3)
		partials.Columns[plan.PartialAccumulator].AppendBytes(nil)
	}
	return partials
}

func TestPartialsGoWhereTheirKeysRowsDo(t *testing.T) {
	r := newRig(t, byKeyGroup, "a", "ab").connect()
	const keys = 8
	for key := range keys {
		r.must(r.output(0).Process(r.rows(key, 0, 1)))
		r.must(r.output(0).ProcessPartials(partialsOf(key, 1)))
	}
	r.barrier(0, 1)
	total := 0
	for consumer := range 2 {
		var records []int
		deploytest.Eventually(t, "the barrier", func() bool {
			input, ok := r.inbox(consumer).Poll()
			if ok && input.Rows != nil {
				records, total = append(records, input.Records()), total+input.Records()
			}
			return input.Barrier.Checkpoint != 0
		})
		if len(records) == 0 || !slices.Equal(records, slices.Repeat([]int{1, 3}, len(records)/2)) {
			t.Errorf("consumer %d got batches of %v records", consumer, records)
		}
	}
	if total != 4*keys {
		t.Errorf("%d records came", total)
	}
}

func TestPartialsThatRunAheadAreSlowedUntilABarrier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := deploytest.Compile(t, `name: ahead
vertices:
  - {id: in, source: {file: {path: /in, format: csv}, columns: "k BIGINT, ts TIMESTAMP", event-time: {column: ts}}}
  - {id: counts, input: in, window: {key-by: k, tumble: 1s, select: COUNT(*) AS n}}
  - {id: out, input: counts, sink: {discard: {}}}
`)
		here := protocol.Slot{TaskManager: "a"}
		mesh, err := exchange.NewNetwork("a").Open(t.Context(), deploytest.Run, p, deploytest.Layout(p, 1, []protocol.Slot{here, here}, []protocol.Slot{here}), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		slow, fast, inbox := mesh.Output(p.Edges[0], 0), mesh.Output(p.Edges[0], 1), mesh.Inbox(p.Chains[1], 0)
		taken := func() (batches int) {
			for input, ok := inbox.Poll(); ok; input, ok = inbox.Poll() {
				if input.Partial {
					batches++
				}
			}
			return batches
		}
		sendAt := func(from *exchange.Output, watermark int64, batches int) {
			for range batches {
				if err := cmp.Or(from.Advance(watermark), from.ProcessPartials(partialsOf(1, 5))); err != nil {
					t.Fatal(err)
				}
				from.Flush()
			}
		}
		sendAt(slow, 0, 1)
		taken()
		time.Sleep(time.Second) // It was ahead of the other, which had not begun.
		if sendAt(fast, 1000, 3); taken() != 3 {
			t.Error("a channel that is one window ahead is held back")
		}
		if sendAt(fast, 1001, 4); taken() != 1 {
			t.Error("a channel that is further ahead is not held back")
		}
		<-inbox.Ready()
		select {
		case <-inbox.Ready():
		case <-time.After(time.Millisecond):
		}
		if taken() != 1 {
			t.Error("it does not go on after a rest")
		}
		if slow.Barrier(protocol.Barrier{Checkpoint: 1}); taken() != 2 {
			t.Error("it holds a barrier up")
		}
	})
}
