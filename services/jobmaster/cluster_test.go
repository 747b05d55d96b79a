package jobmaster_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/memory"
	"github.com/neap-stream/neap/services/jobmaster"
)

const jobFile = `
name: test
vertices:
  - {id: cars, source: {generator: {cars: {count: 2}}}}
  - {id: out, input: cars, sink: {discard: {}}}
`

var (
	run     = protocol.Run{Job: "0123456789abcdef0123456789abcdef", Token: "0123456789ab"}
	errAway = errors.New("the database is away")
)

// cluster is a real jobmaster with one job, among a scripted dispatcher and taskmanagers a and b.
type cluster struct {
	*machinetest.Driver[jobmaster.Env]
	t          *testing.T
	store      *faultyStore
	folder     blob.Folder
	assignment protocol.Assignment
	a, b       *taskManager
	others     []*taskManager
	// splits is what the source discovers, and logged holds the messages of every jobmaster's log.
	splits, logged []string
	diskFull       bool
}

// logTap passes a machine's log on to the cluster.
type logTap struct {
	machine.Machine
	c *cluster
}

func (tap logTap) Step(now time.Time, event machine.Event) []machine.Effect {
	effects := tap.Machine.Step(now, event)
	for _, effect := range effects {
		if line, ok := effect.(machine.Log); ok {
			tap.c.logged = append(tap.c.logged, line.Message)
		}
	}
	return effects
}

// wantLogged checks all the messages that have a phrase in them.
func (c *cluster) wantLogged(phrase string, want ...string) {
	c.t.Helper()
	got := slices.DeleteFunc(slices.Clone(c.logged), func(message string) bool { return !strings.Contains(message, phrase) })
	if !slices.Equal(got, want) {
		c.t.Fatalf("the log has %q, want %q", got, want)
	}
}

// faultyStore fails the writes that the test picks.
type faultyStore struct {
	*memory.Store
	refuseSchedules, refuseCompletions, refusePrunes bool
	// loseReplies lets a refused completion land all the same.
	loseReplies bool
}

func (s *faultyStore) SaveSchedule(ctx context.Context, fence store.Fence, job protocol.JobID, schedule store.Schedule, history store.History) error {
	if s.refuseSchedules {
		return errAway
	}
	return s.Store.SaveSchedule(ctx, fence, job, schedule, history)
}

func (s *faultyStore) PutCheckpoint(ctx context.Context, fence store.Fence, job protocol.JobID, checkpoint store.Checkpoint) error {
	switch {
	case !s.refuseCompletions || checkpoint.Status != store.CheckpointCompleted:
		return s.Store.PutCheckpoint(ctx, fence, job, checkpoint)
	case s.loseReplies:
		return errors.Join(errAway, s.Store.PutCheckpoint(ctx, fence, job, checkpoint))
	default:
		return errAway
	}
}

func (s *faultyStore) PruneCheckpoints(ctx context.Context, fence store.Fence, job protocol.JobID, retainFrom, forgetBelow protocol.CheckpointID) error {
	if s.refusePrunes {
		return errAway
	}
	return s.Store.PruneCheckpoints(ctx, fence, job, retainFrom, forgetBelow)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func graphOf(t *testing.T, config map[string]string) []byte {
	t.Helper()
	return compile(t, jobFile, config)
}

func compile(t *testing.T, source string, config map[string]string) []byte {
	t.Helper()
	spec, _, err := plan.Compile([]byte(source), jobspec.Options{Config: config})
	must(t, err)
	graph, err := jobspec.Marshal(spec)
	must(t, err)
	return graph
}

// newCluster stores the job, and starts a jobmaster that has not heard of it.
func newCluster(t *testing.T, graph []byte) *cluster {
	t.Helper()
	dir := t.TempDir()
	c := &cluster{
		Driver: machinetest.New[jobmaster.Env](t), t: t, folder: blob.Open(dir), splits: []string{"0", "1"},
		assignment: protocol.Assignment{Run: run, Stamp: protocol.Stamp{Epoch: 1}},
		a:          &taskManager{Report: protocol.Report{Run: run, TaskManager: "a"}},
		b:          &taskManager{Report: protocol.Report{Run: run, TaskManager: "b"}},
	}
	c.store = &faultyStore{Store: memory.New(c.Clock)}
	epoch, err := c.store.AcquireLease(t.Context(), store.DispatcherLease, "dispatcher", time.Hour)
	must(t, err)
	_, err = c.store.InsertJob(t.Context(), store.Fence{Lease: store.DispatcherLease, Epoch: epoch}, store.Job{Run: run, Graph: graph, CheckpointDir: dir})
	must(t, err)
	c.OnSend = func(send machine.Send) {
		for _, tm := range append([]*taskManager{c.a, c.b}, c.others...) {
			if send.To == protocol.ToTaskManager(tm.TaskManager) && !tm.dead {
				c.obey(tm, send.Message.(protocol.Directive))
			}
		}
	}
	c.startJobMaster("first")
	return c
}

// runningCluster has the job running on both taskmanagers. Checkpoints come every 2 s.
func runningCluster(t *testing.T, config map[string]string) *cluster {
	t.Helper()
	c := newCluster(t, graphOf(t, config))
	c.grant(c.a, c.b)
	c.wantRunning(1, 2)
	return c
}

func (c *cluster) startJobMaster(id protocol.JobMasterID) {
	c.assignment.JobMaster = id
	c.Start(logTap{jobmaster.NewMachine(id), c}, jobmaster.Env{Store: c.store, OpenFolder: c.openFolder})
}

// failOver kills the jobmaster, and gives the job to another once the lease has expired.
func (c *cluster) failOver() {
	c.Now = c.Now.Add(6 * time.Second)
	c.startJobMaster(c.assignment.JobMaster + "'s successor")
	c.assign()
}

func (c *cluster) assign() {
	c.assignment.Stamp.Version++
	c.Receive(c.assignment)
}

// grant gives the job one slot on each of the taskmanagers.
func (c *cluster) grant(tms ...*taskManager) {
	c.assignment.Granted, c.assignment.Slots = true, nil
	for _, tm := range tms {
		c.assignment.Slots = append(c.assignment.Slots, protocol.Slot{TaskManager: tm.TaskManager})
	}
	c.assign()
}

func (c *cluster) stored() (store.Schedule, store.History) {
	c.t.Helper()
	schedule, history, err := c.store.Schedule(c.t.Context(), run.Job)
	must(c.t, err)
	return schedule, history
}

func (c *cluster) demand() protocol.Demand { return machinetest.Last[protocol.Demand](c.Sent) }

func (c *cluster) wantState(want store.SchedulerState) {
	c.t.Helper()
	if schedule, _ := c.stored(); schedule.State != want {
		c.t.Fatalf("the stored state is %q, want %s", schedule.State, want)
	}
}

func (c *cluster) wantRunning(deployment protocol.DeploymentID, slots int) {
	c.t.Helper()
	c.wantState(store.Executing)
	if schedule, _ := c.stored(); schedule.Layout.Number != deployment || len(schedule.Layout.Slots()) != slots || schedule.RunningSince.IsZero() {
		c.t.Fatalf("the layout is %+v, running since %s; want deployment %d on %d slots", schedule.Layout, schedule.RunningSince, deployment, slots)
	}
}

func (c *cluster) wantFailures(want ...protocol.FailureKind) {
	c.t.Helper()
	var got []protocol.FailureKind
	_, history := c.stored()
	for _, exception := range history.Exceptions {
		got = append(got, exception.Kind)
		for _, concurrent := range exception.Concurrent {
			got = append(got, concurrent.Kind)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Fatalf("the recorded failures are %v, want %v", got, want)
	}
}

// wantResult checks what the dispatcher has been told. An empty status means no result yet.
func (c *cluster) wantResult(want protocol.JobStatus) {
	c.t.Helper()
	var got protocol.JobStatus
	if result := c.demand().Result; result != nil {
		got = result.Status
	}
	if got != want {
		c.t.Fatalf("the result is %q, want %q", got, want)
	}
}

// wantRestored checks the checkpoint that a taskmanager's newest deployment began from.
func (c *cluster) wantRestored(tm *taskManager, want protocol.CheckpointID) {
	c.t.Helper()
	if restore := tm.deployments[len(tm.deployments)-1].Restore; restore == nil || restore.Checkpoint != want {
		c.t.Fatalf("taskmanager %s restored %+v, want checkpoint %d", tm.TaskManager, restore, want)
	}
}

func (c *cluster) fail(tm *taskManager, kind protocol.FailureKind) {
	tm.Phase, tm.Failure = protocol.PhaseFailed, &protocol.Failure{Kind: kind, Message: "boom", TaskManager: tm.TaskManager}
	c.Step(tm.report())
}
