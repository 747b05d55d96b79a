package protocol

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// TriggerID names one operation on a job. It is 32 hex digits.
type TriggerID string

// TriggerFor derives a trigger, for a caller that must be able to ask for the same operation again.
func TriggerFor(kind OperationKind, token string) TriggerID {
	sum := sha256.Sum256([]byte(string(kind) + token))
	return TriggerID(hex.EncodeToString(sum[:16]))
}

// OperationKind says what an [Operation] does.
type OperationKind string

// The kinds of operation. Each begins with a checkpoint, and all but the first export it as a savepoint.
const (
	TakeCheckpoint OperationKind = "checkpoint"
	TakeSavepoint  OperationKind = "savepoint"
	StopJob        OperationKind = "stop"
	UpgradeJob     OperationKind = "upgrade"
)

// Operation is a user's request that takes a while. A job does one at a time, oldest first.
type Operation struct {
	Trigger TriggerID     `json:"trigger"`
	Kind    OperationKind `json:"kind"`
	// Directory is where the savepoint's folder is made. The dispatcher fills in the default, and makes it absolute.
	Directory string `json:"directory,omitempty"`
	// Within lists the folders that Directory must stay in, unless it is the operator's. The dispatcher sets it.
	Within []string `json:"within,omitempty"`

	// Drain makes a stop end all input first. Cancel makes it end as CANCELED rather than FINISHED.
	Drain  bool `json:"drain,omitempty"`
	Cancel bool `json:"cancel,omitempty"`

	// Graph is the stored form of the job to upgrade to. DropState lists the vertices that start afresh.
	Graph     json.RawMessage `json:"graph,omitempty"`
	DropState []string        `json:"dropState,omitempty"`
	// AwaitSlots makes it wait, rather than fail, while the job lacks slots. The upgrade
	// that comes with a dispatcher has it, since that may be there before any taskmanager.
	AwaitSlots bool `json:"awaitSlots,omitempty"`
}

// QueuedOperation stands for an [Operation] whose turn has not come.
type QueuedOperation struct {
	Trigger    TriggerID     `json:"trigger"`
	Kind       OperationKind `json:"kind"`
	AwaitSlots bool          `json:"awaitSlots,omitempty"`
}

// Queued returns what stands for the operation in a queue.
func (o Operation) Queued() QueuedOperation {
	return QueuedOperation{Trigger: o.Trigger, Kind: o.Kind, AwaitSlots: o.AwaitSlots}
}

// Completion is how an operation ended. It succeeded if Failure is empty.
type Completion struct {
	Trigger    TriggerID    `json:"trigger"`
	Checkpoint CheckpointID `json:"checkpoint,omitempty"`
	// Savepoint is the folder's path. A failed upgrade may have one too.
	Savepoint string `json:"savepoint,omitempty"`
	Failure   string `json:"failure,omitempty"`
}

// Bounds limits a chain's parallelism.
type Bounds struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Requirements replaces the bounds in a job's file. Only a job that is not reactive obeys it.
type Requirements struct {
	// Version rises with every change. It is 0 before the first.
	Version int64 `json:"version"`
	// Chains is by the id of each chain's head.
	Chains map[string]Bounds `json:"chains,omitempty"`
}

// IsZero has the encoder treat an empty map as it does none.
func (r Requirements) IsZero() bool { return r.Version == 0 && len(r.Chains) == 0 }

// Of returns a chain's bounds, given those in the job's file and its max parallelism.
func (r Requirements) Of(chain string, inFile Bounds, limit int) Bounds {
	if b, set := r.Chains[chain]; set && b.Min >= 1 && b.Min <= b.Max && b.Max <= limit {
		return b
	}
	return inFile
}
