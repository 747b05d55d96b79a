package sim_test

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/sim"
)

const defaultSeeds = 300

var (
	oneSeed   = flag.Uint64("sim.seed", 0, "run this seed alone; with -v, print its whole trace")
	seedCount = flag.Int("sim.seeds", defaultSeeds, "run the seeds up to this")
	firstSeed = flag.Int("sim.first", 1, "run the seeds from this on")
	tailLines = flag.Int("sim.tail", 60, "how many lines of a failure's trace to print")
)

// situations must all come up in the default seeds, or the rules would hold for want of anything to break them.
var situations = []string{
	"crash", "freeze", "shutdown", "bus away", "database away", "one-way partition", "task failure",
	"lost reply", "late call", "stalled call", "write fenced off", "commit recovered",
	"job FINISHED", "job CANCELED", "job expired", "job short of its minimum",
	"checkpoint succeeded", "savepoint succeeded", "stop succeeded", "upgrade succeeded", "upgrade undone",
	"resumed from a savepoint", "resumed from a checkpoint folder",
	"job waits for its functions", "upgrade refused for its functions",
	"rescaled by restarting", "move completed", "move completed without faults", "move abandoned", "standby failure", "broken connection",
	"tasks run before their cut is stored", "resumed from the stored cut", "taskmanager joins during a move",
	"giver dies while warming", "giver dies while cutting", "giver dies before promotion",
	"receiver dies while warming", "receiver dies while cutting", "receiver dies before promotion",
	"jobmaster dies while warming", "jobmaster dies while cutting", "jobmaster dies before promotion",
	"job file changed", "job file changed for an application", "upgrade succeeded by the job file",
	"an application's upgrade refused", "dispatcher ends with its application",
	"upgrade drops state", "resume drops state", "unfit state refused", "a path outside refused",
	"a damaged savepoint refused", "job fails of a damaged file", "job fails of a damaged record", "restart for a missing file",
	"state does not fit", "laid out in two groups",
	"sink blocked", "blocked sink shown", "checkpoint waits out an outage", "sink asks for a checkpoint",
	"activity shown", "advice from measurements",
}

// TestMain collects garbage less often. The live heap is tiny, so the default would do so all the time.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}

// runSeeds returns the outcomes of the seeds from first to last.
func runSeeds(first, last int, options sim.Options) []sim.Outcome {
	outcomes := make([]sim.Outcome, max(0, last-first+1))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range outcomes {
		options := options
		options.Seed = uint64(first + i)
		group.Go(func() error {
			outcomes[i] = sim.Run(options)
			return nil
		})
	}
	_ = group.Wait() // No run returns an error.
	return outcomes
}

// explain runs a failing seed again, with its trace.
func explain(seed uint64) string {
	outcome := sim.Run(sim.Options{Seed: seed, Trace: true})
	tail := outcome.Trace[max(0, len(outcome.Trace)-*tailLines):]
	return fmt.Sprintf("%s\nreplay with: go test ./internal/sim -run TestRulesHold -v -sim.seed=%d", strings.Join(tail, "\n"), seed)
}

func TestRulesHold(t *testing.T) {
	if *oneSeed != 0 {
		outcome := sim.Run(sim.Options{Seed: *oneSeed, Trace: true})
		t.Log("\n" + strings.Join(outcome.Trace, "\n"))
		if outcome.Violation != nil {
			t.Fatalf("seed %d fails %s", *oneSeed, outcome.Violation)
		}
		return
	}
	reached := map[string]int{}
	for i, outcome := range runSeeds(*firstSeed, *seedCount, sim.Options{}) {
		for situation, times := range outcome.Reached {
			reached[situation] += times
		}
		switch seed := uint64(*firstSeed + i); {
		case outcome.Violation == nil:
		case t.Failed():
			t.Errorf("seed %d fails %s", seed, outcome.Violation)
		default:
			t.Errorf("seed %d fails %s\n%s", seed, outcome.Violation, explain(seed))
		}
	}
	for _, situation := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%7d %s", reached[situation], situation)
	}
	for _, situation := range situations {
		if reached[situation] == 0 && *seedCount-*firstSeed+1 >= defaultSeeds {
			t.Errorf("no seed reaches %q", situation)
		}
	}
}

func TestASeedGivesTheSameRun(t *testing.T) {
	const seeds = 8
	first, second := runSeeds(1, seeds, sim.Options{Trace: true}), runSeeds(1, seeds, sim.Options{Trace: true})
	for i, untraced := range runSeeds(1, seeds, sim.Options{}) {
		if !slices.Equal(first[i].Trace, second[i].Trace) {
			t.Errorf("seed %d has two traces:\n%.4000s", i+1, cmp.Diff(first[i].Trace, second[i].Trace))
		}
		if !maps.Equal(first[i].Reached, untraced.Reached) {
			t.Errorf("seed %d reaches %v with a trace, and %v without", i+1, first[i].Reached, untraced.Reached)
		}
	}
	if slices.Equal(first[0].Trace, first[1].Trace) {
		t.Error("seeds 1 and 2 have the same trace")
	}
}

// wantCaught finds a default seed that breaks a rule with a broken model. TestRulesHold shows that it passes with the sound one.
func wantCaught(t *testing.T, broken sim.Options, rule sim.Rule, detail string) {
	t.Helper()
	first := broken.Seed
	for tried := range uint64(defaultSeeds) {
		broken.Seed = (first-1+tried)%defaultSeeds + 1
		violation := sim.Run(broken).Violation
		if violation == nil || violation.Rule != rule || !strings.Contains(violation.Detail, detail) {
			continue // In some seeds a flaw breaks another rule first.
		}
		t.Logf("seed %d fails %s", broken.Seed, violation)
		return
	}
	t.Fatalf("none of %d seeds fails against %q, saying %q", defaultSeeds, rule, detail)
}

func TestTheChecksCatchEachFlaw(t *testing.T) {
	for _, c := range []struct {
		flaw sim.Flaw
		// likely is where the search begins. It only saves time.
		likely uint64
		rule   sim.Rule
		detail string
	}{
		{sim.NoFencing, 42, sim.OneLeader, "has landed after epoch"},
		{sim.CommitEarly, 4, sim.ExactOutput, "repeats record"},
		{sim.ClaimEveryFunction, 5, sim.RightFunctions, "and starts on"},
		{sim.ClaimEndlessRoom, 8, sim.RightPlaces, "than its budget"},
		{sim.IgnoredGroups, 3, sim.RightPlaces, "share a slot"},
		{sim.StaleJobFile, 86, sim.Settles, "but its job file says"},
		{sim.KeptState, 2, sim.RightState, "but was asked to: true"},
		{sim.AllowEveryPath, 1, sim.RightRefusals, ""},
		{sim.HarmlessDamage, 2, sim.RightRefusals, "is stored"},
		{sim.EmptyRecords, 12, sim.RightState, "starts from checkpoint 0"},
		{sim.HiddenOutages, 101, sim.PatientWithSinks, "has timed out"},
		{sim.MuteSinks, 2, sim.Settles, "completes no checkpoints"},
		{sim.LostSamples, 6, sim.Settles, "the activity of job"},
	} {
		t.Run(string(c.flaw), func(t *testing.T) {
			t.Parallel()
			wantCaught(t, sim.Options{Flaw: c.flaw, Seed: c.likely}, c.rule, c.detail)
		})
	}
}
