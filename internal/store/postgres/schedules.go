package postgres

import (
	"context"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// SaveSchedule implements [store.ScheduleWriter].
func (s *Store) SaveSchedule(ctx context.Context, fence store.Fence, job protocol.JobID, schedule store.Schedule, history store.History) error {
	const changes = `saved AS (
		INSERT INTO scheduler_states (job_id, version, state, status, schedule, history)
		SELECT id, $4, $5, $6, $7, $8 FROM job
		ON CONFLICT (job_id) DO UPDATE
		SET version = excluded.version, state = excluded.state, status = excluded.status,
			schedule = excluded.schedule, history = excluded.history
		WHERE scheduler_states.version < excluded.version)`
	scheduleDocument, err := store.Encode(schedule)
	if err != nil {
		return err
	}
	historyDocument, err := store.Encode(history)
	if err != nil {
		return err
	}
	return s.write(ctx, fence, job, changes,
		schedule.Version, text(schedule.State), text(schedule.Status), string(scheduleDocument), string(historyDocument))
}

// Schedule implements [store.Reader].
func (s *Store) Schedule(ctx context.Context, job protocol.JobID) (store.Schedule, store.History, error) {
	const query = `SELECT schedule, history FROM jobs LEFT JOIN scheduler_states ON job_id = id WHERE id = $1`
	var scheduleDocument, historyDocument []byte
	if err := s.pool.QueryRow(ctx, query, text(job)).Scan(&scheduleDocument, &historyDocument); err != nil {
		return store.Schedule{}, store.History{}, s.explainRead(job, err)
	}
	if scheduleDocument == nil {
		return store.Schedule{}, store.History{}, nil
	}
	schedule, err := store.Decode[store.Schedule](job, scheduleDocument)
	if err != nil {
		return store.Schedule{}, store.History{}, err
	}
	history, err := store.Decode[store.History](job, historyDocument)
	if err != nil {
		return store.Schedule{}, store.History{}, err
	}
	return schedule, history, nil
}
