package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/neap-stream/neap/migrations"
)

// migrationGrace is how long a migration may go on after its context has ended.
// Cutting one short leaves the schema dirty.
const migrationGrace = 3 * time.Second

// Migrate brings the database's schema to this build's version. Processes that
// call it at once take turns. [IsTransient] says whether to try again after an error.
func Migrate(ctx context.Context, url string) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	server := serverOf(config)

	// golang-migrate takes no context, so it is stopped by closing its sockets.
	sockets, closeSockets := context.WithCancel(context.WithoutCancel(ctx))
	defer closeSockets()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(migrationGrace, closeSockets) })()
	config.ConnConfig.DialFunc = closingWith(sockets, config.ConnConfig.DialFunc)

	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return server.explain(err)
	}
	version, dirty, err := migrateUp(db)
	switch {
	case err == nil:
		return server.checkSchema(version, dirty)
	case sockets.Err() != nil:
		return fmt.Errorf("gave up migrating %s: %w", server, ctx.Err())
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
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx5", target)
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
