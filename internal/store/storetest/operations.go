package storetest

import (
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var requirementRules = []rule{
	{"only a higher version replaces the requirements", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.require(job, sampleRequirements(3))
		f.require(job, sampleRequirements(2))
		f.require(job, protocol.Requirements{Version: 3})
		equal(f, "requirements", f.job(job.id).Requirements, sampleRequirements(3))
		f.require(job, protocol.Requirements{Version: 4})
		equal(f, "emptied requirements", f.job(job.id).Requirements, protocol.Requirements{Version: 4})
	}},
	{"only the store sets a job's damage", func(f fixture) {
		job := sampleJob(1)
		job.Damage = "claimed by the caller"
		equal(f, "inserted", f.insert(f.lead(), job), sampleJob(1))
	}},
}

var operationRules = []rule{
	{"a taken trigger keeps its operation and its first completion", func(f fixture) {
		job, rival := f.start(f.lead(), 1), protocol.Operation{Trigger: trigger(1), Kind: protocol.StopJob}
		want := store.Operation{Operation: sampleOperation(1)}
		equal(f, "inserted", f.request(job, sampleOperation(1)), want)
		equal(f, "inserted under a taken trigger", f.request(job, rival), want)

		f.complete(job, sampleCompletion(1), nil)
		f.complete(job, protocol.Completion{Trigger: trigger(1), Failure: "too late"}, sampleUpgrade("late"))
		want.Completion = new(sampleCompletion(1))
		equal(f, "read", f.operation(job.id, 1), want)
		equal(f, "inserted after its end", f.request(job, rival), want)
		equal(f, "job", f.job(job.id), sampleJob(1))
	}},
	{"an unknown trigger is not found, and completing it does nothing", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.request(f.start(job.dispatcher, 2), sampleOperation(1))
		before := f.contents()
		f.complete(job, sampleCompletion(1), sampleUpgrade("new"))
		_, err := f.store.Operation(f.Context(), job.id, trigger(1))
		f.fails("Operation", err, store.ErrNotFound)
		equal(f, "contents", f.contents(), before)
	}},
	{"an open job lists its own pending operations, oldest first", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.request(f.start(job.dispatcher, 2), sampleOperation(4))
		for _, n := range []int{3, 4, 1, 2, 3} {
			f.request(job, sampleOperation(n))
		}
		f.complete(job, sampleCompletion(4), nil)
		open := f.openJobs()
		equal(f, "operations", open[0].Operations, []protocol.Operation{sampleOperation(3), sampleOperation(1), sampleOperation(2)})
		equal(f, "the other job's operations", open[1].Operations, []protocol.Operation{sampleOperation(4)})
	}},
	{"an upgrade replaces the name and graph, and empties the requirements, once", func(f fixture) {
		job, upgrade := f.start(f.lead(), 1), sampleUpgrade("new")
		other := f.start(job.dispatcher, 2)
		f.require(job, sampleRequirements(3))
		f.request(job, sampleOperation(1))
		f.complete(job, sampleCompletion(1), upgrade)
		clear(upgrade.Graph)
		f.require(job, sampleRequirements(3)) // A late repeat does not bring the chains back.
		want := sampleJob(1)
		want.Name, want.Graph, want.Requirements = "new", sampleUpgrade("new").Graph, protocol.Requirements{Version: 3}
		equal(f, "upgraded job", f.job(job.id), want)
		equal(f, "other job", f.job(other.id), sampleJob(2))

		want.Requirements = sampleRequirements(4)
		f.require(job, want.Requirements)
		f.complete(job, sampleCompletion(1), sampleUpgrade("new"))
		equal(f, "job after a repeat", f.job(job.id), want)
	}},
	{"concurrent calls agree on one operation, one completion and its upgrade", func(f fixture) {
		job := f.start(f.lead(), 1)
		var answers [racers]store.Operation
		f.ok(errors.Join(race(func(i int) (err error) {
			name := fmt.Sprint(i)
			answers[i], err = f.store.InsertOperation(f.Context(), job.dispatcher, job.id, protocol.Operation{Trigger: trigger(1), Directory: name})
			completion := protocol.Completion{Trigger: trigger(1), Savepoint: name}
			return errors.Join(err, f.store.CompleteOperation(f.Context(), job.dispatcher, job.id, completion, sampleUpgrade(name)))
		})...))
		stored := f.operation(job.id, 1)
		for _, answer := range answers {
			equal(f, "answer", answer.Operation, stored.Operation)
		}
		equal(f, "name", f.job(job.id).Name, stored.Completion.Savepoint)
	}},
	{"pending operations and the newest completed ones are kept", func(f fixture) {
		const newest = store.KeptOperations + 5
		job := f.start(f.lead(), 1)
		f.request(job, sampleOperation(0))
		for n := 1; n <= newest; n++ {
			f.request(job, sampleOperation(n))
			f.complete(job, sampleCompletion(n), nil)
		}
		equal(f, "pending", f.openJobs()[0].Operations, []protocol.Operation{sampleOperation(0)})
		f.complete(job, sampleCompletion(0), nil)
		equal(f, "last to complete", f.operation(job.id, 0).Completion, new(sampleCompletion(0)))
		for n := newest; n > newest-store.KeptOperations; n-- {
			equal(f, "completion", f.operation(job.id, n).Completion, new(sampleCompletion(n)))
		}
	}},
	{"a stale fence neither completes nor upgrades", func(f fixture) {
		stale := f.start(f.lead(), 1)
		f.request(stale, sampleOperation(1))
		f.lead()
		before := f.contents()
		err := f.store.CompleteOperation(f.Context(), stale.dispatcher, stale.id, sampleCompletion(1), sampleUpgrade("new"))
		f.fails("CompleteOperation", err, store.ErrFenced)
		_, err = f.store.InsertOperation(f.Context(), stale.dispatcher, stale.id, sampleOperation(1))
		f.fails("InsertOperation of a taken trigger", err, store.ErrFenced)
		_, err = f.store.InsertOperation(f.Context(), stale.dispatcher, stale.id, sampleOperation(2))
		f.fails("InsertOperation", err, store.ErrFenced)
		equal(f, "contents", f.contents(), before)
	}},
}

func (f fixture) require(job running, requirements protocol.Requirements) {
	f.Helper()
	f.ok(f.store.SetRequirements(f.Context(), job.dispatcher, job.id, requirements))
}

func (f fixture) request(job running, operation protocol.Operation) store.Operation {
	f.Helper()
	stored, err := f.store.InsertOperation(f.Context(), job.dispatcher, job.id, operation)
	f.ok(err)
	return stored
}

func (f fixture) complete(job running, completion protocol.Completion, upgrade *store.Upgrade) {
	f.Helper()
	f.ok(f.store.CompleteOperation(f.Context(), job.dispatcher, job.id, completion, upgrade))
}

func (f fixture) operation(job protocol.JobID, n int) store.Operation {
	f.Helper()
	operation, err := f.store.Operation(f.Context(), job, trigger(n))
	f.ok(err)
	return operation
}
