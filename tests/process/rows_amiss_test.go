package process

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const (
	paymentsJob = `name: payments
vertices:
  - id: payments
    source:
      file: {path: payments.csv, format: csv}
      columns: shop STRING, amount DECIMAL(12,2), items BIGINT, ts TIMESTAMP
      event-time: {column: ts}
      on-error: route
  - id: priced
    input: payments
    transform: {select: "shop, amount, CAST(amount / items AS DECIMAL(12,2)) AS each", on-error: route}
  - id: hourly
    input: priced
    window: {key-by: shop, tumble: 1h, select: "shop, HOUR(window_start) AS hour, SUM(amount) AS total, MAX(each) AS dearest"}
  - {id: totals, input: hourly, sink: {file: {path: totals, format: json}}}
  - {id: late, input: hourly.late, sink: {file: {path: late, format: json}}}
  - {id: rejects, input: [payments.errors, priced.errors], sink: {file: {path: rejects, format: json}}}
`
	payments = `shop,amount,items,ts
a,0.10,1,2024-05-01 09:00:00
a,0.20,2,2024-05-01 09:30:00
b,lots,1,2024-05-01 09:40:00
b,7.00,1,2099-01-01 00:00:00
a,1.00,0,2024-05-01 09:50:00
a,5.00,2,2024-05-01 10:00:00
a,9.00,1,2024-05-01 09:59:00
`
)

func TestRowsThatAreBadLateOrFarAheadAreCountedAndRouted(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "3")
	c.Write("payments.csv", payments)
	job := c.Gateway.Submit(c.Write("job.yaml", paymentsJob), nil)
	want := map[string]api.RowCounts{"payments": {Bad: 1, Ahead: 1}, "priced": {Bad: 1}, "hourly": {Late: 1}}
	for _, vertex := range job.AwaitState(api.JobStatusFINISHED).Vertices {
		if vertex.Rows != want[vertex.Id] {
			t.Errorf("%s counts %+v, want %+v", vertex.Id, vertex.Rows, want[vertex.Id])
		}
	}
	rows := func(folder string) string {
		return strings.Join(slices.Sorted(slices.Values(harness.CommittedRows(t, filepath.Join(c.Dir, folder)))), "\n")
	}
	for folder, want := range map[string]string{
		"late": `{"shop":"a","amount":9.00,"each":9.00}`,
		"totals": `{"shop":"a","hour":10,"total":5.00,"dearest":2.50}
{"shop":"a","hour":9,"total":0.30,"dearest":0.10}
{"shop":"b","hour":0,"total":7.00,"dearest":7.00}`,
	} {
		if got := rows(folder); got != want {
			t.Errorf("%s holds\n%s\nwant\n%s", folder, got, want)
		}
	}
	for _, part := range []string{`"raw":"b,lots,1,2024-05-01 09:40:00"`, "payments.csv, line 4", `\"items\":0`, "by zero"} {
		if rejects := rows("rejects"); !strings.Contains(rejects, part) || strings.Count(rejects, "\n") != 1 {
			t.Errorf("the rejects are not two rows with %s:\n%s", part, rejects)
		}
	}
}
