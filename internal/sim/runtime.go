package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager"
)

// runtime is a taskmanager.Runtime that models the data plane.
type runtime struct {
	*process
	id        protocol.TaskManagerID
	slots     int
	functions []string
	// executions lists those that have not reported their stop.
	executions []*execution
}

// execution is one taskmanager's share of one deployment.
type execution struct {
	*runtime
	job        *job
	deployment protocol.Deployment
	flow       *flow
	orders     taskmanager.Orders
	status     taskmanager.Progressed

	// writer is nil until the state is restored, or the standby promoted.
	writer *snapshot.Writer
	tasks
	standby
	// deployed says that it can follow orders, begun that its tasks have started, and stopping that the stop is scheduled.
	deployed, begun, stopping bool
}

func (r *runtime) Start(run protocol.Run, deployment protocol.Deployment) {
	w := r.w
	e := &execution{
		runtime: r, job: w.ledger.jobs[run.Job], deployment: deployment, flow: w.flowOf(run, deployment.Layout),
		status:  taskmanager.Progressed{Run: run, Number: deployment.Layout.Number, Phase: protocol.PhaseDeploying},
		standby: standby{warmed: map[int]snapshot.KeyGroup{}, handovers: map[protocol.TaskManagerID]handover{}},
	}
	w.ledger.started(e.job, deployment.Layout)
	e.checkNewest()
	if needed := planOf(deployment.Graph).Functions(); !r.has(needed) {
		w.violate(RightFunctions, "job %s needs %v, and starts on %s, which has %v", run.Job, needed, r.id, r.functions)
	}
	for _, other := range r.executions {
		if other.job == e.job && deployment.Previous != nil && other.status.Number == deployment.Previous.Number {
			continue
		}
		for _, slot := range deployment.Layout.Slots() {
			if slot.TaskManager == r.id && slices.Contains(other.deployment.Layout.Slots(), slot) {
				w.violate(OneSlotOwner, "jobs %s and %s both have tasks in slot %s/%d", run.Job, other.job.id, r.id, slot.Index)
			}
		}
	}
	r.executions = append(r.executions, e)
	e.flow.join(e)
	r.after(w.between(time.Millisecond, 300*time.Millisecond), e.deploy)
}

func (r *runtime) Steer(run protocol.Run, number protocol.DeploymentID, orders taskmanager.Orders) {
	for _, e := range r.executions {
		if e.status.Run == run && e.status.Number == number && !e.orders.Stop {
			e.orders = orders
			r.after(r.w.moment(), e.proceed)
		}
	}
}

// vanish follows the end of the process.
func (r *runtime) vanish() {
	for _, e := range r.executions {
		e.flow.sever(r.id)
	}
}

// halted reports whether the tasks have ended. Output that is prepared can still be committed.
func (e *execution) halted() bool { return e.orders.Stop || e.status.Failure != nil }

func (e *execution) running() bool { return e.begun && !e.halted() }

// isHost is false for the standby of a taskmanager that only gives.
func (e *execution) isHost() bool { return slices.Contains(e.flow.hosts, e.id) }

// peers lists the taskmanagers that it connects to, and its own.
func (e *execution) peers() []protocol.TaskManagerID {
	if previous := e.deployment.Previous; previous != nil {
		return participants(*previous, e.deployment.Layout)
	}
	return e.flow.hosts
}

// lose follows a broken connection. The tasks can do without a giver, since they may yet have the stored cut.
func (e *execution) lose(peer protocol.TaskManagerID) {
	if e.orders.Stop || peer == e.id || slices.Contains(e.status.Lost, peer) {
		return
	}
	e.status.Lost = append(slices.Clip(e.status.Lost), peer)
	if slices.Contains(e.flow.hosts, peer) {
		e.fail(protocol.ConnectionLost, "a peer has hung up")
	}
	e.publish()
}

// publish takes no time, which keeps an execution's events in order.
func (e *execution) publish() { e.post(0, e.status) }

func (e *execution) fail(kind protocol.FailureKind, message string) {
	if !e.halted() {
		e.status.Phase, e.status.Failure = protocol.PhaseFailed, &protocol.Failure{Kind: kind, Message: message, TaskManager: e.id}
		e.publish()
	}
}

// lack follows a missing or damaged file. Unless that is a fault, only a deployment that has been overtaken may meet one.
func (e *execution) lack(err error) {
	if e.job.runs(e.deployment.Layout.Number) && !e.job.damaged {
		e.w.violate(FilesKept, "%s cannot go on with deployment %d of job %s: %v", e.id, e.deployment.Layout.Number, e.job.id, err)
	}
	if errors.Is(err, snapshot.ErrDamaged) {
		e.fail(protocol.PermanentFailure, err.Error())
		return
	}
	if e.job.damaged {
		e.w.reach("restart for a missing file")
	}
	e.fail(protocol.TaskFailure, err.Error())
}

func (e *execution) deploy() {
	switch {
	case e.halted():
	case planOf(e.deployment.Graph).Name == cannotStart:
		e.fail(protocol.PermanentFailure, cannotStartMessage)
	default:
		if err := e.restore(); err != nil {
			e.lack(err)
			return
		}
		e.deployed = true
		e.discover()
		e.publish()
		e.proceed()
	}
}

// proceed does all that the orders and the peers allow.
func (e *execution) proceed() {
	if !e.deployed && !e.orders.Stop || e.stopping {
		return
	}
	switch {
	case e.halted():
	case e.writer == nil:
		e.standBy()
	case !e.begun && e.orders.Splits != nil && e.flow.connected():
		e.startTasks()
		e.status.Phase, e.status.HasSplits, e.status.Discovered = protocol.PhaseRunning, true, nil
		e.publish()
	}
	if e.begun && e.writer != nil && !e.blocked {
		e.commit(e.orders.Stored)
	}
	if e.running() {
		e.sendBarrier()
	}
	if e.stopping = e.orders.Stop; e.stopping {
		e.after(e.w.between(time.Millisecond, 200*time.Millisecond), e.stop)
	}
}

func (e *execution) stop() {
	e.flow.sever(e.id)
	e.executions = slices.DeleteFunc(e.executions, func(other *execution) bool { return other == e })
	e.status.Phase = protocol.PhaseStopped
	e.publish()
}
