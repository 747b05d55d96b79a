// Package chaos breaks the containers and the checkpoint disk of the Compose cluster while two stateful jobs run on it,
// and then compares their committed output with what it computes from their input by itself.
//
// It undoes its own faults, as an orchestrator or the network would, and never touches a job once that is submitted.
package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/tests/harness"
)

// Options describe a run. It ends when both its duration and its number of faults are reached.
type Options struct {
	// Seed decides the faults, their targets and their times, but not what the cluster is doing just then.
	Seed     uint64
	Duration time.Duration
	Faults   int
}

// Run injects rounds of overlapping faults. After each, the cluster must become whole and both jobs must catch up.
func Run(t *testing.T, options Options) {
	t.Logf("seed %d", options.Seed)
	c := startCluster(t, mostTaskManagers, "deployments/compose/replicated.yml")
	c.requireSyncedStreams()
	plan := newPlan(options.Seed, c.containers)
	for _, spare := range plan.spare {
		harness.Must(t, spare.Stop())
	}
	c.submit()

	tally := tally{byKind: map[kind]int{}, byService: map[string]int{}}
	began := time.Now()
	for tally.faults < options.Faults || time.Since(began) < options.Duration {
		round := plan.nextRound()
		t.Logf("%s: %v", time.Since(began).Round(time.Second), round)
		moved, err := inject(round)
		harness.Must(t, err)
		mended := time.Now()
		c.awaitCaughtUp()
		tally.add(round, moved, time.Since(mended))
		c.awaitWhole(plan.running())
	}
	t.Logf("%s of faults: %s", time.Since(began).Round(time.Second), tally)
	c.requireExactOutput()
}

// inject returns when all the faults of a round are over, with the number of containers that were reconnected at a new address.
func inject(round []fault) (moved int, err error) {
	var group errgroup.Group
	hasMoved := make([]bool, len(round))
	for i, f := range round {
		group.Go(func() (err error) {
			hasMoved[i], err = f.inject()
			return err
		})
	}
	err = group.Wait()
	return len(slices.DeleteFunc(hasMoved, func(has bool) bool { return !has })), err
}

type tally struct {
	faults, moved int
	byKind        map[kind]int
	byService     map[string]int
	// catchUps has, for each round, the time from its end until the output covered all the input so far.
	catchUps []time.Duration
}

func (t *tally) add(round []fault, moved int, catchUp time.Duration) {
	t.faults, t.moved = t.faults+len(round), t.moved+moved
	t.catchUps = append(t.catchUps, catchUp.Round(100*time.Millisecond))
	for _, f := range round {
		t.byKind[f.kind]++
		t.byService[f.target.Service]++
	}
}

func (t tally) String() string {
	if t.faults == 0 {
		return "none"
	}
	sorted := slices.Sorted(slices.Values(t.catchUps))
	return fmt.Sprintf("%d in %d rounds\nby kind: %s\nby service: %s\nreconnected at a new address: %d\ncaught up after a round: median %s, longest %s",
		t.faults, len(sorted), listCounts(t.byKind), listCounts(t.byService), t.moved, sorted[len(sorted)/2], sorted[len(sorted)-1])
}

func listCounts[Name ~string](counts map[Name]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(name, " ", counts[name]))
	}
	return strings.Join(parts, ", ")
}
