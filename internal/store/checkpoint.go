package store

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// CheckpointStatus is a checkpoint's status, with Flink's names.
type CheckpointStatus string

// The statuses of a checkpoint. It counts once it is stored as completed.
const (
	CheckpointInProgress CheckpointStatus = "IN_PROGRESS"
	CheckpointCompleted  CheckpointStatus = "COMPLETED"
	CheckpointFailed     CheckpointStatus = "FAILED"
)

// The failures of a checkpoint that was only in the way of something else.
const (
	JobMasterStopped = "its jobmaster stopped"
	TasksStopped     = "the job's tasks were stopped"
)

// Checkpoint is one attempt at a checkpoint. Its row is stored before its
// barrier is sent, so ids rise across epochs.
type Checkpoint struct {
	ID          protocol.CheckpointID `json:"id"`
	Deployment  protocol.DeploymentID `json:"deployment"`
	Status      CheckpointStatus      `json:"status"`
	TriggeredAt time.Time             `json:"triggeredAt"`
	EndedAt     time.Time             `json:"endedAt,omitzero"`
	// Parts is set for a completed checkpoint, and Failure for a failed one.
	Parts   []protocol.Part `json:"parts,omitempty"`
	Failure string          `json:"failure,omitempty"`
	// CompletedSoFar counts the job's completed checkpoints up to and including
	// this one, since older rows are pruned. Ids are dense, so the rest failed.
	CompletedSoFar int64 `json:"completedSoFar"`
	// Discarded is the tombstone that allows the checkpoint's files to be deleted. The store sets it.
	Discarded bool `json:"-"`
}
