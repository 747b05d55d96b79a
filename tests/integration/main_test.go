//go:build integration

// Package integration tests Neap on real Postgres and NATS, with each service in its own process.
// It needs Docker, and fails without it.
package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// sharedPostgres is the host and port of a server in which each test makes its own database.
var sharedPostgres string

func TestMain(m *testing.M) {
	code, err := runWithPostgres(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need a working Docker:", err)
		code = 1
	}
	os.Exit(code)
}

func runWithPostgres(m *testing.M) (code int, err error) {
	ctx := context.Background()
	server, err := containers.StartPostgres(ctx, containers.InMemory)
	defer func() { err = errors.Join(err, testcontainers.TerminateContainer(server)) }()
	if err != nil {
		return 0, err
	}
	if sharedPostgres, err = server.PortEndpoint(ctx, containers.PostgresPort, ""); err != nil {
		return 0, err
	}
	return harness.Main(m), nil
}
