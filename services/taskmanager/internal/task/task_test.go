package task

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// cut returns where the first split and the sink stood at a checkpoint; empty if they did not reach it.
func (o observed) cut(id protocol.CheckpointID) (read, written string) {
	for _, taken := range o.snapshots {
		switch splits := taken.States[0].Splits; {
		case taken.Barrier.Checkpoint != id:
		case len(taken.Outputs) > 0:
			written = string(taken.Outputs[0].Commit)
		case len(splits) > 0:
			read = string(splits[0].Position)
		}
	}
	return read, written
}

func TestASubtaskWithNoSplitNeverHoldsTime(t *testing.T) {
	runRig(t, 3, func(t *testing.T, r *rig) {
		done := freshSplits("0")[0]
		done.Finished = true
		r.produce(0, &timeline{}, 1, freshSplits("100")...)
		r.produce(1, &timeline{}, 0)
		r.produce(2, &timeline{}, 0, done)
		if seen := r.after(time.Second / 2); seen.exhausted != 2 {
			t.Errorf("%d subtasks are exhausted, want 2", seen.exhausted)
		}
		var watermark int64
		inbox := r.mesh.Inbox(r.plan.Chains[1], 0)
		for input, ok := inbox.Poll(); ok; input, ok = inbox.Poll() {
			watermark = input.Watermark
		}
		if watermark != 97 {
			t.Errorf("the watermark is %d, want the reading subtask's 97", watermark)
		}
	})
}

func TestBarriersPassAfterTheEndOfInput(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, &timeline{length: 5000}, 0, freshSplits("0")...)
		r.consume()
		if seen := r.after(0); len(seen.written) != 5000 || seen.exhausted != 2 {
			t.Fatalf("%d rows were written and %d tasks are exhausted", len(seen.written), seen.exhausted)
		}
		for id := protocol.CheckpointID(1); id <= 2; id++ {
			barriers.Offer(protocol.Barrier{Checkpoint: id})
			if read, written := r.after(0).cut(id); read != "5000" || written != "5000" {
				t.Errorf("checkpoint %d has %q rows read and %q written", id, read, written)
			}
		}
	})
}

func TestAHaltingBarrierPausesTheSource(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, &timeline{}, 100, freshSplits("0")...)
		r.consume()
		halt := func(id protocol.CheckpointID) int {
			barriers.Offer(protocol.Barrier{Checkpoint: id, Halt: true})
			before := len(r.after(0).written)
			if now := len(r.after(haltLimit - time.Second).written); now != before {
				t.Fatalf("%d rows were read during halt %d", now-before, id)
			}
			return before
		}
		r.after(time.Second)
		before := halt(1)
		barriers.Offer(protocol.Barrier{Checkpoint: 2})
		if len(r.after(time.Second/2).written) == before {
			t.Error("an ordinary barrier did not end the halt")
		}
		before = halt(3)
		if resumed := len(r.after(2*time.Second).written) - before; resumed < 100 || resumed > 115 {
			t.Errorf("the second after a forgotten halt had %d rows, want the usual 100", resumed)
		}
	})
}

func TestADrainEndsTimeAheadOfItsBarrierAndReadsNoMore(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, &timeline{}, 2, freshSplits("0")...)
		r.after(time.Second)
		barriers.Offer(protocol.Barrier{Checkpoint: 1, Halt: true, Drain: true})
		r.after(0)
		var progress exchange.Progress
		inbox := r.mesh.Inbox(r.plan.Chains[1], 0)
		for input, ok := inbox.Poll(); ok && input.Barrier.Checkpoint == 0; input, ok = inbox.Poll() {
			progress = input.Progress
		}
		if progress.Flow != exchange.Ended {
			t.Errorf("the progress ahead of the barrier is %+v", progress)
		}
		for id := protocol.CheckpointID(2); id <= 3; id++ {
			barriers.Offer(protocol.Barrier{Checkpoint: id})
			r.after(2 * haltLimit)
		}
		seen := r.after(0)
		atDrain, _ := seen.cut(1)
		later, _ := seen.cut(3)
		if split := seen.snapshots[0].States[0].Splits[0]; later != atDrain || split.Finished || split.Watermark == batch.EndOfTime || seen.exhausted > 0 {
			t.Errorf("it read %q and then %q rows, and saved %+v; %d tasks are exhausted", atDrain, later, split, seen.exhausted)
		}
	})
}

func TestTheRateIsKept(t *testing.T) {
	for _, rate := range []float64{1e-30, 0.5, 60, 20_000} {
		runRig(t, 1, func(t *testing.T, r *rig) {
			r.produce(0, &timeline{}, rate, freshSplits("0", "0")...)
			r.consume()
			if got, want := float64(len(r.after(10*time.Second).written)), 10*rate; math.Abs(got-want) > 1+want/100 {
				t.Errorf("a rate of %v gave %v rows in 10 s", rate, got)
			}
		})
	}
}

func TestABarrierGetsThroughAnOverloadedJob(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		r.perRow = 20 * time.Millisecond
		barriers := r.produce(0, &timeline{}, 0, freshSplits("0")...)
		r.consume()
		r.after(time.Minute)
		barriers.Offer(protocol.Barrier{Checkpoint: 1})
		if read, written := r.after(time.Second).cut(1); read == "" || written != read {
			t.Errorf("after a second the checkpoint has %q rows read and %q written", read, written)
		}
	})
}

func TestASourceTakesOnlyItsNewestBarrier(t *testing.T) {
	barriers := NewBarriers()
	barriers.Offer(protocol.Barrier{Checkpoint: 1})
	barriers.Offer(protocol.Barrier{Checkpoint: 2})
	if got := <-barriers; got.Checkpoint != 2 || len(barriers) > 0 {
		t.Errorf("got %+v, and %d more", got, len(barriers))
	}
}

func TestAHalfSentBarrierIsGivenUp(t *testing.T) {
	const held = 1_000_000
	for name, others := range map[string][]Split{"the other input is silent": nil, "the other input flows": freshSplits("0")} {
		t.Run(name, func(t *testing.T) {
			runRig(t, 2, func(t *testing.T, r *rig) {
				barriers := r.produce(0, &timeline{}, 10, freshSplits("1000000")...)
				r.produce(1, &timeline{}, 10, others...)
				r.consume()
				barriers.Offer(protocol.Barrier{Checkpoint: 1})
				if seen := r.after(alignmentPatience - time.Second); len(seen.gaveUp) > 0 || slices.Contains(seen.written, held+1) {
					t.Fatal("the alignment ended early")
				}
				if seen := r.after(2 * time.Second); !slices.Equal(seen.gaveUp, []protocol.CheckpointID{1}) || !slices.Contains(seen.written, held+1) {
					t.Errorf("it gave up %v; the held rows were written: %t", seen.gaveUp, slices.Contains(seen.written, held+1))
				}
			})
		})
	}
}

func TestEachAlignmentHasItsOwnPatience(t *testing.T) {
	runRig(t, 2, func(t *testing.T, r *rig) {
		first, second := r.produce(0, &timeline{}, 0), r.produce(1, &timeline{}, 0)
		r.consume()
		first.Offer(protocol.Barrier{Checkpoint: 1})
		r.after(alignmentPatience - time.Second)
		second.Offer(protocol.Barrier{Checkpoint: 2})
		r.after(alignmentPatience - time.Second)
		first.Offer(protocol.Barrier{Checkpoint: 2})
		seen := r.after(0)
		if _, written := seen.cut(2); written == "" || len(seen.gaveUp) > 0 {
			t.Errorf("the sink gave up %v, and reached checkpoint 2: %t", seen.gaveUp, written != "")
		}
	})
}

func TestASlowTaskDoesNotGiveUp(t *testing.T) {
	runRig(t, 2, func(t *testing.T, r *rig) {
		r.perRow = 2 * time.Second
		first, second := r.produce(0, &timeline{}, 0), r.produce(1, &timeline{length: 60}, 0, freshSplits("0")...)
		r.consume()
		r.after(0)
		first.Offer(protocol.Barrier{Checkpoint: 1})
		second.Offer(protocol.Barrier{Checkpoint: 1})
		seen := r.after(5 * alignmentPatience)
		if _, written := seen.cut(1); written != "60" || len(seen.gaveUp) > 0 {
			t.Errorf("the sink gave up %v, and had written %q rows at the barrier", seen.gaveUp, written)
		}
	})
}

func TestAFailureNamesItsVertexAndClosesWhatWasOpen(t *testing.T) {
	runRig(t, 2, func(t *testing.T, r *rig) {
		source := &timeline{}
		r.writeError = errors.New("disk full")
		r.produce(0, source, 0, freshSplits("0", "unreadable")...)
		r.consume()
		seen := r.after(0)
		var blamed []string
		for _, failure := range seen.failures {
			if inVertex, ok := errors.AsType[*VertexError](failure); ok {
				blamed = append(blamed, inVertex.Vertex)
			}
		}
		if slices.Sort(blamed); !slices.Equal(blamed, []string{"in", "out"}) || source.open != 0 || !seen.closed {
			t.Errorf("got %v, with %d readers open; the writer is closed: %t", seen.failures, source.open, seen.closed)
		}
	})
}
