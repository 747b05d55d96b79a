//go:build bench

package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/neap-stream/neap/tests/harness"
)

var idleSpan = flag.Duration("idle", 30*time.Second, "how long an idle cluster is measured")

// idleParts names the figures of [idleShares].
var idleParts = []string{"Neap's four services", "Postgres", "NATS", "All"}

func TestIdleCluster(t *testing.T) {
	t.Log("this needs Docker, and skips without it")
	testcontainers.SkipIfProviderIsNotHealthy(t)
	samples := make([][]float64, len(idleParts))
	for repetition := range *repetitions {
		t.Run(strconv.Itoa(repetition+1), func(t *testing.T) {
			for part, share := range idleShares(t) {
				samples[part] = append(samples[part], share)
			}
		})
	}
	var rows []string
	for part, shares := range samples {
		if len(shares) > 0 {
			rows = append(rows, tableRow(idleParts[part], fmt.Sprintf("%.2f", median(shares))))
		}
	}
	printTable([]string{"Idle", "% of a core"}, rows)
}

func idleShares(t *testing.T) (shares []float64) {
	// The images are those of docker-compose.yml. That of Postgres first runs a server that takes no TCP connections.
	postgres, database := runServer(t, "postgres:17", "5432/tcp", wait.ForExec([]string{"pg_isready", "--host", "127.0.0.1"}),
		map[string]string{"POSTGRES_USER": "neap", "POSTGRES_PASSWORD": "secret", "POSTGRES_DB": "neap"})
	nats, bus := runServer(t, "nats:2.15-alpine", "4222/tcp", wait.ForLog("Server is ready"), nil)
	services := startServices(t, "postgres://neap:secret@"+database+"/neap", "nats://"+bus)
	read := func() []float64 {
		own, ofPostgres, ofNATS := cpuSeconds(t, services...), containerCPUSeconds(t, postgres), containerCPUSeconds(t, nats)
		return []float64{own, ofPostgres, ofNATS, own + ofPostgres + ofNATS}
	}

	time.Sleep(*settling)
	before, began := read(), time.Now()
	time.Sleep(*idleSpan)
	for part, seconds := range read() {
		shares = append(shares, 100*(seconds-before[part])/time.Since(began).Seconds())
	}
	t.Logf("%q took %.2f percent of a core", idleParts, shares)
	return shares
}

func startServices(t *testing.T, database, nats string) []*harness.Process {
	c := harness.Cluster{Sandbox: harness.NewSandbox(t), NATS: nats}
	master := func(service string, flags ...string) *harness.Process {
		return c.Start(service, append(flags, "--nats", nats, "--database", database, "--listen", harness.FreePort)...)
	}
	gateway := master("rest-gateway")
	services := []*harness.Process{gateway, master("dispatcher", "--checkpoint-dir", c.CheckpointDir), master("jobmaster"), c.AddTaskManager(2)}
	gateway.Gateway().AwaitSlots(2)
	return services
}

// runServer returns a container, and its port's address on the loopback.
func runServer(t *testing.T, image, port string, ready wait.Strategy, env map[string]string) (testcontainers.Container, string) {
	server, err := testcontainers.Run(t.Context(), image, testcontainers.WithEnv(env), testcontainers.WithExposedPorts(port),
		testcontainers.WithWaitStrategyAndDeadline(harness.Patience, ready),
		testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
			config.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
		}))
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	address, err := server.PortEndpoint(t.Context(), port, "")
	harness.Must(t, err)
	return server, address
}

func containerCPUSeconds(t *testing.T, server testcontainers.Container) float64 {
	docker, err := testcontainers.NewDockerClientWithOpts(t.Context())
	harness.Must(t, err)
	defer docker.Close()
	answer, err := docker.ContainerStats(t.Context(), server.GetContainerID(), client.ContainerStatsOptions{})
	harness.Must(t, err)
	defer answer.Body.Close()
	var stats container.StatsResponse
	harness.Must(t, json.NewDecoder(answer.Body).Decode(&stats))
	if stats.CPUStats.CPUUsage.TotalUsage == 0 {
		t.Fatal("this Docker does not account for a container's CPU time")
	}
	return time.Duration(stats.CPUStats.CPUUsage.TotalUsage).Seconds()
}
