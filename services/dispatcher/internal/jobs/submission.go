package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
)

// Submission is what came of a request to run a job.
type Submission struct {
	Verdict protocol.Verdict
	// Holder is the stored job that has the id, whether this submission's or an earlier one's.
	Holder store.Job
	// offered is nil if the submission is invalid.
	offered *plan.Plan
}

// Unfit returns those of the vertices whose state in the holder does not fit the graph that was submitted.
func (s Submission) Unfit(vertices []string) (unfit []string) {
	current, err := plan.Load(s.Holder.Graph)
	if err != nil {
		return nil // No upgrade of such a job is admitted.
	}
	shapes := current.StateShapes()
	for _, id := range slices.Sorted(maps.Keys(shapes)) {
		if slices.Contains(vertices, id) && s.offered.CheckFit(map[string]plan.StateShape{id: shapes[id]}, nil) != nil {
			unfit = append(unfit, id)
		}
	}
	return unfit
}

// admission is the work of one submission, off the machine's goroutine.
type admission struct {
	protocol.Submit
	offered, holder store.Job
	plan            *plan.Plan
	warning         string
	refusal         error
}

// Submit stores a job and starts it. Repeats that arrive meanwhile share the work,
// since they come when the dispatcher is slow and would make it slower.
func (r *Registry) Submit(submit protocol.Submit, policy Policy, answer func(Submission)) {
	run := protocol.Run{Job: submit.Job, Token: submit.Token}
	if r.admitting[run] = append(r.admitting[run], answer); len(r.admitting[run]) > 1 {
		return
	}
	r.admit(submit, policy, func(submission Submission) {
		waiting := r.admitting[run]
		delete(r.admitting, run)
		for _, answer := range waiting {
			answer(submission)
		}
	})
}

func (r *Registry) admit(submit protocol.Submit, policy Policy, answer func(Submission)) {
	fence, now, a := r.tenure.Fence, r.turn.Now, &admission{Submit: submit}
	r.tenure.Do("store a job", func(ctx context.Context, env Env) (err error) {
		if err := a.check(ctx, policy, env); err != nil || a.refusal != nil {
			return err
		}
		a.offered.SubmittedAt = now
		a.holder, err = env.InsertJob(ctx, fence, a.offered)
		return err
	}, func(err error) {
		if err = errors.Join(a.refusal, err); err != nil {
			answer(Submission{Verdict: protocol.Verdict{Outcome: outcomeOf(err), Reason: err.Error()}})
			return
		}
		// If the job ended while this call was under way, its jobmaster finds the result and it ends again.
		if a.holder.Result == nil && r.jobs[submit.Job] == nil {
			r.turn.Info("job accepted", machine.Attr("job", submit.Job), slog.String("name", a.holder.Name))
			r.place(r.add(store.OpenJob{Job: a.holder}))
			r.listener.Added(submit.Job)
		}
		answer(Submission{Verdict: a.judge(), Holder: a.holder, offered: a.plan})
	})
}

// check sets either offered or refusal. Its error is a reason to try again.
//
//nolint:nilerr // A refusal is the answer, not a reason to try again.
func (a *admission) check(ctx context.Context, policy Policy, env Env) error {
	if a.offered, a.plan, a.refusal = policy.admit(ctx, a.Submit, env); errors.Is(a.refusal, artifact.ErrNotNow) {
		return a.refusal
	}
	// An outage refuses only a new job. A dispatcher submits its own again in every term.
	if errors.Is(a.refusal, blob.ErrUnavailable) {
		if _, err := env.Job(ctx, a.Job); !errors.Is(err, store.ErrNotFound) {
			return a.refusal
		}
	}
	if a.refusal != nil || a.From == "" {
		return nil
	}
	var metadata snapshot.Metadata
	a.offered.Origin, metadata, a.refusal = policy.admitOrigin(a.Submit, a.plan, env)
	a.warning = warningAbout(metadata)
	// A job that is stored already is not refused for its origin, which may have gone since.
	if _, err := env.Job(ctx, a.Job); !errors.Is(err, store.ErrNotFound) {
		a.refusal = nil
		return err
	}
	if a.refusal != nil || metadata.Kind != snapshot.KindCheckpoint {
		return nil
	}
	switch writer, err := env.Job(ctx, metadata.Run.Job); {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return err
	case writer.Run == metadata.Run && writer.Result == nil:
		a.refusal = fmt.Errorf("from: job %s still runs, and deletes its checkpoints as it goes; resume from a savepoint of it", writer.Run.Job)
	}
	return nil
}

// outcomeOf tells a request that is wrong from one that is worth sending again.
func outcomeOf(refusal error) protocol.Outcome {
	if errors.Is(refusal, blob.ErrUnavailable) {
		return protocol.Unavailable
	}
	return protocol.Invalid
}

func (a *admission) judge() protocol.Verdict {
	const remedy = "give this one another id, or none"
	switch holder := a.holder; {
	case holder.Run == a.offered.Run:
		return protocol.Verdict{Outcome: protocol.Accepted, Warning: a.warning}
	case holder.Result != nil:
		return protocol.Verdict{Outcome: protocol.Conflict, Reason: fmt.Sprintf(
			"job %s has already ended as %s and is not run twice; %s", holder.Run.Job, holder.Result.Status, remedy)}
	case !sameGraph(holder.Graph, a.offered.Graph):
		return protocol.Verdict{Outcome: protocol.Conflict, Reason: fmt.Sprintf(
			"job %s is already running with another graph; change it with 'neap upgrade', or %s", holder.Run.Job, remedy)}
	default:
		return protocol.Verdict{Outcome: protocol.Accepted}
	}
}
