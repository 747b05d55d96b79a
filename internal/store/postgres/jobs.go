package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// InsertJob implements [store.JobWriter].
func (s *Store) InsertJob(ctx context.Context, fence store.Fence, job store.Job) (store.Job, error) {
	const changes = `inserted AS (
		INSERT INTO jobs (id, run_token, name, graph, checkpoint_dir, submitted_at, cancel_requested, clean,
			result_status, result_failure, ended_at, origin, requirements, requirements_version)
		SELECT $3, $4, $5, coalesce($6::bytea, ''), $7, $8, $9, $10, $11, $12, $13, $14, $15, $16 FROM fence
		ON CONFLICT (id) DO NOTHING)`
	documents, err := store.EncodeJobDocuments(job)
	if err != nil {
		return store.Job{}, err
	}
	result := resultColumnsOf(job.Result)
	err = s.write(ctx, fence, job.Run.Job, changes,
		text(job.Run.Token), text(job.Name), job.Graph, text(job.CheckpointDir), job.SubmittedAt, job.CancelRequested, job.Clean,
		result.status, result.failure, result.endedAt,
		optionalDocument(documents.Origin), optionalDocument(documents.Requirements), documents.RequirementsVersion)
	// A statement does not see its own insertion, so "not found" is how a new job's write ends.
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Job{}, err
	}
	return s.Job(ctx, job.Run.Job)
}

// RequestCancel implements [store.JobWriter].
func (s *Store) RequestCancel(ctx context.Context, fence store.Fence, job protocol.JobID) error {
	return s.write(ctx, fence, job, `requested AS (UPDATE jobs SET cancel_requested = true FROM job WHERE jobs.id = job.id)`)
}

// RecordResult implements [store.JobWriter].
func (s *Store) RecordResult(ctx context.Context, fence store.Fence, job protocol.JobID, result protocol.Result) error {
	const changes = `recorded AS (
		UPDATE jobs SET result_status = $4, result_failure = $5, ended_at = $6
		FROM job WHERE jobs.id = job.id AND result_status IS NULL)`
	columns := resultColumnsOf(&result)
	return s.write(ctx, fence, job, changes, columns.status, columns.failure, columns.endedAt)
}

// MarkClean implements [store.JobWriter].
func (s *Store) MarkClean(ctx context.Context, fence store.Fence, job protocol.JobID, checkpointsKept bool) error {
	// Joining the count makes the deletion go first, which keeps the order of locks.
	const changes = `deleted AS (
		DELETE FROM leases USING job WHERE name = $4 RETURNING name
	), marked AS (
		UPDATE jobs SET clean = true, checkpoints_discarded = checkpoints_discarded OR NOT $5
		FROM job, (SELECT count(*) FROM deleted) AS deletions WHERE jobs.id = job.id AND deletions.count >= 0)`
	return s.write(ctx, fence, job, changes, text(store.JobLease(job)), checkpointsKept)
}

// DeleteJob implements [store.JobWriter].
func (s *Store) DeleteJob(ctx context.Context, fence store.Fence, run protocol.Run) error {
	// As in MarkClean, the lease goes first. The job's other rows go by cascade.
	const (
		isTheCleanRun = `jobs.id = job.id AND run_token = $4 AND clean`
		changes       = `deleted AS (
			DELETE FROM leases USING job, jobs WHERE leases.name = $5 AND ` + isTheCleanRun + ` RETURNING leases.name
		), forgotten AS (
			DELETE FROM jobs USING job, (SELECT count(*) FROM deleted) AS deletions
			WHERE ` + isTheCleanRun + ` AND deletions.count >= 0)`
	)
	err := s.write(ctx, fence, run.Job, changes, text(run.Token), text(store.JobLease(run.Job)))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// SetRequirements implements [store.JobWriter].
func (s *Store) SetRequirements(ctx context.Context, fence store.Fence, job protocol.JobID, requirements protocol.Requirements) error {
	const changes = `required AS (
		UPDATE jobs SET requirements_version = $4, requirements = $5
		FROM job WHERE jobs.id = job.id AND requirements_version < $4)`
	document, err := store.Encode(requirements)
	if err != nil {
		return err
	}
	return s.write(ctx, fence, job, changes, requirements.Version, string(document))
}

// Job implements [store.Reader].
func (s *Store) Job(ctx context.Context, id protocol.JobID) (store.Job, error) {
	var job store.Job
	row := s.pool.QueryRow(ctx, `SELECT `+jobColumns+`, graph FROM jobs WHERE id = $1`, text(id))
	if err := scanJob(row, &job, &job.Graph); err != nil {
		return store.Job{}, s.explainRead(id, err)
	}
	return job, nil
}

// OpenJobs implements [store.Reader].
func (s *Store) OpenJobs(ctx context.Context) ([]store.OpenJob, error) {
	const query = `
		SELECT ` + jobColumns + `, graph, coalesce(holder, ''),
			ARRAY(SELECT request::text FROM operations WHERE job_id = jobs.id AND completion IS NULL ORDER BY operations.arrival)
		FROM jobs LEFT JOIN leases ON leases.name = $1 || jobs.id AND expires_at > clock_timestamp()
		WHERE NOT clean ORDER BY submitted_at, arrival`
	jobs, err := collect(ctx, s.pool, func(row pgx.CollectableRow) (open store.OpenJob, err error) {
		var requests [][]byte
		err = scanJob(row, &open.Job, &open.Graph, &open.Holder, &requests)
		open.Operations = store.DecodeReadableOperations(open.Run.Job, requests)
		return open, err
	}, query, text(store.JobLease("")))
	return jobs, s.server.explain(err)
}

// JobSummaries implements [store.Reader].
func (s *Store) JobSummaries(ctx context.Context) ([]store.JobSummary, error) {
	const query = `
		SELECT ` + jobColumns + `, schedule
		FROM jobs LEFT JOIN scheduler_states ON job_id = jobs.id
		ORDER BY submitted_at DESC, arrival DESC`
	summaries, err := collect(ctx, s.pool, func(row pgx.CollectableRow) (summary store.JobSummary, err error) {
		var schedule []byte
		if err = scanJob(row, &summary.Job, &schedule); err == nil && schedule != nil {
			summary.Schedule, _ = store.Decode[store.Schedule](summary.Run.Job, schedule) // zero if unreadable
		}
		return summary, err
	}, query)
	return summaries, s.server.explain(err)
}

// ExpiredJobs implements [store.Reader].
func (s *Store) ExpiredJobs(ctx context.Context, before time.Time, limit int) ([]store.Job, error) {
	const query = `SELECT ` + jobColumns + ` FROM jobs WHERE clean AND ended_at < $1 ORDER BY ended_at, submitted_at, arrival LIMIT $2`
	jobs, err := collect(ctx, s.pool, func(row pgx.CollectableRow) (job store.Job, err error) {
		err = scanJob(row, &job)
		return job, err
	}, query, before, max(limit, 0))
	return jobs, s.server.explain(err)
}

// explainRead explains the failure of a query that returns one row for a job that exists.
func (s *Store) explainRead(job protocol.JobID, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return notFound(job)
	}
	return s.server.explain(err)
}

const jobColumns = `jobs.id, run_token, jobs.name, checkpoint_dir, submitted_at, cancel_requested, clean,
	result_status, result_failure, ended_at, origin::text, requirements::text, requirements_version`

// scanJob scans jobColumns into job, and the columns that follow them into more.
func scanJob(row pgx.Row, job *store.Job, more ...any) error {
	var (
		result    resultColumns
		documents store.JobDocuments
	)
	targets := []any{
		&job.Run.Job, &job.Run.Token, &job.Name, &job.CheckpointDir, &job.SubmittedAt, &job.CancelRequested, &job.Clean,
		&result.status, &result.failure, &result.endedAt, &documents.Origin, &documents.Requirements, &documents.RequirementsVersion,
	}
	if err := row.Scan(append(targets, more...)...); err != nil {
		return err
	}
	job.SubmittedAt, job.Result = job.SubmittedAt.UTC(), result.result()
	documents.DecodeInto(job)
	return nil
}

// optionalDocument is NULL for a document that is absent.
func optionalDocument(document []byte) *string {
	if document == nil {
		return nil
	}
	return new(string(document))
}

// resultColumns are all NULL until the job has ended, and then all set.
type resultColumns struct {
	status, failure *string
	endedAt         *time.Time
}

func resultColumnsOf(result *protocol.Result) resultColumns {
	if result == nil {
		return resultColumns{}
	}
	return resultColumns{status: new(text(result.Status)), failure: new(text(result.Failure)), endedAt: &result.EndedAt}
}

func (c resultColumns) result() *protocol.Result {
	if c.status == nil {
		return nil
	}
	return &protocol.Result{Status: protocol.JobStatus(*c.status), Failure: *c.failure, EndedAt: c.endedAt.UTC()}
}
