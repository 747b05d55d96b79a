package runner

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// canReplan reports whether the job has no tasks, and no checkpoint in doubt.
func (r *Runner) canReplan() bool {
	state := r.scheduler.State()
	return (state == store.WaitingForResources || state == store.CreatingExecutionGraph) && r.coordinator.Settled()
}

// upgradeFunctions lists those of an upgrade that has yet to halt the job, unless the job's own slots have them.
func (r *Runner) upgradeFunctions() []string {
	op := r.operation
	if op == nil || op.next == nil || op.stage > ready {
		return nil
	}
	if functions := op.next.Functions(); !protocol.HasFunctions(r.functions, functions) {
		return functions
	}
	return nil
}

// mayBegin keeps the job running until some taskmanager is known to have an upgrade's functions, and fails the upgrade if none has.
func (r *Runner) mayBegin() bool {
	functions, answer := r.upgradeFunctions(), r.assignment.Upgrade
	switch {
	case functions == nil:
		return true
	case !slices.Equal(answer.Functions, functions):
		return false
	case answer.Unmet:
		r.failOperation("the new graph cannot run, so the job goes on with the old one: " + scheduler.DescribeUnmet(answer) + ", and try again")
		return false
	}
	return true
}

// beginTrial switches to an upgrade's graph. From here on the stored schedule carries the upgrade, not the operation.
func (r *Runner) beginTrial(op *operation) {
	r.operation = nil
	r.replan(op.next, protocol.Requirements{}, store.Revision{
		Graph: op.Graph, From: r.coordinator.LatestID(), DropState: op.DropState,
		Trial: &store.Trial{Trigger: op.Trigger, Savepoint: op.savepoint, Previous: r.job.Graph},
	})
}

// tendTrial decides by the stored checkpoints alone, so that every jobmaster decides alike.
func (r *Runner) tendTrial(trial store.Trial) {
	from := r.scheduler.Revision().From
	completion := protocol.Completion{Trigger: trial.Trigger, Checkpoint: from, Savepoint: trial.Savepoint}
	switch {
	case r.coordinator.LatestID() > from:
		r.completeOperation(completion)
		r.schedule(scheduler.TrialPassed{})
	case trial.Failure != "" && r.canReplan():
		previous, err := plan.Load(trial.Previous)
		if err != nil {
			r.schedule(scheduler.GlobalFailure{Failure: protocol.Failure{Kind: protocol.PermanentFailure, Message: fmt.Sprintf(
				"the new graph failed (%s), and the old one cannot be read (%v); resume from %s", trial.Failure, err, trial.Savepoint)}})
			return
		}
		completion.Failure = "the new graph could not start, so the job has gone back to the old one: " + trial.Failure
		r.completeOperation(completion)
		r.replan(previous, r.assignment.Requirements, store.Revision{Graph: trial.Previous})
	}
}

func (r *Runner) replan(next *plan.Plan, requirements protocol.Requirements, revision store.Revision) {
	r.plan, r.job.Graph, r.building, r.bounds = next, revision.Graph, false, boundsOf(next, requirements)
	r.functions = next.Functions()
	r.offered = r.usableSlots()
	r.coordinate(checkpoint.Reconfigure{Config: next.Settings.Checkpointing})
	r.schedule(scheduler.Replan{Plan: next, Revision: revision, Bounds: r.bounds, Offer: r.offered})
}

// offerBounds tells the scheduler of the user's requirements. Those of the graph before an upgrade
// do not count, though the assignment has them until the dispatcher has stored the upgrade's end.
func (r *Runner) offerBounds() {
	requirements := r.assignment.Requirements
	ended, open := r.unrecorded()
	upgraded := open && ended.Kind == protocol.UpgradeJob && r.scheduler.Done().Failure == ""
	if upgraded || r.scheduler.Trial() != nil {
		requirements = protocol.Requirements{}
	}
	if bounds := boundsOf(r.plan, requirements); !slices.Equal(bounds, r.bounds) {
		r.bounds = bounds
		r.schedule(scheduler.RequirementsChanged{Bounds: bounds})
	}
}

func boundsOf(p *plan.Plan, requirements protocol.Requirements) []protocol.Bounds {
	bounds := make([]protocol.Bounds, len(p.Chains))
	for i, chain := range p.Chains {
		if bounds[i] = (protocol.Bounds{Min: chain.Min, Max: chain.Max}); !p.Settings.Reactive {
			bounds[i] = requirements.Of(chain.ID(), bounds[i], chain.KeyGroups)
		}
	}
	return bounds
}
