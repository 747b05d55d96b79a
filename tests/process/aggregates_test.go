package process

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const aggregatesJob = `name: aggregates
vertices:
  - id: rows
    source:
      file: {path: input.jsonl, format: json}
      columns: g STRING, i BIGINT, x DOUBLE, d DECIMAL(10,2), w DECIMAL(38,10), s STRING, p BOOLEAN, ts TIMESTAMP
      event-time: {column: ts}
  - {id: groups, input: rows, window: {key-by: g, tumble: 1h, select: CLAUSE}}
  - {id: out, input: groups, sink: {file: {path: out, format: json}}}
`

// testdata/aggregates/record makes the expected rows.
func TestAggregatesGiveFlinksResults(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join("testdata", "aggregates", name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(data))
	}
	decode := func(lines []string) []map[string]*string {
		var rows []map[string]*string
		if err := json.Unmarshal([]byte("["+strings.Join(slices.Sorted(slices.Values(lines)), ",")+"]"), &rows); err != nil {
			t.Fatal(err)
		}
		return rows
	}
	c := harness.NewSandbox(t).Serve("--slots", "1")
	c.Write("input.jsonl", read("input.jsonl"))
	job := strings.Replace(aggregatesJob, "CLAUSE", strconv.Quote(read("select.sql")), 1)
	c.Gateway.Submit(c.Write("job.yaml", job), nil).AwaitState(api.JobStatusFINISHED)
	want, got := decode(strings.Split(read("flink.jsonl"), "\n")), decode(harness.CommittedRows(t, filepath.Join(c.Dir, "out")))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-Flink +Neap:\n%s", diff)
	}
}
