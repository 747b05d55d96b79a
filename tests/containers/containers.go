// Package containers starts the real Postgres and NATS of a test, in Docker.
package containers

import (
	"context"
	"net/netip"
	"slices"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver of the readiness check.
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	tcpostgres "github.com/testcontainers/testcontainers-go/modules/postgres"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/neap-stream/neap/tests/harness"
)

// The images are those of docker-compose.yml.
const postgresImage, natsImage = "postgres:17", "nats:2.15-alpine"

// The servers' ports inside their containers, and Postgres's user and password.
const (
	PostgresPort = "5432/tcp"
	NATSPort     = "4222/tcp"

	PostgresLogin = "neap:secret"
)

// onLoopback publishes a container's ports on free ports of 127.0.0.1 alone.
func onLoopback(ports ...string) testcontainers.CustomizeRequestOption {
	return testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
		config.PortBindings = network.PortMap{}
		for _, port := range ports {
			config.PortBindings[network.MustParsePort(port)] = []network.PortBinding{{HostIP: netip.MustParseAddr("127.0.0.1")}}
		}
	})
}

// InMemory keeps a server's data off the disk, on which a new connection can wait for a minute while
// other tests sync and delete their files. Such a server forgets everything when it is stopped.
var InMemory = testcontainers.WithTmpfs(map[string]string{"/var/lib/postgresql/data": "rw"})

// StartPostgres returns a server that answers queries. The caller ends it, even after an error.
func StartPostgres(ctx context.Context, options ...testcontainers.ContainerCustomizer) (*tcpostgres.PostgresContainer, error) {
	// The image first runs a server that takes no TCP connections, so only a query from outside proves it ready.
	answers := wait.ForSQL(PostgresPort, "pgx", func(host string, port network.Port) string {
		return DatabaseURL(host+":"+port.Port(), "postgres")
	})
	return tcpostgres.Run(ctx, postgresImage, append(options, tcpostgres.WithUsername("neap"), tcpostgres.WithPassword("secret"),
		testcontainers.WithCmdArgs("-c", "max_connections=1000"), // Every cluster's masters share it.
		onLoopback(PostgresPort), testcontainers.WithWaitStrategyAndDeadline(harness.Patience, answers.WithStartupTimeout(harness.Patience)))...)
}

// DatabaseURL takes a server's host and port.
func DatabaseURL(server, name string) string {
	return "postgres://" + PostgresLogin + "@" + server + "/" + name
}

// RunNATS returns a server that is ready, and lasts as long as the test.
func RunNATS(t testing.TB, options ...testcontainers.ContainerCustomizer) testcontainers.Container {
	t.Helper()
	return RunNATSWithPorts(t, nil, options...)
}

// RunNATSWithPorts also publishes ports other than [NATSPort].
func RunNATSWithPorts(t testing.TB, others []string, options ...testcontainers.ContainerCustomizer) testcontainers.Container {
	t.Helper()
	ports := slices.Concat([]string{NATSPort}, others)
	ready := wait.ForLog("Server is ready").WithStartupTimeout(harness.Patience)
	server, err := testcontainers.Run(t.Context(), natsImage, append(options, testcontainers.WithExposedPorts(ports...),
		onLoopback(ports...), testcontainers.WithWaitStrategyAndDeadline(harness.Patience, ready))...)
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	return server
}
