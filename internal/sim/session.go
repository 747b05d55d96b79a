package sim

import (
	"cmp"
	"context"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func (s session) Ping(ctx context.Context) error {
	return s.tell(func(db *database) error { return db.Ping(ctx) })
}

func (s session) AcquireLease(ctx context.Context, lease store.Lease, holder string, ttl time.Duration) (protocol.Epoch, error) {
	return ask(s, func(db *database) (protocol.Epoch, error) {
		epoch, err := db.AcquireLease(ctx, lease, holder, ttl)
		if err != nil {
			return 0, err
		}
		if epoch <= db.newest[lease] {
			s.w.violate(OneLeader, "epoch %d of %s follows epoch %d", epoch, lease, db.newest[lease])
		}
		db.newest[lease] = epoch
		s.w.trace("store", "%s acquires %s", holder, lease)
		return epoch, nil
	})
}

func (s session) RenewLeases(ctx context.Context, fences []store.Fence, ttl time.Duration) ([]store.Fence, error) {
	return ask(s, func(db *database) ([]store.Fence, error) { return db.RenewLeases(ctx, fences, ttl) })
}

func (s session) ReleaseLease(ctx context.Context, fence store.Fence) error {
	return s.tell(func(db *database) error { return db.ReleaseLease(ctx, fence) })
}

func (s session) InsertJob(ctx context.Context, fence store.Fence, job store.Job) (store.Job, error) {
	var holder store.Job
	err := s.write(fence, func(db *database, fence store.Fence) (err error) {
		holder, err = db.InsertJob(ctx, fence, job)
		return err
	}, func(l *ledger) { l.inserted(holder) })
	if err != nil {
		return store.Job{}, err
	}
	return holder, nil
}

func (s session) RequestCancel(ctx context.Context, fence store.Fence, job protocol.JobID) error {
	return s.write(fence, func(db *database, fence store.Fence) error { return db.RequestCancel(ctx, fence, job) },
		func(l *ledger) { l.cancelRequested(job) })
}

func (s session) RecordResult(ctx context.Context, fence store.Fence, job protocol.JobID, result protocol.Result) error {
	return s.write(fence, func(db *database, fence store.Fence) error { return db.RecordResult(ctx, fence, job, result) },
		func(l *ledger) { l.resultRecorded(job, result) })
}

func (s session) MarkClean(ctx context.Context, fence store.Fence, job protocol.JobID, checkpointsKept bool) error {
	return s.write(fence, func(db *database, fence store.Fence) error { return db.MarkClean(ctx, fence, job, checkpointsKept) },
		func(l *ledger) { l.markedClean(job, checkpointsKept) })
}

func (s session) DeleteJob(ctx context.Context, fence store.Fence, run protocol.Run) error {
	return s.write(fence, func(db *database, fence store.Fence) error { return db.DeleteJob(ctx, fence, run) },
		func(l *ledger) { l.deleted(run) })
}

func (s session) SetRequirements(ctx context.Context, fence store.Fence, job protocol.JobID, requirements protocol.Requirements) error {
	return s.write(fence, func(db *database, fence store.Fence) error { return db.SetRequirements(ctx, fence, job, requirements) },
		func(l *ledger) { l.requirementsSet(job, requirements) })
}

func (s session) InsertOperation(ctx context.Context, fence store.Fence, job protocol.JobID, operation protocol.Operation) (store.Operation, error) {
	var holder store.Operation
	err := s.write(fence, func(db *database, fence store.Fence) (err error) {
		holder, err = db.InsertOperation(ctx, fence, job, operation)
		return err
	}, func(l *ledger) { l.operationInserted(job, operation.Trigger) })
	if err != nil {
		return store.Operation{}, err
	}
	return holder, nil
}

func (s session) CompleteOperation(ctx context.Context, fence store.Fence, job protocol.JobID, completion protocol.Completion, upgrade *store.Upgrade) error {
	return s.write(fence, func(db *database, fence store.Fence) error {
		return db.CompleteOperation(ctx, fence, job, completion, upgrade)
	}, func(l *ledger) { l.operationCompleted(job, completion) })
}

func (s session) SaveSchedule(ctx context.Context, fence store.Fence, job protocol.JobID, schedule store.Schedule, history store.History) error {
	return s.write(fence, func(db *database, fence store.Fence) error {
		return db.SaveSchedule(ctx, fence, job, schedule, history)
	}, func(l *ledger) {
		l.scheduleSaved(job, schedule)
		l.checkFailures(job, history)
	})
}

func (s session) PutCheckpoint(ctx context.Context, fence store.Fence, job protocol.JobID, checkpoint store.Checkpoint) error {
	return s.write(fence, func(db *database, fence store.Fence) error { return db.PutCheckpoint(ctx, fence, job, checkpoint) },
		func(l *ledger) { l.checkpointPut(job, checkpoint) })
}

func (s session) PruneCheckpoints(ctx context.Context, fence store.Fence, job protocol.JobID, retainFrom, forgetBelow protocol.CheckpointID) error {
	return s.write(fence, func(db *database, fence store.Fence) error {
		return db.PruneCheckpoints(ctx, fence, job, retainFrom, forgetBelow)
	}, func(l *ledger) { l.pruned(job, retainFrom) })
}

func (s session) Job(ctx context.Context, job protocol.JobID) (store.Job, error) {
	return ask(s, func(db *database) (store.Job, error) {
		stored, err := db.Job(ctx, job)
		if damage := s.w.ledger.readError(job, originRecord); damage != nil {
			stored.Origin, stored.Requirements, stored.Damage = nil, protocol.Requirements{}, damage.Error()
		}
		return stored, err
	})
}

func (s session) OpenJobs(ctx context.Context) ([]store.OpenJob, error) {
	return ask(s, func(db *database) ([]store.OpenJob, error) { return db.OpenJobs(ctx) })
}

func (s session) JobSummaries(ctx context.Context) ([]store.JobSummary, error) {
	return ask(s, func(db *database) ([]store.JobSummary, error) { return db.JobSummaries(ctx) })
}

func (s session) ExpiredJobs(ctx context.Context, before time.Time, limit int) ([]store.Job, error) {
	return ask(s, func(db *database) ([]store.Job, error) { return db.ExpiredJobs(ctx, before, limit) })
}

func (s session) Operation(ctx context.Context, job protocol.JobID, trigger protocol.TriggerID) (store.Operation, error) {
	return ask(s, func(db *database) (store.Operation, error) { return db.Operation(ctx, job, trigger) })
}

func (s session) Schedule(ctx context.Context, job protocol.JobID) (store.Schedule, store.History, error) {
	var history store.History
	schedule, err := ask(s, func(db *database) (schedule store.Schedule, err error) {
		schedule, history, err = db.Schedule(ctx, job)
		return schedule, cmp.Or(err, s.w.ledger.readError(job, scheduleRecord))
	})
	if err != nil {
		return store.Schedule{}, store.History{}, err
	}
	return schedule, history, nil
}

func (s session) Checkpoints(ctx context.Context, job protocol.JobID) ([]store.Checkpoint, error) {
	return ask(s, func(db *database) ([]store.Checkpoint, error) {
		switch damage := s.w.ledger.readError(job, checkpointRecord); {
		case damage == nil:
			return db.Checkpoints(ctx, job)
		case s.w.options.Flaw == EmptyRecords:
			return nil, nil
		default:
			return nil, damage
		}
	})
}
