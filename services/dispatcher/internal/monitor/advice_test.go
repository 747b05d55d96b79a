package monitor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/protocol"
)

var quickSource = stage{id: "in", trueRate: 1e6}

// measured is long enough for the warm-up and one window.
const measured = 13 * time.Second

func TestOneWindowSizesEveryChain(t *testing.T) {
	w := newWorld(1)
	// At one subtask the job reads 100 of its 1000 records a second, and the later chains have time to spare.
	w.add(1000, 1, quickSource, stage{id: "split", trueRate: 100, selectivity: 5}, stage{id: "filter", trueRate: 1000, selectivity: 0.1}, stage{id: "out", trueRate: 400})
	w.pass(measured)
	advice := w.advice()
	needed := map[string]int{}
	for _, chain := range advice.Jobs[0].Chains {
		needed[chain.Chain] = chain.Needed
	}
	if diff := cmp.Diff(map[string]int{"in": 1, "split": 15, "filter": 8, "out": 2}, needed); diff != "" || advice.TaskManagers != 15 {
		t.Errorf("%d taskmanagers are advised, for\n%s", advice.TaskManagers, diff)
	}
	if want := `"split" needs 15 subtasks for 1,000 records a second, as one takes 100 in a second of work`; advice.Jobs[0].Reason != want {
		t.Errorf("the reason is %q", advice.Jobs[0].Reason)
	}
}

func TestQueuesAndCombinersDoNotDistortATarget(t *testing.T) {
	const arriving = 200.0
	for name, c := range map[string]struct {
		read   float64
		output string
		taker  load
		want   int
	}{
		"a queue that fills":   {160, "in", load{inRate: 100, work: 2, pressed: true}, 6},
		"a queue that empties": {50, "in", load{inRate: 100, work: 2, pressed: true}, 6},
		"a combiner":           {arriving, "in", load{inRate: 0.1, work: 0.01}, 1},
		"a side output":        {arriving, "in.errors", load{inRate: 20, work: 1}, 2},
	} {
		source := load{
			ChainDemand: protocol.ChainDemand{Vertices: []string{"in"}, Min: 1, Max: 128}, inRate: c.read, work: 0.01,
			counted: map[string]rates{"in": {out: c.read, bad: c.read / 10}},
			input:   &input{SourceSample: protocol.SourceSample{Readers: 1, Backlog: new(int64)}, growth: arriving - c.read},
		}
		c.taker.ChainDemand = protocol.ChainDemand{Vertices: []string{"taker"}, Inputs: []string{c.output}, Min: 1, Max: 128, Keyed: true}
		if got := newModel([]load{source, c.taker}, time.Minute, 0).solve(0.7)[1]; got.Needed != c.want {
			t.Errorf("with %s the advice is %+v, want %d subtasks", name, got, c.want)
		}
	}
}

func TestANoisyLoadThatTriplesIsFollowedInThreeSteps(t *testing.T) {
	for seed := range uint64(10) {
		w := newWorld(seed)
		base, lag := 100+900*w.random.Float64(), time.Duration(w.random.IntN(20))*time.Second
		p := w.add(base, 1, quickSource, stage{id: "work", trueRate: 100})
		p.noise = 0.2
		w.obey(3*time.Minute+time.Duration(w.random.IntN(10))*time.Second, lag)
		for _, load := range []float64{3 * base, base} {
			p.arrival = load
			steps := w.obey(6*time.Minute, lag)
			if load == base {
				slices.Reverse(steps)
			}
			if busy := load / 100 / float64(p.slots); len(steps)-1 > 3 || !slices.IsSorted(steps) || busy > 0.85 || busy < 0.35 || p.backlog > load {
				t.Errorf("seed %d: at %.0f records a second the slots went through %v, and the backlog is %.0f", seed, load, steps, p.backlog)
			}
		}
	}
}

func TestNoWorkerIsAdvisedThatCouldNotBeUsed(t *testing.T) {
	slow := stage{id: "work", trueRate: 100}
	with := func(s stage, change func(*stage)) stage {
		change(&s)
		return s
	}
	for _, c := range []struct {
		name          string
		stages        []stage
		splits, start int
		want          int
		reason        string
	}{
		{"few splits", []stage{{id: "in", trueRate: 100}}, 3, 1, 3, "no more than 3 subtasks can share its input's splits"},
		{"few streams", []stage{quickSource, with(slow, func(s *stage) { s.unkeyed = true })}, 2, 1, 2, "its rows come in 2 ordered streams"},
		{"a bound", []stage{quickSource, with(slow, func(s *stage) { s.max = 4 })}, 64, 1, 4, "its parallelism is bounded at 4"},
		{"one key", []stage{quickSource, with(slow, func(s *stage) { s.oneKey = true })}, 64, 1, 1, "it has no key-by"},
		{"a busy key", []stage{quickSource, with(slow, func(s *stage) { s.hot = 0.9 })}, 64, 2, 2, "one subtask has most of its work"},
		{"a slow system", []stage{quickSource, {id: "out", trueRate: 1000, accepts: 50}}, 64, 1, 1, "its sink's system takes rows no faster"},
		// The chains on either side of one that cannot grow need no more than it lets through.
		{"beside a bottleneck", []stage{{id: "in", trueRate: 200}, with(slow, func(s *stage) { s.oneKey = true }), {id: "out", trueRate: 110}}, 64, 1, 2, "it has no key-by"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(1)
			w.add(5000, c.start, c.stages...).splits = c.splits
			steps := w.obey(10*time.Minute, 0)
			if reason := w.advice().Jobs[0].Reason; slices.Max(steps) != c.want || steps[len(steps)-1] != c.want || !strings.Contains(reason, c.reason) {
				t.Errorf("the slots went through %v, want up to %d; the reason is %q", steps, c.want, reason)
			}
		})
	}
}

func TestSlotsThatABusyKeyLeavesIdleAreGivenBack(t *testing.T) {
	for hot, want := range map[float64]int{0.99: 2, 0.7: 5} {
		w := newWorld(1)
		w.add(1000, 1, quickSource, stage{id: "work", trueRate: 100, hot: hot})
		if steps := w.obey(20*time.Minute, 0); !slices.Equal(steps, []int{1, 15, want}) {
			t.Errorf("with %v of the rows in one key, the slots went through %v", hot, steps)
		}
	}
}

func TestASourceWithNoBacklogIsSizedForItsRate(t *testing.T) {
	w := newWorld(1)
	p := w.add(1e6, 1, quickSource, stage{id: "work", trueRate: 100})
	p.tellsBacklog, p.rate = false, 340
	if steps := w.obey(10*time.Minute, 0); !slices.Equal(steps, []int{1, 5}) {
		t.Errorf("the slots went through %v", steps)
	}
}

func TestAJobThatIsBehindGainsSlotsBelowTheCeiling(t *testing.T) {
	for reach, want := range map[float64][]int{0.77: {5, 6}, 1: {5}} {
		w := newWorld(1)
		p := w.add(385, 5, quickSource, stage{id: "work", trueRate: 100, reach: reach})
		p.backlog = 1000
		if steps := w.obey(10*time.Minute, 0); !slices.Equal(steps, want) || p.backlog > 0 {
			t.Errorf("with subtasks that can be %v busy, the slots went through %v, and the backlog is %.0f", reach, steps, p.backlog)
		}
	}
}

func TestABacklogIsClearedInTime(t *testing.T) {
	w := newWorld(1)
	p := w.add(50, 1, quickSource, stage{id: "work", trueRate: 100})
	p.backlog = 900 * testPolicy.CatchUp.Seconds()
	if w.pass(measured); w.advice().TaskManagers != 10 {
		t.Errorf("the advice is %+v", w.advice())
	}
	if steps := w.obey(time.Hour, 0); p.backlog > 0 || steps[len(steps)-1] != 1 {
		t.Errorf("the slots went through %v, and the backlog is %.0f", steps, p.backlog)
	}
}

func TestFewerAreAdvisedOnlyAfterAWholeQuietDelay(t *testing.T) {
	w := newWorld(1)
	p := w.add(0, 6, quickSource, stage{id: "work", trueRate: 100})
	for range 5 {
		p.arrival = 100
		if w.pass(40 * time.Second); w.advice().TaskManagers != 6 || !strings.Contains(w.advice().Jobs[0].Reason, "would do") {
			t.Fatalf("in a lull the advice is %+v", w.advice())
		}
		p.arrival = 400
		w.pass(20 * time.Second)
	}
	p.arrival = 100
	if steps := w.obey(5*time.Minute, 0); steps[len(steps)-1] != 2 {
		t.Errorf("the slots went through %v", steps)
	}
}

func TestAnOutageMovesTheAdviceNeitherWay(t *testing.T) {
	w := newWorld(1)
	p := w.add(200, 3, quickSource, stage{id: "work", trueRate: 100})
	w.pass(time.Minute)
	p.blocked = true
	if steps := w.obey(time.Hour, 0); len(steps) > 1 || !strings.Contains(w.advice().Jobs[0].Reason, "blocked") {
		t.Errorf("the slots went through %v: %+v", steps, w.advice())
	}
}

func TestLookingForInputIsNoLoad(t *testing.T) {
	w := newWorld(1)
	p := w.add(0, 2, quickSource)
	for range 2 * testPolicy.ScaleDownDelay / time.Second {
		for subtask := range p.tasks[0] {
			p.tasks[0][subtask].Busy += time.Second
		}
		w.pass(time.Second)
	}
	if advice := w.advice(); advice.TaskManagers != 1 {
		t.Errorf("the advice is %+v", advice)
	}
}

func TestAnIdleJobKeepsRoomForItsState(t *testing.T) {
	w := newWorld(1)
	w.add(0, 8, quickSource, stage{id: "work", trueRate: 100, stateBytes: 2 << 30}).slotBudget = 1 << 30
	if steps := w.obey(time.Hour, 0); !slices.Equal(steps, []int{8, 3}) {
		t.Errorf("the slots went through %v", steps)
	}
}

func TestEveryJobThatWouldTakeAnEqualShareIsCounted(t *testing.T) {
	w := newWorld(1)
	w.add(400, 1, quickSource, stage{id: "work", trueRate: 100})
	w.add(1, 1, quickSource)
	w.add(1, 1, stage{id: "in", trueRate: 100, max: 2})
	if w.pass(measured); w.advice().Slots != 6+6+2 {
		t.Errorf("the advice is %+v", w.advice())
	}
}

func TestGroupsShareTheirJobsSlotsEqually(t *testing.T) {
	chains := []protocol.ChainDemand{{Group: "a", Min: 1, Max: 128}, {Group: "a", Min: 2, Max: 4}, {Group: "b", Min: 1, Max: 128}, {Group: "c", Min: 1, Max: 2}}
	if slots := slotsFor(chains, []protocol.ChainAdvice{{Needed: 5}, {Needed: 2}, {Needed: 1}, {Needed: 1}}); slots != 5+4+2 {
		t.Errorf("got %d slots", slots)
	}
}

func TestSlotsBecomeTaskManagers(t *testing.T) {
	w := newWorld(1)
	p := w.add(0, 7, quickSource)
	w.pass(time.Second)
	w.Hear(w.now, protocol.Announcement{Slots: 3})
	draining := clusterOf(2, 2)
	draining.TaskManagers[0].Draining = true
	for _, c := range []struct {
		cluster       protocol.Cluster
		want, current int
	}{{clusterOf(), 3, 0}, {clusterOf(2), 4, 1}, {clusterOf(8, 2), 2, 2}, {clusterOf(4, 1), 4, 2}, {clusterOf(8, 4, 4, 4), 2, 4}, {draining, 4, 1}} {
		if advice := w.Advise(w.now, c.cluster, []protocol.Run{p.run}); advice.TaskManagers != c.want || advice.CurrentTaskManagers != c.current {
			t.Errorf("for 7 slots on %+v the advice is %+v", c.cluster, advice)
		}
	}
}

func TestAdviceOverAJobsLife(t *testing.T) {
	w, cluster := newWorld(1), clusterOf(1, 1, 1, 1)
	require := func(when string, want int, cluster protocol.Cluster, open ...protocol.Run) {
		t.Helper()
		if advice := w.Advise(w.now, cluster, open); advice.TaskManagers != want {
			t.Errorf("%s the advice is %+v, want %d", when, advice, want)
		}
	}
	require("with no job", 0, cluster)
	p := w.add(200, 0, quickSource, stage{id: "work", trueRate: 100})
	require("before its jobmaster speaks", 4, cluster, p.run)
	w.pass(time.Second)
	require("while it waits", 1, clusterOf(), p.run)
	p.deploy(4)
	w.pass(time.Second)
	require("before it is measured", 4, cluster, p.run)
	w.pass(2 * time.Minute)
	require("once it is", 3, cluster, p.run)
	p.deploy(0)
	w.pass(10 * time.Minute)
	require("when its taskmanagers have gone", 3, clusterOf(), p.run)

	w.jobs = nil
	w.Hear(w.now, protocol.Demand{Run: p.run, Result: &protocol.Result{}})
	require("just after its end", 3, cluster)
	require("just after its end, with fewer left", 1, clusterOf(1))
	w.pass(testPolicy.ScaleDownDelay)
	require("a while after", 0, cluster)
}
