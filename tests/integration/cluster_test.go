//go:build integration

package integration

import (
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

// cluster has its own NATS and database, which outlast any of its processes.
type cluster struct {
	harness.Cluster
	t        *testing.T
	database string

	// These are the ones started last.
	gateway, dispatcher, jobMaster *harness.Process
}

// newCluster starts no Neap process.
func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{t: t, database: newDatabase(t)}
	c.NATS = startNATS(t)
	c.Sandbox = harness.NewSandbox(t)
	return c
}

// startMasters goes in the worst order: the dispatcher, which creates the tables, is last.
func (c *cluster) startMasters() {
	c.t.Helper()
	c.startGateway()
	c.startJobMaster()
	c.startDispatcher()
}

// startGateway takes a new port, so handles on jobs must be made again.
func (c *cluster) startGateway() {
	c.t.Helper()
	c.gateway = c.startMaster("rest-gateway")
	c.Gateway = c.gateway.Gateway()
}

func (c *cluster) startJobMaster() {
	c.t.Helper()
	c.jobMaster = c.startMaster("jobmaster")
}

func (c *cluster) startDispatcher(flags ...string) {
	c.t.Helper()
	c.dispatcher = c.startMaster("dispatcher", append(flags, "--checkpoint-dir", c.CheckpointDir)...)
}

func (c *cluster) startMaster(service string, flags ...string) *harness.Process {
	c.t.Helper()
	return c.Start(service, append(flags, "--nats", c.NATS, "--database", c.database, "--listen", harness.FreePort)...)
}

// workload is the real case if there is one.
func (c *cluster) workload() *harness.Workload {
	c.t.Helper()
	if harness.HasRealCase() {
		return harness.RealCase(c.Sandbox)
	}
	return harness.Synthetic(c.Sandbox)
}
