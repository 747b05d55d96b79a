//go:build soak

package soak

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

const (
	// retention is short, but lets the test read a job's result on a busy machine.
	retention = 20 * time.Second
	// Two taskmanagers last the whole test, and have these slots each.
	slotsEach    = 3
	lastingSlots = 2 * slotsEach

	natsMonitorPort = "8222/tcp"
)

// service is a process that lasts the whole test.
type service struct{ name, url string }

// cluster has one NATS for the services and the jobs' streams, and one Postgres with a database for each.
type cluster struct {
	harness.Cluster
	t        *testing.T
	services []service
	// store is the masters' database, and results that of the jobs' sinks.
	store, results *pgx.Conn
	streams        jetstream.JetStream
	// natsMonitor is a URL.
	natsMonitor string
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{t: t}
	postgres := c.startPostgres()
	c.startNATS()
	c.Sandbox = harness.NewSandbox(t)
	c.Env = []string{"NEAP_SECRET_DB=" + containers.DatabaseURL(postgres, "results")}

	// The pools are full from the start, since the buffers of a connection that is opened later would pass for a leak.
	database := "--database=" + containers.DatabaseURL(postgres, "postgres") + "?pool_min_conns=4&pool_max_conns=4"
	dispatcher := []string{database, "--checkpoint-dir", c.CheckpointDir, "--retention", retention.String()}
	c.Gateway = c.startService("gateway", "rest-gateway", database).Gateway()
	c.startService("dispatcher", "dispatcher", dispatcher...)
	c.startService("jobmaster", "jobmaster", database)
	for _, name := range []string{"taskmanager 1", "taskmanager 2"} {
		c.startService(name, "taskmanager", "--slots", strconv.Itoa(slotsEach))
	}
	c.Gateway.AwaitSlots(lastingSlots)
	// It hears of every job, and is told of no expiry.
	c.startService("standby dispatcher", "dispatcher", dispatcher...)
	return c
}

func (c *cluster) startService(name, command string, flags ...string) *harness.Process {
	p := c.Start(command, slices.Concat(flags, []string{"--nats", c.NATS, "--listen", harness.FreePort, "--pprof"})...)
	c.services = append(c.services, service{name: name, url: "http://" + p.Address()})
	return p
}

// startPostgres returns the server's host and port.
func (c *cluster) startPostgres() string {
	server, err := containers.StartPostgres(c.t.Context(), containers.InMemory)
	testcontainers.CleanupContainer(c.t, server)
	harness.Must(c.t, err)
	address, err := server.PortEndpoint(c.t.Context(), containers.PostgresPort, "")
	harness.Must(c.t, err)
	connect := func(database string) *pgx.Conn {
		conn, err := pgx.Connect(c.t.Context(), containers.DatabaseURL(address, database))
		harness.Must(c.t, err)
		c.t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(c.t.Context())) })
		return conn
	}
	c.store = connect("postgres")
	c.execute(c.store, "CREATE DATABASE results")
	c.results = connect("results")
	return address
}

func (c *cluster) startNATS() {
	server := containers.RunNATSWithPorts(c.t, []string{natsMonitorPort}, testcontainers.WithCmd("--jetstream", "--http_port", "8222"))
	var err error
	c.NATS, err = server.PortEndpoint(c.t.Context(), containers.NATSPort, "nats")
	harness.Must(c.t, err)
	c.natsMonitor, err = server.PortEndpoint(c.t.Context(), natsMonitorPort, "http")
	harness.Must(c.t, err)
	conn, err := nats.Connect(c.NATS, nats.Timeout(harness.Patience))
	harness.Must(c.t, err)
	c.t.Cleanup(conn.Close)
	c.streams, err = jetstream.New(conn, jetstream.WithDefaultTimeout(harness.Patience))
	harness.Must(c.t, err)
}

// addStream makes a stream that takes the subjects NAME.*.
func (c *cluster) addStream(name string) jetstream.Stream {
	stream, err := c.streams.CreateStream(c.t.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{name + ".*"}, Storage: jetstream.MemoryStorage})
	harness.Must(c.t, err)
	return stream
}

func (c *cluster) execute(database *pgx.Conn, statement string) {
	c.t.Helper()
	_, err := database.Exec(c.t.Context(), statement)
	harness.Must(c.t, err)
}

func (c *cluster) count(database *pgx.Conn, query string) (count int) {
	c.t.Helper()
	harness.Must(c.t, database.QueryRow(c.t.Context(), query).Scan(&count))
	return count
}

// awaitExpiry waits until the long job is the only one stored.
func (c *cluster) awaitExpiry() { c.Gateway.AwaitJobs(1) }

// awaitNothingLeft is for when every job has been cancelled. Artifacts have ten minutes more.
func (c *cluster) awaitNothingLeft() {
	c.Gateway.AwaitJobs(0)
	harness.Eventually(c.t, "the last job to leave nothing", func() error {
		files, _ := c.checkpointEntries()
		consumers := c.jetStreamConsumers()
		sinks := c.count(c.store, "SELECT count(*) FROM pg_stat_activity WHERE datname = 'results' AND backend_type = 'client backend'") - 1
		rows := c.count(c.store, `SELECT (SELECT count(*) FROM checkpoints) + (SELECT count(*) FROM scheduler_states)
			+ (SELECT count(*) FROM operations) + (SELECT count(*) FROM leases WHERE name LIKE 'job/%')`)
		if len(files)+consumers+sinks+rows > 0 {
			return fmt.Errorf("there are %d rows, %d consumers, %d connections of sinks, and the files %q", rows, consumers, sinks, files)
		}
		return nil
	})
}
