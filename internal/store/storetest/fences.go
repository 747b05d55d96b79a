package storetest

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

type outcome struct {
	call string
	err  error
}

// writeAbout makes every write that needs the job to exist.
func (f fixture) writeAbout(ctx context.Context, job running) []outcome {
	_, insertErr := f.store.InsertOperation(ctx, job.dispatcher, job.id, sampleOperation(9))
	return []outcome{
		{"InsertOperation", insertErr},
		{"CompleteOperation", f.store.CompleteOperation(ctx, job.dispatcher, job.id, sampleCompletion(9), nil)},
		{"SetRequirements", f.store.SetRequirements(ctx, job.dispatcher, job.id, sampleRequirements(9))},
		{"SaveSchedule", f.store.SaveSchedule(ctx, job.jobmaster, job.id, sampleSchedule(9), sampleHistory(9))},
		{"PutCheckpoint", f.store.PutCheckpoint(ctx, job.jobmaster, job.id, sampleCheckpoint(9, store.CheckpointCompleted))},
		{"PruneCheckpoints", f.store.PruneCheckpoints(ctx, job.jobmaster, job.id, 9, 9)},
		{"RequestCancel", f.store.RequestCancel(ctx, job.dispatcher, job.id)},
		{"RecordResult", f.store.RecordResult(ctx, job.dispatcher, job.id, sampleResult())},
		{"MarkClean", f.store.MarkClean(ctx, job.dispatcher, job.id, false)},
	}
}

// writeAll makes every fenced write.
func (f fixture) writeAll(ctx context.Context, job running) []outcome {
	_, err := f.store.InsertJob(ctx, job.dispatcher, sampleJob(99))
	return append(f.writeAbout(ctx, job), outcome{"InsertJob", err}, outcome{"DeleteJob", f.store.DeleteJob(ctx, job.dispatcher, sampleJob(1).Run)})
}

func (f fixture) readAbout(ctx context.Context, job protocol.JobID) []outcome {
	_, jobErr := f.store.Job(ctx, job)
	_, _, scheduleErr := f.store.Schedule(ctx, job)
	_, checkpointsErr := f.store.Checkpoints(ctx, job)
	_, operationErr := f.store.Operation(ctx, job, trigger(9))
	return []outcome{{"Job", jobErr}, {"Operation", operationErr}, {"Schedule", scheduleErr}, {"Checkpoints", checkpointsErr}}
}

// all checks that each call ended with the wanted error, which may be nil.
func (f fixture) all(outcomes []outcome, want error) {
	f.Helper()
	for _, outcome := range outcomes {
		f.fails(outcome.call, outcome.err, want)
	}
}

// refusesWrites checks that every write fails and leaves no trace.
func (f fixture) refusesWrites(ctx context.Context, job running, want error) {
	f.Helper()
	before := f.contents()
	f.all(f.writeAll(ctx, job), want)
	equal(f, "contents after refused writes", f.contents(), before)
}

var fenceRules = []rule{
	{"a fence is stale once its lease is acquired again", func(f fixture) {
		stale := f.start(f.lead(), 1)
		f.put(stale, store.CheckpointCompleted, 1)
		f.release(stale.jobmaster)
		current := running{id: stale.id, dispatcher: f.lead(), jobmaster: f.succeed(stale.jobmaster, "successor")}
		f.refusesWrites(f.Context(), stale, store.ErrFenced)
		_, err := f.store.InsertJob(f.Context(), stale.dispatcher, sampleJob(1))
		f.fails("InsertJob of a taken id", err, store.ErrFenced)
		f.all(f.writeAll(f.Context(), current), nil)
	}},
	{"a fence that was never given out is refused", func(f fixture) {
		job := f.start(f.lead(), 1)
		for _, fence := range []store.Fence{{}, {Lease: "unknown", Epoch: job.dispatcher.Epoch}, {Lease: lease, Epoch: job.dispatcher.Epoch + 1}} {
			f.refusesWrites(f.Context(), running{id: job.id, dispatcher: fence, jobmaster: fence}, store.ErrFenced)
		}
	}},
	{"a fence is good past its expiry", func(f fixture) {
		job := f.start(f.acquire(lease, "dispatcher", shortTTL), 1)
		job.jobmaster = f.acquire(job.jobmaster.Lease, "jobmaster", shortTTL)
		f.outwait()
		f.all(f.writeAll(f.Context(), job), nil)
	}},
	{"a fence is good past its release", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.release(job.dispatcher)
		f.release(job.jobmaster)
		f.all(f.writeAll(f.Context(), job), nil)
	}},
	{"no write lands after a takeover", func(f fixture) {
		job := f.start(f.lead(), 1)
		var (
			ids, stored atomic.Int64
			atTakeover  []store.Checkpoint
		)
		ctx, cancel := context.WithTimeout(f.Context(), patience)
		defer cancel()
		// The writes are bounded, since an unbroken stream of them may keep a takeover waiting.
		const takeoverAfter, writes = 20, 400
		errs := race(func(int) error {
			for id := ids.Add(1); id <= writes; id = ids.Add(1) {
				err := f.store.PutCheckpoint(ctx, job.jobmaster, job.id, sampleCheckpoint(protocol.CheckpointID(id), store.CheckpointInProgress))
				if errors.Is(err, store.ErrFenced) {
					return nil
				}
				if err == nil && stored.Add(1) == takeoverAfter {
					if _, err = f.tryAcquire(job.jobmaster.Lease, "jobmaster", longTTL); err == nil {
						atTakeover, err = f.store.Checkpoints(ctx, job.id)
					}
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		f.ok(errors.Join(errs...))
		equal(f, "checkpoints since the takeover", f.checkpoints(job.id), atTakeover)
		equal(f, "number of checkpoints", int64(len(atTakeover)), stored.Load())
	}},
	{"an unknown job is not found, unless the fence is stale", func(f fixture) {
		unknown := f.start(f.lead(), 1)
		unknown.id = jobID(2)
		bystander := f.acquire(store.JobLease(unknown.id), "early", longTTL)
		before := f.contents()
		f.all(f.writeAbout(f.Context(), unknown), store.ErrNotFound)
		f.all(f.readAbout(f.Context(), unknown.id), store.ErrNotFound)
		equal(f, "contents", f.contents(), before)
		equal(f, "renewed", f.renew(longTTL, bystander), []store.Fence{bystander})

		f.start(f.lead(), 1)
		f.all(f.writeAbout(f.Context(), unknown), store.ErrFenced)
	}},
	{"calls obey their context", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.ok(f.store.Ping(f.Context()))
		ctx, cancel := context.WithCancel(f.Context())
		cancel()
		f.refusesWrites(ctx, job, context.Canceled)
		f.all(f.readAbout(ctx, job.id), context.Canceled)

		_, acquireErr := f.store.AcquireLease(ctx, lease, "dispatcher", longTTL)
		_, renewErr := f.store.RenewLeases(ctx, []store.Fence{job.dispatcher}, longTTL)
		_, openErr := f.store.OpenJobs(ctx)
		_, summariesErr := f.store.JobSummaries(ctx)
		_, expiredErr := f.store.ExpiredJobs(ctx, at(0), 1)
		f.all([]outcome{
			{"AcquireLease", acquireErr}, {"RenewLeases", renewErr}, {"ReleaseLease", f.store.ReleaseLease(ctx, job.dispatcher)},
			{"OpenJobs", openErr}, {"JobSummaries", summariesErr}, {"ExpiredJobs", expiredErr}, {"Ping", f.store.Ping(ctx)},
		}, context.Canceled)
	}},
}
