//go:build integration

package integration

import (
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

var everyCase = flag.Bool("every-case", false, "interrupt the moves of every real case too, which takes several minutes")

func TestAMoveConvergesWhoeverDiesAtEachStep(t *testing.T) {
	t.Parallel()
	if *everyCase {
		for _, name := range harness.CaseNames(t) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				interruptMoves(t, func(c *cluster) *harness.Workload { return harness.Case(c.Sandbox, name) })
			})
		}
	}
	interruptMoves(t, (*cluster).workload)
}

// The steps are those of testdata/gate.sql.
func interruptMoves(t *testing.T, workload func(*cluster) *harness.Workload) {
	c, workers := startReplicated(t, 1)
	gate, err := os.ReadFile("testdata/gate.sql")
	harness.Must(t, err)
	execute(t, c.psql, string(gate))
	s := c.runSlowly(workload(c.cluster), 1)

	for _, step := range []string{"warming", "cutting", "resuming", "promoting"} {
		for _, event := range []string{"the giver dies", "the receiver dies", "the jobmaster dies", "a worker joins"} {
			t.Logf("while %s, %s", step, event)
			refusals := queryValue[int64](c, "SELECT nextval('gate.refusals')")
			execute(t, c.psql, "INSERT INTO gate.closed VALUES ('"+step+"')")
			workers = append(workers, c.AddTaskManager(1))
			harness.Eventually(t, "the move to be held while "+step, func() error {
				if queryValue[int64](c, "SELECT last_value FROM gate.refusals") == refusals {
					return errors.New("no write has been refused")
				}
				return nil
			})

			switch event {
			case "the giver dies":
				harness.Kill(workers[0])
			case "the receiver dies":
				harness.Kill(workers[1])
			case "the jobmaster dies":
				victim, _ := c.awaitHolder(s.lease)
				harness.Kill(victim.Process)
			default:
				workers = append(workers, c.AddTaskManager(1))
				c.Gateway.AwaitSlots(len(workers))
			}
			execute(t, c.psql, "DELETE FROM gate.closed")
			c.startMissing()
			s.job = c.Gateway.Job(s.job.ID)

			workers = slices.DeleteFunc(workers, (*harness.Process).Exited)
			c.Gateway.AwaitSlots(len(workers))
			s.job.AwaitParallelism(len(workers))
			s.awaitFreshCheckpoint()
			for _, spare := range workers[1:] {
				spare.Terminate()
			}
			workers = workers[:1]
			s.job.AwaitParallelism(1)
		}
	}
	s.finish()
}
