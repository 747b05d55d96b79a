//go:build integration

package integration

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// startNATS returns the URL of a server for one test, since clusters that share a NATS would mix.
func startNATS(t *testing.T) string {
	t.Helper()
	url, err := containers.RunNATS(t).PortEndpoint(t.Context(), containers.NATSPort, "nats")
	harness.Must(t, err)
	return url
}

// patiently is for a store that the test itself calls once. A master retries, and so gives up on a connection sooner.
func patiently(url string) string {
	return fmt.Sprintf("%s?connect_timeout=%.0f", url, harness.Patience.Seconds())
}

// newDatabase returns the URL of an empty database.
func newDatabase(t *testing.T) string {
	t.Helper()
	name := "test_" + protocol.RandomHex(6)
	admin := connect(t, containers.DatabaseURL(sharedPostgres, "postgres"))
	execute(t, admin, "CREATE DATABASE "+name)
	harness.Must(t, admin.Close(t.Context()))
	return containers.DatabaseURL(sharedPostgres, name)
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	harness.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

func execute(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	harness.Must(t, err)
}
