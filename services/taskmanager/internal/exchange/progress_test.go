package exchange_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

func TestAnIdleChannelHoldsTimeOnlyOnceItIsActiveAgain(t *testing.T) {
	overBoth(t, 2, 1, func(_ *testing.T, r *rig) {
		r.advance(0, 10)
		r.advance(1, 5)
		r.expect("watermark 5")
		r.setIdle(1, true)
		r.expect("watermark 10")
		r.setIdle(0, true)
		r.expect("idle at 10")
		r.setIdle(1, false)
		r.expect("watermark 10")
		r.setIdle(0, false)
		r.advance(0, 30)
		r.send(0, 1)
		r.expect("rows [1]")
		r.advance(1, 20)
		r.expect("watermark 20")
	})
}

func TestIdleAndEndedChannelsAreNotTheEnd(t *testing.T) {
	overBoth(t, 2, 1, func(_ *testing.T, r *rig) {
		r.advance(0, 5)
		r.setIdle(0, true)
		r.must(r.output(1).Advance(10))
		r.advance(1, batch.EndOfTime)
		r.setIdle(1, false)
		for input := r.next(0); input.Flow != exchange.Idle || input.Watermark != 10; input = r.next(0) {
			if input.Flow == exchange.Ended || input.Watermark > 10 {
				r.t.Fatalf("got %+v", input)
			}
		}
		r.advance(0, batch.EndOfTime)
		r.expect("ended at 10")
	})
}

func TestIdlenessDoesNotPassAHeldRow(t *testing.T) {
	overBoth(t, 1, 1, func(t *testing.T, r *rig) {
		rows := r.exhaust(0)
		r.setIdle(0, true)
		r.barrier(0, 1)
		for n := range rows {
			if input := r.next(0); (input.Flow == exchange.Idle) != (n == rows-1) {
				t.Fatalf("row %d of %d came as %+v", n, rows, input)
			}
		}
	})
}

func TestTheOrderInWhichChannelsStopDoesNotMatter(t *testing.T) {
	const producers = 4
	p, _ := deploytest.Compile(t, "name: n\nvertices:\n- {id: in, source: {generator: {cars: {}}}}\n- {id: out, input: in, slot-sharing-group: other, sink: {discard: {}}}")
	slots := make([]protocol.Slot, producers)
	rapid.Check(t, func(t *rapid.T) {
		mesh, err := exchange.NewNetwork("").Open(t.Context(), deploytest.Run, p, deploytest.Layout(p, 1, slots, slots[:1]), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		inbox, got := mesh.Inbox(p.Chains[1], 0), exchange.Progress{Watermark: batch.BeginningOfTime}
		poll := func() {
			for input, ok := inbox.Poll(); ok; input, ok = inbox.Poll() {
				if input.Watermark < got.Watermark {
					t.Fatalf("the watermark fell from %d to %d", got.Watermark, input.Watermark)
				}
				got = input.Progress
			}
		}
		want := exchange.Progress{Flow: exchange.Ended}
		// Each producer has two steps: it advances, and then it stops.
		advanced := map[int]bool{}
		for _, producer := range rapid.Permutation([]int{0, 0, 1, 1, 2, 2, 3, 3}).Draw(t, "steps") {
			switch output := mesh.Output(p.Edges[0], producer); {
			case !advanced[producer]:
				watermark := rapid.Int64Range(0, 9).Draw(t, "watermark")
				advanced[producer], want.Watermark, err = true, max(want.Watermark, watermark), output.Advance(watermark)
			case rapid.Bool().Draw(t, "ends"):
				err = output.Advance(batch.EndOfTime)
			default:
				output.SetIdle(true)
				want.Flow = exchange.Idle
			}
			if mesh.Output(p.Edges[0], producer).Flush(); err != nil {
				t.Fatal(err)
			}
			if rapid.Bool().Draw(t, "polls") {
				poll()
			}
		}
		if poll(); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
