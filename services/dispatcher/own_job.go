package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher/internal/jobs"
)

// The ways in which a dispatcher's own job can end it with an error.
var (
	ErrJobRefused = errors.New("the job was refused")
	ErrJobFailed  = errors.New("the job failed")
)

// OwnJob is a job that comes with the dispatcher. Every leader submits it, and its id makes that happen once.
type OwnJob struct {
	Submit protocol.Submit
	// Application makes the dispatcher end with the job, and upgrade it if its graph has changed.
	Application bool
	// BaseDir, if set, is where the job's relative paths start. It is the operator's job, and may name any path.
	BaseDir string
	// Artifacts has the path of each of the job's artifacts, by digest.
	Artifacts map[string]string
}

// stored returns nil if there is no own job, or it has never been stored.
func (o *OwnJob) stored(ctx context.Context, env Env) (*store.Job, error) {
	if o == nil {
		return nil, nil
	}
	job, err := env.Job(ctx, o.Submit.Job)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return &job, err
}

func (l *leader) ownPolicy() jobs.Policy {
	policy := l.policy()
	policy.BaseDir, policy.AllowedPaths = cmp.Or(l.options.OwnJob.BaseDir, policy.BaseDir), nil
	return policy
}

// submitOwnJob is called at every tick, and submits once in a term. It waits out an earlier
// leader's upgrade, which may yet change the graph that the file is to be compared with.
func (l *leader) submitOwnJob() {
	own := l.options.OwnJob
	if own == nil || l.ownJobSubmitted || l.jobs.Upgrading(own.Submit.Job) {
		return
	}
	l.ownJobSubmitted = true
	l.storeOwnArtifacts(func(err error) {
		switch found := l.ownJobFound; {
		case err == nil:
			l.offerOwnJob(own)
		case found == nil || (own.Application && found.Result != nil):
			l.exit(fmt.Errorf("%w: %w", ErrJobRefused, err))
		default:
			l.turn.Warn("the job file cannot be applied; the stored job stays as it is", machine.Attr("job", own.Submit.Job), slog.Any("error", err))
		}
	})
}

func (l *leader) offerOwnJob(own *OwnJob) {
	policy := l.ownPolicy()
	l.jobs.Submit(own.Submit, policy, func(submission jobs.Submission) {
		verdict, holder := submission.Verdict, submission.Holder
		if holder.Run.Job != "" && l.ignoresFrom(holder) {
			l.turn.Warn("--from is ignored, since the job is stored already; to resume, give the job another id, or none",
				machine.Attr("job", holder.Run.Job))
		}
		switch {
		case holder.Result != nil:
			l.turn.Info("the dispatcher's own job has ended before, and is not run again",
				machine.Attr("job", holder.Run.Job), machine.Attr("status", holder.Result.Status))
			if holder.Clean {
				l.Cleaned(holder.Run.Job, *holder.Result)
			}
		case verdict.Outcome == protocol.Conflict && !own.Application:
			l.turn.Warn("the job file has changed; the stored job runs on", machine.Attr("job", holder.Run.Job))
		case verdict.Outcome == protocol.Conflict:
			l.upgradeOwnJob(policy, submission.Unfit(own.Submit.DropState))
		case verdict.Outcome != protocol.Accepted:
			l.exit(fmt.Errorf("%w: %s", ErrJobRefused, verdict.Reason))
		case verdict.Warning != "":
			l.turn.Warn(verdict.Warning)
		}
	})
}

// ignoresFrom reports whether the own job is to resume from other state than its stored run did.
func (l *leader) ignoresFrom(stored store.Job) bool {
	from := l.options.OwnJob.Submit.From
	if from == "" || stored.Damage != "" {
		return false
	}
	return stored.Origin == nil || !l.ownPolicy().Names(from, stored.Origin.Dir)
}

// upgradeOwnJob has one trigger for the life of the process, so that a graph which
// could not start is tried again after a restart, but not at every election.
//
// It drops only state that is unfit, since --drop-state stays on a command line long after the edit that it was for.
func (l *leader) upgradeOwnJob(policy jobs.Policy, unfit []string) {
	submit := l.options.OwnJob.Submit
	upgrade := protocol.Operation{
		Trigger: protocol.TriggerFor(protocol.UpgradeJob, submit.Token), Kind: protocol.UpgradeJob, Graph: submit.Graph, DropState: unfit,
		AwaitSlots: true,
	}
	l.jobs.Operate(protocol.Operate{Job: submit.Job, Operation: upgrade}, policy, func(verdict protocol.Verdict) {
		if verdict.Outcome == protocol.Accepted {
			l.turn.Info("the job file has changed; upgrading the job", machine.Attr("job", submit.Job))
			if len(unfit) > 0 {
				l.turn.Warn("the upgrade drops state that no longer fits, as --drop-state allows",
					machine.Attr("job", submit.Job), slog.String("vertices", strings.Join(unfit, ",")))
			}
			return
		}
		l.turn.Warn("the job file has changed and cannot be applied; the stored job runs on",
			machine.Attr("job", submit.Job), machine.Attr("error", verdict.Reason))
	})
}

func (l *leader) ownJobID() protocol.JobID {
	if l.options.OwnJob == nil {
		return ""
	}
	return l.options.OwnJob.Submit.Job
}

// Cleaned implements jobs.Listener.
func (l *leader) Cleaned(job protocol.JobID, result protocol.Result) {
	switch {
	case !l.isApplication(job):
	case result.Status == protocol.StatusFailed:
		l.exit(fmt.Errorf("%w: %s", ErrJobFailed, result.Failure))
	default:
		l.exit(nil)
	}
}
