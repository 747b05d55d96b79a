package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultConnectTimeout = 3 * time.Second
	// defaultPingTimeout replaces an idle connection that has gone half open, before it can use up a call's time, or a lease's.
	defaultPingTimeout = 2 * time.Second
	// noticeLostClient has the server drop, in about half a minute, a session whose client has left the network. By its
	// defaults that takes hours, in which the session keeps its place and any lock, such as that of a migration.
	// As parameters of the connection, a pooler would refuse these.
	noticeLostClient = `SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 30000`
)

// parseURL never repeats the URL or the driver's complaint about it: in a
// malformed URL, any part may be a piece of the password.
func parseURL(url string) (*pgxpool.Config, error) {
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, malformedURL("it does not start with postgres:// or postgresql://")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, malformedURL(findFault(url))
	}
	conn := config.ConnConfig
	if strings.Contains(conn.Host+conn.Database, "@") {
		return nil, malformedURL("it has an @ in its host or database name")
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = defaultConnectTimeout
	}
	if config.PingTimeout == 0 {
		config.PingTimeout = defaultPingTimeout
	}
	conn.AfterConnect = func(ctx context.Context, opened *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, conn.ConnectTimeout)
		defer cancel()
		return askToNoticeLostClient(ctx, opened)
	}
	return config, nil
}

func askToNoticeLostClient(ctx context.Context, conn *pgconn.PgConn) error {
	err := conn.Exec(ctx, noticeLostClient).Close()
	if _, refused := errors.AsType[*pgconn.PgError](err); refused && !conn.IsClosed() {
		return nil // A server that lacks these settings serves all the same.
	}
	return err
}

// findFault says which part of a URL the driver refuses.
func findFault(url string) string {
	address, query, _ := strings.Cut(url, "?")
	if _, err := pgxpool.ParseConfig(address); err != nil {
		return "its user, password, host or port cannot be read, or a PG* environment variable is wrong"
	}
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, hasValue := strings.Cut(parameter, "=")
		if _, err := pgxpool.ParseConfig(address + "?" + parameter); err != nil && hasValue {
			return fmt.Sprintf("its parameter %q has a value that cannot be used", name)
		}
	}
	return "its parameters cannot be read"
}

func malformedURL(fault string) error {
	return fmt.Errorf("--database is not a Postgres URL: %s; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, "+
		"with special characters percent-encoded (%%40 for @, %%2F for /)", fault)
}
