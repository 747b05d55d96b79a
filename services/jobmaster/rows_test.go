package jobmaster_test

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

const lossyJob = `
name: lossy
vertices:
  - id: cars
    source:
      file: {path: /cars.csv, format: csv}
      columns: car BIGINT, ts TIMESTAMP
      event-time: {column: ts}
      on-error: skip
  - {id: dropping, input: cars, window: {tumble: 1m, select: COUNT(*) AS n}}
  - {id: routing, input: cars, window: {tumble: 1m, select: COUNT(*) AS n}}
  - {id: out, input: [dropping, routing], sink: {discard: {}}}
  - {id: stragglers, input: routing.late, sink: {discard: {}}}
`

func TestAJobThatEndsWarnsOnceOfEachVertexWithRowsAmiss(t *testing.T) {
	c := newCluster(t, compile(t, lossyJob, nil))
	c.a.counts = map[string]protocol.RowCounts{"cars": {Bad: 2, Ahead: 1}, "dropping": {Late: 1}}
	c.b.counts = map[string]protocol.RowCounts{"cars": {Bad: 3}, "routing": {Late: 7}}
	c.grant(c.a, c.b)
	c.Advance(5 * time.Second)
	c.failOver()
	c.a.Exhausted, c.b.Exhausted = true, true
	c.Advance(3 * time.Second)
	c.wantResult(protocol.StatusFinished)
	c.failOver()
	c.Advance(time.Second)
	c.wantLogged(" row",
		"5 rows were bad, and skipped (to see such rows, set on-error: route); 1 row was too far in the future to move time on (see max-jump)",
		"1 row was late, and left out (raise the source's max-delay, or read such rows from dropping.late)",
		"7 rows were late, and went to routing.late")
}

func TestASourceWithNoSplitsRunsOnThroughATakeoverAndARescale(t *testing.T) {
	c := newCluster(t, graphOf(t, nil))
	c.splits = nil
	c.grant(c.a)
	c.Advance(5 * time.Second)
	c.failOver()
	c.Advance(5 * time.Second)
	c.wantRunning(1, 1)
	c.grant(c.a, c.b)
	c.Advance(time.Minute)
	c.wantRunning(2, 2)
	c.wantResult("")
	if schedule, _ := c.stored(); schedule.Splits["cars"] == nil || len(schedule.Splits["cars"]) > 0 || c.b.told.Stored < 20 {
		t.Errorf("the split table is %v, and checkpoint %d is stored", schedule.Splits, c.b.told.Stored)
	}
	c.ask(protocol.Operation{Kind: protocol.StopJob})
	c.Advance(time.Second)
	c.wantResult(protocol.StatusFinished)
	c.wantLogged(" row")
}
