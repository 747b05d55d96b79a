package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/sim"
)

func converged(t *testing.T) func(time.Duration, error) {
	return func(_ time.Duration, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAJobStopsGrowingWhileItsDeploymentFitsAMessage(t *testing.T) {
	c := newCluster(t, sim.Size{TaskManagers: 1, SlotsEach: 1100, Jobs: 1, Parallelism: 1100, Chains: 2})
	converged(t)(c.Start())
	if slots := c.Schedules()[0].Slots; slots != 1024 {
		t.Errorf("the job has %d of 1100 slots, want 1024", slots)
	}
}

func TestAMoveThatFitsNoMessageBecomesARestart(t *testing.T) {
	c := newCluster(t, sim.Size{TaskManagers: 4, SlotsEach: 10, Jobs: 1, Parallelism: 128, Chains: 2, MaxPayload: 24 << 10})
	converged(t)(c.Start())
	converged(t)(c.Grow(1))
	if s := c.Schedules()[0]; s.Slots != 50 || s.Restarts != 0 || s.Layout.Number < 3 {
		t.Errorf("the job has %d slots in deployment %d, after %d failures; want 50, after an abandoned move and no failure", s.Slots, s.Layout.Number, s.Restarts)
	}
}

func TestAJobThatFitsNoMessageFailsAndSaysWhy(t *testing.T) {
	for _, c := range []struct {
		name          string
		slots, splits int
		want          string
	}{
		{"layout", 100, 1, "the job's deployment, with 200 subtasks and 0 splits, takes"},
		{"split table", 1, 465, "the job's deployment, with 2 subtasks and 465 splits, takes"},
		{"found splits", 1, 2000, "the taskmanager's report, with 2000 splits, takes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := newCluster(t, sim.Size{TaskManagers: 1, SlotsEach: c.slots, Jobs: 1, Parallelism: 128, Chains: 2, Splits: c.splits, MaxPayload: 25_000}).Start()
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "raise the NATS server's max_payload") {
				t.Errorf("got %v, want a failure that says %q, and the remedy", err, c.want)
			}
		})
	}
}

func TestAdviceThatFitsNoMessageKeepsItsTotals(t *testing.T) {
	c := newCluster(t, sim.Size{TaskManagers: 40, SlotsEach: 1, Jobs: 40, Parallelism: 1, Chains: 2, MaxPayload: 3000})
	converged(t)(c.Start())
	if advice, answered := c.Advise(); !answered || advice.TaskManagers != 40 || len(advice.Jobs) > 0 {
		t.Errorf("answered: %t, with %+v; want 40 taskmanagers, and no jobs", answered, advice)
	}
}
