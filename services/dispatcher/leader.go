package dispatcher

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher/internal/jobs"
	"github.com/neap-stream/neap/services/dispatcher/internal/monitor"
	"github.com/neap-stream/neap/services/dispatcher/internal/slots"
)

// leader is one term of one dispatcher. It knows only what the store and the others tell it.
type leader struct {
	options Options
	turn    *machine.Turn
	tenure  *lease.Tenure[Env]
	monitor *monitor.Monitor
	exit    func(error)

	jobs *jobs.Registry
	// slots is nil until the stored jobs are recovered. Till then the leader is silent.
	slots *slots.Manager
	// ownJobSubmitted says that this term has submitted the dispatcher's own job.
	ownJobSubmitted bool
	// ownJobFound is the own job as it was stored when the term began, or nil.
	ownJobFound *store.Job

	sweepAt  time.Time
	sweeping bool
}

func lead(options Options, fence store.Fence, turn *machine.Turn, watching *monitor.Monitor, exit func(error)) *leader {
	l := &leader{options: options, turn: turn, tenure: lease.NewTenure[Env](fence, turn), monitor: watching, exit: exit}
	l.sweepAt = turn.Now.Add(sweepPeriod)
	l.jobs = jobs.New(options.HeartbeatTimeout, turn, l.tenure, l)
	var open []store.OpenJob
	var own *store.Job
	l.tenure.Do("recover the stored jobs", func(ctx context.Context, env Env) (err error) {
		if open, err = env.OpenJobs(ctx); err == nil {
			own, err = options.OwnJob.stored(ctx, env)
		}
		return err
	}, func(err error) {
		if err != nil {
			exit(fmt.Errorf("recover the stored jobs: %w", err))
			return
		}
		// A refusal comes before the takeover, so that it disturbs no job.
		if err := l.checkApplication(own, open); err != nil {
			exit(fmt.Errorf("%w: %w", ErrJobRefused, err))
			return
		}
		l.ownJobFound = own
		l.takeOver(open)
	})
	return l
}

func (l *leader) takeOver(open []store.OpenJob) {
	recovered := l.jobs.Recover(open)
	l.slots = slots.New(l.turn.Now, l.options.HeartbeatTimeout, recovered)
	l.turn.Info("leading the cluster", slog.Int("jobs", len(recovered)))
	l.turn.Send(protocol.ToEveryone, protocol.RollCall{Epoch: l.tenure.Fence.Epoch})
	l.tick()
}

func (l *leader) step(event machine.Event) {
	switch event := event.(type) {
	case lease.Outcome[Env]:
		if event.Fence == l.tenure.Fence {
			l.tenure.Settle(event)
		}
	case machine.Received:
		if l.slots != nil {
			l.receive(event)
		}
	case machine.Oversized:
		l.answerBriefly(event)
	case machine.Tick:
		if l.slots != nil {
			l.tick()
		}
	}
	l.tenure.Retry()
}

func (l *leader) tick() {
	l.submitOwnJob()
	l.jobs.Tick()
	if l.options.Retention > 0 {
		l.jobs.Expire(l.options.Retention, l.ownJobID())
	}
	l.sweepArtifacts()
	l.tellSlots(slots.Tick{})
}

func (l *leader) policy() jobs.Policy {
	return jobs.Policy{
		CheckpointDir: l.options.CheckpointDir, SavepointDir: cmp.Or(l.options.SavepointDir, blobpath.Join(l.options.CheckpointDir, snapshot.SavepointsFolder)),
		BaseDir: l.options.AllowedPaths[0], AllowedPaths: l.options.AllowedPaths,
	}
}

func (l *leader) receive(event machine.Received) {
	answer := func(verdict protocol.Verdict) { l.turn.Send(event.ReplyTo, verdict) }
	switch message := event.Message.(type) {
	case protocol.Submit:
		l.jobs.Submit(message, l.policy(), func(s jobs.Submission) { answer(s.Verdict) })
	case protocol.Cancel:
		l.jobs.Cancel(message.Job, answer)
	case protocol.Operate:
		if l.isApplication(message.Job) && message.Operation.Kind == protocol.UpgradeJob {
			answer(upgradeByFile(message.Job))
			return
		}
		l.jobs.Operate(message, l.policy(), answer)
	case protocol.Require:
		l.jobs.Require(message, answer)
	case protocol.FindArtifact, protocol.ArtifactChunk:
		l.serveArtifact(event)
	case protocol.Describe:
		l.turn.Send(event.ReplyTo, l.slots.Cluster())
	case protocol.Inspect:
		l.turn.Send(event.ReplyTo, l.monitor.Inspect(l.turn.Now, message))
	case protocol.AskAdvice:
		l.turn.Send(event.ReplyTo, l.advice())
	case protocol.Presence:
		l.jobs.Greet(message)
	case protocol.Demand:
		if news, current := l.jobs.Hear(message); news {
			l.tellSlots(slots.Demanded{
				Job: message.Run.Job, Min: message.Min, Max: message.Max, Used: message.Used, Current: current,
				Functions: message.Functions, UpgradeFunctions: message.UpgradeFunctions,
			})
		}
	case protocol.Announcement:
		l.tellSlots(slots.Announced{Announcement: message})
		if ended := slices.DeleteFunc(slices.Clone(message.Runs), l.jobs.Running); len(ended) > 0 {
			l.turn.Send(protocol.ToTaskManager(message.TaskManager), protocol.Eviction{Epoch: l.tenure.Fence.Epoch, Runs: ended})
		}
	case protocol.Farewell:
		l.turn.Info("a taskmanager has left", machine.Attr("taskmanager", message.TaskManager))
		l.tellSlots(slots.Departed{TaskManager: message.TaskManager})
	}
}

// answerBriefly replaces an answer that is too large for the bus. An autoscaler needs only the totals of the advice.
func (l *leader) answerBriefly(refused machine.Oversized) {
	switch answer := refused.Message.(type) {
	case protocol.Advice:
		if len(answer.Jobs) > 0 {
			answer.Jobs = nil
			l.turn.Send(refused.To, answer)
		}
	case protocol.Cluster, protocol.Activity:
		l.turn.Send(refused.To, protocol.Verdict{Outcome: protocol.Unavailable, Reason: fmt.Sprintf(
			"the answer takes %d bytes, and a NATS message holds %d; raise the NATS server's max_payload", refused.Size, refused.Limit)})
	}
}

func (l *leader) advice() protocol.Advice {
	return l.monitor.Advise(l.turn.Now, l.slots.Cluster(), l.jobs.Runs())
}

func (l *leader) tellSlots(event slots.Event) {
	for _, effect := range l.slots.Step(l.turn.Now, event) {
		switch effect := effect.(type) {
		case slots.Grant:
			l.jobs.Grant(effect.Job, effect.Slots, effect.Coverage, effect.Upgrade)
		case slots.Joined:
			l.turn.Info("a taskmanager has joined", machine.Attr("taskmanager", effect.TaskManager), slog.Int("slots", effect.Slots))
		case slots.TimedOut:
			l.turn.Warn("a taskmanager has timed out", machine.Attr("taskmanager", effect.TaskManager))
		case slots.Wake:
			l.turn.WakeAt(effect.At)
		}
	}
}

// Added implements jobs.Listener.
func (l *leader) Added(job protocol.JobID) { l.tellSlots(slots.JobAdded{Job: job}) }

// Ended implements jobs.Listener.
func (l *leader) Ended(job protocol.JobID) { l.tellSlots(slots.JobRemoved{Job: job}) }
