package store

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// Job is an accepted submission.
type Job struct {
	Run  protocol.Run
	Name string
	// Graph is the stored form of a jobspec.Job with absolute paths, kept byte for byte.
	Graph []byte
	// CheckpointDir belongs to this run alone.
	CheckpointDir string
	SubmittedAt   time.Time

	// Origin is nil for a job that starts from nothing.
	Origin       *Origin
	Requirements protocol.Requirements
	// Damage says why Origin or Requirements cannot be read, which leaves them zero. The store sets it.
	Damage string

	CancelRequested bool
	// Result is nil until the job has ended, and Clean is false until its leftovers are gone.
	Result *protocol.Result
	Clean  bool
}

// Origin is the savepoint or checkpoint that a job restores until it has a checkpoint of its own.
type Origin struct {
	protocol.Inheritance
	Manifest protocol.Manifest `json:"manifest"`
}

// Operation is a stored request, and its end if it has come.
type Operation struct {
	protocol.Operation
	Completion *protocol.Completion
}

// Upgrade is what a successful upgrade changes in a job's row.
type Upgrade struct {
	Name  string
	Graph []byte
}

// OpenJob is a job that a new dispatcher must take care of.
type OpenJob struct {
	Job
	// Holder is the jobmaster that has an unexpired lease on the job, if any.
	Holder string
	// Operations lists the readable ones that have no completion, oldest first.
	Operations []protocol.Operation
}

// JobSummary is a job without its Graph, and with its schedule, which is zero if absent or unreadable.
type JobSummary struct {
	Job
	Schedule Schedule
}
