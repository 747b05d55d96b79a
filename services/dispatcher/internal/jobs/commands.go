package jobs

import (
	"context"
	"fmt"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var accepted = protocol.Verdict{Outcome: protocol.Accepted}

// command stores a request about a job. write runs in a call, and returns the verdict. For an
// accepted request about a job that has not ended, apply passes it on before the answer goes out.
func (r *Registry) command(what string, id protocol.JobID, answer func(protocol.Verdict),
	write func(context.Context, Env, store.Job) (protocol.Verdict, error), apply func(*job),
) {
	var stored store.Job
	var verdict protocol.Verdict
	r.tenure.Do(what, func(ctx context.Context, env Env) (err error) {
		if stored, err = env.Job(ctx, id); err == nil {
			verdict, err = write(ctx, env, stored)
		}
		return err
	}, func(err error) {
		switch j := r.jobs[id]; {
		case err != nil:
			answer(protocol.Verdict{Outcome: protocol.NotFound, Reason: fmt.Sprintf("cannot %s: %v", what, err)})
		case verdict.Outcome != protocol.Accepted || stored.Result != nil:
			answer(verdict)
		case j != nil:
			apply(j)
			answer(verdict)
		default:
			// The job is on its way in or out. The request is repeated, and by then it is one or the other.
		}
	})
}

func hasEnded(job store.Job) protocol.Verdict {
	return protocol.Verdict{Outcome: protocol.Conflict, Reason: fmt.Sprintf("job %s has already ended as %s", job.Run.Job, job.Result.Status)}
}

// Cancel stores the request, and passes it on to the job's jobmaster.
func (r *Registry) Cancel(id protocol.JobID, answer func(protocol.Verdict)) {
	fence := r.tenure.Fence
	r.command("cancel the job", id, answer, func(ctx context.Context, env Env, stored store.Job) (protocol.Verdict, error) {
		switch {
		case stored.Result == nil:
			return accepted, env.RequestCancel(ctx, fence, id)
		case stored.Result.Status == protocol.StatusCanceled:
			return accepted, nil
		default:
			return hasEnded(stored), nil
		}
	}, func(j *job) {
		if !j.assignment.Cancel {
			j.assignment.Cancel = true
			r.announce(j)
		}
	})
}

// Require stores new bounds, and passes them on.
func (r *Registry) Require(request protocol.Require, answer func(protocol.Verdict)) {
	fence, requirements := r.tenure.Fence, protocol.Requirements{Chains: request.Chains}
	if j := r.jobs[request.Job]; j != nil {
		j.requirementsAsked++
		requirements.Version = j.requirementsAsked
	}
	r.command("store the job's requirements", request.Job, answer, func(ctx context.Context, env Env, stored store.Job) (protocol.Verdict, error) {
		if stored.Result != nil {
			return hasEnded(stored), nil
		}
		if current, err := plan.Load(stored.Graph); err == nil && current.Settings.Reactive {
			return protocol.Verdict{Outcome: protocol.Conflict, Reason: "a reactive job has no bounds; it needs scheduler-mode: adaptive"}, nil
		}
		if requirements.Version == 0 {
			return protocol.Verdict{Outcome: protocol.Unavailable, Reason: "the job is still being accepted"}, nil
		}
		return accepted, env.SetRequirements(ctx, fence, request.Job, requirements)
	}, func(j *job) {
		if requirements.Version > j.assignment.Requirements.Version {
			j.assignment.Requirements = requirements
			r.announce(j)
		}
	})
}
