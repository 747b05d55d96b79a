// Package storetest holds every implementation of [store.Store] to its contract.
package storetest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const (
	// A lease of shortTTL is one that the test waits out; one of longTTL outlasts it.
	shortTTL = 20 * time.Millisecond
	longTTL  = time.Hour
	patience = 30 * time.Second
	// racers is how many goroutines make a call at once.
	racers = 8
)

// Run tests the contract. Each subtest calls open once, for an empty store on the real clock.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for _, group := range [][]rule{leaseRules, identityRules, fenceRules, jobRules, requirementRules, operationRules, retentionRules, scheduleRules, checkpointRules, valueRules} {
		for _, rule := range group {
			t.Run(rule.name, func(t *testing.T) { rule.check(fixture{T: t, store: open(t)}) })
		}
	}
}

// rule is one sentence of the contract.
type rule struct {
	name  string
	check func(fixture)
}

// fixture is a store under test. Its methods end the test at an unexpected error.
type fixture struct {
	*testing.T
	store store.Store
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("unexpected error: %v", err)
	}
}

func (f fixture) fails(what string, err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("%s: got error %v, want %v", what, err, want)
	}
}

func equal[V any](f fixture, what string, got, want V) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (f fixture) eventually(what string, condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}

// at returns a fixed time, in the whole microseconds that every store keeps.
func at(second int) time.Time {
	return time.Date(2026, time.March, 1, 12, 0, second, 123456000, time.UTC)
}

func jobID(n int) protocol.JobID { return protocol.JobID(fmt.Sprintf("%032x", n)) }

func (f fixture) tryAcquire(lease store.Lease, holder string, ttl time.Duration) (store.Fence, error) {
	epoch, err := f.store.AcquireLease(f.Context(), lease, holder, ttl)
	return store.Fence{Lease: lease, Epoch: epoch}, err
}

func (f fixture) acquire(lease store.Lease, holder string, ttl time.Duration) store.Fence {
	f.Helper()
	fence, err := f.tryAcquire(lease, holder, ttl)
	f.ok(err)
	return fence
}

func (f fixture) lead() store.Fence {
	f.Helper()
	return f.acquire(store.DispatcherLease, "dispatcher", longTTL)
}

// outwait returns once the store's clock has passed the end of every lease of shortTTL so far.
func (f fixture) outwait() {
	f.Helper()
	timer := store.JobLease(protocol.NewJobID())
	f.acquire(timer, "first", shortTTL)
	f.eventually("a short lease expires", func() bool {
		_, err := f.tryAcquire(timer, "second", longTTL)
		if err != nil {
			f.fails("acquiring before the expiry", err, store.ErrHeld)
		}
		return err == nil
	})
}

func (f fixture) insert(fence store.Fence, job store.Job) store.Job {
	f.Helper()
	stored, err := f.store.InsertJob(f.Context(), fence, job)
	f.ok(err)
	return stored
}

// running is a stored job with the fences of its two masters.
type running struct {
	id                    protocol.JobID
	dispatcher, jobmaster store.Fence
}

func (f fixture) start(dispatcher store.Fence, n int) running {
	f.Helper()
	id := f.insert(dispatcher, sampleJob(n)).Run.Job
	return running{id: id, dispatcher: dispatcher, jobmaster: f.acquire(store.JobLease(id), "jobmaster", longTTL)}
}

func (f fixture) job(id protocol.JobID) store.Job {
	f.Helper()
	job, err := f.store.Job(f.Context(), id)
	f.ok(err)
	return job
}

func (f fixture) openJobs() []store.OpenJob {
	f.Helper()
	jobs, err := f.store.OpenJobs(f.Context())
	f.ok(err)
	return jobs
}

func (f fixture) summaries() []store.JobSummary {
	f.Helper()
	summaries, err := f.store.JobSummaries(f.Context())
	f.ok(err)
	return summaries
}

func (f fixture) schedule(id protocol.JobID) (store.Schedule, store.History) {
	f.Helper()
	schedule, history, err := f.store.Schedule(f.Context(), id)
	f.ok(err)
	return schedule, history
}

func (f fixture) checkpoints(id protocol.JobID) []store.Checkpoint {
	f.Helper()
	checkpoints, err := f.store.Checkpoints(f.Context(), id)
	f.ok(err)
	return checkpoints
}

// contents is everything that can be read about the jobs.
type contents struct {
	Open        []store.OpenJob
	Summaries   []store.JobSummary
	Histories   []store.History
	Checkpoints [][]store.Checkpoint
}

func (f fixture) contents() contents {
	f.Helper()
	all := contents{Open: f.openJobs(), Summaries: f.summaries()}
	for _, summary := range all.Summaries {
		_, history := f.schedule(summary.Run.Job)
		all.Histories = append(all.Histories, history)
		all.Checkpoints = append(all.Checkpoints, f.checkpoints(summary.Run.Job))
	}
	return all
}
