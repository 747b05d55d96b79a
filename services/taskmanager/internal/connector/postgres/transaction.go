package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// beginSQL takes the time limit in seconds, which it publishes as the application's name.
//
// The lock timeout is above Postgres's default for detecting a deadlock. A commit
// must be on disk before it is confirmed, since checkpoints then forget its rows.
const beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL application_name = 'neap sink, limit %[1]ds';
SET LOCAL statement_timeout = '%[1]ds';
SET LOCAL idle_in_transaction_session_timeout = '%[1]ds';
SET LOCAL lock_timeout = '2s';
SET LOCAL array_nulls = on;
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// endOverdueSQL ends the sinks' transactions on two tables that wait for their client past their own time limit.
// The server's timeouts do not: it heeds none while it waits for the data of a COPY, or for the rest of a message.
const endOverdueSQL = `
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE usename = session_user AND datname = current_database() AND wait_event_type = 'Client'
  AND xact_start + substring(application_name FROM '^neap sink, limit ([0-9]+s)$')::interval < now()
  AND pid IN (SELECT pid FROM pg_locks WHERE relation IN (to_regclass($1), to_regclass($2)))`

// timeoutError is that of a transaction that has run past its limit.
type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("no answer within %s", e.limit) }

// transact runs work in a transaction. After an error, that may or may not have been committed.
func (s *server) transact(ctx context.Context, work func(context.Context, *pgx.Conn) error) error {
	return s.write(ctx, func(ctx context.Context, conn *pgx.Conn) ([][]byte, error) { return nil, work(ctx, conn) })
}

// write is transact for work that returns the records that it has written or tried to, which set the pace.
func (s *server) write(ctx context.Context, work func(context.Context, *pgx.Conn) ([][]byte, error)) error {
	conn, err := s.borrow(ctx)
	if err != nil {
		return err
	}
	began, limit := time.Now(), s.pace.limit()
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var piece [][]byte
	if _, err = conn.Exec(limited, fmt.Sprintf(beginSQL, limit/time.Second)); err == nil {
		piece, err = work(limited, conn)
	}
	if err == nil {
		_, err = conn.Exec(limited, "COMMIT")
	}
	took := time.Since(began)
	if err == nil {
		s.pace.wrote(sizeOf(piece), took)
		s.giveBack(conn)
		return nil
	}
	s.discard(conn)
	if took >= limit {
		s.pace.timedOut(sizeOf(piece))
		return timeoutError{limit}
	}
	return err
}

// endOverdue frees the locks of a taskmanager that is frozen or cut off.
func (s *server) endOverdue(ctx context.Context, table, progressTable string) error {
	return s.transact(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, endOverdueSQL, table, progressTable)
		return err
	})
}
