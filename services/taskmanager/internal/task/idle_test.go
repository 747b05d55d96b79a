package task

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

func expect(t *testing.T, when string, got, want exchange.Progress) {
	t.Helper()
	if got != want {
		t.Fatalf("%s the progress is %+v, want %+v", when, got, want)
	}
}

// onOneAndTwoSubtasks reads the splits a and b.
func onOneAndTwoSubtasks(t *testing.T, job string, test func(*testing.T, *feed, *tap)) {
	for subtasks := 1; subtasks <= 2; subtasks++ {
		runJob(t, job, subtasks, func(t *testing.T, r *rig) {
			source := &feed{}
			for subtask, splits := range slices.Collect(slices.Chunk(freshSplits("a", "b"), 2/subtasks)) {
				r.produce(subtask, source, 0, splits...)
			}
			test(t, source, &tap{rig: r})
		})
	}
}

func TestAnIdleSplitHoldsTimeOnlyOnceItHasRowsAgain(t *testing.T) {
	onOneAndTwoSubtasks(t, liveJob, func(t *testing.T, source *feed, out *tap) {
		source.add("a", 10).add("b", 100)
		expect(t, "before the timeout", out.pass(idleTimeout-time.Second), active(9))
		source.add("b", 200)
		expect(t, "after it", out.pass(2*time.Second), active(199))
		source.add("a", 20).add("b", 300)
		out.pass(time.Second)
		held := out.progress.Watermark // The two rows race.
		source.add("b", 400)
		expect(t, "with both active", out.pass(time.Second), active(held))
		source.add("a", 350)
		expect(t, "once it has caught up", out.pass(time.Second), active(349))
		expect(t, "with both idle", out.pass(idleTimeout), idle(399))
	})
}

func TestWithoutATimeoutASilentSplitHoldsTime(t *testing.T) {
	onOneAndTwoSubtasks(t, strings.Replace(liveJob, "idle-timeout: 1m, ", "", 1), func(t *testing.T, source *feed, out *tap) {
		source.add("a", 10).add("b", 100)
		expect(t, "much later", out.pass(2*idleTimeout), active(9))
	})
}

func TestTimeComesToTheSamePlaceWhicheverSplitStopsFirst(t *testing.T) {
	for _, first := range []string{"a", "b"} {
		for _, ends := range []bool{false, true} {
			onOneAndTwoSubtasks(t, liveJob, func(t *testing.T, source *feed, out *tap) {
				stop := map[string]func(){
					"a": func() { source.add("a", 10) },
					"b": func() { source.change("b", func(s *fedSplit) { s.times, s.ended = []int64{100}, ends }) },
				}
				stop[first]()
				out.pass(idleTimeout / 2)
				stop[strings.Trim("ab", first)]()
				expect(t, "in the end", out.pass(idleTimeout+time.Second), idle(99))
			})
		}
	}
}

func TestASplitThatIsNotPolledDoesNotGoIdle(t *testing.T) {
	for name, c := range map[string]struct {
		rate float64
		halt bool
	}{"backpressure": {}, "a rate": {rate: 0.001}, "a halt": {rate: 1000, halt: true}} {
		t.Run(name, func(t *testing.T) {
			runJob(t, strings.Replace(liveJob, "1m", "1s", 1), 1, func(t *testing.T, r *rig) {
				source, out := (&feed{}).add("busy", series(1000, 500)...), &tap{rig: r}
				barriers := r.produce(0, source, c.rate, freshSplits("quiet", "busy")...)
				if r.after(0); c.halt {
					barriers.Offer(protocol.Barrier{Checkpoint: 1, Halt: true})
				}
				r.after(haltLimit - time.Second) // Nothing takes from the inbox.
				source.add("quiet", 10)
				if got := out.pass(time.Second + time.Second/2); got.Flow != exchange.Active || got.Watermark > 9 {
					t.Errorf("the quiet split let go of time: %+v", got)
				}
			})
		})
	}
}

func TestACaughtUpSplitIsPolledSoonButNotAllTheTime(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		source, out := &feed{}, &tap{rig: r}
		r.produce(0, source, 0, freshSplits("a")...)
		r.after(time.Second)
		source.add("a", 5)
		source.mu.Lock()
		reads := source.reads
		source.mu.Unlock()
		if reads > int(time.Second/pollPause)+1 {
			t.Errorf("it was polled %d times in a second", reads)
		}
		expect(t, "a moment later", out.pass(pollPause+linger), active(4))
	})
}

func TestPollsAndReadsDoNotStarveEachOther(t *testing.T) {
	runJob(t, liveJob, 1, func(t *testing.T, r *rig) {
		// A poll is always due, and the quiet splits have the lowest watermarks but for the busy one's first rows.
		source := (&feed{perRead: 2 * pollPause}).add("busy", series(0, 100_000)...)
		r.produce(0, source, 0, freshSplits("a", "b", "c", "busy")...)
		r.consume()
		if seen := r.after(time.Second); len(seen.written) == 0 {
			t.Fatal("the busy split was never read")
		}
		source.add("b", 2_000_000)
		if seen := r.after(time.Second); !slices.Contains(seen.written, 2_000_000) || len(seen.written) > 100_000 {
			t.Errorf("the quiet split was not read beside the busy one, which has given %d rows", len(seen.written))
		}
	})
}

func TestIdlenessPassesThroughAChain(t *testing.T) {
	job := strings.Replace(liveJob, "{id: out, input: in,", "{id: middle, input: in, slot-sharing-group: middle, transform: {select: ts}}\n  - {id: out, input: middle,", 1)
	runJob(t, job, 1, func(t *testing.T, r *rig) {
		source, last := &feed{}, active(batch.BeginningOfTime)
		r.produce(0, source.add("a", 10), 0, freshSplits("a")...)
		r.start(func() error { return Consume(r.ctx, r.config(1, 0), nil) })
		after := func(span time.Duration) exchange.Progress {
			r.after(span)
			inbox := r.mesh.Inbox(r.plan.Chains[2], 0)
			for input, ok := inbox.Poll(); ok; input, ok = inbox.Poll() {
				last = input.Progress
			}
			return last
		}
		expect(t, "after the timeout", after(idleTimeout+time.Second), idle(9))
		source.add("a", 10)
		expect(t, "after another row", after(time.Second), active(9))
	})
}

func TestASplitThatIsBeingFetchedIsNotIdle(t *testing.T) {
	onOneAndTwoSubtasks(t, liveJob, func(t *testing.T, source *feed, out *tap) {
		source.add("a", 10).change("a", func(s *fedSplit) { s.fetching = true })
		source.add("b", 100)
		expect(t, "while it is away", out.pass(2*idleTimeout), active(9))
		source.change("a", func(s *fedSplit) { s.fetching = false })
		expect(t, "once it has been silent", out.pass(idleTimeout+time.Second), idle(99))
	})
}
