// Package runner runs one job for as long as this jobmaster holds its lease. It does no I/O.
//
// A [Runner] joins a scheduler and a checkpoint coordinator to the store and the
// taskmanagers. After every event it compares what the taskmanagers report with
// what the two expect, and turns each difference into an event for them. A new
// Runner does the same from the stored schedule, and so adopts running tasks.
package runner

import (
	"context"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// Store is what a jobmaster needs of the store.
type Store interface {
	store.Leases
	store.ScheduleWriter
	Job(ctx context.Context, job protocol.JobID) (store.Job, error)
	Schedule(ctx context.Context, job protocol.JobID) (store.Schedule, store.History, error)
	Checkpoints(ctx context.Context, job protocol.JobID) ([]store.Checkpoint, error)
}

// Env is what a jobmaster's calls act on.
type Env struct {
	Store
	OpenFolder func(location string) blob.Folder
}

// folder opens a location that must stay within some folders, if any are given.
func (e Env) folder(location string, within []string) blob.Folder {
	return blob.Confine(e.OpenFolder(location), within)
}

// Runner runs one job under one epoch.
type Runner struct {
	run    protocol.Run
	master protocol.JobMasterID
	turn   *machine.Turn
	tenure *lease.Tenure[Env]

	// These are set once the job is loaded. If it cannot run, only result is. job.Graph and functions are those of plan.
	job         store.Job
	plan        *plan.Plan
	functions   []string
	scheduler   *scheduler.Scheduler
	coordinator *checkpoint.Coordinator
	result      *protocol.Result

	assignment protocol.Assignment
	// granted holds the taskmanagers of the assignment's slots.
	granted map[protocol.TaskManagerID]bool
	// offered is the slots that the scheduler was last told of.
	offered scheduler.SlotsChanged
	peers   map[protocol.TaskManagerID]*peer
	tasks   tasks
	// move is set for as long as the scheduler has one.
	move *move
	// building says that the scheduler waits for Built.
	building bool
	// measured is the checkpoint whose size the scheduler was last told, and the graph that it was told for.
	measured measurement
	// bounds is what the scheduler was last told of the requirements.
	bounds []protocol.Bounds
	// operation is nil while there is none under way.
	operation *operation

	records records
	// version counts the messages sent.
	version     int64
	demand      protocol.Demand
	heartbeatAt time.Time
	// restUntil is how long word from taskmanagers is only noted.
	restUntil time.Time
	// shortage is what the job lacked at the last heartbeat, and loggedShortage what the log has said of this wait.
	shortage, loggedShortage string
}

// Start begins to load a job.
func Start(assignment protocol.Assignment, fence store.Fence, turn *machine.Turn) *Runner {
	r := &Runner{
		run: assignment.Run, master: assignment.JobMaster,
		turn: turn, tenure: lease.NewTenure[Env](fence, turn), peers: map[protocol.TaskManagerID]*peer{},
	}
	r.assign(assignment)
	r.load()
	return r
}

// Fence returns the lease under which the job runs.
func (r *Runner) Fence() store.Fence { return r.tenure.Fence }

// Step applies a Tick, the outcome of one of the runner's calls, or a message about its job.
func (r *Runner) Step(event machine.Event) {
	switch event := event.(type) {
	case lease.Outcome[Env]:
		r.tenure.Settle(event)
	case machine.Received:
		if r.receive(event.Message); r.gathers(event.Message) {
			return
		}
	case machine.Oversized:
		r.heedOversized(event)
	}
	r.restUntil = r.turn.Now.Add(time.Duration(len(r.peers)/peersPerRest) * rest)
	r.tenure.Retry()
	r.cancelUnloaded()
	if r.scheduler == nil && r.result == nil {
		return
	}
	interval := protocol.HeartbeatInterval
	if r.scheduler != nil {
		interval = r.plan.Settings.HeartbeatInterval
	}
	heartbeat := r.turn.Every(&r.heartbeatAt, interval)
	if r.scheduler != nil {
		_, tick := event.(machine.Tick)
		r.watchHeartbeats(tick)
		r.reconcile()
		r.saveSchedule()
		r.sendDirectives(heartbeat)
		if heartbeat {
			r.logWait()
		}
	}
	r.sendDemand(heartbeat)
}

// A step takes time in proportion to the job's taskmanagers, and each of them reports a few times a second.
// So that the cost is not their square, a step is followed by one rest for every so many of them.
const (
	peersPerRest = 16
	rest         = 2 * time.Millisecond
)

// gathers reports whether a message, which has been noted, waits for the Tick that ends the rest.
// Reports state levels, so acting only on a taskmanager's last is the same as losing the others.
func (r *Runner) gathers(message protocol.Message) bool {
	switch message.(type) {
	case protocol.Report, protocol.Farewell:
		return !r.turn.Due(r.restUntil)
	}
	return false
}

// Suspend ends the runner. The job's tasks run on, for the next holder of the lease to adopt.
func (r *Runner) Suspend() {
	if r.scheduler != nil {
		r.schedule(scheduler.Suspend{})
	}
}

func (r *Runner) receive(message protocol.Message) {
	switch message := message.(type) {
	case protocol.Assignment:
		r.assign(message)
	case protocol.RollCall:
		r.heartbeatAt = time.Time{}
	case protocol.Report:
		r.hear(message)
	case protocol.Farewell:
		r.seeOff(message.TaskManager)
	}
}

// reconcile repeats until the scheduler has nothing more to react to.
func (r *Runner) reconcile() {
	for settled := false; !settled; {
		version, state := r.scheduler.Version(), r.scheduler.State()
		if r.assignment.Cancel {
			r.schedule(scheduler.Cancel{})
		}
		r.heedAccusations()
		r.watchForLosses() // First, or the slots of a lost host would begin a rescale.
		r.offerStateSize()
		r.offerSlots()
		r.offerBounds()
		r.tendOperation()
		r.watchTasks()
		r.tendMove()
		r.tendOperation()
		r.watchBlocked()
		r.relieveSinks()
		if r.building && r.scheduleSaved() && r.coordinator.Settled() {
			r.building = false
			r.schedule(scheduler.Built{Restore: r.coordinator.LatestID()})
		}
		r.schedule(scheduler.Tick{})
		settled = version == r.scheduler.Version() && state == r.scheduler.State()
	}
	r.coordinate(checkpoint.Tick{})
	// The result lets the dispatcher delete the checkpoints, so it waits for an export that reads one.
	if r.result == nil && r.scheduleSaved() && (r.operation == nil || r.operation.stage != exporting) {
		r.result = r.scheduler.Result()
	}
}

func (r *Runner) schedule(event scheduler.Event) {
	for _, effect := range r.scheduler.Step(r.turn.Now, event) {
		switch effect := effect.(type) {
		case scheduler.Entered:
			if r.logState(effect); effect.Status.Ended() {
				r.warnOfRows()
			}
		case scheduler.Wake:
			r.turn.WakeAt(effect.At)
		case scheduler.Build:
			r.building = true
		case scheduler.Deploy:
			r.deploy(effect.Layout)
		case scheduler.Warm:
			r.beginMove(effect.Layout)
		case scheduler.StopTasks:
			r.stopTasks(effect.Layout)
		case scheduler.Checkpoint:
			r.coordinate(checkpoint.Request{Halt: effect.Halt, Drain: effect.Drain, Cut: effect.Cut})
		}
	}
	if r.scheduler.Move() == nil {
		r.move = nil
	}
}

func (r *Runner) coordinate(event checkpoint.Event) {
	// The scheduler hears last, since its answer steps the coordinator again.
	var news []scheduler.Event
	for _, effect := range r.coordinator.Step(r.turn.Now, event) {
		switch effect := effect.(type) {
		case checkpoint.Wake:
			r.turn.WakeAt(effect.At)
		case checkpoint.Write:
			r.saveCheckpoint(effect.Checkpoint)
		case checkpoint.Prune:
			r.prune(effect)
		case checkpoint.Trigger:
			r.tasks.barrier = effect.Barrier
			r.tasks.barrier.Warming = r.move != nil && effect.Barrier.Cut == 0 // Periodic ones too: what is compacted must be loaded again.
		case checkpoint.Completed:
			r.pinForOperation()
			news = append(news, scheduler.CheckpointCompleted{ID: effect.ID, HaltedAt: effect.HaltedAt})
		case checkpoint.Failed:
			r.blameOperation(effect)
			news = append(news, r.checkpointFailed(effect))
		}
	}
	for _, event := range news {
		r.schedule(event)
		r.turn.WakeAt(r.turn.Now)
	}
}
