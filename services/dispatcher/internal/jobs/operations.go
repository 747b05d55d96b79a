package jobs

import (
	"context"
	"errors"
	"slices"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Operate stores an operation, and queues it for the job's jobmaster.
func (r *Registry) Operate(request protocol.Operate, policy Policy, answer func(protocol.Verdict)) {
	fence, id := r.tenure.Fence, request.Job
	var held store.Operation
	r.command("store the operation", id, answer, func(ctx context.Context, env Env, stored store.Job) (_ protocol.Verdict, err error) {
		// A repeat is accepted even if the first has ended the job, or changed what fits it.
		if held, err = env.Operation(ctx, id, request.Operation.Trigger); !errors.Is(err, store.ErrNotFound) {
			return sameKind(held, request.Operation), err
		}
		if stored.Result != nil {
			return hasEnded(stored), nil
		}
		admitted, refusal := policy.admitOperation(ctx, request.Operation, stored, env)
		if errors.Is(refusal, artifact.ErrNotNow) {
			return protocol.Verdict{}, refusal
		}
		if refusal != nil {
			return protocol.Verdict{Outcome: outcomeOf(refusal), Reason: refusal.Error()}, nil // It is the answer, not a fault of the store.
		}
		held, err = env.InsertOperation(ctx, fence, id, admitted)
		return sameKind(held, admitted), err
	}, func(j *job) {
		queued := func(op protocol.Operation) bool { return op.Trigger == held.Trigger }
		if held.Completion != nil || slices.ContainsFunc(j.operations, queued) || slices.Contains(j.completed, held.Trigger) {
			return
		}
		j.operations = append(j.operations, held.Operation)
		j.offerOperation()
		r.announce(j)
	})
}

// Upgrading reports whether a job has an upgrade whose end is not stored yet.
func (r *Registry) Upgrading(id protocol.JobID) bool {
	j := r.jobs[id]
	return j != nil && slices.ContainsFunc(j.operations, func(op protocol.Operation) bool { return op.Kind == protocol.UpgradeJob })
}

func sameKind(held store.Operation, asked protocol.Operation) protocol.Verdict {
	if held.Kind != asked.Kind {
		return protocol.Verdict{Outcome: protocol.Conflict, Reason: "that trigger id belongs to a " + string(held.Kind) + "; give another, or none"}
	}
	return accepted
}

func (j *job) offerOperation() {
	j.assignment.Operation, j.assignment.Queued = nil, nil
	if len(j.operations) == 0 {
		return
	}
	j.assignment.Operation = new(j.operations[0])
	for _, op := range j.operations[1:] {
		j.assignment.Queued = append(j.assignment.Queued, op.Queued())
	}
}

// complete stores the end of an operation, and reports whether that is still under way.
// It need not be the first in the queue, since a new leader may order them otherwise.
func (r *Registry) complete(j *job, completion protocol.Completion) (storing bool) {
	ended := func(op protocol.Operation) bool { return op.Trigger == completion.Trigger }
	i := slices.IndexFunc(j.operations, ended)
	if i < 0 || j.completing {
		return i >= 0
	}
	j.completing = true
	fence, id := r.tenure.Fence, j.assignment.Run.Job
	var upgrade *store.Upgrade
	if op := j.operations[i]; op.Kind == protocol.UpgradeJob && completion.Failure == "" {
		upgrade = upgradeTo(op.Graph)
	}
	r.tenure.Do("store an operation's end", func(ctx context.Context, env Env) error {
		return env.CompleteOperation(ctx, fence, id, completion, upgrade)
	}, func(error) { // The job's row can only be gone.
		j.completing, j.operations = false, slices.DeleteFunc(j.operations, ended)
		j.completed = append(j.completed[max(0, len(j.completed)-store.KeptOperations):], completion.Trigger)
		if upgrade != nil {
			j.assignment.Requirements.Chains = nil
		}
		j.offerOperation()
		r.announce(j) // The job answers, and repeats any result that waited for this.
	})
	return true
}

// upgradeTo encodes the graph afresh. It has been inside other JSON, and submissions are compared with it byte for byte.
func upgradeTo(graph []byte) *store.Upgrade {
	spec, err := jobspec.Unmarshal(graph)
	if err == nil {
		graph, err = jobspec.Marshal(spec)
	}
	if err != nil {
		return nil // The jobmaster's copy outranks the row's anyway.
	}
	return &store.Upgrade{Name: spec.Name, Graph: graph}
}
