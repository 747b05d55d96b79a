package worker

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// job is what the taskmanager knows of one run.
type job struct {
	run        protocol.Run
	stamp      protocol.Stamp
	directedAt time.Time
	// forgetAt is set once the job is evicted. Until then, a delayed directive cannot bring it back.
	forgetAt time.Time

	// These describe the newest deployment. execute never goes back to true for the same number.
	number   protocol.DeploymentID
	execute  bool
	orders   Orders
	waiting  *protocol.Deployment // set until it is started
	phase    protocol.Phase
	progress protocol.Progress

	// started is the deployment that has tasks here, which may be an older one.
	started *started
	// standby is set while the directive has a move. lastMove keeps one from starting twice.
	standby  *standby
	lastMove protocol.DeploymentID
	// retired lists what is being stopped since a standby has replaced it, or as a standby.
	retired []*started
	// reportDue says that the jobmaster should hear from this taskmanager now.
	reportDue bool
	// unsendable lists the deployments whose reports were too large for the bus.
	unsendable []unsendable
}

type started struct {
	number    protocol.DeploymentID
	slots     []int
	orders    Orders
	stopSince time.Time
}

func (j *job) evicted() bool { return !j.forgetAt.IsZero() }

// gone reports whether nothing is left to say about the job.
func (j *job) gone() bool { return j.evicted() && len(j.live()) == 0 }

// live lists all that has been started and has not stopped.
func (j *job) live() []*started {
	live := slices.Clone(j.retired)
	if j.started != nil {
		live = append(live, j.started)
	}
	if j.standby != nil && j.standby.started != nil {
		live = append(live, j.standby.started)
	}
	return live
}

func (w *Worker) direct(directive protocol.Directive) {
	j := w.jobs[directive.Run]
	if j == nil {
		j = &job{run: directive.Run, phase: protocol.PhaseStopped}
		w.jobs[directive.Run] = j
	}
	if !j.stamp.Before(directive.Stamp) || j.evicted() {
		return
	}
	j.stamp, j.directedAt, j.reportDue = directive.Stamp, w.turn.Now, true
	j.promote(directive)
	j.directMove(directive.Move, directive.Barrier)
	if directive.Number > j.number && (directive.Deployment != nil || !directive.Execute) {
		j.number, j.execute, j.waiting = directive.Number, directive.Execute, directive.Deployment
		j.orders, j.phase, j.progress = Orders{}, protocol.PhaseDeploying, protocol.Progress{}
		// A standby that was given up here cannot come back as the deployment: its peers have had its connections.
		j.execute = j.execute && directive.Number != j.lastMove
	}
	if directive.Number != j.number {
		return
	}
	j.execute = j.execute && directive.Execute
	j.orders.Stored = max(j.orders.Stored, directive.Stored)
	if j.orders.Splits == nil {
		j.orders.Splits = directive.Splits
	}
	if directive.Barrier.Checkpoint > j.orders.Barrier.Checkpoint {
		j.orders.Barrier = directive.Barrier
	}
}

func (w *Worker) progress(event Progressed) {
	j := w.jobs[event.Run]
	is := func(s *started) bool { return s != nil && s.number == event.Number }
	switch {
	case is(j.started) && event.Number == j.number:
		j.phase, j.progress = event.Phase, event.Progress
	case j.standby != nil && is(j.standby.started):
		j.standby.phase, j.standby.progress = event.Phase, event.Progress
	}
	if event.Phase == protocol.PhaseStopped {
		if j.retired = slices.DeleteFunc(j.retired, is); is(j.started) {
			j.started = nil
		}
		w.turn.WakeAt(w.turn.Now) // Another job may be waiting for the slots.
	}
	j.reportDue = true
}

// outOfTime reports whether a drain must stop waiting for a job to move.
func (w *Worker) outOfTime(j *job) bool {
	return w.turn.Due(machine.Earliest(w.drainBy, j.directedAt.Add(abandonedAfter)))
}

// tend brings a job's tasks into line with its directive, and reports.
func (w *Worker) tend(j *job, heartbeat bool) {
	if hasWork := j.execute || (j.standby != nil && j.standby.phase != protocol.PhaseStopped); hasWork && w.draining() && w.outOfTime(j) {
		w.turn.Warn("the job did not move off in time; stopping its tasks", machine.Attr("job", j.run.Job))
		j.execute, j.reportDue = false, true
		j.retireStandby()
	}
	if !j.execute {
		j.waiting = nil
	}
	if j.waiting != nil && len(j.live()) == 0 {
		if j.started = w.startIfFree(j, *j.waiting); j.started != nil {
			j.waiting = nil
		}
	}
	if j.started != nil {
		orders := j.started.orders
		if j.started.number == j.number {
			orders = j.orders
		}
		orders.Stop = !j.execute || j.started.number != j.number
		w.steer(j, j.started, orders)
	}
	w.tendStandby(j)
	for _, s := range j.retired {
		orders := s.orders
		orders.Stop = true
		w.steer(j, s, orders)
	}
	switch {
	case j.gone():
		if w.turn.Due(j.forgetAt) {
			delete(w.jobs, j.run)
		}
	case j.reportDue || (heartbeat && len(j.live()) > 0):
		j.reportDue = false
		w.turn.Send(protocol.ToJobMasters, w.report(j))
	}
}

// startIfFree checks the slots again: a job that was taken off them may not have stopped yet.
func (w *Worker) startIfFree(j *job, deployment protocol.Deployment) *started {
	var slots []int
	for _, chain := range deployment.Layout.Chains {
		for _, slot := range chain.Slots {
			if slot.TaskManager == w.options.ID && !slices.Contains(slots, slot.Index) {
				slots = append(slots, slot.Index)
			}
		}
	}
	overlaps := func(s *started) bool {
		return slices.ContainsFunc(s.slots, func(i int) bool { return slices.Contains(slots, i) })
	}
	for _, other := range w.jobs {
		if other != j && slices.ContainsFunc(other.live(), overlaps) {
			return nil
		}
	}
	run := j.run
	w.turn.Do(machine.Command[Runtime](func(runtime Runtime) { runtime.Start(run, deployment) }))
	return &started{number: deployment.Layout.Number, slots: slots}
}

func (w *Worker) steer(j *job, s *started, orders Orders) {
	given := s.orders
	if orders.Stop == given.Stop && orders.Barrier == given.Barrier && orders.Stored == given.Stored && (orders.Splits == nil) == (given.Splits == nil) &&
		idOf(orders.Follow) == idOf(given.Follow) && orders.Cutting == given.Cutting && idOf(orders.Cut) == idOf(given.Cut) {
		return
	}
	if s.orders = orders; !given.Stop {
		s.stopSince = w.turn.Now
	}
	run, number := j.run, s.number
	w.turn.Do(machine.Command[Runtime](func(runtime Runtime) { runtime.Steer(run, number, orders) }))
}

func idOf(manifest *protocol.Manifest) protocol.CheckpointID {
	if manifest == nil {
		return 0
	}
	return manifest.Checkpoint
}

func (w *Worker) report(j *job) protocol.Report {
	report := protocol.Report{
		Run: j.run, TaskManager: w.options.ID, Version: w.nextVersion(), Draining: w.draining(),
		Number: j.number, Phase: j.phase, Progress: j.progress,
	}
	if s := j.standby; s != nil {
		report.Standby = &protocol.Standby{Number: s.number, Phase: s.phase, Progress: s.progress}
	}
	j.shorten(&report)
	switch {
	case j.execute:
	case len(j.live()) > 0:
		report.Phase = protocol.PhaseStopping
	default:
		report.Phase = protocol.PhaseStopped
	}
	return report
}
