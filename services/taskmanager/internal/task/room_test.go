package task

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

func TestAFullSinkHoldsUpRowsButNoBarrier(t *testing.T) {
	for name, job := range map[string]string{"behind a shuffle": job, "in the source's chain": strings.Replace(job, "slot-sharing-group: other, ", "", 1)} {
		t.Run(name, func(t *testing.T) {
			runJob(t, job, 1, func(t *testing.T, r *rig) {
				const room = 10_000
				r.perRow = 100 * time.Microsecond
				r.room.Store(room)
				barriers := r.produce(0, &timeline{}, 0, freshSplits("0")...)
				r.consume()
				if seen := r.after(750 * time.Millisecond); seen.needed != 1 || len(seen.written) >= room {
					t.Fatalf("at %d rows the task needs checkpoint %d", len(seen.written), seen.needed)
				}
				full := len(r.after(2 * time.Second).written)
				if later := len(r.after(2 * time.Second).written); later != full || full > room+maxReadRows {
					t.Fatalf("the full sink went from %d to %d rows", full, later)
				}

				r.ordered.Store(1)
				barriers.Offer(protocol.Barrier{Checkpoint: 1})
				seen := r.after(time.Minute)
				if later := len(r.after(2 * time.Second).written); len(seen.snapshots) != len(r.plan.Chains) || later != len(seen.written) || seen.needed != 2 {
					t.Fatalf("%d tasks passed the barrier, the sink went from %d to %d rows, and needs checkpoint %d",
						len(seen.snapshots), len(seen.written), later, seen.needed)
				}
				r.room.Store(0)
				if later := len(r.after(time.Second).written); later == len(seen.written) {
					t.Error("no row came once there was room")
				}
			})
		})
	}
}

func TestABarrierThatNeverComesLetsLittleIntoAFullSink(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		r.perRow = 100 * time.Nanosecond
		r.room.Store(1000)
		r.ordered.Store(1)
		r.produce(0, &timeline{}, 0, freshSplits("0")...)
		r.consume()
		early := len(r.after(2 * time.Second).written)
		if later := len(r.after(5 * time.Second).written); early > overdraftBytes/8 || later == early || later-early > 100_000 {
			t.Errorf("the sink went from %d to %d rows", early, later)
		}
	})
}
