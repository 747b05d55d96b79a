package storetest

import (
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// awkward has a NUL, invalid UTF-8, a lone surrogate, and text that looks like an escape.
const awkward = "before \x00 \xff\xc3 \xed\xa0\x80 \\u0000 ' after"

var valueRules = []rule{
	{"any text can be written, and its readable part comes back", func(f fixture) {
		fence, job := f.acquire(lease, awkward, longTTL), sampleJob(1)
		id := job.Run.Job
		job.Name, job.CheckpointDir, job.Graph = awkward, awkward, []byte(awkward)
		job.Origin.Dir = awkward
		f.insert(fence, job)
		f.request(running{id: id, dispatcher: fence}, protocol.Operation{Trigger: trigger(1), Directory: awkward, Graph: []byte("\"\xff\"")})
		f.complete(running{id: id, dispatcher: fence}, protocol.Completion{Trigger: trigger(1), Failure: awkward}, &store.Upgrade{Name: awkward, Graph: job.Graph})
		operation := f.operation(id, 1)
		f.ok(f.store.RecordResult(f.Context(), fence, id, protocol.Result{Status: protocol.StatusFailed, Failure: awkward}))
		fence = f.acquire(store.JobLease(id), awkward, longTTL)
		f.ok(f.store.SaveSchedule(f.Context(), fence, id, store.Schedule{Failure: awkward},
			store.History{Exceptions: []store.Exception{{Failure: protocol.Failure{Message: awkward}}}}))
		f.ok(f.store.PutCheckpoint(f.Context(), fence, id, store.Checkpoint{ID: 1, Status: failed, Failure: awkward}))

		all := f.contents()
		open := all.Open[0]
		equal(f, "graph", open.Graph, []byte(awkward))
		for _, text := range []string{
			open.Name, open.CheckpointDir, open.Holder, open.Result.Failure, open.Origin.Dir, operation.Directory, operation.Completion.Failure,
			all.Summaries[0].Schedule.Failure, all.Histories[0].Exceptions[0].Message, all.Checkpoints[0][0].Failure,
		} {
			if !strings.HasPrefix(text, "before ") || !strings.HasSuffix(text, ` \u0000 ' after`) {
				f.Errorf("%q came back as %q", awkward, text)
			}
		}
		f.all(f.readAbout(f.Context(), awkward), store.ErrNotFound)
	}},
	{"the store shares no memory with its callers", func(f fixture) {
		fence, job := f.lead(), sampleJob(1)
		job.Result = new(sampleResult())
		id, schedule, history, checkpoint := job.Run.Job, sampleSchedule(1), sampleHistory(1), sampleCheckpoint(1, completed)
		inserted := f.insert(fence, job)
		fence = f.acquire(store.JobLease(id), "jobmaster", longTTL)
		f.ok(f.store.SaveSchedule(f.Context(), fence, id, schedule, history))
		f.ok(f.store.PutCheckpoint(f.Context(), fence, id, checkpoint))

		read := f.contents()
		readSchedule, readHistory := f.schedule(id)
		for _, job := range []store.Job{job, inserted, f.job(id), read.Open[0].Job, read.Summaries[0].Job} {
			clear(job.Graph)
			clear(job.Origin.Manifest.Parts[0].Files)
			clear(job.Requirements.Chains)
			job.Result.Failure = "changed"
		}
		for _, schedule := range []store.Schedule{schedule, readSchedule, read.Summaries[0].Schedule} {
			clear(schedule.Splits["cars"])
			clear(schedule.Layout.Chains[0].Slots)
		}
		clear(history.Rescales[0].After)
		clear(readHistory.Rescales[0].After)
		clear(checkpoint.Parts[0].Files)
		clear(read.Checkpoints[0][0].Parts[0].Files)

		want := sampleJob(1)
		want.Result = new(sampleResult())
		equal(f, "job", f.job(id), want)
		f.wantSchedule(running{id: id}, sampleSchedule(1), sampleHistory(1))
		equal(f, "checkpoints", f.checkpoints(id), []store.Checkpoint{sampleCheckpoint(1, completed)})
	}},
}
