package memory

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

type jobRow struct {
	// job has no Origin or Requirements, which are in documents.
	job       store.Job
	documents store.JobDocuments
	// schedule is nil until a jobmaster saves one.
	schedule    *scheduleRow
	checkpoints checkpointTable
	operations  operationTable
}

func cloneJob(job store.Job) store.Job {
	job.Graph = slices.Clone(job.Graph)
	if job.Result != nil {
		job.Result = new(*job.Result)
	}
	return job
}

func (r *jobRow) read() store.Job {
	job := cloneJob(r.job)
	r.documents.DecodeInto(&job)
	return job
}

func (r *jobRow) readWithoutGraph() store.Job {
	bare := jobRow{job: r.job, documents: r.documents}
	bare.job.Graph = nil
	return bare.read()
}

// InsertJob implements [store.JobWriter].
func (s *Store) InsertJob(ctx context.Context, fence store.Fence, job store.Job) (stored store.Job, err error) {
	documents, err := store.EncodeJobDocuments(job)
	if err != nil {
		return store.Job{}, err
	}
	job.Origin, job.Requirements = nil, protocol.Requirements{}
	err = s.fenced(ctx, fence, func() error {
		row, taken := s.jobs[job.Run.Job]
		if !taken {
			row = &jobRow{job: cloneJob(job), documents: documents}
			s.jobs[job.Run.Job] = row
			firstNewer := sort.Search(len(s.oldestFirst), func(i int) bool {
				return s.oldestFirst[i].job.SubmittedAt.After(job.SubmittedAt)
			})
			s.oldestFirst = slices.Insert(s.oldestFirst, firstNewer, row)
		}
		stored = row.read()
		return nil
	})
	return stored, err
}

// RequestCancel implements [store.JobWriter].
func (s *Store) RequestCancel(ctx context.Context, fence store.Fence, job protocol.JobID) error {
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		row.job.CancelRequested = true
		return nil
	})
}

// RecordResult implements [store.JobWriter].
func (s *Store) RecordResult(ctx context.Context, fence store.Fence, job protocol.JobID, result protocol.Result) error {
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		if row.job.Result == nil {
			row.job.Result = &result
		}
		return nil
	})
}

// MarkClean implements [store.JobWriter].
func (s *Store) MarkClean(ctx context.Context, fence store.Fence, job protocol.JobID, checkpointsKept bool) error {
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		row.job.Clean = true
		if !checkpointsKept {
			row.checkpoints.allDiscarded = true
		}
		s.deleteLease(store.JobLease(job))
		return nil
	})
}

// DeleteJob implements [store.JobWriter].
func (s *Store) DeleteJob(ctx context.Context, fence store.Fence, run protocol.Run) error {
	return s.fenced(ctx, fence, func() error {
		if row, found := s.jobs[run.Job]; found && row.job.Run == run && row.job.Clean {
			delete(s.jobs, run.Job)
			s.oldestFirst = slices.DeleteFunc(s.oldestFirst, func(other *jobRow) bool { return other == row })
			s.deleteLease(store.JobLease(run.Job))
		}
		return nil
	})
}

// SetRequirements implements [store.JobWriter].
func (s *Store) SetRequirements(ctx context.Context, fence store.Fence, job protocol.JobID, requirements protocol.Requirements) error {
	document, err := store.Encode(requirements)
	if err != nil {
		return err
	}
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		if row.documents.RequirementsVersion < requirements.Version {
			row.documents.Requirements, row.documents.RequirementsVersion = document, requirements.Version
		}
		return nil
	})
}

// Job implements [store.Reader].
func (s *Store) Job(ctx context.Context, id protocol.JobID) (job store.Job, err error) {
	err = s.readJob(ctx, id, func(row *jobRow) error {
		job = row.read()
		return nil
	})
	return job, err
}

// OpenJobs implements [store.Reader].
func (s *Store) OpenJobs(ctx context.Context) (jobs []store.OpenJob, err error) {
	err = s.atomically(ctx, func() error {
		now := s.now()
		for _, row := range s.oldestFirst {
			if row.job.Clean {
				continue
			}
			open := store.OpenJob{Job: row.read(), Operations: store.DecodeReadableOperations(row.job.Run.Job, row.operations.pending())}
			if lease := s.leases[store.JobLease(row.job.Run.Job)]; lease.heldAt(now) {
				open.Holder = lease.holder
			}
			jobs = append(jobs, open)
		}
		return nil
	})
	return jobs, err
}

// JobSummaries implements [store.Reader].
func (s *Store) JobSummaries(ctx context.Context) (summaries []store.JobSummary, err error) {
	err = s.atomically(ctx, func() error {
		for _, row := range slices.Backward(s.oldestFirst) {
			summary := store.JobSummary{Job: row.readWithoutGraph()}
			if row.schedule != nil {
				summary.Schedule, _ = store.Decode[store.Schedule](row.job.Run.Job, row.schedule.schedule) // zero if unreadable
			}
			summaries = append(summaries, summary)
		}
		return nil
	})
	return summaries, err
}

// ExpiredJobs implements [store.Reader].
func (s *Store) ExpiredJobs(ctx context.Context, before time.Time, limit int) (jobs []store.Job, err error) {
	err = s.atomically(ctx, func() error {
		var expired []*jobRow
		for _, row := range s.oldestFirst {
			if result := row.job.Result; row.job.Clean && result != nil && result.EndedAt.Before(before) {
				expired = append(expired, row)
			}
		}
		slices.SortStableFunc(expired, func(a, b *jobRow) int { return a.job.Result.EndedAt.Compare(b.job.Result.EndedAt) })
		for _, row := range expired[:min(max(limit, 0), len(expired))] {
			jobs = append(jobs, row.readWithoutGraph())
		}
		return nil
	})
	return jobs, err
}
