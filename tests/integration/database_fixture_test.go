//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/testcontainers/testcontainers-go"
	tcexec "github.com/testcontainers/testcontainers-go/exec"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/compat"
	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// The parts of a database fixture. The answers are the API's about its ended jobs, by path.
const fixtureDump, fixtureFiles, fixtureAnswers = "dump.sql", "files", "answers.json"

func TestDatabasesOfEarlierBuildsCarryOn(t *testing.T) {
	t.Parallel()
	compat.Each(t, "database", recordDatabase, func(t *testing.T, f compat.Fixture) {
		s, url := f.Sandbox(t), newDatabase(t)
		compat.Copy(t, f.Recorded(fixtureFiles), f.Home)
		execute(t, connect(t, url), string(f.Read(t, fixtureDump)))
		c := s.ClusterOf(startFixtureCluster(f, s, url, "3"))

		var running *harness.Job
		for _, job := range c.Gateway.AwaitJobs(3) {
			if job.Name == "running" {
				running = c.Gateway.Job(job.Jid)
			}
		}
		if running == nil {
			t.Fatal("the running job is not listed")
		}
		uninterrupted := runFixtureUninterrupted(t, f)
		if got := running.AwaitState(api.JobStatusFINISHED).Vertices[0].Parallelism; got != 3 {
			t.Errorf("the job went on at parallelism %d, want 3", got)
		}
		f.RequireExact(t, compat.OutputIn(t, f.Home), uninterrupted)

		var answers map[string]any
		harness.Must(t, json.Unmarshal(f.Read(t, fixtureAnswers), &answers))
		for path, then := range answers {
			if diff := cmp.Diff(then, withFieldsOf(then, fetchDocument(t, c, path))); diff != "" {
				t.Errorf("GET %s has changed (-then +now):\n%s", path, diff)
			}
		}
	})
}

func startFixtureCluster(f compat.Fixture, s *harness.Sandbox, database, slots string) *harness.Process {
	return s.Start("serve", "--database", database, "--slots", slots, "--retention", "0", "--listen", harness.FreePort,
		"--nats-listen", harness.FreePort, "--allow-path", f.Home, "--checkpoint-dir", filepath.Join(f.Home, "checkpoints"))
}

func runFixtureUninterrupted(t *testing.T, f compat.Fixture) compat.Output {
	t.Helper()
	s := harness.NewSandbox(t)
	s.StartRun(f.Given("running.yaml"), "--slots", "1", "-p", "rate=0", "-p", "dir="+s.Dir).AwaitExit(0)
	return compat.OutputIn(t, s.Dir)
}

// fetchDocument returns an answer without the one field that tells the time.
func fetchDocument(t *testing.T, c *harness.Cluster, path string) (document map[string]any) {
	t.Helper()
	harness.Eventually(t, "an answer to GET "+path, func() error {
		response, err := http.Get(c.Gateway.URL + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		switch {
		case err != nil:
			return err
		case response.StatusCode == http.StatusServiceUnavailable:
			return fmt.Errorf("%s: %s", response.Status, body)
		case response.StatusCode != http.StatusOK:
			return harness.Hopeless(fmt.Errorf("%s: %s", response.Status, body))
		}
		return json.Unmarshal(body, &document)
	})
	delete(document, "now")
	return document
}

// withFieldsOf drops from a JSON value the fields that an earlier one lacks, since a release may add some.
func withFieldsOf(earlier, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields, _ := earlier.(map[string]any)
		for name := range value {
			if field, had := fields[name]; had {
				value[name] = withFieldsOf(field, value[name])
			} else {
				delete(value, name)
			}
		}
	case []any:
		items, _ := earlier.([]any)
		for i := range min(len(items), len(value)) {
			value[i] = withFieldsOf(items[i], value[i])
		}
	}
	return value
}

// psqlOnly matches the lines of a dump that are not SQL.
var psqlOnly = regexp.MustCompile(`(?m)^(\\|--).*\n|^\n`)

func recordDatabase(t *testing.T, f compat.Fixture) {
	f.RecordUninterrupted(t, runFixtureUninterrupted(t, f))
	server, err := containers.StartPostgres(t.Context(), containers.InMemory)
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	address, err := server.PortEndpoint(t.Context(), containers.PostgresPort, "")
	harness.Must(t, err)
	s, url := f.Sandbox(t), containers.DatabaseURL(address, "postgres")
	serve := startFixtureCluster(f, s, url, "2")
	c := s.ClusterOf(serve)
	c.Gateway.AwaitSlots(2)
	recordEndedJobs(t, f, c, url)

	submit := c.StartClient("submit", f.Given("running.yaml"), "-p", "dir="+f.Home)
	submit.AwaitExit(0)
	const aboutHalf = 30
	c.Gateway.Job(strings.TrimSpace(submit.Stdout())).AwaitWhileAlive("half of the output", func() bool {
		return len(harness.CommittedRows(t, filepath.Join(f.Home, "output", "totals"))) >= aboutHalf
	})
	harness.Kill(serve)
	compat.Copy(t, s.Dir, f.Recorded(fixtureFiles))

	// With the leases run out, the fixture waits for no clock.
	execute(t, connect(t, url), "UPDATE leases SET expires_at = 'epoch' WHERE isfinite(expires_at)")
	code, printed, err := server.Exec(t.Context(), []string{"pg_dump", "-U", "neap", "--column-inserts", "--no-owner", "postgres"}, tcexec.Multiplexed())
	harness.Must(t, err)
	dump, err := io.ReadAll(printed)
	if err != nil || code != 0 {
		t.Fatalf("pg_dump ended with %d (%v): %s", code, err, dump)
	}
	f.Write(t, fixtureDump, psqlOnly.ReplaceAll(dump, nil))
}

func recordEndedJobs(t *testing.T, f compat.Fixture, c *harness.Cluster, database string) {
	stopped := c.Gateway.Submit(f.Given("stopped.yaml"), nil)
	stopped.AwaitNewCheckpoint()
	c.StartClient("rescale", stopped.ID, "--min", "2", "--max", "2").AwaitExit(0)
	c.StartClient("stop", stopped.ID).AwaitExit(0)
	stopped.AwaitState(api.JobStatusFINISHED)
	failed := c.Gateway.Submit(f.Given("failed.yaml"), nil)
	failed.AwaitState(api.JobStatusFAILED)

	psql, trigger := connect(t, database), ""
	harness.Eventually(t, "the ended jobs to be cleaned up", func() error {
		return psql.QueryRow(t.Context(), "SELECT trigger_id FROM operations WHERE (SELECT bool_and(clean) FROM jobs)").Scan(&trigger)
	})
	paths := []string{"/jobs/" + stopped.ID + "/savepoints/" + trigger}
	for _, job := range []*harness.Job{stopped, failed} {
		for _, route := range []string{"", "/status", "/checkpoints", "/exceptions", "/rescales", "/execution-result", "/resource-requirements"} {
			paths = append(paths, "/jobs/"+job.ID+route)
		}
	}
	answers := map[string]map[string]any{}
	for _, path := range paths {
		answers[path] = fetchDocument(t, c, path)
	}
	encoded, err := json.MarshalIndent(answers, "", " ")
	harness.Must(t, err)
	f.Write(t, fixtureAnswers, append(encoded, '\n'))
}
