package task

import (
	"math"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

const gaugedSpan = 20 * time.Second

func requireShare(t *testing.T, what string, spent time.Duration, want float64) {
	t.Helper()
	if got := spent.Seconds() / gaugedSpan.Seconds(); math.Abs(got-want) > 0.02 {
		t.Errorf("%s takes %.2f of the time, want %.2f", what, got, want)
	}
}

func TestAGaugeTellsWorkFromWaiting(t *testing.T) {
	for name, c := range map[string]struct {
		rate                float64
		room                int64
		stalled, busy, full float64
	}{
		"time to spare": {rate: 250, busy: 0.25},
		"a slow sink":   {stalled: 1, busy: 1},
		"a full sink":   {room: 10, stalled: 1, full: 1},
	} {
		t.Run(name, func(t *testing.T) {
			runRig(t, 1, func(t *testing.T, r *rig) {
				r.perRow = time.Millisecond
				r.room.Store(c.room)
				r.produce(0, &timeline{}, c.rate, freshSplits("0")...)
				r.consume()
				seen := r.after(gaugedSpan)
				source, sink := r.gauges[0].Read(0), r.gauges[1].Read(0)
				requireShare(t, "the source's work", source.Busy, 0)
				requireShare(t, "its wait for credit", source.Stalled, c.stalled)
				requireShare(t, "the sink's work", sink.Busy, c.busy)
				requireShare(t, "its wait for room", sink.Full, c.full)
				if written := sink.Vertices[0].Out; written != int64(len(seen.written)) || source.Vertices[0].Out < written {
					t.Errorf("%d rows are written, and the gauges show %+v and %+v", len(seen.written), source.Vertices, sink.Vertices)
				}
			})
		})
	}
}

func TestASinksRowsArePendingUntilTheirCheckpointIsCommitted(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, &timeline{length: 150}, 100, freshSplits("0")...)
		r.consume()
		r.after(time.Second)
		barriers.Offer(protocol.Barrier{Checkpoint: 1})
		r.after(time.Second)
		barriers.Offer(protocol.Barrier{Checkpoint: 2})
		r.after(time.Second)
		for committed, want := range []struct{ least, most int64 }{{150, 150}, {45, 55}, {0, 0}} {
			if pending := r.gauges[1].Read(protocol.CheckpointID(committed)).Vertices[0].Pending; pending < want.least || pending > want.most {
				t.Errorf("with checkpoint %d committed, %d rows are pending", committed, pending)
			}
		}
	})
}

func TestAGaugeShowsWhichVertexIsSlowToOpen(t *testing.T) {
	const chained = `name: copy
vertices:
  - {id: in, source: {file: {path: /in, format: csv}, columns: ts TIMESTAMP}}
  - {id: slow, input: in, transform: {select: ts}}
  - {id: out, input: slow, sink: {discard: {}}}
`
	runJob(t, chained, 1, func(t *testing.T, r *rig) {
		open := r.operators
		r.operators = func(setup operator.Setup) (operator.Operator, error) {
			<-r.ctx.Done()
			return open(setup)
		}
		r.produce(0, &timeline{length: 1}, 0, freshSplits("0")...)
		r.after(time.Second)
		before := r.gauges[0].Read(0)
		r.after(gaugedSpan)
		if now := r.gauges[0].Read(0); now.Vertices[now.Inside].ID != "slow" || now.Turns != before.Turns {
			t.Errorf("the gauge went from %+v to %+v", before, now)
		}
	})
}
