//go:build integration

package integration

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/tests/harness"
)

func TestTasksRunOnWhileMastersDie(t *testing.T) {
	t.Parallel()
	c, workers := startReplicated(t, 1, 1)
	s := c.runTopSpeed(2)
	deployment := deploymentOf(s.job)

	for _, death := range []struct {
		signal   syscall.Signal
		exitCode int
	}{{syscall.SIGKILL, -1}, {syscall.SIGTERM, 0}} {
		for _, lease := range []store.Lease{store.DispatcherLease, s.lease} {
			victim, _ := c.awaitHolder(lease)
			struck := time.Now()
			victim.Signal(death.signal)
			victim.AwaitExit(death.exitCode)
			atDeath := recordsWindowed(t, workers[0])
			s.awaitFreshCheckpoint()
			resumed := since(struck)
			c.awaitHolder(lease)
			t.Logf("%s %s: a new checkpoint after %s, and a successor within %s", victim.service, death.signal, resumed, since(struck))
			// Only a kill leaves a gap, which lasts until the lease expires.
			if death.signal == syscall.SIGKILL && recordsWindowed(t, workers[0]) <= atDeath {
				t.Fatalf("no record flowed while the %s was being replaced", victim.service)
			}

			c.startMissing()
			c.Gateway.AwaitSlots(2)
			awaitRecords(t, workers)
			s.w.AwaitProgress(s.job)
			requireNoRestart(t, s.job, deployment)
		}
	}

	harness.Kill(c.live(restGateway)[0].Process)
	c.Gateway = c.live(restGateway)[0].Gateway()
	s.job = c.Gateway.Job(s.job.ID)
	requireNoRestart(t, s.job, deployment)
	s.finish()
	c.AwaitNoCheckpoints()
}

func TestThawedProcessesChangeNothing(t *testing.T) {
	t.Parallel()
	c, workers := startReplicated(t, 2, 1)
	s := c.runTopSpeed(3)
	deployment, id := deploymentOf(s.job), protocol.JobID(s.job.ID)
	db, err := postgres.Open(t.Context(), patiently(c.database))
	harness.Must(t, err)
	defer db.Close()

	for _, role := range []struct {
		lease store.Lease
		write func(store.Fence) error
	}{
		{store.DispatcherLease, func(fence store.Fence) error { return db.RequestCancel(t.Context(), fence, id) }},
		{s.lease, func(fence store.Fence) error { return db.PruneCheckpoints(t.Context(), fence, id, 1<<40, 1<<40) }},
	} {
		frozen, staleFence := c.awaitHolder(role.lease)
		frozen.Signal(syscall.SIGSTOP)
		c.awaitHolder(role.lease, frozen)
		c.Gateway.AwaitSlots(3)
		// The frozen process finds this request waiting, and would have to write to serve it.
		c.StartClient("checkpoint", s.job.ID).AwaitExit(0)
		awaitRecords(t, workers)

		frozen.Signal(syscall.SIGCONT)
		frozen.AwaitLog("lost a lease")
		if err := role.write(staleFence); !errors.Is(err, store.ErrFenced) {
			t.Fatalf("a write under the thawed %s's fence returned %v, want it fenced", frozen.service, err)
		}
		s.awaitFreshCheckpoint()
		s.w.AwaitProgress(s.job)
		c.requireOnlyHoldersWrote()
		requireNoRestart(t, s.job, deployment)
	}

	// It thaws with open output files, and tasks of a deployment that has been replaced.
	workers[0].Signal(syscall.SIGSTOP)
	s.job.AwaitParallelism(1)
	s.w.AwaitProgress(s.job)
	workers[0].Signal(syscall.SIGCONT)
	s.job.AwaitParallelism(3)
	s.w.AwaitProgress(s.job)
	s.job.RequireExceptions(1)
	s.finish()
}

func TestStopCompletesAfterItsJobMasterIsKilled(t *testing.T) {
	t.Parallel()
	c, _ := startReplicated(t, 1, 1)
	s := c.runTopSpeed(2)
	victim, _ := c.awaitHolder(s.lease)

	stop, err := c.Gateway.API.StopJobWithResponse(t.Context(), s.job.ID, api.StopRequest{})
	harness.Kill(victim.Process)
	harness.Must(t, err)
	if stop.JSON202 == nil {
		t.Fatalf("the stop was answered %d %s", stop.StatusCode(), stop.Body)
	}

	s.job.AwaitState(api.JobStatusFINISHED)
	var savepoint string
	harness.Eventually(t, "the stop's savepoint", func() error {
		answer, err := c.Gateway.API.GetSavepointOperationWithResponse(t.Context(), s.job.ID, stop.JSON202.RequestId)
		switch {
		case err != nil:
			return err
		case answer.JSON200 == nil || answer.JSON200.Operation == nil:
			return errors.New(string(answer.Body))
		case answer.JSON200.Operation.Location == nil:
			return harness.Hopeless(errors.New(string(answer.Body)))
		}
		savepoint = *answer.JSON200.Operation.Location
		return nil
	})
	s.job.RequireExceptions(0)
	c.resume(s.w, savepoint)
}

func TestApplicationUpgradesWhenItsFileHasChanged(t *testing.T) {
	t.Parallel()
	c := replicate(newCluster(t))
	w := c.workload()
	c.dispatcherFlags = append(w.ParamsLasting(outlastsAnyScenario).Flags(), "--job", c.edited(w.JobFile, "", ""))
	c.startMissing()
	c.addTaskManagers(1, 1)
	job := c.Gateway.OnlyJob()
	job.AwaitParallelism(2)
	w.AwaitProgress(job)
	for _, m := range c.live(dispatcher) {
		m.Terminate()
	}

	const secondSink = "  - id: copy\n    input: top-speed\n    sink:\n      file: {path: copy, format: json}\n"
	c.dispatcherFlags = append(w.Params().Flags(), "--job", c.edited(w.JobFile, "", secondSink))
	c.start(dispatcher)
	c.start(dispatcher)
	for _, m := range c.masters[len(c.masters)-replicasOfEach:] {
		m.AwaitExit(0)
	}

	c.requireExactEnd(job, w)
	c.Gateway.AwaitJobs(1)
	job.RequireExceptions(0)
	if rescales := job.Rescales(); rescales[len(rescales)-1].Cause != api.RescaleCauseUPGRADE {
		t.Errorf("the last deployment is not an upgrade: %+v", rescales)
	}
	if copied := len(harness.CommittedRows(t, filepath.Join(c.Dir, "copy"))); copied == 0 || copied >= w.Committed() {
		t.Errorf("the added sink has %d of %d rows, want those since the upgrade", copied, w.Committed())
	}
}
