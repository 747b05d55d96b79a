//go:build integration

package browser

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const markup = `<img src=//example.invalid/x onerror=alert(1)><b>bold</b>`

func (p *page) awaitMarkupAsText(selector string) {
	p.t.Helper()
	p.await(selector, regexp.QuoteMeta(markup))
	p.awaitGone("main img, main b")
}

func TestMistakesAreShownInPlaceAndMarkupStaysText(t *testing.T) {
	t.Parallel()
	cluster := harness.NewSandbox(t).Serve("--slots", "1")
	cluster.Gateway.AwaitSlots(1)
	p := open(t, cluster.Gateway.URL+"/")
	p.press("#to-submit")
	p.press("#submit-job")
	p.await("#problems", "There is no job yet")

	bad := fmt.Sprintf(`name: '%[1]s'
vertices:
  - id: numbers
    source: {generator: {sequence: {count: 5, select: i}}}
  - id: out
    input: numbers
    '%[1]s': 1
    sink: {discard: {}}
`, markup)
	p.fill("#job-text", bad)
	p.fill("#config", "restart-strategy.type")
	p.press("#submit-job")
	p.await("#problems", "Config, line 1: write .* as name=value")
	p.fill("#config", "restart-strategy.type=none")
	p.press("#submit-job")
	p.await("#problems li", "^Line 7, column 5: ")
	p.awaitMarkupAsText("#problems")
	p.awaitFocus("#problems")
	p.awaitTrue(`document.querySelector('.editor mark[data-line="7"]')`)
	p.screenshot("mistakes")
	p.press("#problems button")
	p.awaitTrue(fmt.Sprintf("document.activeElement.selectionStart === %d", strings.LastIndex(bad, "'<img")))

	p.do(chromedp.Reload())
	p.awaitValue("#job-text", bad)
	p.awaitValue("#config", "restart-strategy.type=none")

	// This job fails with the markup in its error.
	cluster.Write("rows.csv", markup+"\n")
	p.fill("#job-text", fmt.Sprintf(`{"name": %q, "vertices": [
		{"id": "rows", "source": {"file": {"path": "rows.csv", "format": "csv", "header": false}, "columns": "n INT"}},
		{"id": "out", "input": "rows", "sink": {"discard": {}}}]}`, markup))
	p.press("#submit-job")
	p.await("#status", "Failed")
	p.awaitMarkupAsText("h1")
	p.awaitMarkupAsText("#exceptions pre")
	p.awaitMarkupAsText("#diagnosis.bad")
	p.awaitMarkupAsText("title")
	p.screenshot("failed")
	p.resize(375, 700)
	p.awaitNoOverflow()
	p.press(`.bar a[href="#/"]`)
	p.awaitMarkupAsText("#ended-jobs")
	p.awaitNoOverflow()
	p.screenshot("narrow-cluster")

	p.press("#to-submit")
	p.awaitValue("#config", "restart-strategy.type=none") // It is there to be corrected.
	p.press("#clear")
	p.awaitValue("#job-text", "")
	p.awaitValue("#config", "")
	p.awaitNoOverflow()
	p.press("#use-example")
	p.awaitFocus("#job-text")
	p.press("#submit-job")
	p.await("#status", "Running")
}

func TestAJobFileIsChosenWithItsArtifacts(t *testing.T) {
	t.Parallel()
	cluster := harness.NewSandbox(t).Serve("--slots", "1")
	cluster.Gateway.AwaitSlots(1)
	const job = `name: owners
vertices:
  - {id: cars, source: {generator: {sequence: {count: 1, select: i AS id}}}}
  - id: owned
    input: cars
    lookup:
      artifact: ./owners.csv # Plain to see.
      format: csv
      columns: id BIGINT, owner STRING
      key-by: id
  - id: painted
    input: owned
    lookup: {artifact: "${colors}", format: csv, columns: "id BIGINT, color STRING", key-by: id}
  - {id: out, input: painted, sink: {file: {path: out, format: json}}}
`
	// The gateway checks the page's digests. One file is hashed in two chunks, and the other's padding takes a block of its own.
	owners := []byte("id,owner\n")
	for id := 0; len(owners) < 1<<20+1000; id++ {
		owners = fmt.Appendf(owners, "%d,owner %d of a great many others\n", id, id)
	}
	red := strings.Repeat("r", 56-len("id,color\n0,\n"))

	p := open(t, cluster.Gateway.URL+"/")
	p.press("#to-submit")
	p.chooseFile("#job-file", cluster.Write("binary.yaml", "\xff\xfe"))
	p.await("#problems", "binary.yaml cannot be read as UTF-8")
	p.chooseFile("#job-file", cluster.Write("job.yaml", strings.ReplaceAll(job, "\n", "\r\n")))
	p.awaitValue("#job-text", job)
	p.await(".artifact code", `^\./owners\.csv$`)
	p.chooseFile(".artifact input", cluster.Write("a.csv", string(owners)))
	p.await(".artifact", `a\.csv, 1\.0 MiB`)
	p.fill("#params", "colors=colors of cars.csv")
	p.press("#submit-job")
	p.await("#problems", `needs the artifact "colors of cars.csv"; choose its file`)
	p.screenshot("artifacts")
	p.chooseFile(".artifact + .artifact input", cluster.Write("b.csv", "id,color\n0,"+red+"\n"))
	p.await(".artifact + .artifact", `b\.csv, 56 B`)
	p.press("#submit-job")

	cluster.Gateway.Job(p.jobID()).AwaitState(api.JobStatusFINISHED)
	p.await("#diagnosis h2", "Finished")
	rows := fmt.Sprintf("%s", harness.CommittedRows(t, cluster.Dir+"/out"))
	if !strings.Contains(rows, `"owner 0 of`) || !strings.Contains(rows, red) {
		t.Errorf("the job wrote %s, want a row with a value from each artifact", rows)
	}
}
