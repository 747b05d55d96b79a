// Package postgres is the store of a cluster whose masters are separate processes.
//
// Two rules make fencing hold:
//
//  1. A write locks its lease's row FOR SHARE. A takeover therefore waits for the
//     writes under way, and a write that waited for a takeover sees the new epoch.
//  2. A write is one statement, so a writer that freezes holds no lock.
//
// Locks are taken on leases first, in the order of their names, then on a job,
// then on its other rows. Lost connections are replaced at the next call.
package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const (
	// leaseConnections lets renewals go on while an acquisition waits for a lock.
	leaseConnections = 2
	closeTimeout     = 2 * time.Second
)

// Store is a [store.Store] in a Postgres database. It is safe for concurrent use.
type Store struct {
	server server
	pool   *pgxpool.Pool
	// leasePool keeps a renewal from queueing behind other calls.
	leasePool *pgxpool.Pool
}

var _ store.Store = (*Store)(nil)

// Open returns the store at a postgres:// URL. It connects on first use, so only a malformed URL is an error.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	leaseConfig := config.Copy()
	leaseConfig.MaxConns, leaseConfig.MinConns, leaseConfig.MinIdleConns = leaseConnections, 0, 0

	s := &Store{server: serverOf(config)}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, s.server.explain(err)
	}
	if s.leasePool, err = pgxpool.NewWithConfig(ctx, leaseConfig); err != nil {
		s.pool.Close()
		return nil, s.server.explain(err)
	}
	return s, nil
}

// Close closes the connections. It does not wait long for a server that has stopped answering.
func (s *Store) Close() {
	pools := []*pgxpool.Pool{s.pool, s.leasePool}
	closed := make(chan struct{}, len(pools))
	for _, pool := range pools {
		go func() {
			pool.Close()
			closed <- struct{}{}
		}()
	}
	timeout := time.After(closeTimeout)
	for range pools {
		select {
		case <-closed:
		case <-timeout:
			return
		}
	}
}

// Ping reports whether the server can be reached and has the schema of this build.
func (s *Store) Ping(ctx context.Context) error {
	var (
		version int
		dirty   bool
	)
	const query = `SELECT coalesce(max(version), 0), coalesce(bool_or(dirty), false) FROM schema_migrations`
	if err := s.pool.QueryRow(ctx, query).Scan(&version, &dirty); err != nil {
		return s.server.explain(err)
	}
	return s.server.checkSchema(version, dirty)
}

// fenceClause opens every write. $1 and $2 are the fence and $3 is the job's id;
// "fence" has a row if the fence is good, and "job" if the job exists too.
const fenceClause = `
	WITH fence AS MATERIALIZED (SELECT FROM leases WHERE name = $1 AND epoch = $2 FOR SHARE),
	job AS MATERIALIZED (SELECT jobs.id FROM jobs, fence WHERE jobs.id = $3),`

// write runs changes, a list of WITH queries that select from "fence" or "job". Their own arguments start at $4.
func (s *Store) write(ctx context.Context, fence store.Fence, job protocol.JobID, changes string, args ...any) error {
	statement := fenceClause + changes + ` SELECT EXISTS (SELECT FROM fence), EXISTS (SELECT FROM job)`
	args = append([]any{text(fence.Lease), fence.Epoch, text(job)}, args...)
	var honoured, found bool
	switch err := s.pool.QueryRow(ctx, statement, args...).Scan(&honoured, &found); {
	case err != nil:
		return s.server.explain(err)
	case !honoured:
		return fmt.Errorf("%w: %s at epoch %d", store.ErrFenced, fence.Lease, fence.Epoch)
	case !found:
		return notFound(job)
	}
	return nil
}

// collect runs a query and scans all its rows. With none, it returns nil.
func collect[Row any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[Row], query string, args ...any) ([]Row, error) {
	rows, err := pool.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return pgx.AppendRows([]Row(nil), rows, scan)
}

func notFound(job protocol.JobID) error { return fmt.Errorf("%w: %s", store.ErrNotFound, job) }

// text replaces what a text column refuses, NUL and invalid UTF-8, with U+FFFD.
func text[S ~string](s S) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(s), string(utf8.RuneError)), "\x00", string(utf8.RuneError))
}
