package store

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// SchedulerState names a state of the AdaptiveScheduler.
type SchedulerState string

// The scheduler's states. All but Rescaling are Flink's.
const (
	Created                SchedulerState = "Created"
	WaitingForResources    SchedulerState = "WaitingForResources"
	CreatingExecutionGraph SchedulerState = "CreatingExecutionGraph"
	Executing              SchedulerState = "Executing"
	Rescaling              SchedulerState = "Rescaling"
	StopWithSavepoint      SchedulerState = "StopWithSavepoint"
	Restarting             SchedulerState = "Restarting"
	Failing                SchedulerState = "Failing"
	Canceling              SchedulerState = "Canceling"
	Finished               SchedulerState = "Finished"
)

// Schedule is the scheduler's durable state: enough for another jobmaster to carry on.
type Schedule struct {
	// Version rises with every change, across epochs.
	Version int64              `json:"version"`
	State   SchedulerState     `json:"state"`
	Status  protocol.JobStatus `json:"status"`
	// Timestamps holds when each status was last entered.
	Timestamps map[protocol.JobStatus]time.Time `json:"timestamps"`
	// Slots is how many the job may use at present.
	Slots int `json:"slots"`
	// Waiting says why the job is in WaitingForResources, or does not rescale, and what would help. It is written for the user.
	Waiting string `json:"waiting,omitempty"`
	// Blocked says, by vertex, why a connector keeps retrying. It is replaced, never changed.
	Blocked map[string]string `json:"blocked,omitempty"`
	// Unpublished says why the newest checkpoint, which is stored, cannot be published. Its commits and all later checkpoints wait.
	Unpublished string `json:"unpublished,omitempty"`

	// Layout is the newest deployment, which is stored before it is sent. It is kept
	// after its tasks have stopped; Number is 0 before the first.
	Layout protocol.Layout     `json:"layout,omitzero"`
	Splits protocol.SplitTable `json:"splits,omitempty"`
	// RunningSince is when all the tasks of Layout were first running, or zero.
	RunningSince time.Time `json:"runningSince,omitzero"`
	// Move is set in Rescaling. LastNumber is the highest that a deployment has had, if that of an abandoned move.
	Move       *Move                 `json:"move,omitempty"`
	LastNumber protocol.DeploymentID `json:"lastNumber,omitempty"`

	// Restarts counts those that followed a failure, and Rescales the others.
	Restarts int     `json:"restarts"`
	Rescales int     `json:"rescales"`
	Backoff  Backoff `json:"backoff,omitzero"`
	// Failure is why the job is failing or has failed.
	Failure string `json:"failure,omitempty"`

	// Draining says that, in StopWithSavepoint, the sources may have ended their streams.
	Draining bool `json:"draining,omitempty"`
	// Revision is set from the job's first upgrade on. Layout belongs to its graph, which outranks the job's row.
	Revision *Revision `json:"revision,omitempty"`
	// Done is the job's latest operation to have ended.
	Done *Done `json:"done,omitempty"`
}

// Revision is a graph that has replaced the submitted one.
type Revision struct {
	Graph []byte `json:"graph"`
	// From is the checkpoint of the graph before, which is restored without the vertices in DropState.
	From      protocol.CheckpointID `json:"from,omitempty"`
	DropState []string              `json:"dropState,omitempty"`
	// Trial is set until the graph completes a checkpoint. Till then it has committed nothing, and the job can go back.
	Trial *Trial `json:"trial,omitempty"`
}

// Trial is an upgrade whose new graph has yet to prove that it runs.
type Trial struct {
	Trigger   protocol.TriggerID `json:"trigger"`
	Savepoint string             `json:"savepoint"`
	Previous  []byte             `json:"previous"`
	// Failure is why the job is going back to Previous.
	Failure string `json:"failure,omitempty"`
}

// Done is the end of an operation.
type Done struct {
	protocol.Completion
	// Seen is the newest assignment at the time. An operation in an older one is stale.
	Seen protocol.Stamp `json:"seen"`
}

// Backoff is the restart strategy's memory.
type Backoff struct {
	Attempts int         `json:"attempts,omitempty"`
	Recent   []time.Time `json:"recent,omitempty"`
	// RestartAt is when the latest restart was due.
	RestartAt time.Time `json:"restartAt,omitzero"`
}

// History is what has happened to a job, oldest first and bounded by its config.
type History struct {
	Rescales   []Rescale   `json:"rescales,omitempty"`
	Exceptions []Exception `json:"exceptions,omitempty"`
	// ExceptionsTruncated says that older exceptions have been dropped.
	ExceptionsTruncated bool `json:"exceptionsTruncated,omitempty"`
}

// RescaleCause says why a job was deployed.
type RescaleCause string

// The causes of a deployment.
const (
	InitialSchedule      RescaleCause = "INITIAL_SCHEDULE"
	NewResourceAvailable RescaleCause = "NEW_RESOURCE_AVAILABLE"
	ResourceWithdrawn    RescaleCause = "RESOURCE_WITHDRAWN"
	UpdateRequirement    RescaleCause = "UPDATE_REQUIREMENT"
	JobUpgraded          RescaleCause = "UPGRADE"
	RecoverableFailover  RescaleCause = "RECOVERABLE_FAILOVER"
)

// RescaleStatus says how a deployment's start went.
type RescaleStatus string

// The statuses of a rescale. An abandoned one was overtaken before its tasks all ran.
const (
	RescaleInProgress RescaleStatus = "IN_PROGRESS"
	RescaleCompleted  RescaleStatus = "COMPLETED"
	RescaleAbandoned  RescaleStatus = "ABANDONED"
)

// Rescale is the story of one deployment, from its cause until its tasks ran.
type Rescale struct {
	// Deployment is 0, and After is empty, while the job still waits for slots.
	Deployment protocol.DeploymentID `json:"deployment,omitempty"`
	Cause      RescaleCause          `json:"cause"`
	Status     RescaleStatus         `json:"status"`
	StartedAt  time.Time             `json:"startedAt"`
	EndedAt    time.Time             `json:"endedAt,omitzero"`
	// Live says that the tasks were not restarted.
	Live bool `json:"live,omitempty"`
	// Before and After give the parallelism of each vertex.
	Before map[string]int `json:"before,omitempty"`
	After  map[string]int `json:"after,omitempty"`
	// States lists the scheduler's states on the way. Each lasted until the next, and the last until EndedAt.
	States []StateEntry `json:"states"`
	// Restored is the checkpoint that the deployment started from, or 0.
	Restored   protocol.CheckpointID `json:"restored,omitempty"`
	BytesMoved int64                 `json:"bytesMoved,omitempty"`
	// Pause runs from the cut, halting the sources, or noticing the failure, until all tasks ran again.
	Pause time.Duration `json:"pause,omitempty"`
}

// StateEntry notes when a state was entered.
type StateEntry struct {
	State SchedulerState `json:"state"`
	At    time.Time      `json:"at"`
}

// Exception is a failure, and those that followed it during the same restart.
type Exception struct {
	protocol.Failure
	At         time.Time   `json:"at"`
	Concurrent []Exception `json:"concurrent,omitempty"`
}

// Move is a live rescale. It is stored before it is sent, and again before its cut is.
type Move struct {
	Layout protocol.Layout     `json:"layout"`
	Splits protocol.SplitTable `json:"splits,omitempty"`
	// CutFrom is 0 while the move warms. Any checkpoint from it on is the cut, or follows it.
	CutFrom protocol.CheckpointID `json:"cutFrom,omitempty"`
}
