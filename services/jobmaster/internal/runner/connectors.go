package runner

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// watchBlocked shows why connectors wait. A checkpoint waits with a sink, and restarting would not bring its system back.
func (r *Runner) watchBlocked() {
	blocked := map[string]string{}
	note := func(reasons map[string]string, where string) {
		for vertex, reason := range reasons {
			blocked[vertex] = fmt.Sprintf("%s (%s)", reason, where)
		}
	}
	if r.move != nil {
		for _, id := range slices.Backward(r.move.participants) {
			note(r.standbyOf(id).Blocked, fmt.Sprintf("on taskmanager %s, to which the job is moving", id))
		}
	}
	for _, id := range slices.Backward(r.tasks.hosts) {
		reasons := r.reportOf(id).Blocked
		if r.tasks.goal != execute || len(reasons) == 0 {
			continue
		}
		note(reasons, fmt.Sprintf("on taskmanager %s", id))
	}
	if r.tasks.running && r.blockage() != "" {
		r.coordinate(checkpoint.Excuse{})
	}
	r.schedule(scheduler.ConnectorsBlocked{Reasons: blocked})
}

// blockage says which connector keeps a checkpoint from being committed, or returns "". A source does so only by keeping the tasks from starting.
func (r *Runner) blockage() string {
	for _, id := range r.tasks.hosts {
		reasons := r.reportOf(id).Blocked
		for i := 0; len(reasons) > 0 && r.tasks.goal == execute && i < len(r.plan.Vertices); i++ {
			if v := r.plan.Vertices[i]; reasons[v.ID] != "" && (v.Sink != nil || !r.tasks.running) {
				return fmt.Sprintf("vertex %q is blocked: %s", v.ID, reasons[v.ID])
			}
		}
	}
	return ""
}

// startsAtTheLatest reports whether a source begins wherever its input then ends, which only a checkpoint makes final.
func startsAtTheLatest(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Vertices, func(v *plan.Vertex) bool {
		s := v.Source
		return s != nil && (s.JetStream != nil && s.JetStream.Start.Latest || s.Kafka != nil && s.Kafka.Start.Latest)
	})
}

// relieveSinks takes a checkpoint early for output that waits in memory.
func (r *Runner) relieveSinks() {
	if !r.tasks.running || r.scheduler.State() != store.Executing || r.operation != nil || r.tasks.finalFrom > 0 || r.coordinator.Busy() {
		return
	}
	for _, id := range r.tasks.hosts {
		if needed := r.reportOf(id).Needed; needed > 0 && max(needed, r.tasks.firstCheckpoint) > r.coordinator.LatestID() {
			r.coordinate(checkpoint.Expedite{})
			return
		}
	}
}
