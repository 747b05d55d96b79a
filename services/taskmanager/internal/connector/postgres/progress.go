package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

const defaultProgressTable = "neap_progress"

// The progress table is a stored format.
const (
	createProgressSQL = "CREATE TABLE IF NOT EXISTS %s (lane text PRIMARY KEY, deployment bigint NOT NULL, records bigint NOT NULL, updated timestamptz NOT NULL)"
	// lockLaneSQL waits for any other transaction of the lane, even its first, and returns what that has left.
	lockLaneSQL = `INSERT INTO %s (lane, deployment, records, updated) VALUES ($1, 0, 0, now())
		ON CONFLICT (lane) DO UPDATE SET updated = now() RETURNING deployment, records`
	moveMarkSQL = "UPDATE %s SET deployment = $2, records = $3 WHERE lane = $1"
)

// progressColumns starts with the key.
var progressColumns = batch.Schema{
	{Name: "lane", Type: batch.Type{Kind: batch.String}},
	{Name: "deployment", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "records", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "updated", Type: batch.Type{Kind: batch.Timestamp}},
}

// locateProgressSQL takes a name, and the schema for one that has none.
const locateProgressSQL = `
SELECT format('%I.%I', schema, name), COALESCE(has_schema_privilege(to_regnamespace(quote_ident(schema)), 'CREATE'), false)
FROM (SELECT CASE cardinality(parts) WHEN 2 THEN parts[1] ELSE (parse_ident($2))[1] END, parts[cardinality(parts)]
      FROM parse_ident($1) AS parts) AS split (schema, name)`

// progressTable has a row for each lane, with its mark.
type progressTable struct {
	// name includes the schema.
	name      string
	mayCreate bool
}

func locateProgress(ctx context.Context, conn *pgx.Conn, name string, beside *table) (p progressTable, err error) {
	err = conn.QueryRow(ctx, locateProgressSQL, cmp.Or(name, defaultProgressTable), beside.schema).Scan(&p.name, &p.mayCreate)
	return p, err
}

// ensure returns what is wrong with the table. If that is missing and can be created, it is, provided that create is set.
func (p progressTable) ensure(ctx context.Context, conn *pgx.Conn, role string, create bool) (problems []string, err error) {
	found, err := readTable(ctx, conn, p.name)
	definition := fmt.Sprintf(createProgressSQL, p.name)
	switch {
	case err != nil:
	case found != nil && !looksLikeProgress(found):
		problems = []string{fmt.Sprintf("%s lacks the columns of a progress table; name another table in the field progress-table", p.name)}
	case found != nil:
		_, faults := match(found, progressColumns, []int{0})
		for _, fault := range faults {
			problems = append(problems, fmt.Sprintf("in its progress table %s, %s", p.name, fault))
		}
	case !p.mayCreate:
		problems = []string{fmt.Sprintf("exactly-once delivery needs the table %s, which role %s may not create; run %s; GRANT SELECT, INSERT, UPDATE ON %[1]s TO %[2]s",
			p.name, role, definition)}
	case create:
		// IF NOT EXISTS fails when it meets a table that is not committed yet.
		if _, err = conn.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext($1))", p.name); err == nil {
			_, err = conn.Exec(ctx, definition)
		}
	}
	return problems, err
}

func looksLikeProgress(t *table) bool {
	for _, field := range progressColumns {
		if !slices.ContainsFunc(t.columns, func(c *column) bool { return c.Name == field.Name }) {
			return false
		}
	}
	return true
}

// lock returns a lane's mark, which nobody else can read or move in this way until the transaction ends.
func (p progressTable) lock(ctx context.Context, conn *pgx.Conn, lane outbox.Lane) (outbox.Mark, error) {
	var deployment, records int64
	err := conn.QueryRow(ctx, fmt.Sprintf(lockLaneSQL, p.name), lane.String()).Scan(&deployment, &records)
	if codeOf(err) == undefinedTable {
		err = outbox.InDoubt(fmt.Errorf("the progress table %s is gone", p.name))
	}
	return outbox.Mark{Deployment: protocol.DeploymentID(deployment), Records: records}, err
}

func (p progressTable) move(ctx context.Context, conn *pgx.Conn, lane outbox.Lane, to outbox.Mark) error {
	_, err := conn.Exec(ctx, fmt.Sprintf(moveMarkSQL, p.name), lane.String(), int64(to.Deployment), to.Records)
	return err
}
