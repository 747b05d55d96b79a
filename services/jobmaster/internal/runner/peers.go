package runner

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// peer is a taskmanager that has, had or may get tasks of the job.
type peer struct {
	report protocol.Report
	// heardAt is when it last reported, or when the runner began to expect reports.
	heardAt time.Time
	// silent lasts until the next report, and departed for good.
	silent, departed bool
	// accused is the newest deployment in which another taskmanager lost its connection with this one.
	// cutOff says that this, and not the heartbeat timeout, has made it silent.
	accused protocol.DeploymentID
	cutOff  bool
	// mourned is the deployment whose failure here the scheduler has heard of.
	mourned protocol.DeploymentID
	told    orders
}

func (p *peer) gone() bool { return p.silent || p.departed }

// busy reports whether the taskmanager may have tasks of any deployment.
func (p *peer) busy() bool {
	return !p.gone() && p.report.Version > 0 && (p.report.Phase != protocol.PhaseStopped || p.report.Standby != nil)
}

func (r *Runner) peer(id protocol.TaskManagerID) *peer {
	if r.peers[id] == nil {
		r.peers[id] = &peer{heardAt: r.turn.Now}
	}
	return r.peers[id]
}

func (r *Runner) peerIDs() []protocol.TaskManagerID { return slices.Sorted(maps.Keys(r.peers)) }

func (r *Runner) hear(report protocol.Report) {
	if p := r.peer(report.TaskManager); report.Version > p.report.Version {
		// A report that was on its way when the process died must not clear it.
		p.cutOff = p.cutOff && keeps(report, p.accused)
		p.report, p.heardAt, p.silent = report, r.turn.Now, p.cutOff
	}
}

func (r *Runner) seeOff(id protocol.TaskManagerID) {
	if r.Knows(id) {
		r.peer(id).departed = true
	}
}

// Knows reports whether a taskmanager has, had or may get tasks of the job.
func (r *Runner) Knows(id protocol.TaskManagerID) bool { return r.peers[id] != nil || r.granted[id] }

func (r *Runner) assign(assignment protocol.Assignment) {
	r.assignment, r.granted = assignment, make(map[protocol.TaskManagerID]bool, len(assignment.Slots))
	for _, slot := range assignment.Slots {
		r.granted[slot.TaskManager] = true
	}
}

// watchHeartbeats times the taskmanagers itself, so that a death is noticed while the dispatcher is away.
// Only a Tick finds one silent: until then its report may be waiting behind the present event.
func (r *Runner) watchHeartbeats(tick bool) {
	for _, id := range r.peerIDs() {
		switch p := r.peers[id]; {
		case r.tasks.involve(id) || r.move.involves(id) || p.busy():
			deadline := p.heardAt.Add(r.plan.Settings.HeartbeatTimeout)
			if p.silent = p.silent || (tick && r.turn.Due(deadline)); !p.silent {
				r.turn.WakeAt(deadline)
			}
		case !r.granted[id]:
			delete(r.peers, id)
		}
	}
}

// heedAccusations does not wait for the heartbeat timeout of a taskmanager whose connections have broken.
// They break only when a process ends or is told to stop, or the network fails. If it lives, its answer to the stop clears it.
func (r *Runner) heedAccusations() {
	for _, id := range r.peerIDs() {
		if accused := r.reportOf(id).Lost; len(accused) > 0 && r.tasks.involve(id) && !r.awaitsAnswersToStop() {
			for _, lost := range accused {
				r.accuse(lost, r.tasks.layout.Number, r.reportOf(lost).Phase)
			}
		}
		if !r.move.involves(id) {
			continue
		}
		for _, lost := range r.standbyOf(id).Lost {
			// Until the cut, a standby's trouble must not bring the running tasks down.
			if !r.tasks.involve(lost) || r.scheduler.Move().CutFrom > 0 {
				r.accuse(lost, r.move.layout.Number, r.standbyOf(lost).Phase)
			}
		}
	}
}

// awaitsAnswersToStop gives the hosts one heartbeat to answer. The first to obey breaks its connections, and word of
// that may outrun its answer. To believe it at once would deploy the job without that host, only to rescale again.
func (r *Runner) awaitsAnswersToStop() bool {
	return r.tasks.goal == stop && !r.turn.Due(r.tasks.stopSince.Add(r.plan.Settings.HeartbeatInterval))
}

func (r *Runner) accuse(id protocol.TaskManagerID, number protocol.DeploymentID, phase protocol.Phase) {
	if p := r.peers[id]; p != nil && p.accused < number {
		if p.accused = number; !p.silent && !hasLetGo(phase) {
			p.silent, p.cutOff, p.told = true, true, orders{}
		}
	}
}

func hasLetGo(phase protocol.Phase) bool {
	return phase == protocol.PhaseStopping || phase == protocol.PhaseStopped
}

// keeps reports whether a taskmanager has a deployment, as tasks or as a standby, and has not been told to stop it.
func keeps(report protocol.Report, number protocol.DeploymentID) bool {
	standby := report.Standby
	return (report.Number == number && !hasLetGo(report.Phase)) || (standby != nil && standby.Number == number && !hasLetGo(standby.Phase))
}

// lossOf describes a silent taskmanager.
func (r *Runner) lossOf(id protocol.TaskManagerID) protocol.Failure {
	message := fmt.Sprintf("taskmanager %s has sent no heartbeat for %s", id, r.plan.Settings.HeartbeatTimeout)
	if r.peers[id].cutOff {
		message = fmt.Sprintf("the data connections with taskmanager %s broke", id)
	}
	return protocol.Failure{Kind: protocol.TaskManagerLost, TaskManager: id, Message: message}
}
