//go:build integration

package integration

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/tests/harness"
)

// smallJob takes its id. It is reactive and has no bounds, so the first of many spreads over 128 slots and must give them up.
// Its config lets hundreds share two cores with the race detector.
const smallJob = `
name: small
id: "%s"
config:
  execution.checkpointing.interval: 10s
  heartbeat.timeout: 1m
vertices:
  - id: cars
    source: {generator: {cars: {}}, rate: 1}
  - id: nowhere
    input: cars
    sink: {discard: {}}
`

// submitSmallJobs sends them all at once, through both gateways. Their ids make it safe to repeat one after a 503.
func (r *replicated) submitSmallJobs(count int) []*harness.Job {
	r.t.Helper()
	var (
		jobs        []*harness.Job
		submissions errgroup.Group
	)
	gateways, deadline := r.live(restGateway), time.Now().Add(harness.Patience)
	for i := range count {
		id, client := string(protocol.NewJobID()), gateways[i%len(gateways)].Gateway().API
		jobs = append(jobs, r.Gateway.Job(id))
		submissions.Go(func() error {
			for ; ; time.Sleep(time.Second) {
				body := strings.NewReader(fmt.Sprintf(smallJob, id))
				answer, err := client.SubmitJobWithBodyWithResponse(r.t.Context(), &api.SubmitJobParams{}, "application/yaml", body)
				if err != nil || answer.JSON202 != nil {
					return err
				}
				if answer.StatusCode() != http.StatusServiceUnavailable || time.Now().After(deadline) {
					return errors.New(string(answer.Body))
				}
			}
		})
	}
	harness.Must(r.t, submissions.Wait())
	return jobs
}

func TestReactiveJobsShareSixSlots(t *testing.T) {
	t.Parallel()
	c, _ := startReplicated(t, 2, 2, 2)
	s := c.runTopSpeed(6)

	other := c.Gateway.Submit(harness.InRepository(t, "examples/top-speed-windowing.yaml"), nil)
	s.job.AwaitParallelism(3)
	other.AwaitParallelism(3)
	s.w.AwaitProgress(s.job)

	other.Cancel()
	other.AwaitState(api.JobStatusCANCELED)
	s.job.AwaitParallelism(6)
	s.w.AwaitProgress(s.job)
	other.RequireExceptions(0)
	s.job.RequireExceptions(0)
	s.finish()
}

// It keeps the processors busy, so it does not run in parallel.
func TestTwoHundredJobsOutliveTheirDispatcher(t *testing.T) {
	const smallJobs, slotsEach = 200, 67 // Three taskmanagers have one slot for each job, top-speed included.
	c := replicate(newCluster(t))
	c.dispatcherFlags = []string{"--heartbeat-timeout", "1m"}
	c.startMissing()
	c.addTaskManagers(slotsEach, slotsEach, slotsEach)

	submitted := time.Now()
	jobs := c.submitSmallJobs(smallJobs)
	accepted := since(submitted)
	for _, job := range jobs {
		job.AwaitState(api.JobStatusRUNNING)
	}
	t.Logf("%d jobs were accepted in %s, and all had run after %s", smallJobs, accepted, since(submitted))
	s := c.runTopSpeed(1)
	jobs = append(jobs, s.job)
	deployments := map[*harness.Job]int64{}
	for _, job := range jobs {
		job.AwaitParallelism(1)
		deployments[job] = deploymentOf(job)
	}

	leader, _ := c.awaitHolder(store.DispatcherLease)
	harness.Kill(leader.Process)
	c.awaitHolder(store.DispatcherLease)
	// The new leader makes its own grants once it has heard from every job. A job acts on them by its next checkpoint.
	harness.Eventually(t, "the new leader to hear from every job", func() error {
		if free := c.Gateway.AwaitSlots(smallJobs + 1).SlotsAvailable; free > 0 {
			return fmt.Errorf("it takes %d slots to be free", free)
		}
		return nil
	})
	const caughtUp = "SELECT count(DISTINCT job_id) FROM checkpoints JOIN before USING (job_id) WHERE status = 'COMPLETED' AND id > newest"
	execute(t, c.psql, "CREATE TEMPORARY TABLE before AS SELECT jobs.id AS job_id, coalesce(max(checkpoints.id), 0) AS newest "+
		"FROM jobs LEFT JOIN checkpoints ON job_id = jobs.id GROUP BY jobs.id")
	harness.Eventually(t, "every job to take a checkpoint", func() error {
		if count := queryValue[int](c, caughtUp); count < len(jobs) {
			return fmt.Errorf("%d have", count)
		}
		return nil
	})
	s.w.AwaitProgress(s.job)
	for _, job := range jobs {
		requireNoRestart(t, job, deployments[job])
	}
	s.finish()
}
