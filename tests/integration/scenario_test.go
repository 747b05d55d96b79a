//go:build integration

package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/tests/harness"
)

// outlastsAnyScenario is a reading budget that even a busy machine does not use up. [scenario.finish] lifts it.
const outlastsAnyScenario = 10 * time.Minute

// scenario is a job that reads slowly while a test does things to its cluster.
type scenario struct {
	*replicated
	w     *harness.Workload
	job   *harness.Job
	lease store.Lease
}

func (r *replicated) runTopSpeed(parallelism int) *scenario {
	r.t.Helper()
	return r.runSlowly(r.workload(), parallelism)
}

// runSlowly returns once the job has committed output at a parallelism.
func (r *replicated) runSlowly(w *harness.Workload, parallelism int) *scenario {
	r.t.Helper()
	job := r.Gateway.Submit(w.JobFile, w.ParamsLasting(outlastsAnyScenario))
	job.AwaitParallelism(parallelism)
	w.AwaitProgress(job)
	return &scenario{replicated: r, w: w, job: job, lease: store.JobLease(protocol.JobID(job.ID))}
}

// finish upgrades the job to read at full speed, and judges all its output.
func (s *scenario) finish() {
	s.t.Helper()
	s.Hurry(s.job, s.w)
	s.requireExactEnd(s.job, s.w)
}

func (r *replicated) requireExactEnd(job *harness.Job, w *harness.Workload) {
	r.t.Helper()
	job.AwaitState(api.JobStatusFINISHED)
	w.RequireExactOutput()
	r.requireOnlyHoldersWrote()
}

// awaitFreshCheckpoint waits for a checkpoint to complete that had not begun when it was called.
func (s *scenario) awaitFreshCheckpoint() {
	s.t.Helper()
	begun := queryValue[int64](s.replicated, "SELECT max(id) FROM checkpoints WHERE job_id = $1", s.job.ID)
	s.job.AwaitWhileAlive(fmt.Sprintf("a checkpoint after number %d", begun), func() bool { return s.job.LatestCheckpoint() > begun })
}

func deploymentOf(job *harness.Job) int64 {
	rescales := job.Rescales()
	return rescales[len(rescales)-1].Deployment
}

// requireNoRestart ends the test unless a job still runs a deployment, and has never failed.
func requireNoRestart(t *testing.T, job *harness.Job, deployment int64) {
	t.Helper()
	job.RequireExceptions(0)
	if deploymentOf(job) != deployment {
		t.Fatalf("job %s has left deployment %d: %+v", job.ID, deployment, job.Rescales())
	}
	if state := job.Detail().State; state != api.JobStatusRUNNING {
		t.Fatalf("job %s is %s", job.ID, state)
	}
}

// awaitRecords waits for more records to enter the window on each taskmanager. It needs no master.
func awaitRecords(t *testing.T, workers []*harness.Process) {
	t.Helper()
	for _, worker := range workers {
		before := recordsWindowed(t, worker)
		harness.Eventually(t, "records to flow on "+worker.String(), func() error {
			if now := recordsWindowed(t, worker); now <= before {
				return fmt.Errorf("its count has gone from %v to %v", before, now)
			}
			return nil
		})
	}
}

func since(start time.Time) time.Duration { return time.Since(start).Round(10 * time.Millisecond) }
