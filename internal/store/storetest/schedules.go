package storetest

import (
	"errors"

	"github.com/neap-stream/neap/internal/store"
)

var scheduleRules = []rule{
	{"a schedule is zero until it is saved", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.wantSchedule(job, store.Schedule{}, store.History{})
		f.save(job, 0)
		f.wantSchedule(job, sampleSchedule(0), sampleHistory(0))
	}},
	{"a higher version replaces the whole schedule and history", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.save(job, 1)
		bare := store.Schedule{Version: 2, State: store.WaitingForResources}
		f.ok(f.store.SaveSchedule(f.Context(), job.jobmaster, job.id, bare, store.History{}))
		f.wantSchedule(job, bare, store.History{})
	}},
	{"the same or a lower version counts as stored and changes nothing", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.save(job, 5)
		job.jobmaster = f.succeed(job.jobmaster, "jobmaster")
		for _, version := range []int64{5, 4} {
			f.ok(f.store.SaveSchedule(f.Context(), job.jobmaster, job.id, store.Schedule{Version: version}, store.History{}))
			f.wantSchedule(job, sampleSchedule(5), sampleHistory(5))
		}
	}},
	{"concurrent saves leave the highest version", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.ok(errors.Join(race(func(i int) error {
			version := int64(racers - i)
			return f.store.SaveSchedule(f.Context(), job.jobmaster, job.id, sampleSchedule(version), sampleHistory(version))
		})...))
		f.wantSchedule(job, sampleSchedule(racers), sampleHistory(racers))
	}},
}

func (f fixture) save(job running, version int64) {
	f.Helper()
	f.ok(f.store.SaveSchedule(f.Context(), job.jobmaster, job.id, sampleSchedule(version), sampleHistory(version)))
}

func (f fixture) wantSchedule(job running, wantSchedule store.Schedule, wantHistory store.History) {
	f.Helper()
	schedule, history := f.schedule(job.id)
	equal(f, "schedule", schedule, wantSchedule)
	equal(f, "history", history, wantHistory)
}
