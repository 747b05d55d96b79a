// Package jobs is the leading dispatcher's care of jobs: it stores them, places
// each on a jobmaster, records how they end, and cleans up. It does no I/O.
//
// Everything is stored before anyone is told. A job's end has a fixed order:
// result, then files, then the clean mark, so a new leader can finish any of it.
package jobs

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher/internal/artifacts"
)

// Store is what a dispatcher needs of the store.
type Store interface {
	store.Leases
	store.JobWriter
	Job(ctx context.Context, job protocol.JobID) (store.Job, error)
	OpenJobs(ctx context.Context) ([]store.OpenJob, error)
	ExpiredJobs(ctx context.Context, before time.Time, limit int) ([]store.Job, error)
	Operation(ctx context.Context, job protocol.JobID, trigger protocol.TriggerID) (store.Operation, error)
}

// Env is what a dispatcher's calls act on.
type Env struct {
	Store
	OpenFolder   func(location string) blob.Folder
	ResolveLinks func(path string) string
	// Artifacts may be nil, which refuses the jobs that have any.
	Artifacts *artifacts.Keeper
}

// Listener hears of jobs coming and going.
type Listener interface {
	Added(job protocol.JobID)
	// Ended follows the storing of the result, and Cleaned the removal of the leftovers.
	Ended(job protocol.JobID)
	Cleaned(job protocol.JobID, result protocol.Result)
}

// Registry holds the jobs that have not ended.
type Registry struct {
	timeout  time.Duration
	turn     *machine.Turn
	tenure   *lease.Tenure[Env]
	listener Listener

	jobs    map[protocol.JobID]*job
	masters map[protocol.JobMasterID]*master
	// admitting holds, for each submission that is being stored, those who wait for its answer.
	admitting map[protocol.Run][]func(Submission)
	// version counts the changes of all assignments.
	version     int64
	heartbeatAt time.Time
	expireAt    time.Time
	expiring    bool
}

type job struct {
	assignment protocol.Assignment
	// grantedIn is the stamp of the first assignment that carried the present grant.
	grantedIn protocol.Stamp
	// heard is the stamp of the newest demand.
	heard protocol.Stamp
	// ending says that the result is being stored.
	ending bool
	// originDir holds the state that the job was submitted from, if any.
	originDir string
	// requirementsAsked is the highest version of the requirements that may have been stored.
	requirementsAsked int64

	// operations lists those with no stored completion, oldest first. completing says that one is being stored.
	operations []protocol.Operation
	completing bool
	// completed keeps the slow answer to a repeated request from queueing its operation again.
	completed []protocol.TriggerID
}

// New returns a registry with no jobs.
func New(heartbeatTimeout time.Duration, turn *machine.Turn, tenure *lease.Tenure[Env], listener Listener) *Registry {
	return &Registry{
		timeout: heartbeatTimeout, turn: turn, tenure: tenure, listener: listener,
		jobs: map[protocol.JobID]*job{}, masters: map[protocol.JobMasterID]*master{},
		admitting: map[protocol.Run][]func(Submission){},
	}
}

// Recover takes over from earlier leaders. It returns the jobs that have not ended, and does not report them as added.
func (r *Registry) Recover(open []store.OpenJob) (running []protocol.JobID) {
	for _, stored := range open {
		if stored.Result != nil {
			r.cleanUp(stored.Run.Job)
			continue
		}
		// A job stays with the holder of its lease, which is presumed alive until it times out.
		holder := protocol.JobMasterID(stored.Holder)
		if holder != "" {
			r.master(holder).load++
		}
		r.add(stored)
		running = append(running, stored.Run.Job)
	}
	r.placeAll() // The holders are known from here on, so their greetings place nothing.
	return running
}

func (r *Registry) add(stored store.OpenJob) *job {
	j := &job{
		assignment: protocol.Assignment{
			Run: stored.Run, JobMaster: protocol.JobMasterID(stored.Holder), Cancel: stored.CancelRequested, Requirements: stored.Requirements,
		},
		requirementsAsked: stored.Requirements.Version, operations: stored.Operations,
	}
	if stored.Origin != nil {
		j.originDir = stored.Origin.Dir
	}
	j.offerOperation()
	r.restamp(j)
	r.jobs[stored.Run.Job] = j
	return j
}

// Running reports whether a run has been accepted and has not ended.
func (r *Registry) Running(run protocol.Run) bool {
	j := r.jobs[run.Job]
	return j != nil && j.assignment.Run == run
}

// Runs lists those that have not ended, by job id.
func (r *Registry) Runs() (runs []protocol.Run) {
	for _, id := range r.ids() {
		runs = append(runs, r.jobs[id].assignment.Run)
	}
	return runs
}

// Grant passes the slot manager's decision on to the job.
func (r *Registry) Grant(id protocol.JobID, slots []protocol.Slot, coverage, upgrade protocol.Coverage) {
	j := r.jobs[id]
	j.assignment.Granted, j.assignment.Slots = true, slots
	j.assignment.Coverage, j.assignment.Upgrade = coverage, upgrade
	r.announce(j)
	j.grantedIn = j.assignment.Stamp
}

// Hear takes a job's demand. It reports whether the demand is news for the slot
// manager, and whether it was made knowing the job's newest grant.
func (r *Registry) Hear(demand protocol.Demand) (news, current bool) {
	if !r.Running(demand.Run) {
		r.announce(&job{assignment: protocol.Assignment{Run: demand.Run}})
		return false, false
	}
	j := r.jobs[demand.Run.Job]
	if !j.heard.Before(demand.Stamp) {
		return false, false
	}
	j.heard = demand.Stamp
	// A stop's completion is stored before the result that it caused.
	completing := demand.Completion != nil && r.complete(j, *demand.Completion)
	if demand.Result != nil {
		if !completing {
			r.end(j, *demand.Result)
		}
		return false, false
	}
	return true, !demand.Seen.Before(j.grantedIn)
}

// Tick repeats the assignments, and moves the jobs of dead jobmasters.
func (r *Registry) Tick() {
	r.expireMasters()
	if r.turn.Every(&r.heartbeatAt, protocol.HeartbeatInterval) {
		for _, id := range r.ids() {
			r.turn.Send(protocol.ToJobMasters, r.jobs[id].assignment)
		}
	}
}

func (r *Registry) ids() []protocol.JobID { return slices.Sorted(maps.Keys(r.jobs)) }

func (r *Registry) restamp(j *job) {
	r.version++
	j.assignment.Stamp = protocol.Stamp{Epoch: r.tenure.Fence.Epoch, Version: r.version}
}

// announce sends an assignment that has changed.
func (r *Registry) announce(j *job) {
	r.restamp(j)
	r.turn.Send(protocol.ToJobMasters, j.assignment)
}
