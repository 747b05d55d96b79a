//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/tests/harness"
)

const (
	restGateway = "rest-gateway"
	dispatcher  = "dispatcher"
	jobMaster   = "jobmaster"

	replicasOfEach = 2
)

// replicated is a cluster with two processes of each master. Its database notes which
// process takes each lease, and any write by another: see testdata/witness.sql.
type replicated struct {
	*cluster
	psql *pgx.Conn
	// dispatcherFlags and route apply to the masters started from now on. A route turns the database's URL into a master's own.
	dispatcherFlags []string
	route           func(*master) string

	masters []*master
}

type master struct {
	*harness.Process
	service string
	// name is the process's application_name in Postgres.
	name string
}

// replicate starts no Neap process.
func replicate(c *cluster) *replicated {
	t := c.t
	t.Helper()
	r := &replicated{cluster: c, psql: connect(t, c.database), route: func(*master) string { return c.database }}
	harness.Must(t, postgres.Migrate(t.Context(), patiently(c.database)))
	witness, err := os.ReadFile("testdata/witness.sql")
	harness.Must(t, err)
	execute(t, r.psql, string(witness))
	return r
}

// startReplicated starts every master, and a taskmanager for each number of slots.
func startReplicated(t *testing.T, slots ...int) (*replicated, []*harness.Process) {
	t.Helper()
	r := replicate(newCluster(t))
	r.startMissing()
	return r, r.addTaskManagers(slots...)
}

// addTaskManagers waits for them to be the only ones.
func (r *replicated) addTaskManagers(slots ...int) []*harness.Process {
	r.t.Helper()
	var workers []*harness.Process
	total := 0
	for _, count := range slots {
		workers, total = append(workers, r.AddTaskManager(count)), total+count
	}
	r.Gateway.AwaitSlots(total)
	return workers
}

// startMissing brings each master back to two replicas. If a gateway has gone, handles on jobs must be made again.
func (r *replicated) startMissing() {
	r.t.Helper()
	for _, service := range []string{restGateway, jobMaster, dispatcher} {
		for len(r.live(service)) < replicasOfEach {
			r.start(service)
		}
	}
	for _, m := range r.live(restGateway, jobMaster, dispatcher) {
		m.Address() // It handles signals from here on.
	}
	r.Gateway = r.live(restGateway)[0].Gateway()
}

func (r *replicated) start(service string) {
	r.t.Helper()
	m := &master{service: service, name: fmt.Sprintf("%s-%d", service, len(r.masters))}
	flags := []string{"--nats", r.NATS, "--listen", harness.FreePort, "--database", r.route(m) + "?sslmode=disable&application_name=" + m.name}
	if service == dispatcher {
		folders := []string{"--checkpoint-dir", r.CheckpointDir, "--savepoint-dir", filepath.Join(r.Dir, "savepoints")}
		flags = slices.Concat(flags, folders, r.dispatcherFlags)
	}
	m.Process = r.Start(service, flags...)
	r.masters = append(r.masters, m)
}

func (r *replicated) live(services ...string) []*master {
	return slices.DeleteFunc(slices.Clone(r.masters), func(m *master) bool { return !slices.Contains(services, m.service) || m.Exited() })
}

func (r *replicated) killMasters() {
	r.t.Helper()
	var processes []*harness.Process
	for _, m := range r.live(restGateway, jobMaster, dispatcher) {
		processes = append(processes, m.Process)
	}
	harness.Kill(processes...)
}

// awaitHolder waits for a live master, other than those given, to hold a lease.
func (r *replicated) awaitHolder(lease store.Lease, except ...*master) (holder *master, fence store.Fence) {
	r.t.Helper()
	const query = `SELECT process, epoch FROM leases JOIN witness.holders USING (name)
		WHERE name = $1 AND holder IS NOT NULL AND expires_at > clock_timestamp()`
	fence.Lease = lease
	harness.Eventually(r.t, "a holder of the lease "+string(lease), func() error {
		var name string
		if err := r.psql.QueryRow(r.t.Context(), query, lease).Scan(&name, &fence.Epoch); err != nil {
			return err
		}
		holder = r.masters[slices.IndexFunc(r.masters, func(m *master) bool { return m.name == name })]
		if holder.Exited() || slices.Contains(except, holder) {
			return fmt.Errorf("%s still holds it", holder)
		}
		return nil
	})
	return holder, fence
}

// requireOnlyHoldersWrote ends the test if a master has ever changed a row after another took its lease.
func (r *replicated) requireOnlyHoldersWrote() {
	r.t.Helper()
	if trespasses := queryValue[[]string](r, "SELECT array_agg(what) FROM witness.trespasses"); len(trespasses) > 0 {
		r.t.Fatalf("writes landed without the lease: %q", trespasses)
	}
}

// awaitClean waits for a dispatcher to be done with an ended job.
func (r *replicated) awaitClean(job *harness.Job) {
	r.t.Helper()
	harness.Eventually(r.t, "the job to be marked clean", func() error {
		return r.psql.QueryRow(r.t.Context(), "SELECT FROM jobs WHERE id = $1 AND clean", job.ID).Scan()
	})
}

func queryValue[Value any](r *replicated, query string, args ...any) Value {
	r.t.Helper()
	var value Value
	harness.Must(r.t, r.psql.QueryRow(r.t.Context(), query, args...).Scan(&value))
	return value
}

// edited writes a copy of a job file with text before and after it.
func (r *replicated) edited(jobFile, before, after string) string {
	r.t.Helper()
	text, err := os.ReadFile(jobFile)
	harness.Must(r.t, err)
	return r.Write("edited.yaml", before+string(text)+after)
}

// resume runs the rest of a workload as a new job, from a savepoint or a checkpoint folder, and judges the joined output.
func (r *replicated) resume(w *harness.Workload, from string) {
	r.t.Helper()
	client := r.StartClient("submit", append(w.Params().Flags(), w.JobFile, "--from", from)...)
	client.AwaitExit(0)
	r.requireExactEnd(r.Gateway.Job(strings.TrimSpace(client.Stdout())), w)
}
