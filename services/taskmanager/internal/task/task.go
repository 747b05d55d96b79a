// Package task runs one subtask of one chain, on one goroutine.
//
// A task ends by itself only at the cut of a live rescale. When its input is exhausted
// it goes on passing barriers, since the job's last checkpoint is still to come.
package task

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

// Supervisor hears from the tasks of a deployment. Its methods do not block.
type Supervisor interface {
	// Reached takes a task's snapshot, and with it the duty to sync its prepared output.
	Reached(Snapshot)
	// GaveUp says that a task has stopped waiting for a barrier.
	GaveUp(checkpoint protocol.CheckpointID, waited time.Duration)
	// Exhausted says that a task has processed the end of its input.
	Exhausted()
	// Needs asks for a checkpoint with that id or a higher one, and Ordered returns the newest that has been triggered.
	Needs(checkpoint protocol.CheckpointID)
	Ordered() protocol.CheckpointID
}

// Snapshot is what a task held at a barrier.
type Snapshot struct {
	Barrier protocol.Barrier
	// States has one for each vertex, the head's first. Their counts are of this deployment alone.
	States  []snapshot.State
	Outputs []Output
}

// Output is what one sink prepared at a barrier.
type Output struct {
	Vertex string
	*connector.Prepared
}

// Config is what any task is made of.
type Config struct {
	Chain   *plan.Chain
	Subtask int
	Mesh    *exchange.Mesh
	// Sinks is by vertex id.
	Sinks map[string]connector.Sink
	// NewOperator makes the operator of a vertex that is neither a source nor a sink.
	NewOperator func(operator.Setup) (operator.Operator, error)
	Supervisor  Supervisor
	Log         *slog.Logger
	Gauge       *Gauge
	// Meter, if set, is told the size of the keyed state, in bytes, soon after it changes.
	// It reports whether the taskmanager is short of room.
	Meter func(bytes int64) (tight bool)
}

// VertexError says in which vertex an error arose.
type VertexError struct {
	Vertex string
	Err    error
}

func (e *VertexError) Error() string { return fmt.Sprintf("vertex %q: %v", e.Vertex, e.Err) }
func (e *VertexError) Unwrap() error { return e.Err }

// Blame names the vertex in an error. It returns nil for nil. An error passes back through
// every vertex before the one in which it arose, so the first to be named stays.
func Blame(vertex string, err error) error {
	if _, blamed := errors.AsType[*VertexError](err); blamed || err == nil {
		return err
	}
	return &VertexError{Vertex: vertex, Err: err}
}
