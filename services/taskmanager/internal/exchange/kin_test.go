package exchange_test

import (
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// Every chain has two subtasks, and all are idle at 10. Then the first edge's first producer wakes, and reaches 50.
func TestAnIdleChannelHoldsTimeIfItIsAboutToWake(t *testing.T) {
	const job = `name: kin
vertices:
  - {id: a, source: {generator: {cars: {}}, event-time: {column: ts}}}
  - {id: b, source: {generator: {cars: {}}, event-time: {column: ts}}}
  - {id: a1, input: a, dedupe: {key-by: car}}
  - {id: a2, input: a, dedupe: {key-by: speed}}
  - {id: b1, input: b, dedupe: {key-by: car}}
  - {id: rest, input: [a1, a2, b1], sink: {discard: {}}}
  - {id: out, input: last, sink: {discard: {}}}
  - {id: last, `
	const dedupe, join = ", dedupe: {key-by: car}}", ", join: {condition: l.car = r.car, within: {from: 0s, to: 1s}, select: l.car}}"
	for name, c := range map[string]struct {
		last string
		// steps lists an input and a producer for each that wakes. Time moves only with the last.
		steps [][2]int
	}{
		"the subtasks of a source":       {"input: a" + dedupe, [][2]int{{0, 0}}},
		"the subtasks of an operator":    {"input: a1" + dedupe, [][2]int{{0, 0}, {0, 1}}},
		"two branches of one source":     {"input: [a1, a2]" + dedupe, [][2]int{{0, 0}, {0, 1}, {1, 0}, {1, 1}}},
		"a source and its own branch":    {"input: [a, a1]" + dedupe, [][2]int{{0, 0}, {1, 0}, {1, 1}}},
		"a source joined with itself":    {"inputs: {l: a, r: a}" + join, [][2]int{{0, 0}, {1, 0}}},
		"the branches of two sources":    {"input: [a1, b1]" + dedupe, [][2]int{{0, 0}, {0, 1}}},
		"a source joined with the other": {"inputs: {l: a, r: b}" + join, [][2]int{{1, 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := deploytest.Compile(t, job+c.last)
			slots := slices.Repeat([][]protocol.Slot{make([]protocol.Slot, 2)}, len(p.Chains))
			mesh, err := exchange.NewNetwork("").Open(t.Context(), deploytest.Run, p, deploytest.Layout(p, 1, slots...), nil)
			if err != nil {
				t.Fatal(err)
			}
			defer mesh.Close()
			last := p.Chains[slices.IndexFunc(p.Chains, func(c *plan.Chain) bool { return c.ID() == "last" })]
			var got exchange.Progress
			move := func(input, producer int, watermark int64, idle bool) {
				output, inbox := mesh.Output(last.In[input], producer), mesh.Inbox(last, 0)
				if err := output.Advance(watermark); err != nil {
					t.Fatal(err)
				}
				output.SetIdle(idle)
				output.Flush()
				for next, ok := inbox.Poll(); ok; next, ok = inbox.Poll() {
					got = next.Progress
				}
			}
			moveAll := func(watermark int64, want exchange.Progress) {
				for i := range 2 * len(last.In) {
					move(i/2, i%2, watermark, true)
				}
				if got != want {
					t.Fatalf("got %+v, want %+v", got, want)
				}
			}
			moveAll(10, exchange.Progress{Watermark: 10, Flow: exchange.Idle})
			for i, step := range c.steps {
				want := exchange.Progress{Watermark: 10}
				if i == len(c.steps)-1 {
					want.Watermark = 50
				}
				if move(step[0], step[1], 50, false); got != want {
					t.Fatalf("after step %d: got %+v, want %+v", i, got, want)
				}
			}
			moveAll(batch.EndOfTime, exchange.Progress{Watermark: 50, Flow: exchange.Ended})
		})
	}
}
