package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/neap-stream/neap/migrations"
)

// Migrate brings the database's schema to this build's version. Processes that
// call it at once take turns, and one that is interrupted leaves a whole version for the next
// to go on from. [IsTransient] says whether to try again after an error.
func Migrate(ctx context.Context, url string) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	server := serverOf(config)

	// golang-migrate takes no context, so it is stopped by closing its sockets.
	sockets, closeSockets := context.WithCancel(ctx)
	defer closeSockets()
	config.ConnConfig.DialFunc = closingWith(sockets, config.ConnConfig.DialFunc)

	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close()
	gaveUp := func() error { return fmt.Errorf("gave up migrating %s: %w", server, ctx.Err()) }
	// A socket may be closed before the driver has seen ctx end, so its error does not tell.
	if err := db.PingContext(ctx); err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return gaveUp()
	} else if err != nil {
		return server.explain(err)
	}
	version, dirty, err := migrateUp(db)
	switch {
	case err == nil:
		return server.checkSchema(version, dirty)
	case sockets.Err() != nil:
		return gaveUp()
	}
	return fmt.Errorf("migrating: %w", server.explain(driverError(err)))
}

// closingWith returns a dialer whose connections close when lifetime ends.
func closingWith(lifetime context.Context, dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(lifetime, func() { _ = conn.Close() })
		}
		return conn, err
	}
}

// migrateUp applies what it can, and returns the state in which the schema is left.
func migrateUp(db *sql.DB) (version int, dirty bool, err error) {
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return 0, false, err
	}
	target, err := migratepgx.WithInstance(db, &migratepgx.Config{})
	if err != nil {
		return 0, false, err
	}
	defer target.Close()
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx5", &atomicSteps{Driver: target})
	if err != nil {
		return 0, false, err
	}
	migrator.LockTimeout = math.MaxInt64 // The caller's context bounds the wait.

	err = migrator.Up()
	if interrupted, ok := errors.AsType[migrate.ErrDirty](err); ok {
		return interrupted.Version, true, nil
	}
	switch {
	case err == nil || errors.Is(err, migrate.ErrNoChange):
		return migrations.Latest, false, nil
	case errors.Is(err, fs.ErrNotExist): // The stored version has no file in this build.
		return target.Version()
	}
	return 0, false, err
}

// atomicSteps records each version in the transaction that applies it. By itself, golang-migrate
// marks the version dirty before and clean after, and a crash in between needs a person.
type atomicSteps struct {
	database.Driver
	next int
}

// SetVersion is called before each Run with the version that it leads to, and again after it.
func (s *atomicSteps) SetVersion(version int, _ bool) error {
	s.next = version
	return nil
}

// Run sends one query, whose statements Postgres runs as one transaction.
func (s *atomicSteps) Run(migration io.Reader) error {
	record := fmt.Sprintf("\n; DELETE FROM schema_migrations; INSERT INTO schema_migrations (version, dirty) VALUES (%d, false)", s.next)
	return s.Driver.Run(io.MultiReader(migration, strings.NewReader(record)))
}

// driverError digs out the cause, which golang-migrate's errors do not unwrap to.
func driverError(err error) error {
	if failed, ok := errors.AsType[database.Error](err); ok {
		return failed.OrigErr
	}
	if failed, ok := errors.AsType[*database.Error](err); ok {
		return failed.OrigErr
	}
	return err
}
