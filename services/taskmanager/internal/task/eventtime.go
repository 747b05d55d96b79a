package task

import (
	"math"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/snapshot"
)

// rowsToJump is how many rows running must be far ahead before they are believed.
const rowsToJump = 3

// farAhead counts a batch's rows that were past max-jump, and has the event time of the last.
type farAhead struct{ rows, last int64 }

// stamp gives rows their event times and marks, and moves their split's time on. It goes row by row and
// keeps all it knows in the split, so the outcome does not depend on where batches and checkpoints fall.
func stamp(rows *batch.Batch, split *snapshot.Split, spec *plan.Source, now time.Time) (ahead farAhead) {
	rows.Times = append(rows.Times, rows.Columns[spec.TimeColumn].Ints...)
	lag, reach := spec.MaxDelay.Milliseconds()+1, uint64(math.MaxUint64)
	if spec.MaxJump > 0 {
		reach = uint64(spec.MaxJump.Milliseconds() + spec.MaxDelay.Milliseconds())
	}
	watermark, newest, run := split.Watermark, split.Newest, split.Ahead
	// The reach is from the newest time, or from the wall clock until a row has counted. It is
	// never from behind the watermark's own time, which a split that was found late has inherited.
	floor := min(watermark, math.MaxInt64-lag) + lag
	from := max(newest, floor)
	if newest == batch.BeginningOfTime {
		from = max(now.UnixMilli(), floor)
	}
	for row, at := range rows.Times {
		if at <= watermark {
			rows.SetMark(row, watermark)
		}
		if at > from && uint64(at-from) > reach {
			ahead = farAhead{rows: ahead.rows + 1, last: at}
			if run == 0 || at < split.EarliestAhead {
				split.EarliestAhead = at
			}
			if run++; run < rowsToJump {
				continue
			}
			at = split.EarliestAhead
		}
		if run = 0; at > newest {
			newest, from = at, max(at, floor)
			watermark = max(watermark, max(at, math.MinInt64+lag)-lag)
		}
	}
	if split.Watermark, split.Newest, split.Ahead = watermark, newest, run; run == 0 {
		split.EarliestAhead = 0
	}
	return ahead
}
