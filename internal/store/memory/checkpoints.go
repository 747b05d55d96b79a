package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// checkpointTable holds one job's checkpoints. The bounds of pruning only rise and
// apply to later writes too, so a late write cannot bring a checkpoint back.
type checkpointTable struct {
	oldestFirst             []checkpointRow
	retainFrom, forgetBelow protocol.CheckpointID
	allDiscarded            bool
}

type checkpointRow struct {
	id       protocol.CheckpointID
	status   store.CheckpointStatus
	document []byte
}

func (t *checkpointTable) discarded(row checkpointRow) bool {
	return t.allDiscarded || (row.status == store.CheckpointCompleted && row.id < t.retainFrom)
}

func (t *checkpointTable) forgotten(row checkpointRow) bool {
	retained := row.status == store.CheckpointCompleted && row.id >= t.retainFrom
	return row.id < t.forgetBelow && !retained
}

func (t *checkpointTable) put(row checkpointRow) {
	i, found := slices.BinarySearchFunc(t.oldestFirst, row, func(a, b checkpointRow) int { return cmp.Compare(a.id, b.id) })
	switch {
	case !found:
		t.oldestFirst = slices.Insert(t.oldestFirst, i, row)
	case t.oldestFirst[i].status == store.CheckpointInProgress:
		t.oldestFirst[i] = row
	}
	t.prune(t.retainFrom, t.forgetBelow)
}

func (t *checkpointTable) prune(retainFrom, forgetBelow protocol.CheckpointID) {
	t.retainFrom, t.forgetBelow = max(t.retainFrom, retainFrom), max(t.forgetBelow, forgetBelow)
	t.oldestFirst = slices.DeleteFunc(t.oldestFirst, t.forgotten)
}

// PutCheckpoint implements [store.ScheduleWriter].
func (s *Store) PutCheckpoint(ctx context.Context, fence store.Fence, job protocol.JobID, checkpoint store.Checkpoint) error {
	document, err := store.Encode(checkpoint)
	if err != nil {
		return err
	}
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		row.checkpoints.put(checkpointRow{id: checkpoint.ID, status: checkpoint.Status, document: document})
		return nil
	})
}

// PruneCheckpoints implements [store.ScheduleWriter].
func (s *Store) PruneCheckpoints(ctx context.Context, fence store.Fence, job protocol.JobID, retainFrom, forgetBelow protocol.CheckpointID) error {
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		row.checkpoints.prune(retainFrom, forgetBelow)
		return nil
	})
}

// Checkpoints implements [store.Reader].
func (s *Store) Checkpoints(ctx context.Context, job protocol.JobID) (checkpoints []store.Checkpoint, err error) {
	err = s.readJob(ctx, job, func(row *jobRow) error {
		for _, stored := range slices.Backward(row.checkpoints.oldestFirst) {
			checkpoint, err := store.Decode[store.Checkpoint](job, stored.document)
			if err != nil {
				return err
			}
			checkpoint.Discarded = row.checkpoints.discarded(stored)
			checkpoints = append(checkpoints, checkpoint)
		}
		return nil
	})
	return checkpoints, err
}
