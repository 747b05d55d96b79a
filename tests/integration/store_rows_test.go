//go:build integration

package integration

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/migrations"
	"github.com/neap-stream/neap/tests/harness"
)

// migration returns the SQL that takes one version "up" or "down".
func migration(t *testing.T, version int, direction string) string {
	t.Helper()
	names, err := fs.Glob(migrations.Files, fmt.Sprintf("%06d_*.%s.sql", version, direction))
	if err != nil || len(names) != 1 {
		t.Fatalf("migration %d %s: got files %q, %v", version, direction, names, err)
	}
	sql, err := migrations.Files.ReadFile(names[0])
	harness.Must(t, err)
	return string(sql)
}

func expectStored[V any](t *testing.T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("stored %T (-want +got):\n%s", want, diff)
	}
}

func TestPostgresVersion1DatabaseMigratesWithItsJob(t *testing.T) {
	ctx, url := t.Context(), newDatabase(t)
	execute(t, connect(t, url), migration(t, 1, "up")+fmt.Sprintf(`
		CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
		INSERT INTO schema_migrations VALUES (1, false);
		INSERT INTO leases VALUES ('dispatcher', 5, 'a', 'infinity'), ('job/%[1]s', 6, 'b', 'infinity');
		INSERT INTO jobs (id, run_token, name, graph, checkpoint_dir, submitted_at, cancel_requested, clean)
			VALUES ('%[1]s', 'token', 'cars', '{ "name": "cars" }', '/checkpoints', '2026-03-01T12:00:00Z', false, false);
		INSERT INTO scheduler_states VALUES ('%[1]s', 3, 'Executing', 'RUNNING',
			'{"format":1,"body":{"version":3,"state":"Executing","status":"RUNNING","slots":2,"restarts":1}}',
			'{"format":1,"body":{"exceptionsTruncated":true}}');
		INSERT INTO checkpoints VALUES ('%[1]s', 7, 'COMPLETED',
			'{"format":1,"body":{"id":7,"status":"COMPLETED","parts":[{"files":["state"],"stateBytes":4096}]}}')`, jobID))
	s := openStore(t, url)
	expectError(t, s.Ping(ctx), false, "has schema version 1")
	harness.Must(t, postgres.Migrate(ctx, url))
	harness.Must(t, s.Ping(ctx))

	want := store.OpenJob{Holder: "b", Job: store.Job{
		Run: protocol.Run{Job: jobID, Token: "token"}, Name: "cars", Graph: []byte(`{ "name": "cars" }`),
		CheckpointDir: "/checkpoints", SubmittedAt: time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC),
	}}
	open, openErr := s.OpenJobs(ctx)
	schedule, history, scheduleErr := s.Schedule(ctx, jobID)
	checkpoints, checkpointsErr := s.Checkpoints(ctx, jobID)
	harness.Must(t, errors.Join(openErr, scheduleErr, checkpointsErr))
	expectStored(t, open, []store.OpenJob{want})
	expectStored(t, schedule, store.Schedule{Version: 3, State: store.Executing, Status: protocol.StatusRunning, Slots: 2, Restarts: 1})
	expectStored(t, history, store.History{ExceptionsTruncated: true})
	expectStored(t, checkpoints, []store.Checkpoint{{
		ID: 7, Status: store.CheckpointCompleted, Parts: []protocol.Part{{Files: []string{"state"}, StateBytes: 4096}},
	}})

	// The old fence is still good, and the old job takes the new writes.
	fence := store.Fence{Lease: store.DispatcherLease, Epoch: 5}
	want.Requirements.Version, want.Operations = 1, []protocol.Operation{{Trigger: "1", Kind: protocol.TakeSavepoint}}
	_, insertErr := s.InsertOperation(ctx, fence, jobID, want.Operations[0])
	harness.Must(t, errors.Join(insertErr, s.SetRequirements(ctx, fence, jobID, want.Requirements)))
	open, openErr = s.OpenJobs(ctx)
	harness.Must(t, openErr)
	expectStored(t, open, []store.OpenJob{want})
}

func TestPostgresDamagedJobIsStillListed(t *testing.T) {
	ctx, url := t.Context(), newDatabase(t)
	s, _ := storeWithJob(t, url)
	psql := connect(t, url)
	for _, column := range []string{"origin", "requirements"} {
		for document, want := range map[string]string{`{"format":2}`: "newer release", `{"format":1,"body":[]}`: "damaged", `null`: "damaged"} {
			execute(t, psql, fmt.Sprintf("UPDATE jobs SET origin = NULL, requirements = NULL, requirements_version = 3; UPDATE jobs SET %s = '%s'", column, document))
			job, jobErr := s.Job(ctx, jobID)
			open, openErr := s.OpenJobs(ctx)
			summaries, summariesErr := s.JobSummaries(ctx)
			harness.Must(t, errors.Join(jobErr, openErr, summariesErr))
			for _, job := range []store.Job{job, open[0].Job, summaries[0].Job} {
				if !strings.Contains(job.Damage, want) || job.Origin != nil || job.Requirements.Version != 0 {
					t.Errorf("with %s = %s: got %+v, want only Damage, saying %q", column, document, job, want)
				}
			}
		}
	}
}

func TestPostgresDamagedOperationHidesNoOther(t *testing.T) {
	ctx, url := t.Context(), newDatabase(t)
	s, fence := storeWithJob(t, url)
	for _, trigger := range []protocol.TriggerID{"request", "completion", "whole"} {
		_, err := s.InsertOperation(ctx, fence, jobID, protocol.Operation{Trigger: trigger})
		harness.Must(t, err)
	}
	for _, column := range []protocol.TriggerID{"request", "completion"} {
		execute(t, connect(t, url), fmt.Sprintf("UPDATE operations SET %s = 'null' WHERE trigger_id = '%[1]s'", column))
		if _, err := s.Operation(ctx, jobID, column); !errors.Is(err, store.ErrUnreadable) {
			t.Errorf("with a damaged %s: got %v, want ErrUnreadable", column, err)
		}
	}
	open, err := s.OpenJobs(ctx)
	harness.Must(t, err)
	expectStored(t, open[0].Operations, []protocol.Operation{{Trigger: "whole"}})
}
