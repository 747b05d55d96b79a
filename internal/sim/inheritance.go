package sim

import (
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
)

// checkNewest demands that a deployment which the job still depends on starts from the last checkpoint before it.
func (e *execution) checkNewest() {
	d, j := e.deployment, e.job
	var from protocol.CheckpointID
	if d.Restore != nil && (d.Inherited == nil || d.Inherited.Dir == "") {
		from = d.Restore.Checkpoint
	}
	if d.Previous == nil && j.runs(d.Layout.Number) && from != j.latest() {
		e.w.violate(RightState, "deployment %d of job %s starts from checkpoint %d, but the newest is %d", d.Layout.Number, j.id, from, j.latest())
	}
}

// dropState leaves the counts behind if the deployment says so, and checks that it does so exactly when the user has.
// That is in every start from the state that the submission or the upgrade found, and in no start from a later one.
func (e *execution) dropState(restored *snapshot.Checkpoint) {
	d, j := e.deployment, e.job
	e.dropped = d.Inherited != nil && slices.Contains(d.Inherited.DropState, countVertex) && e.w.options.Flaw != KeptState
	var wanted bool
	var occasion string
	switch name := planOf(d.Graph).Name; {
	case d.Restore == nil:
	case d.Inherited != nil && d.Inherited.Dir != "":
		wanted, occasion = j.drops, "resume"
	default:
		wanted, occasion = strings.HasPrefix(name, afresh) && j.writtenBy[d.Restore.Checkpoint] != name, "upgrade"
	}
	if e.dropped != wanted {
		e.w.violate(RightState, "deployment %d of job %s drops its counts: %t, but was asked to: %t", d.Layout.Number, j.id, e.dropped, wanted)
	}
	if e.dropped {
		e.w.reach(occasion + " drops state")
		restored.Drop(func(vertex string) bool { return vertex == countVertex })
	}
}

// recount stands in for a dropped key group, so that the output can still be checked. Its one segment has the
// number of an old one, and a checkpoint that took it for that would give wrong counts after the next restore.
func recount(group int, upTo positions) snapshot.KeyGroup {
	count := 0
	for split, end := range upTo {
		for number := range end {
			if groupOf(split, number) == group {
				count++
			}
		}
	}
	return snapshot.KeyGroup{Group: group, Segments: []snapshot.Segment{{Data: encodeNumber(count)}}}
}
