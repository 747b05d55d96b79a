package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// lockedJob is "job" with its row locked, so that writes to a job's operations take turns with each other and with its deletion.
const lockedJob = `locked AS MATERIALIZED (SELECT jobs.id FROM jobs, job WHERE jobs.id = job.id FOR NO KEY UPDATE OF jobs), `

// InsertOperation implements [store.JobWriter].
func (s *Store) InsertOperation(ctx context.Context, fence store.Fence, job protocol.JobID, operation protocol.Operation) (store.Operation, error) {
	const changes = lockedJob + `inserted AS (
		INSERT INTO operations (job_id, trigger_id, request) SELECT id, $4, $5 FROM locked
		ON CONFLICT (job_id, trigger_id) DO NOTHING)`
	request, err := store.Encode(operation)
	if err != nil {
		return store.Operation{}, err
	}
	// The graph is raw JSON, so it may still hold invalid UTF-8.
	if err := s.write(ctx, fence, job, changes, text(operation.Trigger), text(string(request))); err != nil {
		return store.Operation{}, err
	}
	return s.Operation(ctx, job, operation.Trigger)
}

// CompleteOperation implements [store.JobWriter].
func (s *Store) CompleteOperation(ctx context.Context, fence store.Fence, job protocol.JobID, completion protocol.Completion, upgrade *store.Upgrade) error {
	// A statement does not see its own changes, so pruning spares this operation, however old it is.
	const changes = lockedJob + `completed AS (
		UPDATE operations SET completion = $5
		FROM locked WHERE job_id = locked.id AND trigger_id = $4 AND completion IS NULL
		RETURNING job_id
	), upgraded AS (
		UPDATE jobs SET name = $7, graph = coalesce($8::bytea, ''), requirements = NULL
		FROM completed WHERE jobs.id = completed.job_id AND $6
	), pruned AS (
		DELETE FROM operations USING completed WHERE operations.job_id = completed.job_id AND arrival IN (
			SELECT arrival FROM operations WHERE job_id = $3 AND completion IS NOT NULL ORDER BY arrival DESC OFFSET $9))`
	document, err := store.Encode(completion)
	if err != nil {
		return err
	}
	var replacement store.Upgrade
	if upgrade != nil {
		replacement = *upgrade
	}
	return s.write(ctx, fence, job, changes,
		text(completion.Trigger), string(document), upgrade != nil, text(replacement.Name), replacement.Graph, store.KeptOperations)
}

// Operation implements [store.Reader].
func (s *Store) Operation(ctx context.Context, job protocol.JobID, trigger protocol.TriggerID) (store.Operation, error) {
	const query = `SELECT request::text, completion::text FROM operations WHERE job_id = $1 AND trigger_id = $2`
	var request, completion []byte
	switch err := s.pool.QueryRow(ctx, query, text(job), text(trigger)).Scan(&request, &completion); {
	case errors.Is(err, pgx.ErrNoRows):
		return store.Operation{}, fmt.Errorf("%w with operation %s", notFound(job), trigger)
	case err != nil:
		return store.Operation{}, s.server.explain(err)
	}
	return store.DecodeOperation(job, request, completion)
}
