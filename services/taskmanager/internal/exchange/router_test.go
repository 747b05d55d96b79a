package exchange_test

import (
	"math"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

func TestARowGoesToTheOwnerOfItsComputedKey(t *testing.T) {
	const keys, consumers = 40, 3
	for edge, encode := range map[string]func(k int64) []byte{
		byNoKey: func(int64) []byte { return nil },
		byComputedKey: func(k int64) []byte {
			return batch.EncodeKey(nil, []batch.Column{{Type: batch.Type{Kind: batch.BigInt}, Ints: []int64{600 % k}}}, 0)
		},
	} {
		t.Run(edge, func(t *testing.T) {
			r := newRig(t, edge, "a", "aba").connect()
			rows := batch.New(r.edge.From.Schema)
			for k := range int64(keys) { // The computed key of 0 fails.
				rows.Columns[0].AppendInt(k)
				rows.Columns[1].AppendInt(0)
			}
			drained := make(chan map[int64]int)
			owners, _ := r.layout.Chains[r.edge.To.Index].KeyGroups.Owners(r.edge.To.KeyGroups)
			for consumer := range consumers {
				go func() {
					got := map[int64]int{}
					r.drain(consumer, func(k, _ int64) {
						if got[k]++; k > 0 && int(owners[keygroup.Of(keygroup.Hash(encode(k)), len(owners))]) != consumer {
							t.Errorf("consumer %d got %d, whose key it does not own", consumer, k)
						}
					})
					drained <- got
				}()
			}
			r.must(r.output(0).Process(rows))
			r.must(r.output(0).Advance(batch.EndOfTime))
			var arrived [keys]int
			for range consumers {
				for k, times := range <-drained {
					arrived[k] += times
				}
			}
			for k, times := range arrived {
				if times != 1 {
					t.Errorf("row %d arrived %d times", k, times)
				}
			}
		})
	}
}

// localShuffle returns a function that takes one batch to two consumers in the same process, and returns its length.
func localShuffle(t testing.TB) func() int {
	p, _ := deploytest.Compile(t, job)
	edge, slots := p.Edges[0], make([]protocol.Slot, 2)
	layout := make([][]protocol.Slot, len(p.Chains))
	for i := range layout {
		layout[i] = slots
	}
	mesh, err := exchange.NewNetwork("").Open(t.Context(), deploytest.Run, p, deploytest.Layout(p, 1, layout...), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(mesh.Close)
	output, inboxes := mesh.Output(edge, 0), []*exchange.Inbox{mesh.Inbox(edge.To, 0), mesh.Inbox(edge.To, 1)}
	rows := batch.New(edge.From.Schema)
	grow := func() {
		rows.Columns[0].AppendInt(int64(rows.Len()))
		rows.Columns[1].AppendInt(0)
	}
	return func() int {
		if rows.Len() < 1024 { // No faster than the credit.
			grow()
		}
		if err := output.Process(rows); err != nil {
			t.Fatal(err)
		}
		for _, inbox := range inboxes {
			for ok := true; ok; {
				_, ok = inbox.Poll()
			}
		}
		return rows.Len()
	}
}

func BenchmarkRoutingByKey(b *testing.B) {
	shuffle, routed := localShuffle(b), 0
	b.ReportAllocs()
	for b.Loop() {
		routed += shuffle()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(routed), "ns/row")
}

func TestAShuffleRecyclesItsBatches(t *testing.T) {
	shuffle := localShuffle(t)
	for range 1024 { // The batches grow to their full size.
		shuffle()
	}
	// Under the race detector a pool drops a quarter of what it is given, at random, so the best round counts.
	// A round has more rows than the two lanes' batches hold, so without recycling every one would allocate.
	fewest := math.Inf(1)
	for range 200 {
		fewest = min(fewest, testing.AllocsPerRun(1, func() { shuffle(); shuffle(); shuffle() }))
	}
	if fewest > 0 {
		t.Errorf("every round allocates at least %v times", fewest)
	}
}
