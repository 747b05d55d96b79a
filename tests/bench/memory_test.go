//go:build bench

package bench

import (
	"fmt"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// passingKeys has a row each millisecond, and each key lives for ten seconds.
const passingKeys = `name: passing-keys
vertices:
  - id: events
    source:
      generator:
        sequence: {count: %d, splits: 1, select: "i / 10000 * 2000 + MOD(i, 2000) AS k, MOD(i, 997) AS n, TO_TIMESTAMP_LTZ(i, 3) AS ts"}
      event-time: {column: ts}
  - {id: op, %s}
  - {id: out, input: op, sink: {discard: {}}}
`

func TestMemoryOverTenTimesTheInput(t *testing.T) {
	const rows, sums = 3_000_000, `select: "k, SUM(n) AS total, COUNT(DISTINCT n) AS values"`
	for _, test := range []struct{ name, operator string }{
		{"tumble", "input: events, window: {key-by: k, tumble: 1m, " + sums + "}"},
		{"hop", "input: events, window: {key-by: k, hop: {size: 1m, slide: 20s}, " + sums + "}"},
		{"session", "input: events, window: {key-by: k, session: 1m, " + sums + "}"},
		{"running", "input: events, aggregate: {key-by: k, ttl: 1m, " + sums + "}"},
		{"over", "input: events, aggregate: {key-by: k, over: 1m, " + sums + "}"},
		{"dedupe", "input: events, dedupe: {key-by: k, ttl: 1m}"},
		{"join", `inputs: {a: events, b: events}, join: {type: left, condition: a.k = b.k, within: {from: 1s, to: 1m}, select: "a.k, b.n"}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Logf("the taskmanager peaks at %.0f MB over %d rows, and at %.0f MB over ten times as many",
				peakOver(t, rows, test.operator), rows, peakOver(t, 10*rows, test.operator))
		})
	}
}

func peakOver(t *testing.T, rows int, operator string) float64 {
	c := harness.NewSandbox(t).Serve("--slots", "0")
	taskManager := c.AddTaskManager(2)
	c.Gateway.Submit(c.Write("job.yaml", fmt.Sprintf(passingKeys, rows, operator)), nil).AwaitState(api.JobStatusFINISHED)
	return peakMegabytes(t, taskManager)
}
