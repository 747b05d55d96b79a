//go:build integration

package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

const outageLasts = 30 * time.Second

// restartable is a container behind an address that outlasts its restarts.
type restartable struct {
	t         *testing.T
	container testcontainers.Container
	port      string
	target    atomic.Pointer[string]
	address   string
}

func makeRestartable(t *testing.T, container testcontainers.Container, port string) *restartable {
	t.Helper()
	r := &restartable{t: t, container: container, port: port}
	r.aim()
	r.address = forward(t, &r.target)
	return r
}

func (r *restartable) aim() {
	r.t.Helper()
	address, err := r.container.PortEndpoint(r.t.Context(), r.port, "")
	harness.Must(r.t, err)
	r.target.Store(&address)
}

func (r *restartable) stop() {
	r.t.Helper()
	r.target.Store(nil) // Another process may get the container's port.
	harness.Must(r.t, r.container.Stop(r.t.Context(), new(harness.Patience)))
}

// start does not wait, so clients meet a server that is still starting.
func (r *restartable) start() {
	r.t.Helper()
	docker, err := testcontainers.NewDockerClientWithOpts(r.t.Context())
	harness.Must(r.t, err)
	defer docker.Close()
	_, err = docker.ContainerStart(r.t.Context(), r.container.GetContainerID(), client.ContainerStartOptions{})
	harness.Must(r.t, err)
	r.aim()
}

func TestTasksRunOnWhilePostgresAndNATSRestart(t *testing.T) {
	t.Parallel()
	server, err := containers.StartPostgres(t.Context())
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	database, bus := makeRestartable(t, server, containers.PostgresPort), makeRestartable(t, containers.RunNATS(t), containers.NATSPort)
	c := replicate(&cluster{
		t: t, database: containers.DatabaseURL(database.address, "postgres"),
		Cluster: harness.Cluster{Sandbox: harness.NewSandbox(t), NATS: "nats://" + bus.address},
	})
	c.startMissing()
	workers := c.addTaskManagers(1, 1)
	s := c.runTopSpeed(2)
	deployment, job := deploymentOf(s.job), "/jobs/"+s.job.ID

	for _, outage := range []struct {
		name    string
		server  *restartable
		refused []string
	}{
		{"Postgres", database, []string{"GET /overview", "GET /jobs/overview", "GET " + job, "POST " + job + "/checkpoints"}},
		{"NATS", bus, []string{"GET /overview", "GET /taskmanagers", "POST " + job + "/checkpoints"}},
	} {
		outage.server.stop()
		var slowest time.Duration
		for back := time.Now().Add(outageLasts); time.Now().Before(back); time.Sleep(time.Second) {
			for _, gateway := range c.live(restGateway) {
				awaitAnswer(t, gateway.Process, "/readyz", http.StatusServiceUnavailable, outage.name)
				for _, request := range outage.refused {
					asked := time.Now()
					requireUnavailable(t, gateway.Process, request, outage.name)
					slowest = max(slowest, since(asked))
				}
			}
			awaitRecords(t, workers)
		}

		outage.server.start()
		started := time.Now()
		c.Gateway.AwaitSlots(2)
		c.psql = connect(t, c.database)
		s.awaitFreshCheckpoint()
		t.Logf("%s: the slowest 503 took %s, and a new checkpoint came %s after the start", outage.name, slowest, since(started))
		s.w.AwaitProgress(s.job)
		requireNoRestart(t, s.job, deployment)
	}
	s.finish()
}

// requireUnavailable sends a request such as "GET /jobs" once, and requires a 503 that names its cause.
func requireUnavailable(t *testing.T, gateway *harness.Process, request, cause string) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	if status, body := ask(t, gateway, method, path); status != http.StatusServiceUnavailable || !strings.Contains(body, cause) {
		t.Fatalf("with %s away, %s was answered %d %s", cause, request, status, body)
	}
}
