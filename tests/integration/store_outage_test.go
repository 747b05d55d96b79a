//go:build integration

package integration

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// forward gives a fixed address to a container, whose own port changes when it restarts.
// While target is nil it hangs up.
func forward(t *testing.T, target *atomic.Pointer[string]) string {
	t.Helper()
	listener, err := net.Listen("tcp", harness.FreePort)
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go relay(caller, target.Load())
		}
	}()
	return listener.Addr().String()
}

func relay(caller net.Conn, address *string) {
	defer caller.Close()
	if address == nil {
		return
	}
	server, err := net.Dial("tcp", *address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}

func TestPostgresStoreOutlastsARestart(t *testing.T) {
	ctx := t.Context()
	server, err := containers.StartPostgres(ctx)
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	var target atomic.Pointer[string]
	aimAtServer := func() {
		address, err := server.PortEndpoint(ctx, containers.PostgresPort, "")
		harness.Must(t, err)
		target.Store(&address)
	}
	aimAtServer()
	front := forward(t, &target)
	url := containers.DatabaseURL(front, "postgres")
	s, fence := storeWithJob(t, url)
	docker, err := testcontainers.NewDockerClientWithOpts(ctx)
	harness.Must(t, err)
	defer docker.Close()

	for _, grace := range []time.Duration{10 * time.Second, 0} { // A shutdown, then a crash.
		target.Store(nil)
		harness.Must(t, server.Stop(ctx, &grace))
		expectError(t, s.RequestCancel(ctx, fence, jobID), true, "Postgres at "+front+" cannot be reached")
		expectError(t, s.Ping(ctx), true, "cannot be reached")

		// Unlike server.Start, this does not wait, so the store meets a server that is still starting.
		_, err := docker.ContainerStart(ctx, server.GetContainerID(), client.ContainerStartOptions{})
		harness.Must(t, err)
		aimAtServer()
		awaitThroughOutage(t, "a migration", func() error { return postgres.Migrate(ctx, url) })
		awaitThroughOutage(t, "a write", func() error { return s.RequestCancel(ctx, fence, jobID) })
		var renewed []store.Fence
		awaitThroughOutage(t, "a renewal", func() (err error) {
			renewed, err = s.RenewLeases(ctx, []store.Fence{fence}, time.Hour)
			return err
		})
		if len(renewed) != 1 {
			t.Fatal("the lease did not survive the restart")
		}
	}
}

// awaitThroughOutage requires every error on the way to be one that callers retry.
func awaitThroughOutage(t *testing.T, awaited string, try func() error) {
	t.Helper()
	harness.Eventually(t, awaited, func() error {
		err := try()
		if err != nil && !postgres.IsTransient(err) {
			return harness.Hopeless(err)
		}
		return err
	})
}
