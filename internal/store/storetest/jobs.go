package storetest

import (
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var jobRules = []rule{
	{"an empty store lists nothing", func(f fixture) {
		equal(f, "contents", f.contents(), contents{})
	}},
	{"a job is stored as given", func(f fixture) {
		ended := sampleJob(2)
		ended.CancelRequested, ended.Result, ended.Clean = true, new(sampleResult()), true
		ended.Origin, ended.Requirements = nil, protocol.Requirements{Version: 4}
		bare := store.Job{Run: protocol.Run{Job: jobID(3)}}
		for _, job := range []store.Job{sampleJob(1), ended, bare} {
			equal(f, "inserted", f.insert(f.lead(), job), job)
			equal(f, "read", f.job(job.Run.Job), job)
		}
	}},
	{"a taken id keeps its job", func(f fixture) {
		fence, first, second := f.lead(), sampleJob(1), sampleJob(2)
		second.Run.Job = first.Run.Job
		f.insert(fence, first)
		f.ok(f.store.RequestCancel(f.Context(), fence, first.Run.Job))
		want := first
		want.CancelRequested = true
		equal(f, "inserted under a taken id", f.insert(fence, second), want)
		equal(f, "inserted again", f.insert(fence, first), want)
		equal(f, "open jobs", f.openJobs(), []store.OpenJob{{Job: want}})
	}},
	{"concurrent insertions agree on one job", func(f fixture) {
		fence := f.lead()
		var answers [racers]store.Job
		f.ok(errors.Join(race(func(i int) (err error) {
			job := sampleJob(1)
			job.Run.Token = fmt.Sprint(i)
			answers[i], err = f.store.InsertJob(f.Context(), fence, job)
			return err
		})...))
		for _, answer := range answers {
			equal(f, "answer", answer, f.job(jobID(1)))
		}
	}},
	{"a job keeps its first result", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.ok(f.store.RecordResult(f.Context(), job.dispatcher, job.id, sampleResult()))
		f.ok(f.store.RecordResult(f.Context(), job.dispatcher, job.id, protocol.Result{Status: protocol.StatusFinished, EndedAt: at(51)}))
		equal(f, "result", f.job(job.id).Result, new(sampleResult()))
	}},
	{"writes can be repeated, and touch no other job", func(f fixture) {
		job := f.start(f.lead(), 1)
		other := f.start(job.dispatcher, 2)
		f.put(other, store.CheckpointCompleted, 1)
		f.all(f.writeAbout(f.Context(), job), nil)
		once := f.contents()
		job.jobmaster = f.acquire(job.jobmaster.Lease, "jobmaster", longTTL)
		f.all(f.writeAbout(f.Context(), job), nil)
		equal(f, "contents after repeating", f.contents(), once)

		want := sampleJob(1)
		want.CancelRequested, want.Result, want.Clean = true, new(sampleResult()), true
		want.Requirements = sampleRequirements(9)
		equal(f, "job", f.job(job.id), want)
		equal(f, "open jobs", f.openJobs(), []store.OpenJob{{Job: sampleJob(2), Holder: "jobmaster"}})
		f.wantSchedule(other, store.Schedule{}, store.History{})
		f.wantCheckpoints(other, "1 COMPLETED")
	}},
	{"cleaning a job deletes its lease", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.outwait() // The epoch of a deleted lease starts from the clock again.
		f.clean(job, true)
		equal(f, "renewed", f.renew(longTTL, job.jobmaster, job.dispatcher), []store.Fence{job.dispatcher})
		job.dispatcher = job.jobmaster
		f.refusesWrites(f.Context(), job, store.ErrFenced)
		f.succeed(job.jobmaster, "another")
		f.refusesWrites(f.Context(), job, store.ErrFenced)
	}},
	{"cleaning does not deadlock with a jobmaster's writes", func(f fixture) {
		dispatcher := f.lead()
		for n := range 10 {
			job := f.start(dispatcher, n)
			f.ok(f.store.RecordResult(f.Context(), dispatcher, job.id, sampleResult()))
			errs := race(func(i int) (err error) {
				switch i {
				case 1:
					return f.store.MarkClean(f.Context(), dispatcher, job.id, true)
				case 2:
					_, err = f.store.RenewLeases(f.Context(), []store.Fence{job.jobmaster, dispatcher}, longTTL)
					return err
				}
				if err = f.store.PruneCheckpoints(f.Context(), job.jobmaster, job.id, 1, 1); errors.Is(err, store.ErrFenced) {
					return nil
				}
				return err
			})
			f.ok(errors.Join(errs...))
		}
		equal(f, "open jobs", f.openJobs(), nil)
	}},
	{"jobs are listed by submission time, then by arrival", func(f fixture) {
		fence := f.lead()
		jobs := []store.Job{sampleJob(7), sampleJob(5), sampleJob(3), sampleJob(1)}
		for i, second := range []int{1, 2, 2, 3} {
			jobs[i].SubmittedAt = at(second)
		}
		for _, i := range []int{1, 3, 0, 2} {
			f.insert(fence, jobs[i])
		}
		var want contents
		for _, job := range jobs {
			want.Open = append(want.Open, store.OpenJob{Job: job})
			job.Graph = nil
			want.Summaries = append([]store.JobSummary{{Job: job}}, want.Summaries...)
		}
		equal(f, "open jobs", f.openJobs(), want.Open)
		equal(f, "summaries", f.summaries(), want.Summaries)
	}},
	{"a job is open until it is clean, and summarized after that too", func(f fixture) {
		job, want := f.start(f.lead(), 1), sampleJob(1)
		f.save(job, 1)
		f.ok(f.store.RecordResult(f.Context(), job.dispatcher, job.id, sampleResult()))
		want.Result = new(sampleResult())
		equal(f, "open jobs", f.openJobs(), []store.OpenJob{{Job: want, Holder: "jobmaster"}})

		f.clean(job, true)
		want.Clean, want.Graph = true, nil
		equal(f, "open jobs", f.openJobs(), nil)
		equal(f, "summaries", f.summaries(), []store.JobSummary{{Job: want, Schedule: sampleSchedule(1)}})
	}},
	{"an open job names only the holder of an unexpired lease", func(f fixture) {
		dispatcher := f.lead()
		f.start(dispatcher, 1)
		f.release(f.start(dispatcher, 2).jobmaster)
		f.acquire(f.start(dispatcher, 3).jobmaster.Lease, "jobmaster", shortTTL)
		f.insert(dispatcher, sampleJob(4))
		f.outwait()
		var holders []string
		for _, job := range f.openJobs() {
			holders = append(holders, job.Holder)
		}
		equal(f, "holders", holders, []string{"jobmaster", "", "", ""})
	}},
}

func (f fixture) clean(job running, checkpointsKept bool) {
	f.Helper()
	f.ok(f.store.RecordResult(f.Context(), job.dispatcher, job.id, sampleResult()))
	f.ok(f.store.MarkClean(f.Context(), job.dispatcher, job.id, checkpointsKept))
}
