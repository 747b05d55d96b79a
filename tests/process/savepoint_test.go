package process

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// slowly is the budget of a job that is interrupted. What follows the interruption runs at full speed.
const slowly = 2 * time.Minute

// bestWorkload is the real case if that is at hand.
func bestWorkload(s *harness.Sandbox) *harness.Workload {
	if harness.HasRealCase() {
		return harness.RealCase(s)
	}
	return harness.Synthetic(s)
}

// midway is a cluster whose one job has committed some of its output, and has far to go.
type midway struct {
	*harness.Cluster
	workload *harness.Workload
	job      *harness.Job
}

func startMidway(t *testing.T, slots int, submitFlags ...string) midway {
	t.Helper()
	m := midway{Cluster: harness.NewSandbox(t).Serve("--slots", strconv.Itoa(slots))}
	m.workload = bestWorkload(m.Sandbox)
	m.Gateway.AwaitSlots(slots)
	m.job = m.Gateway.Job(m.succeed("submit", slices.Concat([]string{m.workload.JobFile}, m.workload.ParamsLasting(slowly).Flags(), submitFlags)...))
	m.job.AwaitParallelism(slots)
	m.workload.AwaitProgress(m.job)
	return m
}

// client runs a client command, and requires an exit code.
func (m midway) client(code int, command string, args ...string) *harness.Process {
	process := m.StartClient(command, args...)
	process.AwaitExit(code)
	return process
}

// succeed returns what a client command prints.
func (m midway) succeed(command string, args ...string) string {
	return strings.TrimSuffix(m.client(0, command, args...).Stdout(), "\n")
}

// resume submits the job at full speed, and requires an exit code.
func (m midway) resume(code int, from string, flags ...string) *harness.Process {
	return m.client(code, "submit", slices.Concat([]string{m.workload.JobFile, "--from", from}, m.workload.Params().Flags(), flags)...)
}

func (m midway) submittedBy(client *harness.Process) *harness.Job {
	return m.Gateway.Job(strings.TrimSpace(client.Stdout()))
}

func TestStopMoveAndResumeAtAnotherParallelism(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 3)
	savepoint := m.succeed("stop", m.job.ID, "saved here")
	m.job.AwaitState(api.JobStatusFINISHED)
	m.AwaitNoCheckpoints()

	// The second cluster has never heard of the job.
	m.Cluster = m.Serve("--slots", "2")
	m.Gateway.AwaitSlots(2)
	moved := filepath.Join(m.Dir, "moved")
	harness.Must(t, os.Rename(savepoint, moved))
	submit := m.resume(0, moved)
	if submit.Stderr() != "" {
		t.Errorf("resuming a stopped job warned: %s", submit.Stderr())
	}
	resumed := m.submittedBy(submit)
	if got := resumed.AwaitState(api.JobStatusFINISHED).Vertices[0].Parallelism; got != 2 {
		t.Errorf("the job resumed at parallelism %d, want 2", got)
	}
	resumed.RequireExceptions(0)
	if restored := resumed.Checkpoints().Latest.Restored; restored == nil || restored.ExternalPath == nil || *restored.ExternalPath != moved {
		t.Errorf("the job restored %+v, want %s", restored, moved)
	}
	m.workload.RequireExactOutput()
}

func TestSavepointOfAJobThatRunsOn(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	savepoint := m.succeed("savepoint", m.job.ID)
	m.workload.AwaitProgress(m.job)
	if deployments := m.job.Rescales(); len(deployments) != 1 {
		t.Errorf("a savepoint restarted the job: %+v", deployments)
	}
	m.succeed("cancel", m.job.ID)

	submit := m.resume(0, savepoint, "-p", "output=again")
	requireMentions(t, "the warning", submit.Stderr(), m.job.ID, "written again")
	m.submittedBy(submit).AwaitState(api.JobStatusFINISHED)
}

func TestDamagedSavepointsAreRefusedByName(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	savepoint := m.succeed("stop", m.job.ID)
	files, err := filepath.Glob(filepath.Join(savepoint, "*"))
	if err != nil || len(files) < 2 {
		t.Fatalf("the savepoint holds %q, want metadata and state: %v", files, err)
	}
	for _, file := range files {
		whole, err := os.ReadFile(file)
		harness.Must(t, err)
		flipped := slices.Clone(whole)
		flipped[len(flipped)/2] ^= 1
		for _, damaged := range [][]byte{whole[:len(whole)-1], flipped} {
			harness.Must(t, os.WriteFile(file, damaged, 0o644))
			requireMentions(t, "the refusal", m.resume(2, savepoint).Stderr(), file)
		}
		harness.Must(t, os.WriteFile(file, whole, 0o644))
	}
	m.Gateway.AwaitJobs(1)
	m.submittedBy(m.resume(0, savepoint)).AwaitState(api.JobStatusFINISHED)
	m.workload.RequireExactOutput()
}

func TestStopWithDrain(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	savepoint := m.succeed("stop", m.job.ID, "--drain")
	m.job.AwaitState(api.JobStatusFINISHED)
	m.job.RequireExceptions(0)

	// This job has no window that a watermark fires, so draining takes nothing from its output.
	submit := m.resume(0, savepoint)
	requireMentions(t, "the warning", submit.Stderr(), "--drain")
	m.submittedBy(submit).AwaitState(api.JobStatusFINISHED)
	m.workload.RequireExactOutput()
}

func TestAManualCheckpointCommitsOutput(t *testing.T) {
	t.Parallel()
	m := midway{Cluster: harness.NewSandbox(t).Serve("--slots", "2")}
	w := bestWorkload(m.Sandbox)
	m.Gateway.AwaitSlots(2)
	job := m.Gateway.Job(m.succeed("submit", append(w.ParamsLasting(slowly).Flags(), w.JobFile, "-Dexecution.checkpointing.interval=0")...))
	job.AwaitParallelism(2)
	var taken int64
	job.AwaitWhileAlive("committed rows", func() bool {
		printed := m.succeed("checkpoint", job.ID)
		if taken++; printed != strconv.FormatInt(taken, 10) || job.LatestCheckpoint() != taken {
			t.Fatalf("manual checkpoint %d printed %q, and the latest is %d", taken, printed, job.LatestCheckpoint())
		}
		return w.Committed() > 0
	})
}

func TestDroppingAllStateStartsOver(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	savepoint := m.succeed("stop", m.job.ID)
	harness.Must(t, os.RemoveAll(m.workload.Output))
	requireMentions(t, "the refusal", m.resume(2, savepoint, "--drop-state", "car").Stderr(), `"cars"`)
	m.submittedBy(m.resume(0, savepoint, "--drop-state", "cars,top-speed")).AwaitState(api.JobStatusFINISHED)
	m.workload.RequireExactOutput()
}

// runMidway starts neap run, and waits for its first output.
func runMidway(s *harness.Sandbox, w *harness.Workload) *harness.Process {
	run := s.StartRun(w.JobFile, append(w.ParamsLasting(slowly).Flags(), "--slots", "3")...)
	w.AwaitProgress(s.ClusterOf(run).Gateway.OnlyJob())
	return run
}

func TestAnInterruptedRunSaysHowToResume(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	w := bestWorkload(s)
	run := runMidway(s, w)
	run.Signal(os.Interrupt)
	run.AwaitExit(0)

	printed := strings.Fields(run.AwaitLog(`Resume with: neap run (.* --from \S*savepoint-\S+)\n`))
	s.Start("run", append(printed, "-p", "rate=0")...).AwaitExit(0)
	w.RequireExactOutput()
}

func TestAKilledRunResumesFromItsCheckpointFolder(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	w := bestWorkload(s)
	harness.Kill(runMidway(s, w))
	abandoned, err := filepath.Glob(filepath.Join(w.Output, ".*"))
	harness.Must(t, err)
	s.StartRun(w.JobFile, append(w.Params().Flags(), "--slots", "2", "--from", s.CheckpointDir)...).AwaitExit(0)
	// A sink deletes only its own run's uncommitted files, so those of the killed run are the user's to delete.
	for _, file := range abandoned {
		harness.Must(t, os.RemoveAll(file))
	}
	w.RequireExactOutput()
}
