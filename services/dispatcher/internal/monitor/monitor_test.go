package monitor

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

func (w *world) randomStages() (stages []stage) {
	for _, index := range w.random.Perm(4)[:1+w.random.IntN(4)] {
		stages = append(stages, stage{
			id: string(rune('A' + index)), trueRate: []float64{0.01, 100, 1e18}[w.random.IntN(3)], selectivity: []float64{1e-9, 1, 50}[w.random.IntN(3)],
			unkeyed: w.random.IntN(3) == 0, max: w.random.IntN(3),
		})
	}
	return stages
}

// The answers must be fit for JSON, which has neither NaN nor infinity.
func TestMessagesThatAreLostRepeatedOrLateLeaveAnAnswer(t *testing.T) {
	measuredChains := 0
	for seed := range uint64(20) {
		w := newWorld(seed)
		p := w.add(100, 2, w.randomStages()...)
		var sent []protocol.Message
		for range 300 {
			if w.now = w.now.Add(time.Second); w.random.IntN(30) == 0 {
				p.stages, p.arrival, p.backlog, p.splits = w.randomStages(), []float64{0, 1, 1e6}[w.random.IntN(3)], 0, 1+w.random.IntN(3)
				p.deploy(1 + w.random.IntN(3))
			}
			first := p.second(w.random)
			rest, cut := first, w.random.IntN(len(first.Tasks))
			first.Tasks, rest.Tasks = first.Tasks[:cut], first.Tasks[cut:]
			for _, message := range []protocol.Message{p.demand(), first, rest} {
				if sent = append(sent, message); w.random.IntN(4) > 0 {
					w.Hear(w.now, message)
				}
				w.Hear(w.now, sent[max(0, len(sent)-1-w.random.IntN(20))])
			}
			advice := w.advice()
			measuredChains += len(advice.Jobs[0].Chains)
			for _, answer := range []protocol.Message{advice, w.inspect(p, 2*time.Second)} {
				if _, err := protocol.Encode(answer); err != nil || advice.Slots < 1 || advice.Slots > 128 {
					t.Fatalf("seed %d: %v: %+v", seed, err, answer)
				}
			}
		}
	}
	if measuredChains == 0 {
		t.Error("no window was ever measured")
	}
}
