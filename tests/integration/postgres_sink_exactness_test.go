//go:build integration

package integration

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// numberedTables has one to append to, and one to upsert into, which fails the job if a key's row repeats or goes back.
const numberedTables = `
	CREATE TABLE appended (place bigint GENERATED ALWAYS AS IDENTITY, k int, n int, seen int);
	CREATE TABLE latest (k int PRIMARY KEY, n int, seen int);
	CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '% came after %', NEW, OLD; END $$;
	CREATE TRIGGER rising BEFORE UPDATE ON latest FOR EACH ROW WHEN (NEW.n <= OLD.n) EXECUTE FUNCTION refuse()`

// followAppended returns a function that gives the table's rows. It reads them again only when there are more.
func followAppended(d *sinkDatabase) func() ([]numbered, error) {
	var records []numbered
	return func() ([]numbered, error) {
		ctx := d.t.Context()
		if d.psql.IsClosed() { // The server has restarted.
			conn, err := pgx.Connect(ctx, d.url)
			if err != nil {
				return nil, err
			}
			d.t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(ctx)) })
			d.psql = conn
		}
		var count int
		if err := d.psql.QueryRow(ctx, "SELECT count(*) FROM appended").Scan(&count); err != nil || count == len(records) {
			return records, err
		}
		var keys, numbers, seen []int32
		if err := d.psql.QueryRow(ctx, "SELECT array_agg(k), array_agg(n), array_agg(seen) FROM (TABLE appended ORDER BY place) AS ordered").
			Scan(&keys, &numbers, &seen); err != nil {
			return nil, err
		}
		records = records[:0]
		for i := range keys {
			records = append(records, numbered{Key: int(keys[i]), N: int(numbers[i]), Seen: int(seen[i])})
		}
		return records, nil
	}
}

func TestPostgresSinkIsExactThroughRescalesCrashesAndARestart(t *testing.T) {
	t.Parallel()
	server, err := containers.StartPostgres(t.Context())
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	database := makeRestartable(t, server, containers.PostgresPort)
	d := sinkDatabaseAt(t, containers.DatabaseURL(database.address, "postgres"), numberedTables)
	gate := harness.NewProxy(t, func() string { return database.address })
	source, publish := startStreams(t, nil).addNumberedInput()

	pipeline{
		job: numberedJob(source, `postgres: {url: "${secret:DB}", table: appended}`, `postgres: {url: "${secret:DB}", table: latest, upsert-key: k}`),
		env: []string{"NEAP_SECRET_DB=" + containers.DatabaseURL(gate.Address, "postgres")}, gate: gate, publish: publish,
		received: followAppended(d),
		restart: func() {
			database.stop()
			database.start()
		},
	}.requireExactness(t)

	const each = numberedRecords / numberedKeys
	d.require(fmt.Sprintf("SELECT count(*) FROM latest WHERE seen = %d AND n = k + %d", each, (each-1)*numberedKeys), fmt.Sprintf("(%d)", numberedKeys))
}
