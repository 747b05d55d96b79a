//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// sinkDatabase is a database that jobs know as ${secret:DB}, and the sandbox in which they run.
type sinkDatabase struct {
	*harness.Sandbox
	t    *testing.T
	url  string
	psql *pgx.Conn
}

func newSinkDatabase(t *testing.T, definitions string) *sinkDatabase {
	t.Helper()
	return sinkDatabaseAt(t, newDatabase(t), definitions)
}

func sinkDatabaseAt(t *testing.T, url, definitions string) *sinkDatabase {
	t.Helper()
	d := &sinkDatabase{Sandbox: harness.NewSandbox(t), t: t, url: url, psql: connect(t, url)}
	execute(t, d.psql, definitions)
	d.giveURL(url)
	return d
}

func (d *sinkDatabase) giveURL(url string) { d.Env = []string{"NEAP_SECRET_DB=" + url} }

// giveNewRole makes jobs log in as a role without privileges, and returns its name.
func (d *sinkDatabase) giveNewRole() string {
	role := "role_" + protocol.RandomHex(6)
	execute(d.t, d.psql, "CREATE ROLE "+role+" LOGIN PASSWORD 'hunter2'")
	d.giveURL(strings.Replace(d.url, containers.PostgresLogin, role+":hunter2", 1))
	return role
}

// postgresJob sends the rows of a source to sinks, each given by its fields but url. Their ids are out0, out1 and so on.
func postgresJob(source string, sinks ...string) string {
	var job strings.Builder
	fmt.Fprintf(&job, "name: to-postgres\nvertices:\n  - {id: in, source: {%s}}\n", source)
	for i, sink := range sinks {
		fields, atLeastOnce := strings.CutSuffix(sink, sentAtOnce)
		fmt.Fprintf(&job, "  - {id: out%d, input: in, sink: {postgres: {url: '${secret:DB}', %s}", i, fields)
		if atLeastOnce {
			job.WriteString(sentAtOnce)
		}
		job.WriteString("}}\n")
	}
	return job.String()
}

// sentAtOnce may end a sink of postgresJob.
const sentAtOnce = ", delivery: at-least-once"

// sequenceOf returns a source whose rows are in order.
func sequenceOf(count int, selected string) string {
	return fmt.Sprintf("generator: {sequence: {count: %d, splits: 1, select: %q}}", count, selected)
}

// run requires an exit code, and returns the log.
func (d *sinkDatabase) run(code int, job string, flags ...string) string {
	d.t.Helper()
	p := d.StartRun(d.Write("job.yaml", job), append(flags, "--slots", "2")...)
	p.AwaitExit(code)
	if strings.Contains(p.Stderr(), "hunter2") {
		d.t.Error("the log has the password")
	}
	return p.Stderr()
}

// requireFailure runs a job that must fail with all of some texts.
func (d *sinkDatabase) requireFailure(job string, texts ...string) {
	d.t.Helper()
	log := d.run(1, job)
	for _, text := range texts {
		if !strings.Contains(log, text) {
			d.t.Errorf("the log lacks %q", text)
		}
	}
}

// answer returns a query's rows as Postgres writes them, with spaces between.
func (d *sinkDatabase) answer(query string) (text string, err error) {
	err = d.psql.QueryRow(d.t.Context(), "SELECT COALESCE(string_agg(found::text, ' '), '') FROM ("+query+") AS found").Scan(&text)
	return text, err
}

func (d *sinkDatabase) require(query, want string) {
	d.t.Helper()
	if got, err := d.answer(query); err != nil || got != want {
		d.t.Errorf("%s\n gave %s (%v)\n want %s", query, got, err, want)
	}
}

func (d *sinkDatabase) await(query, want string) {
	d.t.Helper()
	harness.Eventually(d.t, query+" to give "+want, func() error {
		if got, err := d.answer(query); err != nil || got != want {
			return fmt.Errorf("it gives %s (%w)", got, err)
		}
		return nil
	})
}

func TestPostgresSinkKeepsEveryValueWhateverTheSessionsSettings(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, `
		CREATE TYPE mood AS ENUM ('happy', 'NULL');
		CREATE DOMAIN code AS varchar(3);
		CREATE TABLE want (id smallint PRIMARY KEY, flag boolean, big bigint, ratio float8, wide numeric(38,10), words text, raw bytea,
			at timestamptz, wall timestamp(3), doc jsonb, token uuid, mood mood, code code, day date);
		CREATE TABLE copied (LIKE want);
		CREATE TABLE upserted (LIKE want INCLUDING INDEXES);
		INSERT INTO want (id) VALUES (1);
		INSERT INTO want VALUES
			(2, true, -9223372036854775808, 'NaN', -9999999999999999999999999999.9999999999, E'\\N\t"a",{b}\r\n\\.\n é😀', '\x005c0aff',
				'0001-02-03 04:05:06.007Z BC', '2026-03-04 23:30:00.12', '{"a": ["\\", "\n"]}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'NULL', 'ééé', '2026-03-04'),
			(3, false, 9223372036854775807, '5e-324', 0.0000000001, '', '', '9999-12-31 23:59:59.999Z', '1969-12-31 23:59:59.999', 'null', NULL, 'happy', ' ', NULL);
		INSERT INTO want (id, ratio, words) VALUES (4, '-Infinity', 'NULL'), (5, 0.30000000000000004, '\.');
		DO $$ DECLARE setting text; BEGIN
			FOREACH setting IN ARRAY ARRAY['DateStyle = ''SQL, DMY''', 'TimeZone = ''Asia/Kathmandu''', 'client_encoding = LATIN1', 'array_nulls = off',
				'default_transaction_isolation = serializable', 'standard_conforming_strings = off'] LOOP
				EXECUTE format('ALTER DATABASE %I SET %s', current_database(), setting);
			END LOOP;
		END $$`)
	d.Write("in.json", `{"id": 1}
{"id": 2, "flag": true, "big": -9223372036854775808, "ratio": "NaN", "wide": -9999999999999999999999999999.9999999999,
 "words": "\\N\t\"a\",{b}\r\n\\.\n é😀", "raw": "AFwK/w==", "at": "0000-02-03T04:05:06.007Z", "wall": "2026-03-05T00:30:00.120+01:00",
 "doc": {"a": ["\\", "\n"]}, "token": "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "mood": "NULL", "code": "ééé", "day": "2026-03-04"}
{"id": 3, "flag": false, "big": 9223372036854775807, "ratio": 5e-324, "wide": 1e-10, "words": "", "raw": "",
 "at": "9999-12-31T23:59:59.999Z", "wall": "1969-12-31T23:59:59.999Z", "doc": "null", "mood": "happy", "code": " "}
{"id": 4, "ratio": "-Infinity", "words": "NULL"}
{"id": 5, "ratio": 0.30000000000000004, "words": "\\."}
`)
	d.run(0, postgresJob(`file: {path: in.json, format: json}, columns: "id BIGINT, flag BOOLEAN, big BIGINT, ratio DOUBLE, wide DECIMAL(38,10), `+
		`words STRING, raw BYTES, at TIMESTAMP, wall TIMESTAMP, doc STRING, token STRING, mood STRING, code STRING, day STRING"`,
		"table: copied", "table: upserted, upsert-key: id"))

	want, err := d.answer("TABLE want ORDER BY id")
	harness.Must(t, err)
	d.require("TABLE copied ORDER BY id", want)
	d.require("TABLE upserted ORDER BY id", want)
}

func TestPostgresSinkFillsTablesOfEveryShapeWithFewPrivileges(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, `
		CREATE SCHEMA "My.Schema";
		CREATE TABLE "My.Schema"."La""test" (id bigint GENERATED ALWAYS AS IDENTITY, "K" int, lastn bigint, name text, note text NOT NULL DEFAULT 'new',
			twice bigint GENERATED ALWAYS AS (2 * lastn) STORED, UNIQUE ("K") INCLUDE (note));
		INSERT INTO "My.Schema"."La""test" ("K", lastn, note) VALUES (0, -1, 'old');
		CREATE TABLE parted (k int PRIMARY KEY, "lastN" bigint, name text) PARTITION BY HASH (k);
		CREATE TABLE even PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE odd PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE all_key (k int, lastn bigint, name text, UNIQUE NULLS NOT DISTINCT (name, lastn, k));
		INSERT INTO all_key VALUES (0, 0, NULL);
		CREATE TABLE excluded (k int, lastn bigint, name text UNIQUE NULLS NOT DISTINCT);
		CREATE TABLE guarded (id serial, k int, lastn bigint, name text);
		ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
		CREATE POLICY anyone ON guarded WITH CHECK (true)`)
	execute(t, d.psql, fmt.Sprintf(`
		GRANT USAGE, CREATE ON SCHEMA "My.Schema" TO %[1]s;
		GRANT SELECT, INSERT, UPDATE ON "My.Schema"."La""test", parted, excluded TO %[1]s;
		GRANT SELECT, INSERT ON all_key TO %[1]s;
		GRANT INSERT ON guarded TO %[1]s;
		GRANT USAGE ON guarded_id_seq TO %[1]s`, d.giveNewRole()))

	const progress = `, progress-table: '"My.Schema".neap_progress'`
	d.run(0, postgresJob(sequenceOf(3000, "MOD(i, 3) AS k, i AS lastN, CASE WHEN i > 0 THEN 'x' END AS name"),
		`table: '"My.Schema"."La""test"', upsert-key: k`, "table: Parted, upsert-key: k"+progress, "table: all_key, upsert-key: [k, lastN, name]"+progress,
		"table: excluded, upsert-key: name"+sentAtOnce, "table: guarded"+progress))

	d.require(`SELECT "K", lastn, note, twice FROM "My.Schema"."La""test" ORDER BY 1`, "(0,2997,old,5994) (1,2998,new,5996) (2,2999,new,5998)")
	d.require("TABLE parted ORDER BY k", "(0,2997,x) (1,2998,x) (2,2999,x)")
	d.require("SELECT count(*) FROM all_key", "(3000)")
	d.require("TABLE excluded ORDER BY k", "(0,0,) (2,2999,x)")
	d.require("SELECT count(*) FROM guarded WHERE id = lastn + 1", "(3000)")
	d.require(`SELECT count(*), sum(records) FROM "My.Schema".neap_progress`, "(4,12000)")
}

func TestPostgresSinkFillsItsTransactionsWhenEachIsSlow(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, `
		CREATE TABLE upserted (k bigint PRIMARY KEY);
		CREATE TABLE copied (k bigint);
		CREATE TABLE statements (at timestamptz);
		CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO statements VALUES (now()); PERFORM pg_sleep(0.25); RETURN NULL; END';
		CREATE TRIGGER slow AFTER INSERT ON upserted EXECUTE FUNCTION linger();
		CREATE TRIGGER slow AFTER INSERT ON copied EXECUTE FUNCTION linger()`)
	d.run(0, postgresJob(sequenceOf(3000, "i AS k"), "table: upserted, upsert-key: k"+sentAtOnce, "table: copied"+sentAtOnce))
	d.require("SELECT (SELECT count(*) FROM upserted), (SELECT count(*) FROM copied), (SELECT count(*) < 300 FROM statements)", "(3000,3000,t)")
}

func TestPostgresSinkListsAllThatIsWrongWithItsTable(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, `
		CREATE DOMAIN required AS text NOT NULL;
		CREATE TABLE "Alerts" (id serial, card bigint, amonut numeric, speed integer, spent numeric(12,0), made bigint GENERATED ALWAYS AS IDENTITY, owner required);
		CREATE UNIQUE INDEX ON "Alerts" (card) WHERE card > 0;
		CREATE UNIQUE INDEX ON "Alerts" (card, speed)`)
	role := d.giveNewRole()
	source := sequenceOf(1, "i AS card, i AS amount, CAST(i AS DOUBLE) AS speed, CAST(i AS DECIMAL(12,2)) AS spent, i AS made")

	d.requireFailure(postgresJob(source, "table: Alerts, upsert-key: card"),
		`has no table Alerts; did you mean "Alerts"?`, `CREATE TABLE Alerts ("card" bigint,`, `numeric(12,2), "made" bigint, PRIMARY KEY ("card"))`)
	d.requireFailure(postgresJob(source, `table: '"Alerts"', upsert-key: card`),
		`it has no column "amount"; did you mean "amonut"?`,
		"column speed is integer, which cannot hold a DOUBLE unchanged",
		`ALTER TABLE public."Alerts" ALTER COLUMN spent TYPE numeric(12,2)`,
		"column made is GENERATED ALWAYS",
		"column owner is NOT NULL and has no default",
		`GRANT USAGE ON SEQUENCE "Alerts_id_seq" TO `+role,
		`GRANT INSERT, SELECT, UPDATE ON public."Alerts" TO `+role,
		`CREATE UNIQUE INDEX ON public."Alerts" (card)`,
		"may not create; run CREATE TABLE IF NOT EXISTS public.neap_progress (")

	d.giveURL(strings.Replace(d.url, containers.PostgresLogin, role+":hunter2x", 1))
	d.requireFailure(postgresJob(source, "table: alerts"), "cannot log in to database", "check the user and the password")
}

func TestPostgresSinkResumesOnceTheTableTakesARefusedRow(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, "CREATE TABLE t (n smallint CONSTRAINT lucky CHECK (n <> 13))")
	job := postgresJob(sequenceOf(40000, "i AS n"), "table: t")

	d.requireFailure(job, "column n (smallint) of table public.t cannot take 32768: it is out of range")
	execute(t, d.psql, "ALTER TABLE t ALTER n TYPE integer")
	d.CheckpointDir = t.TempDir()
	d.requireFailure(job, `violates check constraint "lucky"`, "Failing row contains (13)", "--drop-state out0")
	execute(t, d.psql, "ALTER TABLE t DROP CONSTRAINT lucky")
	d.run(0, job, "--from", d.CheckpointDir+"/"+d.CheckpointEntries()[0])
	d.require("SELECT count(*), count(DISTINCT n) FROM t", "(40000,40000)")
}

func TestPostgresSinkShowsRowsBeforeACheckpointOnlyAtLeastOnce(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, "CREATE TYPE level AS ENUM ('0'); CREATE TABLE at_once (level level); CREATE TABLE exact (level text)")
	d.Write("in/0.csv", "level\n0\n")
	p := d.StartRun(d.Write("job.yaml", postgresJob("file: {path: in, format: csv, watch: 10ms}, columns: level STRING", "table: exact", "table: at_once"+sentAtOnce)),
		"--slots", "1", "-Dexecution.checkpointing.interval=1h")
	job := p.Gateway().OnlyJob()
	job.AwaitParallelism(1)
	d.await("TABLE at_once", "(0)")

	execute(t, d.psql, "ALTER TYPE level ADD VALUE '1'")
	d.Write("in/1.csv", "level\n1\n")
	d.await("TABLE at_once ORDER BY 1", "(0) (1)")
	d.require("SELECT FROM exact WHERE level = '1'", "")
	d.await("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'neap%'", "(2)")
	p.Terminate()
	d.require("TABLE exact ORDER BY 1", "(0) (1)")
}

func TestPostgresExampleKeepsARowForEachCar(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, "CREATE TABLE top_speeds (car integer PRIMARY KEY, speed integer NOT NULL, distance double precision, ts timestamptz)")
	p := d.StartRun(harness.InRepository(t, "examples/top-speed-to-postgres.yaml"), "--slots", "2", "-p", "rate=2000")
	d.await("SELECT count(*) FROM top_speeds", "(6)")
	p.Terminate()
}
