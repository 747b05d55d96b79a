//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const (
	shops = 500
	// sales would take 200 s at the job's default rate. The last run lifts that.
	sales = 40_000
)

// salesJob numbers each shop's sales, so a number that is missing or comes twice shows that state or output was lost.
var salesJob = fmt.Sprintf(`
name: sales
params: {rate: 200}
config:
  execution.checkpointing.interval: 200ms
  restart-strategy.type: exponential-delay
  restart-strategy.exponential-delay.max-backoff: 1s
vertices:
  - id: sales
    source: {generator: {sequence: {count: %d, splits: 4, select: "MOD(i, %d) AS shop"}}, rate: "${rate}"}
  - id: enriched
    input: sales
    lookup: {artifact: ./shops.csv, format: csv, columns: "shop BIGINT, town STRING", key-by: shop}
  - id: counted
    input: enriched
    aggregate: {key-by: shop, select: "shop, town, COUNT(*) AS sale"}
  - id: out
    input: counted
    sink: {file: {path: out, format: json}}
`, sales, shops)

func writeSalesJob(s *harness.Sandbox) (jobFile string) {
	table := []byte("shop,town\n")
	for shop := range shops {
		table = fmt.Appendf(table, "%d,town-%d\n", shop, shop)
	}
	s.Write("app/shops.csv", string(table))
	return s.Write("app/job.yaml", salesJob)
}

func requireEverySaleOnce(t *testing.T, folder string) {
	t.Helper()
	type row struct {
		Shop, Sale int
		Town       string
	}
	seen := map[row]bool{}
	for _, line := range harness.CommittedRows(t, folder) {
		var r row
		harness.Must(t, json.Unmarshal([]byte(line), &r))
		if seen[r] || r.Town != fmt.Sprint("town-", r.Shop) || r.Sale < 1 || r.Sale > sales/shops {
			t.Fatalf("the row %s is wrong or repeated", line)
		}
		seen[r] = true
	}
	if len(seen) != sales {
		t.Fatalf("%d rows are committed, want %d", len(seen), sales)
	}
}

func TestAClusterOnS3NeedsNoSharedDisk(t *testing.T) {
	t.Parallel()
	const checkpoints, savepoints, backups = bucket + "/cluster", bucket + "/cluster/savepoints", bucket + "/backups"
	server, c := harness.StartS3(t), newCluster(t)
	stateHome := t.TempDir()
	c.Env, c.CheckpointDir = append(server.Env(), "XDG_STATE_HOME="+stateHome), checkpoints
	jobFile, out := writeSalesJob(c.Sandbox), filepath.Join(c.Dir, "out")
	printed := func(command string, args ...string) string {
		t.Helper()
		client := c.StartClient(command, args...)
		client.AwaitExit(0)
		return strings.TrimSpace(client.Stdout())
	}
	awaitProgress := func(job *harness.Job, parallelism int) {
		t.Helper()
		job.AwaitParallelism(parallelism)
		before := len(harness.CommittedRows(t, out))
		job.AwaitNewCheckpoint()
		job.AwaitWhileAlive("more committed rows", func() bool { return len(harness.CommittedRows(t, out)) > before })
	}

	c.startDispatcher("--allow-path", backups)
	c.startGateway()
	c.startJobMaster()
	first := c.AddTaskManager(1)
	c.Gateway.AwaitSlots(1)
	job := c.Gateway.Job(printed("submit", jobFile))
	awaitProgress(job, 1)
	if artifacts, files := server.Keys(checkpoints+"/artifacts/"), server.Keys(checkpoints+"/"+job.ID); len(artifacts) == 0 || len(files) == 0 {
		t.Fatalf("the bucket has the artifacts %q and the checkpoint files %q", artifacts, files)
	}

	t.Log("a rescale, and then a kill")
	second := c.AddTaskManager(2)
	awaitProgress(job, 3)
	job.RequireExceptions(0)
	harness.Kill(first)
	awaitProgress(job, 2)

	t.Log("an outage that outlasts the retries of a taskmanager or of the jobmaster")
	server.Kill()
	job.AwaitWhileAlive("a failure that names the server", func() bool {
		return slices.ContainsFunc(job.Exceptions(), func(e api.Exception) bool { return strings.Contains(e.Stacktrace, server.URL()) }) ||
			strings.Contains(c.jobMaster.Stderr(), "cannot store a checkpoint")
	})
	server.Start()
	awaitProgress(job, 2)

	t.Log("a savepoint and a stop")
	refused := c.StartClient("savepoint", job.ID, bucket+"/elsewhere")
	refused.AwaitLog("s3://neap/elsewhere is outside")
	kept, stopped := printed("savepoint", job.ID, backups), printed("stop", job.ID)
	if !strings.HasPrefix(kept, backups+"/savepoint-") || !strings.HasPrefix(stopped, savepoints+"/savepoint-") {
		t.Fatalf("the savepoints are %s and %s", kept, stopped)
	}
	job.AwaitState(api.JobStatusFINISHED)
	awaitNoKeys(t, server, checkpoints+"/"+job.ID)

	t.Log("a resumed job, cancelled with its checkpoints kept")
	job = c.Gateway.Job(printed("submit", jobFile, "--from", stopped, "-Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION"))
	awaitProgress(job, 2)
	printed("cancel", job.ID)
	run, _, _ := strings.Cut(strings.TrimPrefix(server.Keys(checkpoints + "/" + job.ID)[0], "cluster/"), "/")

	t.Log("neap run from those checkpoints, interrupted, and resumed as it says")
	c.CheckpointDir = bucket + "/run"
	interrupted := c.StartRun(jobFile, "--slots", "1", "--from", checkpoints+"/"+run)
	awaitProgress(interrupted.Gateway().OnlyJob(), 1)
	interrupted.Signal(syscall.SIGINT)
	interrupted.AwaitExit(0)
	last := interrupted.AwaitLog(`Resume with: .* --checkpoint-dir s3://neap/run .*--from (s3://neap/run/savepoints/\S+)\n`)
	c.StartRun(jobFile, "--slots", "2", "--from", last, "-p", "rate=1000000").AwaitExit(0)
	requireEverySaleOnce(t, out)

	// The session cluster keeps its artifact for a grace.
	for _, key := range server.Keys("") {
		isIn := func(folder string) bool { return strings.HasPrefix(bucket+"/"+key, folder+"/") }
		if !slices.ContainsFunc([]string{kept, stopped, last, checkpoints + "/" + run, checkpoints + "/artifacts"}, isIn) {
			t.Errorf("%s is left in the bucket", key)
		}
	}
	for dir, want := range map[string][]string{c.Dir: {"app", "out"}, stateHome: nil} {
		entries, err := os.ReadDir(dir)
		if err != nil || !slices.EqualFunc(entries, want, func(entry os.DirEntry, name string) bool { return entry.Name() == name }) {
			t.Errorf("%s holds %v (%v), want %q", dir, entries, err, want)
		}
	}
	for _, p := range []*harness.Process{c.dispatcher, c.jobMaster, c.gateway, second, interrupted} {
		if log := p.Stderr(); strings.Contains(log, harness.S3SecretKey) || strings.Contains(log, harness.S3AccessKey) {
			t.Errorf("%s has logged credentials", p)
		}
	}

	t.Log("a bucket that is missing")
	c.CheckpointDir = "s3://absent/a"
	mistyped := c.StartRun(jobFile)
	mistyped.AwaitLog("--checkpoint-dir: .*s3://absent/a.*create the bucket absent")
	mistyped.AwaitExit(2)
}

func awaitNoKeys(t *testing.T, server *harness.S3Server, location string) {
	t.Helper()
	harness.Eventually(t, location+" to be cleaned", func() error {
		if left := server.Keys(location); len(left) > 0 {
			return fmt.Errorf("it holds %q", left)
		}
		return nil
	})
}
