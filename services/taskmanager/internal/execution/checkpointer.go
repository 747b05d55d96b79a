package execution

import (
	"errors"
	"maps"
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// checkpointer turns the local tasks' snapshots into this taskmanager's part of a
// checkpoint, and releases their output once that checkpoint is stored.
//
// Output prepared at a barrier is listed in that checkpoint and every later one,
// until one of them is stored. So a failed checkpoint loses nothing.
type checkpointer struct {
	execution *Execution
	writer    *snapshot.Writer
	sources   map[string]connector.Source
	sinks     map[string]connector.Sink
	taskCount int
	// carried has the counts of earlier deployments.
	carried []snapshot.State

	// gathering is the newest barrier that any task has reached, and states what they held there.
	gathering protocol.Barrier
	reached   int
	states    []snapshot.State
	// written has the sources' splits in the last part that was written.
	written []snapshot.State
	// pending is in order of preparation for each subtask.
	pending []pendingCommit
}

type pendingCommit struct {
	checkpoint protocol.CheckpointID
	vertex     string
	commit     []byte
}

func newCheckpointer(e *Execution, writer *snapshot.Writer, sources map[string]connector.Source, sinks map[string]connector.Sink,
	taskCount int, carried []snapshot.State,
) *checkpointer {
	return &checkpointer{execution: e, writer: writer, sources: sources, sinks: sinks, taskCount: taskCount, carried: carried}
}

// advance does all that is due. After a halt it still commits, but writes nothing new.
func (c *checkpointer) advance(stored protocol.CheckpointID) error {
	err := c.commit(stored)
	for _, taken := range c.execution.takeSnapshots() {
		err = errors.Join(err, c.gather(taken))
	}
	if err != nil || c.reached == 0 || c.reached < c.taskCount || c.execution.tasksCtx.Err() != nil {
		return err
	}
	if err := c.commit(c.gathering.Base); err != nil {
		return err
	}
	c.write()
	return nil
}

func (c *checkpointer) gather(taken task.Snapshot) (err error) {
	for _, output := range taken.Outputs {
		err = errors.Join(err, task.Blame(output.Vertex, output.Sync()))
		if output.Commit != nil {
			c.pending = append(c.pending, pendingCommit{checkpoint: taken.Barrier.Checkpoint, vertex: output.Vertex, commit: output.Commit})
		}
	}
	if taken.Barrier.Checkpoint > c.gathering.Checkpoint {
		c.gathering, c.reached, c.states = taken.Barrier, 0, nil
	}
	if taken.Barrier.Checkpoint == c.gathering.Checkpoint {
		c.reached, c.states = c.reached+1, append(c.states, taken.States...)
	}
	return err
}

func (c *checkpointer) write() {
	ack, states := protocol.Ack{Checkpoint: c.gathering.Checkpoint}, slices.Concat(c.states, c.carried)
	c.reached, c.states = 0, nil
	for vertex, commits := range c.commitsUpTo(ack.Checkpoint) {
		states = append(states, snapshot.State{Vertex: vertex, Commits: commits})
	}
	if part, err := c.writer.Write(c.gathering, states); err != nil {
		ack.Declined = "it cannot write to the checkpoint folder: " + err.Error()
	} else {
		part.Backlog = backlogOf(c.sources)
		ack.Part, c.written = &part, slices.DeleteFunc(slices.Clone(states), func(state snapshot.State) bool { return len(state.Splits) == 0 })
		c.execution.shelf.wrote(c.execution.deployment.Layout.Number, heldCheckpoint{ack.Checkpoint, c.writer.Hold(ack.Checkpoint, states)})
	}
	c.execution.answer(ack)
}

func (c *checkpointer) commitsUpTo(checkpoint protocol.CheckpointID) map[string][][]byte {
	byVertex := map[string][][]byte{}
	for _, p := range c.pending {
		if p.checkpoint <= checkpoint {
			byVertex[p.vertex] = append(byVertex[p.vertex], p.commit)
		}
	}
	return byVertex
}

// commit releases exactly what the stored checkpoint lists, and nothing if this
// execution has no part in it: its output may then have been rolled back.
func (c *checkpointer) commit(stored protocol.CheckpointID) error {
	if !c.writer.Confirm(stored) {
		return nil
	}
	c.execution.shelf.confirm(stored)
	byVertex := c.commitsUpTo(stored)
	for _, vertex := range slices.Sorted(maps.Keys(byVertex)) {
		if err := c.sinks[vertex].Commit(byVertex[vertex]); err != nil {
			return task.Blame(vertex, err)
		}
	}
	c.reportPositions()
	c.pending = slices.DeleteFunc(c.pending, func(p pendingCommit) bool { return p.checkpoint <= stored })
	c.execution.update(func(status *worker.Progressed) { status.Committed = stored })
	return nil
}

func (c *checkpointer) reportPositions() {
	for vertex, source := range c.sources {
		reporting, reports := source.(connector.Reporting)
		if !reports {
			continue
		}
		positions := map[string][]byte{}
		for _, state := range c.written {
			for _, split := range state.Splits {
				if state.Vertex == vertex && split.Position != nil {
					positions[split.ID] = split.Position
				}
			}
		}
		reporting.Stored(positions)
	}
}

// backlogOf is by vertex, and nil if no source knows its own.
func backlogOf(sources map[string]connector.Source) (backlog map[string]int64) {
	for vertex, source := range sources {
		if behind, knows := source.(connector.Backlogged); knows {
			if backlog == nil {
				backlog = map[string]int64{}
			}
			backlog[vertex] = behind.Backlog()
		}
	}
	return backlog
}
