package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/neap-stream/neap/migrations"
)

// Postgres's error codes.
const (
	invalidAuthorization = "28000"
	invalidPassword      = "28P01"
	unknownDatabase      = "3D000"
	undefinedTable       = "42P01"
)

// awayCodes are those of a server that has lost the connection (08), is full
// (53300), or is stopping, crashing or starting (57P0).
var awayCodes = []string{"08000", "08001", "08003", "08006", "53300", "57P01", "57P02", "57P03"}

// lostConnection lists the ways in which the drivers report one.
var lostConnection = []error{
	io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded, pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone,
}

const dispatcherMigrates = "the dispatcher migrates the database when it starts, so start one of this release with the same --database"

// IsTransient reports whether err means that the server is starting or away, so
// that trying again can help. A refused login, a missing database, and a dirty or
// newer schema all need a person.
func IsTransient(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains(awayCodes, refusal.Code)
	}
	if errors.Is(err, context.Canceled) {
		return false
	}
	_, lookup := errors.AsType[*net.DNSError](err)
	return lookup || socketError(err) != nil || pgconn.Timeout(err) ||
		slices.ContainsFunc(lostConnection, func(lost error) bool { return errors.Is(err, lost) })
}

// socketError returns the failed dial, read or write in err, if any. A TLS alert has the same type but is none.
func socketError(err error) *net.OpError {
	if failed, ok := errors.AsType[*net.OpError](err); ok && slices.Contains([]string{"dial", "read", "write"}, failed.Op) {
		return failed
	}
	return nil
}

// server names a database in errors.
type server struct {
	name, database string
}

func serverOf(config *pgxpool.Config) server {
	conn := config.ConnConfig
	_, address := pgconn.NetworkAddress(conn.Host, conn.Port)
	return server{name: "Postgres at " + address, database: cmp.Or(conn.Database, conn.User)}
}

func (s server) String() string {
	return fmt.Sprintf("database %q of %s", s.database, s.name)
}

// explain adds the place and the remedy to a driver's error. It passes nil on.
func (s server) explain(err error) error {
	if err == nil {
		return nil
	}
	// A failed connection lists every attempt, a line each. One cause is enough.
	var code string
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		err, code = refusal, refusal.Code
	} else if socket := socketError(err); socket != nil && !socket.Timeout() {
		err = socket
	}
	switch {
	case IsTransient(err):
		return fmt.Errorf("%s cannot be reached (%w); check that it is running and that --database names it", s.name, err)
	case code == invalidAuthorization || code == invalidPassword:
		return fmt.Errorf("%s refused the login (%w); check the user and password in --database", s.name, err)
	case code == unknownDatabase:
		return fmt.Errorf("%s is missing (%w); create it, or correct --database", s, err)
	case code == undefinedTable:
		return fmt.Errorf("%s lacks Neap's tables (%w); %s", s, err, dispatcherMigrates)
	}
	return fmt.Errorf("%s: %w", s, err)
}

// checkSchema returns an error unless golang-migrate's record says that the schema is this build's.
func (s server) checkSchema(version int, dirty bool) error {
	switch {
	case version > migrations.Latest:
		return fmt.Errorf("%s has schema version %d, newer than this release's version %d; "+
			"upgrade Neap, or point --database at another database", s, version, migrations.Latest)
	case dirty:
		return s.dirtySchema(version)
	case version < migrations.Latest:
		return fmt.Errorf("%s has schema version %d and this release needs version %d; %s", s, version, migrations.Latest, dispatcherMigrates)
	}
	return nil
}

// dirtySchema is for the mark that golang-migrate's own command leaves. [Migrate] leaves none.
func (s server) dirtySchema(version int) error {
	retry := "DELETE FROM schema_migrations;"
	if version > 1 {
		retry = fmt.Sprintf("UPDATE schema_migrations SET version = %d, dirty = false;", version-1)
	}
	return fmt.Errorf("%s is dirty at schema version %d: a migration by another program was interrupted or is under way, "+
		"and applies either wholly or not at all. Look with psql: if the database has what migrations/%06d_*.up.sql creates, run %q; "+
		"otherwise run %q. Then start the dispatcher again", s, version, version, "UPDATE schema_migrations SET dirty = false;", retry)
}
