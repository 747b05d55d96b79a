package worker

import (
	"github.com/neap-stream/neap/internal/protocol"
)

// standby is this taskmanager's share of the deployment that a move leads to.
type standby struct {
	number   protocol.DeploymentID
	orders   Orders
	waiting  *protocol.Deployment // set until it is started
	phase    protocol.Phase
	progress protocol.Progress
	// started is nil before that, and once it has been given up.
	started *started
}

// directMove follows a directive that has not promoted the standby. A move that it leaves out is abandoned.
func (j *job) directMove(move *protocol.Move, barrier protocol.Barrier) {
	if j.standby != nil && (move == nil || move.Number != j.standby.number) {
		j.retireStandby()
		j.standby = nil
	}
	if move == nil {
		return
	}
	if move.Number > max(j.number, j.lastMove) && move.Deployment != nil {
		j.lastMove, j.standby = move.Number, &standby{number: move.Number, waiting: move.Deployment, phase: protocol.PhaseDeploying}
	}
	s := j.standby
	if s == nil {
		return
	}
	if s.orders.Splits == nil {
		s.orders.Splits = move.Splits
	}
	if move.Follow != nil {
		s.orders.Follow = move.Follow
	}
	s.orders.Cutting = s.orders.Cutting || barrier.Cut == s.number
}

// retireStandby stops the standby for good.
func (j *job) retireStandby() {
	s := j.standby
	if s == nil {
		return
	}
	if s.started != nil {
		j.retired = append(j.retired, s.started)
	}
	s.started, s.waiting, s.phase = nil, nil, protocol.PhaseStopped
}

// promote makes the standby the job's deployment here, if the directive says so. Without one, that starts from the checkpoint.
func (j *job) promote(directive protocol.Directive) {
	s := j.standby
	if s == nil || s.started == nil || s.number != directive.Number || !directive.Execute || directive.Deployment == nil {
		return
	}
	if j.started != nil {
		j.retired = append(j.retired, j.started)
	}
	j.number, j.execute, j.waiting, j.started, j.standby = s.number, true, nil, s.started, nil
	j.orders, j.phase, j.progress = s.orders, s.phase, s.progress
	j.orders.Cut = directive.Deployment.Restore
}

func (w *Worker) tendStandby(j *job) {
	s := j.standby
	if s == nil {
		return
	}
	// It shares its slots with the running tasks alone, and waits for any that are stopping.
	if s.waiting != nil && len(j.retired) == 0 && (j.started == nil || !j.started.orders.Stop) {
		if s.started = w.startIfFree(j, *s.waiting); s.started != nil {
			s.waiting = nil
		}
	}
	if s.started != nil {
		w.steer(j, s.started, s.orders)
	}
}
