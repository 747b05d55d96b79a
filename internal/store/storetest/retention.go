package storetest

import (
	"errors"

	"github.com/neap-stream/neap/internal/store"
)

var retentionRules = []rule{
	{"expired jobs are the clean ones that ended before a time, in the order of their ends", func(f fixture) {
		fence := f.lead()
		f.insert(fence, sampleJob(9))
		var jobs []store.Job
		for n, second := range []int{30, 20, 40, 10} {
			job := sampleJob(n)
			job.Result, job.Clean = new(sampleResult()), second != 10
			job.Result.EndedAt = at(second)
			f.insert(fence, job)
			job.Graph = nil
			jobs = append(jobs, job)
		}
		for limit, want := range map[int][]store.Job{-1: nil, 0: nil, 1: {jobs[1]}, 9: {jobs[1], jobs[0]}} {
			expired, err := f.store.ExpiredJobs(f.Context(), at(40), limit)
			f.ok(err)
			equal(f, "expired jobs", expired, want)
		}
	}},
	{"deleting a job removes all its rows and a leftover lease, and frees its id", func(f fixture) {
		job := f.start(f.lead(), 1)
		other := f.start(job.dispatcher, 2)
		before := f.openJobs()
		f.all(f.writeAbout(f.Context(), job), nil)
		leftover := f.acquire(job.jobmaster.Lease, "late", longTTL)
		for range 2 {
			f.ok(f.store.DeleteJob(f.Context(), job.dispatcher, sampleJob(1).Run))
		}
		f.all(f.readAbout(f.Context(), job.id), store.ErrNotFound)
		equal(f, "number of jobs", len(f.summaries()), 1)
		equal(f, "renewed", f.renew(longTTL, leftover, other.jobmaster), []store.Fence{other.jobmaster})

		job = f.start(job.dispatcher, 1)
		equal(f, "open jobs", f.openJobs(), before)
		f.wantSchedule(job, store.Schedule{}, store.History{})
		_, err := f.store.Operation(f.Context(), job.id, trigger(9))
		f.fails("an operation of the deleted run", err, store.ErrNotFound)
		f.put(job, store.CheckpointCompleted, 1)
		f.wantCheckpoints(job, "1 COMPLETED")
	}},
	{"deleting spares a job that is not clean, another run, and any job if the fence is stale", func(f fixture) {
		ended := f.start(f.lead(), 1)
		f.ok(f.store.RecordResult(f.Context(), ended.dispatcher, ended.id, sampleResult()))
		clean, otherRun := f.start(ended.dispatcher, 2), sampleJob(2).Run
		otherRun.Token = "earlier"
		f.clean(clean, true)
		leases := []store.Fence{ended.jobmaster, f.acquire(clean.jobmaster.Lease, "late", longTTL)}
		before, current := f.contents(), f.lead()

		f.ok(f.store.DeleteJob(f.Context(), current, sampleJob(1).Run))
		f.ok(f.store.DeleteJob(f.Context(), current, otherRun))
		f.fails("DeleteJob", f.store.DeleteJob(f.Context(), clean.dispatcher, sampleJob(2).Run), store.ErrFenced)
		f.fails("DeleteJob of no job", f.store.DeleteJob(f.Context(), clean.dispatcher, sampleJob(3).Run), store.ErrFenced)
		equal(f, "contents", f.contents(), before)
		equal(f, "number of leases renewed", len(f.renew(longTTL, leases...)), len(leases))
	}},
	{"deleting does not deadlock with late writes", func(f fixture) {
		dispatcher := f.lead()
		for n := range 10 {
			job := f.start(dispatcher, n)
			f.request(job, sampleOperation(1))
			f.clean(job, true)
			late := f.acquire(job.jobmaster.Lease, "late", longTTL)
			f.ok(errors.Join(race(func(i int) (err error) {
				switch i % 4 {
				case 0:
					return f.store.DeleteJob(f.Context(), dispatcher, sampleJob(n).Run)
				case 1:
					err = f.store.CompleteOperation(f.Context(), dispatcher, job.id, sampleCompletion(1), sampleUpgrade("new"))
				case 2:
					_, err = f.store.InsertOperation(f.Context(), dispatcher, job.id, sampleOperation(2))
				default:
					err = f.store.PruneCheckpoints(f.Context(), late, job.id, 1, 1)
				}
				if errors.Is(err, store.ErrFenced) || errors.Is(err, store.ErrNotFound) {
					return nil
				}
				return err
			})...))
		}
		equal(f, "contents", f.contents(), contents{})
	}},
}
