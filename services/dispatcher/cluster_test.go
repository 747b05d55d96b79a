package dispatcher_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/memory"
	"github.com/neap-stream/neap/services/dispatcher"
	"github.com/neap-stream/neap/services/dispatcher/internal/artifacts"
	"github.com/neap-stream/neap/services/dispatcher/internal/jobs"
)

const jobFile = `
name: test
params: {in: in.csv, out: out}
vertices:
  - {id: rows, source: {file: {path: "${in}", format: csv}, columns: a BIGINT}}
  - {id: results, input: rows, sink: {file: {path: "${out}", format: json}}}
`

var errAway = errors.New("the database is away")

// cluster is a real dispatcher, to which the test plays the other services.
type cluster struct {
	*machinetest.Driver[dispatcher.Env]
	t       *testing.T
	store   *faultyStore
	options dispatcher.Options
	keeper  *artifacts.Keeper
	s3      fakeS3
	// serial numbers the dispatchers and the messages.
	serial int64
}

// faultyStore fails the writes that the test picks.
type faultyStore struct {
	*memory.Store
	loseInsertReplies, refuseResults, refuseCleanMarks, refuseSchedules bool
}

func (s *faultyStore) InsertJob(ctx context.Context, fence store.Fence, job store.Job) (store.Job, error) {
	holder, err := s.Store.InsertJob(ctx, fence, job)
	if s.loseInsertReplies {
		return store.Job{}, errAway
	}
	return holder, err
}

func (s *faultyStore) RecordResult(ctx context.Context, fence store.Fence, job protocol.JobID, result protocol.Result) error {
	if s.refuseResults {
		return errAway
	}
	return s.Store.RecordResult(ctx, fence, job, result)
}

func (s *faultyStore) MarkClean(ctx context.Context, fence store.Fence, job protocol.JobID, kept bool) error {
	if s.refuseCleanMarks {
		return errAway
	}
	return s.Store.MarkClean(ctx, fence, job, kept)
}

func (s *faultyStore) Schedule(ctx context.Context, job protocol.JobID) (store.Schedule, store.History, error) {
	if s.refuseSchedules {
		return store.Schedule{}, store.History{}, errAway
	}
	return s.Store.Schedule(ctx, job)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCluster has a leading dispatcher, which knows of no jobmaster or taskmanager. own may be nil.
func newCluster(t *testing.T, own *dispatcher.OwnJob) *cluster {
	c := &cluster{Driver: machinetest.New[dispatcher.Env](t), t: t, options: dispatcher.Options{
		CheckpointDir: t.TempDir(), AllowedPaths: []string{t.TempDir()}, HeartbeatTimeout: protocol.HeartbeatTimeout, OwnJob: own,
	}}
	c.store, c.s3.root = &faultyStore{Store: memory.New(c.Clock)}, t.TempDir()
	c.failOver()
	return c
}

// failOver kills the dispatcher, and starts another once the lease has expired.
func (c *cluster) failOver() {
	c.Now = c.Now.Add(lease.TTL)
	c.startDispatcher()
}

func (c *cluster) startDispatcher() {
	c.serial++
	env := dispatcher.Env{Store: c.store, OpenFolder: c.s3.open, ResolveLinks: jobs.ResolveLinks}
	env.Artifacts = artifacts.NewKeeper(c.options.CheckpointDir, c.store, c.Clock)
	c.keeper = env.Artifacts
	c.Start(dispatcher.NewMachine(fmt.Sprint("dispatcher-", c.serial), c.options), env)
}

// submission returns a new submission of the job with the given number.
func submission(t *testing.T, number int, options jobspec.Options) protocol.Submit {
	t.Helper()
	spec, err := jobspec.Parse([]byte(jobFile), options)
	must(t, err)
	graph, err := jobspec.Marshal(spec)
	must(t, err)
	return protocol.Submit{Job: protocol.JobID(fmt.Sprintf("%032x", number)), Token: protocol.NewRunToken(), Graph: graph}
}

func runOf(submit protocol.Submit) protocol.Run {
	return protocol.Run{Job: submit.Job, Token: submit.Token}
}

func (c *cluster) submit(number int) protocol.Run {
	c.t.Helper()
	submit := submission(c.t, number, jobspec.Options{})
	c.wantAnswer(submit, protocol.Accepted, "")
	return runOf(submit)
}

// ask sends a request, and returns a way to read its verdict, which is zero until there is one.
func (c *cluster) ask(request protocol.Message) func() protocol.Verdict {
	c.serial++
	inbox := protocol.Subject(fmt.Sprint("inbox.", c.serial))
	c.Step(machine.Received{Message: request, ReplyTo: inbox})
	return func() protocol.Verdict {
		for _, send := range c.Sent {
			if send.To == inbox {
				return send.Message.(protocol.Verdict)
			}
		}
		return protocol.Verdict{}
	}
}

func (c *cluster) wantAnswer(request protocol.Message, outcome protocol.Outcome, reason string) {
	c.t.Helper()
	if got := c.ask(request)(); got.Outcome != outcome || !strings.Contains(got.Reason, reason) {
		c.t.Fatalf("%T got %+v, want %q with %q", request, got, outcome, reason)
	}
}

// assignment returns the newest that was sent for a run.
func (c *cluster) assignment(run protocol.Run) (newest protocol.Assignment) {
	for _, assignment := range machinetest.Messages[protocol.Assignment](c.Sent) {
		if assignment.Run == run {
			newest = assignment
		}
	}
	return newest
}

func (c *cluster) wantPlaced(run protocol.Run, want protocol.JobMasterID) {
	c.t.Helper()
	if got := c.assignment(run); got.Run != run || got.JobMaster != want {
		c.t.Fatalf("the assignment is %+v, want it on %q", got, want)
	}
}

func (c *cluster) greet(id protocol.JobMasterID) { c.Receive(protocol.Presence{JobMaster: id}) }

func (c *cluster) announce(id protocol.TaskManagerID, slots int, runs ...protocol.Run) {
	c.serial++
	c.Receive(protocol.Announcement{TaskManager: id, Version: c.serial, Slots: slots, Runs: runs})
}

// demand returns what a reactive job would say after its newest assignment.
func (c *cluster) demand(run protocol.Run, used ...protocol.Slot) protocol.Demand {
	c.serial++
	return protocol.Demand{Run: run, Stamp: protocol.Stamp{Version: c.serial}, Min: 1, Max: 128, Seen: c.assignment(run).Stamp, Used: used}
}

func (c *cluster) end(run protocol.Run, status protocol.JobStatus) {
	demand := c.demand(run)
	demand.Result = &protocol.Result{Status: status, Failure: "boom"}
	c.Receive(demand)
}

func (c *cluster) stored(run protocol.Run) store.Job {
	c.t.Helper()
	job, err := c.store.Job(c.t.Context(), run.Job)
	must(c.t, err)
	return job
}

// checkpoint writes a file in the run's checkpoint folder, and returns its path.
func (c *cluster) checkpoint(run protocol.Run) string {
	c.t.Helper()
	dir := c.stored(run).CheckpointDir
	must(c.t, blob.Open(dir).Prepare())
	must(c.t, blob.Open(dir).Put("chk-1-a", func(io.Writer) error { return nil }))
	return filepath.Join(dir, "chk-1-a")
}

func (c *cluster) hold(name store.Lease, holder string) {
	c.t.Helper()
	_, err := c.store.AcquireLease(c.t.Context(), name, holder, time.Hour)
	must(c.t, err)
}
