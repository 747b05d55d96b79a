//go:build integration

package integration

import (
	"context"
	"fmt"
	"net/netip"
	"testing"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib" // The driver of the readiness check.
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	tcpostgres "github.com/testcontainers/testcontainers-go/modules/postgres"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/tests/harness"
)

// The images are those of docker-compose.yml.
const (
	postgresImage, postgresPort = "postgres:17", "5432/tcp"
	natsImage, natsPort         = "nats:2.15-alpine", "4222/tcp"

	postgresLogin = "neap:secret"
)

// onLoopback publishes a container's port on a free port of 127.0.0.1 alone.
func onLoopback(port string) testcontainers.CustomizeRequestOption {
	return testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
		config.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
	})
}

// inMemory keeps a server's data off the disk, on which a new connection can wait for a minute while
// other tests sync and delete their files. Such a server forgets everything when it is stopped.
var inMemory = testcontainers.WithTmpfs(map[string]string{"/var/lib/postgresql/data": "rw"})

func startPostgres(ctx context.Context, options ...testcontainers.ContainerCustomizer) (*tcpostgres.PostgresContainer, error) {
	// The image first runs a server that takes no TCP connections, so only a query from outside proves it ready.
	answers := wait.ForSQL(postgresPort, "pgx", func(host string, port network.Port) string {
		return databaseURL(host+":"+port.Port(), "postgres")
	})
	return tcpostgres.Run(ctx, postgresImage, append(options, tcpostgres.WithUsername("neap"), tcpostgres.WithPassword("secret"),
		testcontainers.WithCmdArgs("-c", "max_connections=1000"), // Every cluster's masters share it.
		onLoopback(postgresPort), testcontainers.WithWaitStrategyAndDeadline(harness.Patience, answers.WithStartupTimeout(harness.Patience)))...)
}

// startNATS returns the URL of a server for one test, since clusters that share a NATS would mix.
func startNATS(t *testing.T) string {
	t.Helper()
	url, err := runNATS(t).PortEndpoint(t.Context(), natsPort, "nats")
	harness.Must(t, err)
	return url
}

func runNATS(t *testing.T, options ...testcontainers.ContainerCustomizer) testcontainers.Container {
	t.Helper()
	ready := wait.ForLog("Server is ready").WithStartupTimeout(harness.Patience)
	server, err := testcontainers.Run(t.Context(), natsImage, append(options, testcontainers.WithExposedPorts(natsPort),
		onLoopback(natsPort), testcontainers.WithWaitStrategyAndDeadline(harness.Patience, ready))...)
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	return server
}

func databaseURL(server, name string) string {
	return "postgres://" + postgresLogin + "@" + server + "/" + name
}

// patiently is for a store that the test itself calls once. A master retries, and so gives up on a connection sooner.
func patiently(url string) string {
	return fmt.Sprintf("%s?connect_timeout=%.0f", url, harness.Patience.Seconds())
}

// newDatabase returns the URL of an empty database.
func newDatabase(t *testing.T) string {
	t.Helper()
	name := "test_" + protocol.RandomHex(6)
	admin := connect(t, databaseURL(sharedPostgres, "postgres"))
	execute(t, admin, "CREATE DATABASE "+name)
	harness.Must(t, admin.Close(t.Context()))
	return databaseURL(sharedPostgres, name)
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
