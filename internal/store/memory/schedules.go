package memory

import (
	"context"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

type scheduleRow struct {
	version           int64
	schedule, history []byte
}

// SaveSchedule implements [store.ScheduleWriter].
func (s *Store) SaveSchedule(ctx context.Context, fence store.Fence, job protocol.JobID, schedule store.Schedule, history store.History) (err error) {
	saved := scheduleRow{version: schedule.Version}
	if saved.schedule, err = store.Encode(schedule); err != nil {
		return err
	}
	if saved.history, err = store.Encode(history); err != nil {
		return err
	}
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		if row.schedule == nil || row.schedule.version < saved.version {
			row.schedule = &saved
		}
		return nil
	})
}

// Schedule implements [store.Reader].
func (s *Store) Schedule(ctx context.Context, job protocol.JobID) (schedule store.Schedule, history store.History, err error) {
	err = s.readJob(ctx, job, func(row *jobRow) (err error) {
		if row.schedule == nil {
			return nil
		}
		if schedule, err = store.Decode[store.Schedule](job, row.schedule.schedule); err != nil {
			return err
		}
		history, err = store.Decode[store.History](job, row.schedule.history)
		return err
	})
	return schedule, history, err
}
