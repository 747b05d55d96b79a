package task

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

const discoveryInterval = time.Second

// watch starts a subtask that claims every split but those that are named "other".
func (r *rig) watch(source *feed, rate float64, from snapshot.State) Barriers {
	config := SourceConfig{Config: r.config(0, 0), Source: source, Barriers: NewBarriers(), Rate: rate, Growth: &Growth{
		List:     source.Discover,
		Interval: discoveryInterval, Restored: from.HighWater, Claim: func(id string) (int, bool) { return 0, id != "other" },
	}}
	for _, split := range from.Splits {
		config.Splits = append(config.Splits, Split{Split: split})
	}
	r.start(func() error { return Produce(r.ctx, config) })
	return config.Barriers
}

func TestAGrowingSourceCarriesTimeFromSplitToSplit(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source, out := &feed{}, &tap{rig: r, progress: active(batch.BeginningOfTime)}
		r.watch(source, 0, snapshot.State{})
		expect(t, "with no split", out.pass(idleTimeout/2), active(batch.BeginningOfTime))
		source.drop("a", 500, 600).drop("b", series(100, 200)...).drop("other", 900)
		expect(t, "after two that came together", out.pass(2*discoveryInterval), active(599))
		if len(out.times) != 202 || len(out.marked) > 0 {
			t.Fatalf("%d rows came, and %v with a mark", len(out.times), out.marked)
		}
		expect(t, "before the timeout", out.pass(idleTimeout-time.Second), active(599))
		expect(t, "after the timeout", out.pass(3*time.Second), idle(599))
		source.drop("c", 550, 700)
		expect(t, "after another", out.pass(2*discoveryInterval), active(699))
		if exhausted := r.after(0).exhausted; !slices.Equal(out.marked, []int64{550}) || exhausted > 0 {
			t.Errorf("%v came with a mark, and %d tasks are exhausted", out.marked, exhausted)
		}
	})
}

func TestSplitsFoundTogetherHoldTimeBeforeTheyAreOpened(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source, out := (&feed{}).drop("first", 50), &tap{rig: r}
		r.watch(source, 1, snapshot.State{})
		out.pass(5 * time.Second)
		source.drop("a", 500, 600).drop("b", 300, 400).drop("c", 100, 200)
		for range 50 {
			before, seen := out.progress.Watermark, len(out.times)
			if out.pass(time.Second / 4); len(out.times) > seen && out.times[seen] <= before {
				t.Fatalf("%d came after the watermark %d", out.times[seen], before)
			}
		}
		expect(t, "in the end", out.progress, active(599))
	})
}

func TestAFinishedSplitIsForgottenOnlyOnceItHasGone(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source, out := (&feed{}).drop("gone", 1).drop("hidden", 2).drop("listed", 3).add("unfinished", 4), &tap{rig: r}
		barriers := r.watch(source, 0, snapshot.State{})
		out.pass(discoveryInterval / 2)
		source.remove("gone")
		source.remove("unfinished")
		source.change("hidden", func(s *fedSplit) { s.hidden = true })
		out.pass(2 * discoveryInterval)
		var kept []string
		for _, split := range r.save(barriers).Splits {
			kept = append(kept, split.ID)
		}
		source.change("hidden", func(s *fedSplit) { s.hidden = false }).drop("gone", 5)
		out.pass(2 * discoveryInterval)
		if slices.Sort(out.times); !slices.Equal(kept, []string{"hidden", "listed", "unfinished"}) || !slices.Equal(out.times, series(1, 5)) {
			t.Errorf("it kept %q, and read %v", kept, out.times)
		}
	})
}

func TestForgottenSplitsLeaveTheirTimeInTheCheckpoint(t *testing.T) {
	var saved snapshot.State
	source := (&feed{}).drop("a", 900).add("b", 100)
	runJob(t, liveJob, 1, func(_ *testing.T, r *rig) {
		barriers := r.watch(source, 0, snapshot.State{})
		r.after(discoveryInterval / 2)
		source.remove("a")
		r.after(discoveryInterval)
		saved = r.save(barriers)
	})
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		out := &tap{rig: r}
		r.watch(source.drop("b", 100).drop("c", 50, 150), 0, saved)
		expect(t, "after the restore", out.pass(discoveryInterval), active(899))
		if len(saved.Splits) != 1 || !slices.Equal(out.times, []int64{50, 150}) || !slices.Equal(out.marked, []int64{50}) {
			t.Errorf("from %+v it read %v, and marked %v", saved.Splits, out.times, out.marked)
		}
	})
}

func TestAGrowingSourceKeepsItsRateAfterALull(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source := &feed{}
		r.watch(source, 100, snapshot.State{})
		r.consume()
		r.after(time.Minute - time.Millisecond)
		for id := range strings.SplitSeq("abcdefgh", "") {
			source.drop(id, series(0, 300)...)
		}
		if got := len(r.after(10 * time.Second).written); math.Abs(float64(got-1000)) > 20 {
			t.Errorf("10 s at 100 a second gave %d rows", got)
		}
	})
}

func TestADrainEndsAGrowingSource(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source, out := (&feed{}).drop("a", 10), &tap{rig: r}
		barriers := r.watch(source, 0, snapshot.State{})
		out.pass(2 * idleTimeout)
		barriers.Offer(protocol.Barrier{Checkpoint: 1, Halt: true, Drain: true})
		r.after(0)
		source.drop("b", 20)
		expect(t, "after the drain", out.pass(2*haltLimit), exchange.Progress{Watermark: 9, Flow: exchange.Ended})
		if saved := r.save(barriers); len(out.times) != 1 || len(saved.Splits) != 1 || saved.HighWater.Watermark != 9 {
			t.Errorf("it read %v, and saved %+v", out.times, saved)
		}
	})
}

func TestAFailedDiscoveryFailsTheTask(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source := &feed{discoveryError: errors.New("unmounted")}
		r.watch(source, 0, snapshot.State{})
		if failures := r.after(0).failures; len(failures) != 1 || failures[0].Error() != `vertex "in": unmounted` {
			t.Errorf("got %v", failures)
		}
	})
}
