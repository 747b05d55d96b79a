package execution

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/function"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// maxMessage keeps a failure well inside a control message.
const maxMessage = 4 << 10

// guard turns an error, or a bug's panic, into a failure of this job alone.
func (e *Execution) guard(work func() error) { e.fail(e.catch(e.host.Log, work)) }

func (e *Execution) catch(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("a task panicked", "job", e.run.Job, "panic", e.secrets.Redact(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			err = connector.Permanent(fmt.Errorf("internal error: %v", cause))
		}
	}()
	return function.Shield(work)
}

// fail keeps the first error. Those that follow a halt are its echoes, but a broken connection never is.
func (e *Execution) fail(err error) {
	first := err != nil && e.tasksCtx.Err() == nil
	broken, lost := errors.AsType[*exchange.LinkError](err)
	if lost = lost && !errors.Is(err, context.Canceled) && !e.currentOrders().Stop; !first && !lost {
		return
	}
	e.haltTasks()
	e.update(func(status *worker.Progressed) {
		if first && status.Failure == nil {
			status.Phase, status.Failure = protocol.PhaseFailed, e.describe(err)
		}
		if lost && !slices.Contains(status.Lost, broken.Peer.TaskManager) {
			status.Lost = append(slices.Clip(status.Lost), broken.Peer.TaskManager)
		}
	})
}

func (e *Execution) describe(err error) *protocol.Failure {
	failure := &protocol.Failure{Kind: protocol.TaskFailure, Message: err.Error(), TaskManager: e.host.ID}
	if blamed, ok := errors.AsType[*task.VertexError](err); ok {
		failure.Vertex, failure.Message = blamed.Vertex, blamed.Err.Error()
	}
	failure.Message = e.secrets.Redact(failure.Message)
	failure.Message = failure.Message[:min(len(failure.Message), maxMessage)]
	if _, ok := errors.AsType[*exchange.LinkError](err); ok {
		failure.Kind = protocol.ConnectionLost
	} else if connector.IsPermanent(err) || errors.Is(err, snapshot.ErrDamaged) || errors.Is(err, confine.ErrOutside) {
		failure.Kind = protocol.PermanentFailure
	}
	return failure
}
