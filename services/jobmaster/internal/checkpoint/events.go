package checkpoint

import (
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Event is something that a Coordinator hears.
type Event interface{ isEvent() }

type (
	// Activate says that all the tasks of a deployment are running.
	Activate struct {
		Deployment   protocol.DeploymentID
		TaskManagers []protocol.TaskManagerID
	}
	// Deactivate says that they are being stopped. A checkpoint that has all its parts still completes.
	Deactivate struct{}
	// Request asks for checkpoints until one that begins from now on completes. It replaces an earlier request.
	// After one that halts, warms, cuts or is final, there are no periodic checkpoints until the next request or deployment.
	Request struct {
		Halt, Drain, Warming, Final bool
		Cut                         protocol.DeploymentID
	}
	// Expedite is a Request that keeps the terms of the standing one, if there is any.
	Expedite struct{ Final bool }
	// Excuse starts the pending checkpoint's timeout again.
	Excuse struct{}
	// Reconfigure follows a change of the job's graph.
	Reconfigure struct{ Config jobspec.Checkpointing }
	// Acknowledged is a taskmanager's answer to a barrier. It may repeat.
	Acknowledged struct {
		From protocol.TaskManagerID
		Ack  protocol.Ack
	}
	// Written answers Write, once the row is certainly stored.
	Written struct{}
	// Tick says that time has passed.
	Tick struct{}
)

func (Activate) isEvent()     {}
func (Deactivate) isEvent()   {}
func (Request) isEvent()      {}
func (Expedite) isEvent()     {}
func (Excuse) isEvent()       {}
func (Reconfigure) isEvent()  {}
func (Acknowledged) isEvent() {}
func (Written) isEvent()      {}
func (Tick) isEvent()         {}

// Effect is something that a Coordinator needs done.
type Effect interface{ isEffect() }

type (
	// Write stores a checkpoint's row.
	Write struct{ Checkpoint store.Checkpoint }
	// Trigger sends a barrier to the sources.
	Trigger struct{ Barrier protocol.Barrier }
	// Completed lets the sinks commit. HaltedAt is set if the checkpoint halted the sources.
	Completed struct {
		ID       protocol.CheckpointID
		HaltedAt time.Time
	}
	// Failed reports a checkpoint that was given up. TooMany makes it a failure of the job.
	Failed struct {
		ID      protocol.CheckpointID
		Reason  string
		TooMany bool
	}
	// Prune stores tombstones, and then deletes the files of checkpoints before SweepBelow
	// that Retained does not need. Each supersedes the one before.
	Prune struct {
		RetainFrom, ForgetBelow protocol.CheckpointID
		SweepBelow              protocol.CheckpointID
		Retained                []protocol.Part
	}
	// Wake asks for a Tick. Every step repeats the request for as long as it stands.
	Wake struct{ At time.Time }
)

func (Write) isEffect()     {}
func (Trigger) isEffect()   {}
func (Completed) isEffect() {}
func (Failed) isEffect()    {}
func (Prune) isEffect()     {}
func (Wake) isEffect()      {}
