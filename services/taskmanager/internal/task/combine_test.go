package task

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

const countingKey = "MOD(CAST(EXTRACT(MILLISECOND FROM ts) AS BIGINT), 1000)"

const countingJob = `name: counting
vertices:
  - id: in
    source: {file: {path: /in, format: csv}, columns: ts TIMESTAMP, event-time: {column: ts, idle-timeout: 1m}}
  - {id: counts, input: in, window: {key-by: "` + countingKey + `", tumble: 10s, select: COUNT(*) AS n}}
  - {id: out, input: counts, sink: {discard: {}}}
`

func TestCombinedRowsAreInTheStateAtABarrier(t *testing.T) {
	runJob(t, countingJob, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, (&feed{}).add("a", 1, 1001), 0, freshSplits("a")...)
		r.consume()
		r.after(time.Second)
		barriers.Offer(protocol.Barrier{Checkpoint: 1})
		hasState := func(taken Snapshot) bool { return len(taken.States[0].KeyGroups) > 0 }
		if taken := r.after(time.Second).snapshots; len(taken) != 2 || !slices.ContainsFunc(taken, hasState) {
			t.Errorf("the snapshots are %+v", taken)
		}
	})
}

func TestCombinedRowsLeaveBeforeTheirSubtaskFallsIdle(t *testing.T) {
	runJob(t, countingJob, 2, func(t *testing.T, r *rig) {
		source := (&feed{}).add("a", 1)
		for subtask, split := range freshSplits("a", "b") {
			r.produce(subtask, source, 0, split)
		}
		r.consume()
		r.after(2 * idleTimeout)
		source.add("b", 20_000)
		if seen := r.after(time.Second); !slices.Equal(seen.written, []int64{9999}) {
			t.Errorf("the results are at %v", seen.written)
		}
	})
}

func TestABarrierReachesAFullSinkBehindAllThatACombinerHeld(t *testing.T) {
	// Long keys make 40 MB of partials out of few rows.
	job := strings.NewReplacer("tumble: 10s", "tumble: 1h", countingKey, "LPAD(CAST(ts AS STRING), 4000, 'x')").Replace(countingJob)
	runJob(t, job, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, (&feed{}).add("a", series(0, 10_000)...), 0, freshSplits("a")...)
		r.room.Store(1)
		r.note(func(seen *observed) { seen.written = []int64{0} })
		r.consume()
		r.after(time.Second)
		r.ordered.Store(1)
		barriers.Offer(protocol.Barrier{Checkpoint: 1})
		if taken := r.after(time.Second).snapshots; len(taken) != 2 {
			t.Errorf("%d of two tasks have passed the barrier", len(taken))
		}
	})
}
