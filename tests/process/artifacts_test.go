package process

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// The job counts each shop's sales, so a count that starts again shows that state was lost.
const enrichedJob = `
name: enriched
params: {count: 1000000000, rate: 200, output: out}
config: {execution.checkpointing.interval: 200ms}
vertices:
  - id: sales
    source: {generator: {sequence: {count: "${count}", splits: 1, select: "MOD(i, 4) AS shop"}}, rate: "${rate}"}
  - id: enriched
    input: sales
    lookup: {artifact: ./shops.csv, format: csv, columns: "shop BIGINT, country STRING", key-by: shop}
  - id: counted
    input: enriched
    aggregate: {key-by: shop, select: "shop, country, COUNT(*) AS sales"}
  - id: out
    input: counted
    sink: {file: {path: "${output}", format: json}}
`

// shopsIn returns a table of many chunks, which lacks shop 0.
func shopsIn(country string) string {
	var table strings.Builder
	table.WriteString("Country,Shop\r\n")
	for shop := 50_000; shop > 0; shop-- {
		fmt.Fprintf(&table, "%s,%d\r\n", country, shop)
	}
	return table.String()
}

func writeEnriched(s *harness.Sandbox, table string) (jobFile string) {
	s.Write("app/shops.csv", table)
	return s.Write("app/job.yaml", enrichedJob)
}

func digestOf(table string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(table))) }

// countriesIn requires each shop's sales to be counted from 1 with no gap or repeat, and returns how many each country has.
func countriesIn(t *testing.T, folder string) map[string]int {
	t.Helper()
	countries, counts := map[string]int{}, map[int][]int{}
	for _, line := range harness.CommittedRows(t, folder) {
		var row struct {
			Shop, Sales int
			Country     string
		}
		harness.Must(t, json.Unmarshal([]byte(line), &row))
		if (row.Shop == 0) != (row.Country == "") {
			t.Fatalf("only shop 0 has no country, and a row is %s", line)
		}
		countries[row.Country]++
		counts[row.Shop] = append(counts[row.Shop], row.Sales)
	}
	for shop, sales := range counts {
		if slices.Sort(sales); sales[len(sales)-1] != len(sales) || len(slices.Compact(sales)) != len(sales) {
			t.Fatalf("the sales of shop %d are counted as %v", shop, sales)
		}
	}
	return countries
}

func awaitCountry(t *testing.T, job *harness.Job, folder, country string) {
	t.Helper()
	job.AwaitWhileAlive("rows with "+country, func() bool {
		return slices.ContainsFunc(harness.CommittedRows(t, folder), func(row string) bool { return strings.Contains(row, country) })
	})
}

func TestSubmitAndUpgradeUploadTheTable(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	serve := s.Start("serve", "--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir, "--slots", "1")
	c, out := s.ClusterOf(serve), filepath.Join(s.Dir, "out")
	jobFile := writeEnriched(s, shopsIn("Norway"))
	submit := c.StartClient("submit", jobFile)
	submit.AwaitExit(0)
	job := c.Gateway.Job(strings.TrimSpace(submit.Stdout()))
	awaitCountry(t, job, out, "Norway")
	if stored, err := os.ReadFile(filepath.Join(s.CheckpointDir, "artifacts", digestOf(shopsIn("Norway")))); string(stored) != shopsIn("Norway") {
		t.Errorf("%d bytes are stored: %v", len(stored), err)
	}
	c.AddTaskManager(2)
	job.AwaitParallelism(3)

	writeEnriched(s, shopsIn("Peru")+"Chile,7\r\n")
	failed := c.StartClient("upgrade", job.ID, jobFile, "--savepoint-dir", "kept")
	failed.AwaitExit(1)
	requireMentions(t, "the failure", failed.Stderr(), "gone back", "shops.csv, lines 49995 and 50002", `{"shop":7}`)

	writeEnriched(s, shopsIn("Peru"))
	c.StartClient("upgrade", job.ID, jobFile, "--savepoint-dir", "kept").AwaitExit(0)
	awaitCountry(t, job, out, "Peru")
	c.StartClient("stop", job.ID, "kept").AwaitExit(0)
	job.AwaitState(api.JobStatusFINISHED)
	if countries := countriesIn(t, out); len(countries) != 3 {
		t.Errorf("the countries are %v", countries)
	}
	serve.Terminate()
	s.AwaitNoCheckpoints()
}

func TestAJobSentOverRESTNeedsItsTableUploaded(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	c, table := s.Serve("--slots", "2"), shopsIn("Norway")
	call := func(method, path, body string, status int) string {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, c.Gateway.URL+path, strings.NewReader(body))
		harness.Must(t, err)
		request.Header.Set("Content-Type", "application/yaml")
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		defer response.Body.Close()
		var answer api.Errors
		harness.Must(t, json.NewDecoder(response.Body).Decode(&answer))
		if response.StatusCode != status {
			t.Fatalf("%s %s: got %s %q, want %d", method, path, response.Status, answer.Errors, status)
		}
		return strings.Join(answer.Errors, "\n")
	}
	c.Gateway.AwaitSlots(2)
	artifact, jobs := "/artifacts/"+digestOf(table), "/jobs?param.count=400&param.rate=100000&artifact../shops.csv="+digestOf(table)
	requireMentions(t, "no digest", call(http.MethodPost, "/jobs", enrichedJob, http.StatusBadRequest), "PUT", "neap submit")
	requireMentions(t, "no upload", call(http.MethodPost, jobs, enrichedJob, http.StatusBadRequest), "PUT the file to "+artifact)
	requireMentions(t, "other bytes", call(http.MethodPut, artifact, table+"\n", http.StatusBadRequest), digestOf(table+"\n"))
	call(http.MethodGet, artifact, "", http.StatusNotFound)
	call(http.MethodPut, artifact, table, http.StatusOK)
	call(http.MethodGet, artifact, "", http.StatusOK)
	call(http.MethodPost, jobs, enrichedJob, http.StatusAccepted)
	c.Gateway.OnlyJob().AwaitState(api.JobStatusFINISHED)
	if countries := countriesIn(t, filepath.Join(s.Dir, "out")); countries["Norway"] != 300 || countries[""] != 100 {
		t.Errorf("the countries are %v", countries)
	}
}

func TestRunsShareACheckpointFolderAndLeaveNoArtifact(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	jobFile, out := writeEnriched(s, shopsIn("Norway")), filepath.Join(s.Dir, "out")
	waiting := s.StartRun(jobFile, "--slots", "0", "-p", "count=400", "-p", "rate=100000")
	c := s.ClusterOf(waiting)
	c.Gateway.OnlyJob()
	s.StartRun(jobFile, "--slots", "2", "-p", "count=40", "-p", "output=other").AwaitExit(0)

	harness.Must(t, os.Remove(filepath.Join(s.Dir, "app", "shops.csv")))
	c.AddTaskManager(1)
	waiting.AwaitExit(0)
	if countries := countriesIn(t, out); countries["Norway"] != 300 {
		t.Errorf("the countries are %v", countries)
	}
	if left := s.CheckpointEntries(); len(left) > 0 {
		t.Errorf("the runs left %q", left)
	}
}

func TestAKilledRunResumesFromTheCheckpointFolderWithAnotherTable(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	jobFile, out := writeEnriched(s, shopsIn("Norway")), filepath.Join(s.Dir, "out")
	killed := s.StartRun(jobFile, "--slots", "2")
	awaitCountry(t, s.ClusterOf(killed).Gateway.OnlyJob(), out, "Norway")
	harness.Kill(killed)

	writeEnriched(s, shopsIn("Peru"))
	resumed := s.StartRun(jobFile, "--slots", "3", "--from", s.CheckpointDir)
	awaitCountry(t, s.ClusterOf(resumed).Gateway.OnlyJob(), out, "Peru")
	resumed.Signal(os.Interrupt)
	resumed.AwaitExit(0)
	countriesIn(t, out)
	if left := strings.Join(s.CheckpointEntries(), "\n"); strings.Contains(left, digestOf(shopsIn("Peru"))) {
		t.Errorf("the resumed run left its table:\n%s", left)
	}
}

func TestARunMayStartInAFolderWhoseNameLooksLikeAPattern(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	s.Write("a1/in/rows.csv", "n\n666\n")
	s.Dir = filepath.Join(s.Dir, "{a,b}[1]")
	s.Write("in/rows.csv", "n\n1\n")
	s.Write("odd[2].csv", "n\n1\n")
	jobFile := s.Write("job.yaml", `
name: copy
vertices:
  - {id: rows, source: {file: {path: "${input}", format: csv}, columns: n BIGINT}}
  - {id: out, input: rows, sink: {print: {}}}
`)
	for _, input := range []string{"in/rows.csv", "in", "i*/*.csv", "odd[2].csv", `odd\[?\].csv`} {
		run := s.StartRun(jobFile, "--slots", "1", "-p", "input="+input)
		if run.AwaitExit(0); run.Stdout() != "{\"n\":1}\n" {
			t.Errorf("%s gives %q", input, run.Stdout())
		}
	}
}
