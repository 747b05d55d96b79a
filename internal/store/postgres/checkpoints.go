package postgres

import (
	"context"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Conditions on a row of checkpoints, given its job's bounds.
const (
	completed  = `checkpoints.status = '` + string(store.CheckpointCompleted) + `'`
	inProgress = `checkpoints.status = '` + string(store.CheckpointInProgress) + `'`
	retained   = `(` + completed + ` AND checkpoints.id >= retain_checkpoints_from)`
	discarded  = `(checkpoints_discarded OR ` + completed + ` AND NOT ` + retained + `)`
	// A forgotten row that a late write brings back is hidden until the next pruning deletes it.
	forgotten = `(checkpoints.id < forget_checkpoints_below AND NOT ` + retained + `)`
)

// PutCheckpoint implements [store.ScheduleWriter].
func (s *Store) PutCheckpoint(ctx context.Context, fence store.Fence, job protocol.JobID, checkpoint store.Checkpoint) error {
	const changes = `put AS (
		INSERT INTO checkpoints (job_id, id, status, document)
		SELECT id, $4, $5, $6 FROM job
		ON CONFLICT (job_id, id) DO UPDATE SET status = excluded.status, document = excluded.document
		WHERE ` + inProgress + `)`
	document, err := store.Encode(checkpoint)
	if err != nil {
		return err
	}
	return s.write(ctx, fence, job, changes, checkpoint.ID, text(checkpoint.Status), string(document))
}

// PruneCheckpoints implements [store.ScheduleWriter].
func (s *Store) PruneCheckpoints(ctx context.Context, fence store.Fence, job protocol.JobID, retainFrom, forgetBelow protocol.CheckpointID) error {
	const changes = `bounds AS (
		UPDATE jobs SET retain_checkpoints_from = greatest(retain_checkpoints_from, $4),
			forget_checkpoints_below = greatest(forget_checkpoints_below, $5)
		FROM job WHERE jobs.id = job.id
		RETURNING retain_checkpoints_from, forget_checkpoints_below
	), deleted AS (
		DELETE FROM checkpoints USING bounds WHERE job_id = $3 AND ` + forgotten + `)`
	return s.write(ctx, fence, job, changes, retainFrom, forgetBelow)
}

// Checkpoints implements [store.Reader].
func (s *Store) Checkpoints(ctx context.Context, job protocol.JobID) ([]store.Checkpoint, error) {
	const query = `
		SELECT array_agg(document::text ORDER BY checkpoints.id DESC) FILTER (WHERE document IS NOT NULL),
			array_agg(` + discarded + ` ORDER BY checkpoints.id DESC) FILTER (WHERE document IS NOT NULL)
		FROM jobs LEFT JOIN checkpoints ON job_id = jobs.id AND NOT ` + forgotten + `
		WHERE jobs.id = $1 GROUP BY jobs.id`
	var (
		documents  []string
		tombstones []bool
	)
	if err := s.pool.QueryRow(ctx, query, text(job)).Scan(&documents, &tombstones); err != nil {
		return nil, s.explainRead(job, err)
	}
	var checkpoints []store.Checkpoint
	for i, document := range documents {
		checkpoint, err := store.Decode[store.Checkpoint](job, []byte(document))
		if err != nil {
			return nil, err
		}
		checkpoint.Discarded = tombstones[i]
		checkpoints = append(checkpoints, checkpoint)
	}
	return checkpoints, nil
}
