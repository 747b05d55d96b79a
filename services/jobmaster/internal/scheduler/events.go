package scheduler

import (
	"time"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Event is something that has happened to the job. A state ignores those that it has no use for.
type Event interface{ isEvent() }

type (
	// Start leaves Created. Restore is the checkpoint that a stored, unsent deployment starts from, or 0.
	Start struct{ Restore protocol.CheckpointID }
	// Tick says that time has passed.
	Tick struct{}
	// SlotsChanged lists all the slots that the job may use from now on. Coverage may explain why there are none.
	SlotsChanged struct {
		Slots    []protocol.Slot
		Coverage protocol.Coverage
	}
	// RequirementsChanged gives the bounds of each chain, in the plan's order.
	RequirementsChanged struct{ Bounds []protocol.Bounds }
	// StateMeasured gives the size of each keyed vertex's state, in the checkpoint that a restart would restore.
	StateMeasured struct{ Bytes map[string]int64 }
	// ConnectorsBlocked gives, by vertex, all the reasons why connectors keep retrying.
	ConnectorsBlocked struct{ Reasons map[string]string }
	// Built answers Build. Restore is the checkpoint to start from, or 0.
	Built struct{ Restore protocol.CheckpointID }
	// SplitsDiscovered lists the splits of every source.
	SplitsDiscovered struct{ Splits map[string][]string }

	// MoveSplitsDiscovered is SplitsDiscovered for the layout that a move leads to.
	MoveSplitsDiscovered struct{ Splits map[string][]string }
	// Warmed answers Warm. CutFrom is the id that the next checkpoint will have.
	Warmed struct{ CutFrom protocol.CheckpointID }
	// MoveFailed says that a taskmanager cannot do its part in a move. Failure is nil if it left in good order.
	// TooLarge says that the move cannot be sent, and so rules out the job's later ones too.
	MoveFailed struct {
		Failure  *protocol.Failure
		TooLarge bool
	}

	// TasksRunning says that every task of the deployment runs. Pause is what the taskmanagers measured of a cut.
	TasksRunning struct {
		RestoredBytes int64
		Pause         time.Duration
	}
	// TasksFinished says that the input has ended and all output is committed.
	TasksFinished struct{}
	// TasksInterrupted says that tasks are gone through no fault of the job.
	TasksInterrupted struct{}
	// TasksStopped answers StopTasks.
	TasksStopped struct{}
	// TaskFailed is a fault of a task or of its taskmanager.
	TaskFailed struct{ Failure protocol.Failure }
	// GlobalFailure is a fault of the job as a whole.
	GlobalFailure struct{ Failure protocol.Failure }

	// CheckpointCompleted says that a checkpoint is stored. HaltedAt is set if it halted the sources.
	CheckpointCompleted struct {
		ID       protocol.CheckpointID
		HaltedAt time.Time
	}
	// CheckpointFailed says that a checkpoint was given up.
	CheckpointFailed struct{}
	// CheckpointUnpublished says why a stored checkpoint waits for its disk, or with no reason that none does. A restart would not help.
	CheckpointUnpublished struct{ Reason string }

	// Stop asks an executing job to halt at a checkpoint, for a savepoint. Drain ends its input first.
	Stop struct{ Drain bool }
	// SavepointFailed ends a Stop without a savepoint.
	SavepointFailed struct{ Reason string }
	// SavepointTaken ends a Stop whose output is committed. Then is FINISHED, CANCELED, or RESTARTING for an upgrade.
	SavepointTaken struct{ Then protocol.JobStatus }
	// Replan gives a job that has no tasks another graph, and with it the slots that have that graph's functions.
	Replan struct {
		Plan     *plan.Plan
		Revision store.Revision
		Bounds   []protocol.Bounds
		Offer    SlotsChanged
	}
	// TrialPassed says that the revision on trial has completed a checkpoint.
	TrialPassed struct{}
	// OperationDone is to be stored together with what the operation did.
	OperationDone struct{ Done store.Done }

	// Cancel ends the job at the user's request.
	Cancel struct{}
	// Suspend ends this scheduler and leaves the job, and its tasks, to another.
	Suspend struct{}

	entered struct{}
)

func (Start) isEvent()                 {}
func (Tick) isEvent()                  {}
func (SlotsChanged) isEvent()          {}
func (RequirementsChanged) isEvent()   {}
func (Stop) isEvent()                  {}
func (SavepointFailed) isEvent()       {}
func (SavepointTaken) isEvent()        {}
func (Replan) isEvent()                {}
func (TrialPassed) isEvent()           {}
func (OperationDone) isEvent()         {}
func (ConnectorsBlocked) isEvent()     {}
func (StateMeasured) isEvent()         {}
func (Built) isEvent()                 {}
func (SplitsDiscovered) isEvent()      {}
func (MoveSplitsDiscovered) isEvent()  {}
func (Warmed) isEvent()                {}
func (MoveFailed) isEvent()            {}
func (TasksRunning) isEvent()          {}
func (TasksFinished) isEvent()         {}
func (TasksInterrupted) isEvent()      {}
func (TasksStopped) isEvent()          {}
func (TaskFailed) isEvent()            {}
func (GlobalFailure) isEvent()         {}
func (CheckpointCompleted) isEvent()   {}
func (CheckpointFailed) isEvent()      {}
func (CheckpointUnpublished) isEvent() {}
func (Cancel) isEvent()                {}
func (Suspend) isEvent()               {}
func (entered) isEvent()               {}

// Effect is something that the scheduler needs done.
type Effect interface{ isEffect() }

type (
	// Entered announces a change of state.
	Entered struct {
		State  store.SchedulerState
		Status protocol.JobStatus
	}
	// Wake asks for a Tick. Every step repeats the request for as long as it stands.
	Wake struct{ At time.Time }
	// Build asks for Built, once the new layout is stored and the latest checkpoint is beyond doubt.
	Build struct{}
	// Deploy starts the layout's tasks, or adopts them where they run.
	Deploy struct{ Layout protocol.Layout }
	// Warm readies standbys for a layout, and asks for Warmed.
	Warm struct{ Layout protocol.Layout }
	// StopTasks stops the layout's tasks and asks for TasksStopped.
	StopTasks struct{ Layout protocol.Layout }
	// Checkpoint asks for checkpoints until one completes. One without Halt also ends a halt.
	Checkpoint struct {
		Halt, Drain bool
		Cut         protocol.DeploymentID
	}
)

func (Entered) isEffect()    {}
func (Wake) isEffect()       {}
func (Build) isEffect()      {}
func (Deploy) isEffect()     {}
func (Warm) isEffect()       {}
func (StopTasks) isEffect()  {}
func (Checkpoint) isEffect() {}
