package protocol

import (
	"encoding/json"
	"time"
)

// Requests go from a gateway to [ToDispatchers], and only the leader answers.
// Each is idempotent, so a gateway that hears nothing sends it again.

// Submit asks the dispatcher to store and run a job. The answer is a [Verdict].
type Submit struct {
	Job JobID `json:"job"`
	// Token becomes the run's token. It comes from [NewRunToken], once per submission,
	// so that a repeat of this message is told apart from a second submission.
	Token string `json:"token"`
	// Graph is the stored form of a jobspec.Job.
	Graph json.RawMessage `json:"graph"`
	// From is a savepoint or a checkpoint folder to resume from. DropState lists the vertices that start afresh.
	From      string   `json:"from,omitempty"`
	DropState []string `json:"dropState,omitempty"`
}

// Operate asks the dispatcher to store an operation and pass it on. The answer is a [Verdict].
// Repeating a trigger starts nothing new.
type Operate struct {
	Job       JobID     `json:"job"`
	Operation Operation `json:"operation"`
}

// Require asks the dispatcher to store new bounds for all of a job's chains. The answer is a [Verdict].
type Require struct {
	Job    JobID             `json:"job"`
	Chains map[string]Bounds `json:"chains"`
}

// Cancel asks the dispatcher to cancel a job. The answer is a [Verdict].
type Cancel struct {
	Job JobID `json:"job"`
}

// Describe asks the dispatcher for the [Cluster].
type Describe struct{}

// Outcome classifies a [Verdict].
type Outcome string

// The outcomes. Accepted means that the request is stored.
const (
	Accepted    Outcome = "accepted"
	Invalid     Outcome = "invalid"
	NotFound    Outcome = "not-found"
	Conflict    Outcome = "conflict"
	Unavailable Outcome = "unavailable"
)

// Verdict answers a command. Reason is written for the user.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Warning may come with an accepted submission.
	Warning string `json:"warning,omitempty"`
}

// Cluster is the slot manager's view.
type Cluster struct {
	TaskManagers []TaskManagerInfo `json:"taskManagers"`
}

// TaskManagerInfo describes one live taskmanager.
type TaskManagerInfo struct {
	ID        TaskManagerID `json:"id"`
	Address   string        `json:"address"`
	Slots     int           `json:"slots"`
	FreeSlots int           `json:"freeSlots"`
	Draining  bool          `json:"draining,omitempty"`
	LastHeard time.Time     `json:"lastHeard"`
}
