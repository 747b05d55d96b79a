// Package protocol defines what the services say to each other over NATS.
//
// Messages state levels: each carries the sender's whole current picture and a
// version, goes out at once on change, and repeats with the heartbeat. A
// receiver keeps the newest, so loss, repetition and delay only cost time.
package protocol

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"time"
)

// Default timing of failure detection.
const (
	HeartbeatInterval = time.Second
	HeartbeatTimeout  = 5 * time.Second
)

type (
	// JobID is 32 hex digits.
	JobID string
	// TaskManagerID names one taskmanager process. A restart makes a new one.
	TaskManagerID string
	// PublicKey is what a taskmanager proves itself by to its peers. It is no secret, and lasts as long as the process.
	PublicKey string
	// JobMasterID names one jobmaster process.
	JobMasterID string
	// Epoch rises each time a lease is acquired.
	Epoch int64
	// DeploymentID counts a job's deployments from 1, across epochs.
	DeploymentID int64
	// CheckpointID counts a job's checkpoints from 1, across epochs and deployments.
	CheckpointID int64
)

// NewJobID returns a random job id.
func NewJobID() JobID { return JobID(RandomHex(16)) }

// NewRunToken returns a random token for a [Run].
func NewRunToken() string { return RandomHex(6) }

// RandomHex returns the given number of random bytes as hex digits.
func RandomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // documented never to fail
	return hex.EncodeToString(random)
}

// Run is one acceptance of a job. A job id can come back, for example to a
// cluster that keeps no database; its token then differs, so files and tasks of
// the two runs never mix.
type Run struct {
	Job   JobID  `json:"job"`
	Token string `json:"token"`
}

// Compare orders runs, so that decisions do not depend on map order.
func (r Run) Compare(other Run) int {
	return cmp.Or(cmp.Compare(r.Job, other.Job), cmp.Compare(r.Token, other.Token))
}

// Stamp orders the messages of a lease's successive holders.
type Stamp struct {
	Epoch   Epoch `json:"epoch"`
	Version int64 `json:"version"`
}

// Before reports whether s is older than other.
func (s Stamp) Before(other Stamp) bool {
	return s.Epoch < other.Epoch || (s.Epoch == other.Epoch && s.Version < other.Version)
}

// Slot is one unit of a taskmanager's capacity.
type Slot struct {
	TaskManager TaskManagerID `json:"taskManager"`
	Index       int           `json:"index"`
	// Address is where the taskmanager takes data connections.
	Address string    `json:"address"`
	Key     PublicKey `json:"key,omitempty"`
	// StateBudget is the taskmanager's, which all its slots share.
	StateBudget int64 `json:"stateBudget,omitempty"`
}

// Compare orders slots by index first, so that a prefix spreads over the taskmanagers.
func (s Slot) Compare(other Slot) int {
	return cmp.Or(cmp.Compare(s.Index, other.Index), cmp.Compare(s.TaskManager, other.TaskManager))
}

// JobStatus is a job's status, with Flink's names.
type JobStatus string

// The job statuses.
const (
	StatusInitializing JobStatus = "INITIALIZING"
	StatusCreated      JobStatus = "CREATED"
	StatusRunning      JobStatus = "RUNNING"
	StatusRestarting   JobStatus = "RESTARTING"
	StatusFailing      JobStatus = "FAILING"
	StatusCancelling   JobStatus = "CANCELLING"
	StatusFinished     JobStatus = "FINISHED"
	StatusCanceled     JobStatus = "CANCELED"
	StatusFailed       JobStatus = "FAILED"
	StatusSuspended    JobStatus = "SUSPENDED"
)

// Ended reports whether a job with this status will never run again.
func (s JobStatus) Ended() bool {
	return s == StatusFinished || s == StatusCanceled || s == StatusFailed
}

// Result is how a job ended.
type Result struct {
	Status  JobStatus `json:"status"`
	Failure string    `json:"failure,omitempty"`
	EndedAt time.Time `json:"endedAt"`
}
