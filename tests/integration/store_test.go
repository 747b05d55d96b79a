//go:build integration

package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/internal/store/storetest"
	"github.com/neap-stream/neap/migrations"
	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

const jobID protocol.JobID = "0123456789abcdef0123456789abcdef"

func openStore(t *testing.T, url string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url)
	harness.Must(t, err)
	t.Cleanup(s.Close)
	return s
}

func storeWithJob(t *testing.T, url string) (*postgres.Store, store.Fence) {
	t.Helper()
	harness.Must(t, postgres.Migrate(t.Context(), url))
	s := openStore(t, url)
	epoch, err := s.AcquireLease(t.Context(), store.DispatcherLease, "a", time.Hour)
	harness.Must(t, err)
	fence := store.Fence{Lease: store.DispatcherLease, Epoch: epoch}
	_, err = s.InsertJob(t.Context(), fence, store.Job{Run: protocol.Run{Job: jobID}})
	harness.Must(t, err)
	return s, fence
}

func expectError(t *testing.T, err error, transient bool, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || postgres.IsTransient(err) != transient {
		t.Errorf("got %v, want %q with transient=%t", err, want, transient)
	}
}

func TestPostgresContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		url := newDatabase(t)
		harness.Must(t, postgres.Migrate(t.Context(), url))
		return openStore(t, url)
	})
}

func TestPostgresWriteThatWaitsForATakeoverIsFenced(t *testing.T) {
	url := newDatabase(t)
	s, fence := storeWithJob(t, url)
	rival, watcher := connect(t, url), connect(t, url)
	execute(t, rival, "BEGIN; UPDATE leases SET epoch = epoch + 1")

	short, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := s.RequestCancel(short, fence, jobID); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a blocked write ended with %v", err)
	}
	outcome := make(chan error, 1)
	go func() {
		outcome <- s.SaveSchedule(t.Context(), fence, jobID, store.Schedule{Version: 1}, store.History{})
	}()
	harness.Eventually(t, "the write to wait for the lock", func() error {
		return watcher.QueryRow(t.Context(), `SELECT FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%scheduler_states%'`).Scan()
	})
	execute(t, rival, "COMMIT")
	if err := <-outcome; !errors.Is(err, store.ErrFenced) {
		t.Errorf("got %v, want ErrFenced", err)
	}
	if schedule, _, err := s.Schedule(t.Context(), jobID); err != nil || schedule.Version != 0 {
		t.Errorf("the fenced write left %+v, %v", schedule, err)
	}
}

func TestPostgresConcurrentMigrations(t *testing.T) {
	url := strings.Replace(newDatabase(t), "postgres://", "postgresql://", 1) + "?pool_max_conns=2&pool_min_conns=1"
	var group errgroup.Group
	for range 8 {
		group.Go(func() error { return postgres.Migrate(t.Context(), url) })
	}
	harness.Must(t, group.Wait())
	harness.Must(t, openStore(t, url).Ping(t.Context()))
}

func TestPostgresBlockedMigrationObeysItsContext(t *testing.T) {
	url := newDatabase(t)
	harness.Must(t, postgres.Migrate(t.Context(), url))
	execute(t, connect(t, url), "BEGIN; LOCK schema_migrations")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := postgres.Migrate(ctx, url); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

func TestPostgresSchemaErrors(t *testing.T) {
	ctx, url := t.Context(), newDatabase(t)
	s, psql := openStore(t, url), connect(t, url)
	expectError(t, postgres.Migrate(ctx, strings.Replace(url, containers.PostgresLogin, "neap:wrong", 1)), false, "refused the login")
	expectError(t, postgres.Migrate(ctx, url+"missing"), false, "is missing")
	expectError(t, postgres.Migrate(ctx, url+"?sslmode=require"), false, "TLS")

	expectError(t, s.Ping(ctx), false, "the dispatcher migrates the database")
	_, err := s.JobSummaries(ctx)
	expectError(t, err, false, "the dispatcher migrates the database")
	_, err = s.AcquireLease(ctx, store.DispatcherLease, "a", time.Hour)
	expectError(t, err, false, "the dispatcher migrates the database")
	harness.Must(t, postgres.Migrate(ctx, url))
	harness.Must(t, s.Ping(ctx))

	const keep, redo = "UPDATE schema_migrations SET dirty = false;", "DELETE FROM schema_migrations;"
	execute(t, psql, "UPDATE schema_migrations SET dirty = true")
	expectError(t, postgres.Migrate(ctx, url), false, keep)
	expectError(t, s.Ping(ctx), false, fmt.Sprint("dirty at schema version ", migrations.Latest))
	execute(t, psql, keep)
	harness.Must(t, postgres.Migrate(ctx, url))

	// The other remedy runs the migration again. One that fails applies nothing, and leaves no mark.
	for version := migrations.Latest; version >= 1; version-- {
		execute(t, psql, migration(t, version, "down"))
	}
	execute(t, psql, "UPDATE schema_migrations SET version = 1, dirty = true")
	expectError(t, postgres.Migrate(ctx, url), false, redo)
	execute(t, psql, redo+"CREATE TABLE checkpoints ()")
	expectError(t, s.Ping(ctx), false, "the dispatcher migrates the database")
	expectError(t, postgres.Migrate(ctx, url), false, "already exists")
	execute(t, psql, "DROP TABLE checkpoints")
	harness.Must(t, postgres.Migrate(ctx, url))

	execute(t, psql, "UPDATE schema_migrations SET version = 700")
	expectError(t, postgres.Migrate(ctx, url), false, "schema version 700, newer")
	expectError(t, s.Ping(ctx), false, "schema version 700, newer")
}

func TestPostgresUnreadableDocuments(t *testing.T) {
	ctx, url := t.Context(), newDatabase(t)
	s, fence := storeWithJob(t, url)
	harness.Must(t, s.SaveSchedule(ctx, fence, jobID, store.Schedule{Version: 1}, store.History{}))
	harness.Must(t, s.PutCheckpoint(ctx, fence, jobID, store.Checkpoint{ID: 1}))
	for document, want := range map[string]string{`{"format":2}`: "version 2", `{"format":1,"body":[]}`: "damaged", `null`: "damaged"} {
		execute(t, connect(t, url), fmt.Sprintf("UPDATE scheduler_states SET schedule = '%s'; UPDATE checkpoints SET document = '%[1]s'", document))
		_, _, scheduleErr := s.Schedule(ctx, jobID)
		_, checkpointsErr := s.Checkpoints(ctx, jobID)
		for _, err := range []error{scheduleErr, checkpointsErr} {
			expectError(t, err, false, want)
			if !errors.Is(err, store.ErrUnreadable) || !strings.Contains(err.Error(), string(jobID)) {
				t.Errorf("got %v, want ErrUnreadable naming the job", err)
			}
		}
		if summaries, err := s.JobSummaries(ctx); err != nil || len(summaries) != 1 || summaries[0].Schedule.Version != 0 {
			t.Errorf("got summaries %+v, %v", summaries, err)
		}
	}
}
