package harness

import (
	"path/filepath"
	"strconv"
)

// Cluster is running masters, however they were started, which taskmanager processes can join.
type Cluster struct {
	*Sandbox
	Gateway *Gateway
	// NATS is a URL.
	NATS string
}

// ClusterOf waits for neap run or neap serve to print its addresses.
func (s *Sandbox) ClusterOf(p *Process) *Cluster {
	s.t.Helper()
	return &Cluster{Sandbox: s, Gateway: p.Gateway(), NATS: p.AwaitLog(`neap taskmanager --nats (\S+)\n`)}
}

// AddTaskManager starts a taskmanager, and does not wait for it to join.
func (c *Cluster) AddTaskManager(slots int) *Process {
	c.t.Helper()
	return c.Start("taskmanager", "--nats", c.NATS, "--listen", FreePort, "--slots", strconv.Itoa(slots))
}

// StartClient starts a client command, such as submit or cancel, against the cluster's gateway.
func (c *Cluster) StartClient(command string, args ...string) *Process {
	c.t.Helper()
	return c.Start(command, append([]string{"--url", c.Gateway.URL}, args...)...)
}

// Hurry upgrades a workload's job to read at full speed. The savepoint that this takes stays out of the checkpoint folder.
func (c *Cluster) Hurry(job *Job, w *Workload) {
	c.t.Helper()
	c.StartClient("upgrade", append(w.Params().Flags(), "--savepoint-dir", filepath.Join(c.Dir, "hurried"), job.ID, w.JobFile)...).AwaitExit(0)
}
