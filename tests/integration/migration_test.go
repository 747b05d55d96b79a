//go:build integration

package integration

import (
	"testing"

	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/tests/harness"
)

func TestPostgresInterruptedMigrationGoesOnByItself(t *testing.T) {
	for when, lock := range map[string]string{
		"while it changes the tables":   "LOCK jobs",
		"before it records its version": "LOCK schema_migrations IN SHARE MODE",
	} {
		t.Run(when, func(t *testing.T) {
			ctx, url := t.Context(), newDatabase(t)
			blocker, psql := connect(t, url), connect(t, url)
			execute(t, psql, migration(t, 1, "up")+`
				CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
				INSERT INTO schema_migrations VALUES (1, false)`)
			execute(t, blocker, "BEGIN; "+lock)
			outcome := make(chan error, 1)
			go func() { outcome <- postgres.Migrate(ctx, patiently(url)) }()
			harness.Eventually(t, "a blocked migration to interrupt", func() error {
				return psql.QueryRow(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
					WHERE datname = current_database() AND wait_event = 'relation' AND backend_type = 'client backend'`).Scan(new(bool))
			})
			expectError(t, <-outcome, true, "cannot be reached")
			execute(t, blocker, "ROLLBACK")

			var left string
			harness.Must(t, psql.QueryRow(ctx, `SELECT format('%s %s %s', version, dirty, to_regclass('operations') IS NOT NULL)
				FROM schema_migrations`).Scan(&left))
			if left != "1 f f" {
				t.Errorf("the version, its dirty mark and whether the next one's table exists are %q, want version 1 alone", left)
			}
			harness.Must(t, postgres.Migrate(ctx, patiently(url)))
			harness.Must(t, openStore(t, patiently(url)).Ping(ctx))
		})
	}
}
