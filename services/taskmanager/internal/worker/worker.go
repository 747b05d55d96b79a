// Package worker is a taskmanager's control logic. It does no I/O.
//
// It obeys only the newest directive of each job, runs at most one deployment
// of a job beside its standby, and one job in a slot, and starts no deployment twice. It never stops
// tasks because a master is silent: the data plane outlives the control plane.
package worker

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// stopTimeout is how long tasks may take to stop before the process gives up on them.
	stopTimeout = 3 * time.Minute
	// abandonedAfter is how long a drain waits on a job whose jobmaster is silent. It outlasts a failover.
	abandonedAfter = 10 * time.Second
	// exitTimeout is how long tasks have to stop once a drain has run out of time.
	exitTimeout = 3 * time.Second
	// forgetAfter is how long an evicted job is remembered. It outlasts any delay of a message.
	forgetAfter = 10 * time.Minute
)

// ErrStuck ends a taskmanager whose tasks do not stop, since their job cannot restart while it lives.
var ErrStuck = errors.New("tasks did not stop")

// Runtime runs the tasks. Its methods do not block, and it answers with Progressed events.
type Runtime interface {
	// Start starts a deployment, or a standby if it has a Previous. Only a standby starts beside another of its run.
	Start(run protocol.Run, deployment protocol.Deployment)
	// Steer gives the newest orders to a deployment that has been started.
	Steer(run protocol.Run, number protocol.DeploymentID, orders Orders)
}

// Orders is the whole of what a started deployment should be doing.
type Orders struct {
	Splits  protocol.SplitTable
	Barrier protocol.Barrier
	Stored  protocol.CheckpointID
	// Follow is the checkpoint that a standby is to load. Cutting says that the cut's barrier has been sent.
	Follow  *protocol.Manifest
	Cutting bool
	// Cut is the stored checkpoint that promotes a standby. Only then does it recover its sinks, and report PhaseRunning.
	Cut *protocol.Manifest
	// Stop comes after committing what Stored releases.
	Stop bool
}

// Progressed is the whole state of a started deployment. The one with PhaseStopped is its last.
type Progressed struct {
	Run    protocol.Run
	Number protocol.DeploymentID
	Phase  protocol.Phase
	protocol.Progress
}

// IsEvent implements machine.Event.
func (Progressed) IsEvent() {}

// Options describes a taskmanager.
type Options struct {
	ID      protocol.TaskManagerID
	Address string
	Key     protocol.PublicKey
	Slots   int
	// Functions lists the Go functions that it has, each as "process NAME", "source NAME" or "sink NAME".
	Functions []string
	// StateBudget is in bytes. Zero is no limit.
	StateBudget int64
	// DrainTimeout is how long it waits, on shutdown, for its jobs to move off.
	DrainTimeout time.Duration
}

// Worker is one taskmanager's machine.
type Worker struct {
	options Options
	turn    machine.Turn
	// jobs holds every run that the taskmanager has heard of, until a while after its eviction.
	// Forgetting one sooner could start its deployment a second time.
	jobs            map[protocol.Run]*job
	dispatcherEpoch protocol.Epoch
	// version counts the messages sent.
	version    int64
	announceAt time.Time
	// drainBy is set once the taskmanager is shutting down.
	drainBy time.Time
}

// New returns a worker with no tasks.
func New(options Options) *Worker { return &Worker{options: options, jobs: map[protocol.Run]*job{}} }

// Step implements machine.Machine.
func (w *Worker) Step(now time.Time, event machine.Event) []machine.Effect {
	w.turn.Now = now
	switch event := event.(type) {
	case machine.Received:
		w.receive(event.Message)
	case Progressed:
		w.progress(event)
	case machine.Oversized:
		w.heedOversized(event)
	case machine.Connection:
		w.announceAt = now
	case machine.Shutdown:
		if w.hasTasks() {
			w.turn.Info("draining: waiting for the jobs to move off this taskmanager")
		}
		w.drainBy, w.announceAt = now.Add(w.options.DrainTimeout), now
	}
	heartbeat := w.turn.Every(&w.announceAt, protocol.HeartbeatInterval)
	runs := slices.SortedFunc(maps.Keys(w.jobs), protocol.Run.Compare)
	for _, run := range runs {
		w.tend(w.jobs[run], heartbeat)
	}
	runs = slices.DeleteFunc(runs, func(run protocol.Run) bool { return w.jobs[run] == nil || w.jobs[run].gone() })
	if heartbeat {
		w.turn.Send(protocol.ToDispatchers, protocol.Announcement{
			TaskManager: w.options.ID, Version: w.nextVersion(), Address: w.options.Address, Key: w.options.Key, Slots: w.options.Slots,
			Draining: w.draining(), Functions: w.options.Functions, StateBudget: w.options.StateBudget, Runs: runs,
		})
	}
	w.considerExit(runs)
	return w.turn.Finish()
}

func (w *Worker) draining() bool { return !w.drainBy.IsZero() }

func (w *Worker) hasTasks() bool {
	for _, j := range w.jobs {
		if len(j.live()) > 0 {
			return true
		}
	}
	return false
}

func (w *Worker) nextVersion() int64 {
	w.version++
	return w.version
}

func (w *Worker) receive(message protocol.Message) {
	switch message := message.(type) {
	case protocol.Directive:
		w.dispatcherEpoch = max(w.dispatcherEpoch, message.DispatcherEpoch)
		w.direct(message)
	case protocol.RollCall:
		w.dispatcherEpoch, w.announceAt = max(w.dispatcherEpoch, message.Epoch), w.turn.Now
	case protocol.Eviction:
		w.dispatcherEpoch = max(w.dispatcherEpoch, message.Epoch)
		for _, run := range message.Runs {
			if j := w.jobs[run]; j != nil && message.Epoch == w.dispatcherEpoch {
				j.forgetAt, j.execute = w.turn.Now.Add(forgetAfter), false
				j.retireStandby()
			}
		}
	}
}

func (w *Worker) considerExit(runs []protocol.Run) {
	for _, run := range runs {
		j := w.jobs[run]
		for _, s := range j.live() {
			limit := stopTimeout
			if w.draining() && w.outOfTime(j) {
				limit = exitTimeout
			}
			if s.orders.Stop && w.turn.Due(s.stopSince.Add(limit)) {
				w.exit(fmt.Errorf("job %s: %w within %s; a sink or a disk may be blocked", run.Job, ErrStuck, limit))
				return
			}
		}
	}
	if w.draining() && !w.hasTasks() {
		w.exit(nil)
	}
}

func (w *Worker) exit(err error) {
	farewell := protocol.Farewell{TaskManager: w.options.ID}
	w.turn.Send(protocol.ToJobMasters, farewell)
	w.turn.Send(protocol.ToDispatchers, farewell)
	w.turn.Do(machine.Exit{Err: err})
}
