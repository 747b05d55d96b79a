// Package store defines what the masters keep, and the contract of keeping it.
//
// Every write names a [Fence] and has one of three outcomes: nil (stored),
// [ErrFenced] (not stored, and never will be), or any other error (unknown: it
// may have landed, or land later). So each write is idempotent, and an older one
// never undoes a newer.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// FormatVersion is the version of the JSON documents in the store's rows.
const FormatVersion = 1

// KeptOperations is how many of a job's completed operations can always be looked up.
const KeptOperations = 100

// The errors that callers tell apart.
var (
	ErrFenced   = errors.New("the lease has a newer holder")
	ErrHeld     = errors.New("the lease is held by another process")
	ErrNotFound = errors.New("no such job")
	// ErrUnreadable marks a row that is damaged or was written by a newer release.
	ErrUnreadable = errors.New("a stored record cannot be read")
)

// Lease names something that one process holds at a time.
type Lease string

// DispatcherLease is held by the leading dispatcher.
const DispatcherLease Lease = "dispatcher"

// JobLease is held by the jobmaster that runs a job.
func JobLease(job protocol.JobID) Lease { return Lease("job/" + job) }

// Fence is the proof of holding a lease. It is good until the lease is acquired
// again or deleted, even past its expiry or release.
type Fence struct {
	Lease Lease
	Epoch protocol.Epoch
}

// Store is the whole contract. Each service declares the part that it uses.
type Store interface {
	Leases
	JobWriter
	ScheduleWriter
	Reader
	// Ping reports whether the store can be reached.
	Ping(ctx context.Context) error
}

// Leases are timed by the store's clock.
type Leases interface {
	// AcquireLease takes a lease that is free, expired or already this holder's, and
	// returns a higher epoch than any before; otherwise ErrHeld. A lease's first
	// epoch is the clock in milliseconds, so it also exceeds those of an earlier store.
	AcquireLease(ctx context.Context, lease Lease, holder string, ttl time.Duration) (protocol.Epoch, error)
	// RenewLeases extends those that have been neither released nor acquired again, and returns them.
	RenewLeases(ctx context.Context, fences []Fence, ttl time.Duration) ([]Fence, error)
	// ReleaseLease frees a lease at once. With a stale fence it does nothing.
	ReleaseLease(ctx context.Context, fence Fence) error
}

// JobWriter is the dispatcher's part. Writes about an unknown job return ErrNotFound.
type JobWriter interface {
	// InsertJob stores a job unless its id is taken, and returns the job that has the id now.
	InsertJob(ctx context.Context, fence Fence, job Job) (Job, error)
	RequestCancel(ctx context.Context, fence Fence, job protocol.JobID) error
	// RecordResult keeps the first result that a job is given.
	RecordResult(ctx context.Context, fence Fence, job protocol.JobID, result protocol.Result) error
	// MarkClean notes that an ended job needs no more work, and deletes its lease.
	// Unless checkpointsKept, its checkpoints read as discarded from then on.
	MarkClean(ctx context.Context, fence Fence, job protocol.JobID, checkpointsKept bool) error
	// DeleteJob forgets a clean run, with all its rows. It does nothing to any other run of that id, and
	// succeeds if there is nothing to delete.
	DeleteJob(ctx context.Context, fence Fence, run protocol.Run) error

	// SetRequirements does nothing unless the version is higher than the stored one.
	SetRequirements(ctx context.Context, fence Fence, job protocol.JobID, requirements protocol.Requirements) error
	// InsertOperation stores an operation unless its trigger is taken, and returns the one that has the trigger now.
	InsertOperation(ctx context.Context, fence Fence, job protocol.JobID, operation protocol.Operation) (Operation, error)
	// CompleteOperation keeps the first completion that an operation is given, and does nothing for an unknown
	// trigger. With that first one, and atomically, a non-nil upgrade replaces the job's name and graph and empties
	// the chains of its requirements, whose version stays. It may forget all but the newest KeptOperations completed ones.
	CompleteOperation(ctx context.Context, fence Fence, job protocol.JobID, completion protocol.Completion, upgrade *Upgrade) error
}

// ScheduleWriter is the jobmaster's part. Writes about an unknown job return ErrNotFound.
type ScheduleWriter interface {
	// SaveSchedule replaces the job's schedule and history, unless the stored
	// schedule has the same or a higher version; that too counts as stored.
	SaveSchedule(ctx context.Context, fence Fence, job protocol.JobID, schedule Schedule, history History) error
	// PutCheckpoint adds a checkpoint, or replaces one that is in progress. It leaves any other as it is.
	PutCheckpoint(ctx context.Context, fence Fence, job protocol.JobID, checkpoint Checkpoint) error
	// PruneCheckpoints marks the completed checkpoints below retainFrom as discarded,
	// then deletes every row below forgetBelow that is not a retained, completed one.
	PruneCheckpoints(ctx context.Context, fence Fence, job protocol.JobID, retainFrom, forgetBelow protocol.CheckpointID) error
}

// Reader is the unfenced part. Reads of an unknown job return ErrNotFound.
type Reader interface {
	Job(ctx context.Context, job protocol.JobID) (Job, error)
	// OpenJobs lists the jobs that are not clean, oldest first.
	OpenJobs(ctx context.Context) ([]OpenJob, error)
	// JobSummaries lists every job, newest first. One unreadable schedule does not fail the list.
	JobSummaries(ctx context.Context) ([]JobSummary, error)
	// ExpiredJobs lists up to limit clean jobs that ended before a time, those that ended first coming first. It leaves out their Graph.
	ExpiredJobs(ctx context.Context, before time.Time, limit int) ([]Job, error)
	// Operation returns ErrNotFound for an unknown trigger too.
	Operation(ctx context.Context, job protocol.JobID, trigger protocol.TriggerID) (Operation, error)
	// Schedule returns zero values for a job that no jobmaster has saved yet.
	Schedule(ctx context.Context, job protocol.JobID) (Schedule, History, error)
	// Checkpoints lists a job's checkpoints, newest first.
	Checkpoints(ctx context.Context, job protocol.JobID) ([]Checkpoint, error)
}
