package protocol

import "time"

// Directive is a jobmaster's statement of what one taskmanager should be doing for a job.
type Directive struct {
	Run   Run   `json:"run"`
	Stamp Stamp `json:"stamp"`
	// DispatcherEpoch is the newest that the jobmaster has seen. It keeps a deposed
	// dispatcher from evicting a job that it never heard of.
	DispatcherEpoch Epoch `json:"dispatcherEpoch"`

	// Number is the job's newest deployment. Tasks of older ones stop, and so do
	// its own unless Execute is set. A stopped deployment never starts again.
	Number  DeploymentID `json:"number"`
	Execute bool         `json:"execute,omitempty"`
	// Deployment and Splits are large, so they are left out once the taskmanager reports having them.
	Deployment *Deployment `json:"deployment,omitempty"`
	Splits     SplitTable  `json:"splits,omitempty"`

	// Barrier is the newest checkpoint triggered in this deployment.
	Barrier Barrier `json:"barrier,omitzero"`
	// Stored is the job's newest completed checkpoint. It releases output only on
	// the taskmanagers that wrote a part of it, in the deployment that Number names.
	Stored CheckpointID `json:"stored,omitempty"`
	// Move is set for each taskmanager that has a part in a live rescale, for as long as that lasts.
	Move *Move `json:"move,omitempty"`
}

// Barrier marks a checkpoint's place in every stream.
type Barrier struct {
	Checkpoint CheckpointID `json:"checkpoint"`
	// Base is the newest checkpoint stored before this one was triggered, and the only one
	// that it may build on. It travels with the barrier, which can outrun the directive.
	Base CheckpointID `json:"base,omitempty"`
	// Halt pauses the sources behind the barrier, since a restart from it follows.
	Halt bool `json:"halt,omitempty"`
	// Drain makes the sources send the last watermark ahead of the barrier, and read no more in this deployment.
	Drain bool `json:"drain,omitempty"`
	// Warming marks a barrier during a move. State is not compacted until one without it, so that no standby loads it twice.
	Warming bool `json:"warming,omitempty"`
	// Cut, if set, is the deployment that takes over from this barrier. Each task ends behind it.
	Cut DeploymentID `json:"cut,omitempty"`
}

// Phase is how far a taskmanager has come with a deployment.
type Phase string

// The phases, in order. Failed tasks keep their connections until they are told
// to stop, so a broken connection always means that something else went wrong.
const (
	PhaseDeploying Phase = "deploying"
	PhaseRunning   Phase = "running"
	PhaseFailed    Phase = "failed"
	PhaseStopping  Phase = "stopping"
	PhaseStopped   Phase = "stopped"
)

// Report is a taskmanager's statement of what it is doing for a job.
type Report struct {
	Run         Run           `json:"run"`
	TaskManager TaskManagerID `json:"taskManager"`
	Version     int64         `json:"version"`
	Draining    bool          `json:"draining,omitempty"`

	Number DeploymentID `json:"number"`
	Phase  Phase        `json:"phase"`
	Progress
	Standby *Standby `json:"standby,omitempty"`
}

// Progress is what the tasks of one deployment on one taskmanager have achieved.
type Progress struct {
	// Discovered lists the splits of each source whose first subtask is here, until HasSplits.
	Discovered map[string][]string `json:"discovered,omitempty"`
	HasSplits  bool                `json:"hasSplits,omitempty"`
	// RestoredBytes is how much state was read from checkpoints, or came from other taskmanagers.
	RestoredBytes int64 `json:"restoredBytes,omitempty"`
	// Warm is the newest checkpoint that a standby has loaded. It is connected to its peers by then.
	Warm CheckpointID `json:"warm,omitempty"`
	// Pause is how long a standby took, from the first sign of the cut until its tasks ran.
	Pause time.Duration `json:"pause,omitempty"`
	// Lost lists the taskmanagers with which a data connection broke, or could not be made, before the order to stop.
	Lost []TaskManagerID `json:"lost,omitempty"`
	// Exhausted says that every task here has processed the end of its input.
	Exhausted bool `json:"exhausted,omitempty"`
	// Ack answers the newest barrier that was answered.
	Ack *Ack `json:"ack,omitempty"`
	// Committed is the newest checkpoint whose output is released here.
	Committed CheckpointID `json:"committed,omitempty"`
	// Needed asks for a checkpoint of this deployment with that id or a higher one, since a sink is running out of room.
	Needed CheckpointID `json:"needed,omitempty"`
	// Blocked says, by vertex, why a connector keeps retrying.
	Blocked map[string]string `json:"blocked,omitempty"`
	Failure *Failure          `json:"failure,omitempty"`
}

// Ack answers a barrier with a durable Part, or with the reason why there is none.
type Ack struct {
	Checkpoint CheckpointID `json:"checkpoint"`
	Part       *Part        `json:"part,omitempty"`
	Declined   string       `json:"declined,omitempty"`
	// Blameless marks a decline that says nothing about the job's health.
	Blameless bool `json:"blameless,omitempty"`
}

// FailureKind says what went wrong, and so whether a restart can help.
type FailureKind string

// The kinds of failure.
const (
	// PermanentFailure would come back after a restart: a bad row, a missing file.
	PermanentFailure   FailureKind = "PermanentFailure"
	TaskFailure        FailureKind = "TaskFailure"
	ConnectionLost     FailureKind = "ConnectionLost"
	TaskManagerLost    FailureKind = "TaskManagerLost"
	CheckpointFailure  FailureKind = "CheckpointFailure"
	NotEnoughResources FailureKind = "NotEnoughResources"
)

// Failure describes one fault. Message is written for the user.
type Failure struct {
	Kind        FailureKind   `json:"kind"`
	Message     string        `json:"message"`
	Vertex      string        `json:"vertex,omitempty"`
	TaskManager TaskManagerID `json:"taskManager,omitempty"`
}
