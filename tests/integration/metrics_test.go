//go:build integration

package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const (
	watchedName = `<b>"a\b"</b> {{ 1 }}`
	watchedJob  = `
name: '` + watchedName + `'
config: {execution.checkpointing.interval: 500ms, heartbeat.timeout: 20s}
vertices:
  - id: in
    source:
      jetstream: {url: "%s", stream: IN, subjects: "in.{partition}", partitions: 2, format: json}
      columns: k BIGINT, ts TIMESTAMP
      event-time: {column: ts}
      on-error: skip
  - {id: counted, input: in, window: {key-by: k, tumble: 1h, select: "k, COUNT(*) AS seen"}}
  - {id: out, input: counted, sink: {discard: {}}}
`
	doomedJob = `
name: doomed
vertices:
  - {id: in, source: {file: {path: bad.csv, format: csv}, columns: a BIGINT}}
  - {id: out, input: in, sink: {discard: {}}}
`
)

// TestPrometheusWatchesACluster takes a job through all that a metric describes, and then breaks one thing after another.
func TestPrometheusWatchesACluster(t *testing.T) {
	t.Parallel()
	binary := findPrometheus(t)
	c, s := newCluster(t), startStreams(t, nil)
	s.add(jetstream.StreamConfig{Name: "IN", Subjects: []string{"in.*"}})
	publish := func() error {
		return s.send(20, func(i int) (string, []byte) {
			if i == 0 {
				return "in.0", []byte("no JSON")
			}
			return fmt.Sprint("in.", i%2), fmt.Appendf(nil, `{"k":%d,"ts":"2026-01-01T00:00:00Z"}`, i)
		})
	}
	c.Env = append(c.Env, "NEAP_STATE_BUDGET=1GiB")
	c.startMasters()
	worker, second := c.AddTaskManager(1), c.AddTaskManager(1)
	c.Gateway.AwaitSlots(2)
	p := startPrometheus(t, binary, []string{c.gateway.Address(), c.dispatcher.Address(), c.jobMaster.Address(), worker.Address()})

	c.Write("bad.csv", "a\nnot a number\n")
	doomed := c.Gateway.Submit(c.Write("doomed.yaml", doomedJob), nil)
	doomed.AwaitState(api.JobStatusFAILED)
	job := c.Gateway.Submit(c.Write("watched.yaml", fmt.Sprintf(watchedJob, s.url)), nil)
	job.AwaitParallelism(2)
	p.await(`neap_job_parallelism{vertex="counted"} == 2`)
	p.await(`neap_http_requests_total{route="GET /jobs/{jobid}"}`) // A rate needs a sample from before.
	harness.Kill(second)
	job.AwaitParallelism(1)
	third := c.AddTaskManager(1)
	job.AwaitParallelism(2)
	third.Terminate()
	job.AwaitParallelism(1)
	p.await(`neap_job_restarts_total >= 1 and neap_job_rescales_total >= 1`)
	p.await(`count(neap_task_records_in_total{vertex="in"}) == 1 and on () neap_task_records_in_total{subtask="0"}`)
	harness.Eventually(t, "Prometheus to see bad rows arrive", func() error {
		if found, err := p.series(`rate(neap_task_rows_amiss_total{kind="bad"}[1m]) > 0`); err != nil || len(found) > 0 {
			return err
		}
		return errors.Join(publish(), errors.New("it has not"))
	})

	exported := p.requireDocumentedMetrics()
	p.requireWorkingDashboard(exported, job.ID)
	p.requireSoundRules(exported)
	if failed := p.awaitAlert("NeapJobFailed", "Job doomed has failed"); failed.State != "firing" ||
		!strings.Contains(failed.Annotations["description"], "neap status "+doomed.ID) {
		t.Errorf("the alert is %+v", failed)
	}
	p.awaitAlert("NeapRowsLateOrBad", "vertex in of job "+watchedName+" are bad")

	s.stop()
	p.awaitAlert("NeapConnectorBlocked", "Vertex in of job "+watchedName)
	worker.Terminate()
	p.awaitAlert("NeapServiceDown", worker.Address())
	p.awaitAlert("NeapJobWaitingForSlots", watchedName)
	c.jobMaster.Terminate()
	p.awaitAlert("NeapJobNotHeld", watchedName)
	c.dispatcher.Terminate()
	p.awaitAlert("NeapNoDispatcher", "No dispatcher leads")
}

var (
	metricName     = regexp.MustCompile(`\b(?:neap|process)_[a-z_]+`)
	histogramPart  = regexp.MustCompile(`_(bucket|sum|count)$`)
	documentedName = regexp.MustCompile("(?m)^\\| `(neap_[a-z_]+)` \\|([^|]*)\\|")
	documentedRule = regexp.MustCompile("(?m)^\\| `(Neap\\w+)` \\| (\\w+) \\|.*\\| ([\\w ]+) \\|$")
	labelName      = regexp.MustCompile(`\w+`)
)

// requireDocumentedMetrics holds the manual's metrics and their labels to what is scraped, and returns the names of all series.
func (p *prometheus) requireDocumentedMetrics() (exported map[string]bool) {
	p.t.Helper()
	documented := map[string][]string{}
	for _, row := range documentedName.FindAllStringSubmatch(readInRepository(p.t, "docs/metrics.md"), -1) {
		documented[row[1]] = slices.Sorted(slices.Values(labelName.FindAllString(row[2], -1)))
	}
	exported = map[string]bool{}
	harness.Eventually(p.t, "the metrics of docs/metrics.md, and no others", func() error {
		all, err := p.series(`{__name__=~"(neap|process)_.+"}`)
		scraped := map[string][]string{}
		for _, labels := range all {
			name := labels["__name__"]
			exported[name] = true
			maps.DeleteFunc(labels, func(label, _ string) bool {
				return slices.Contains([]string{"__name__", "job", "instance", "le"}, label)
			})
			if strings.HasPrefix(name, "neap_") {
				scraped[histogramPart.ReplaceAllString(name, "")] = slices.Sorted(maps.Keys(labels))
			}
		}
		if diff := cmp.Diff(documented, scraped); err == nil && diff != "" {
			return fmt.Errorf("they differ (-documented +scraped):\n%s", diff)
		}
		return err
	})
	return exported
}

func (p *prometheus) requireKnownMetrics(exported map[string]bool, place, expression string) {
	p.t.Helper()
	for _, name := range metricName.FindAllString(strings.ReplaceAll(expression, "job_id:neap_job_name:info", ""), -1) {
		if !exported[name] {
			p.t.Fatalf("%s uses %s, which no service exports", place, name)
		}
	}
}

// requireWorkingDashboard waits for data from every query of every panel.
func (p *prometheus) requireWorkingDashboard(exported map[string]bool, job string) {
	p.t.Helper()
	var dashboard struct {
		Panels []struct {
			Title, Type string
			Targets     []struct{ Expr string }
		}
		Annotations struct{ List []struct{ Name, Expr string } }
		Templating  struct {
			List []struct{ Name, Query string }
		}
	}
	harness.Must(p.t, json.Unmarshal([]byte(readInRepository(p.t, "deployments/grafana/neap.json")), &dashboard))
	fill := strings.NewReplacer("$namespace", ".*", "$job_id", job, "$__rate_interval", "10m", "$__range_s", "3600", "$__range", "1h").Replace
	for _, panel := range dashboard.Panels {
		if (panel.Type == "row") != (len(panel.Targets) == 0) {
			p.t.Errorf("the %s %q has %d queries", panel.Type, panel.Title, len(panel.Targets))
		}
		for _, target := range panel.Targets {
			p.requireKnownMetrics(exported, panel.Title, target.Expr)
			p.await(fill(target.Expr))
		}
	}
	for _, mark := range dashboard.Annotations.List {
		p.requireKnownMetrics(exported, mark.Name, mark.Expr)
		_, err := p.series(fill(mark.Expr))
		harness.Must(p.t, err)
	}
	for _, variable := range dashboard.Templating.List {
		p.requireKnownMetrics(exported, variable.Name, variable.Query)
		if query, ok := strings.CutPrefix(variable.Query, "query_result"); ok {
			p.await(fill(query))
		}
	}
}

// eased gives the edits that make an alert true of a sound cluster, for those whose cause takes minutes to bring about.
// That shows that its parts have the labels to match each other.
var eased = map[string][]string{
	"NeapStoreDown":          {"== 0", "== 1"},
	"NeapTooFewTaskManagers": {") > max", ") > -1 * max"},
	"NeapStateNearBudget":    {"> 0.8", ">= 0"},
	"NeapAPIErrors":          {"5..", "2.."},
	"NeapJobRestarting":      {"> 3", "> 0"},
	"NeapCheckpointsFailing": {"> 2", ">= 0", "> 0", "< 0"},
	"NeapCheckpointOverdue":  {"600 + 3", "0"},
	"NeapBacklogGrowing":     {"> 10000 >", ">= 0 >=", "offset 10m", "offset 2s"},
	"NeapWatermarkStalled":   {"offset 10m", "offset 2s"},
}

func (p *prometheus) requireSoundRules(exported map[string]bool) {
	p.t.Helper()
	documented, loaded := map[string]string{}, map[string]string{}
	for _, row := range documentedRule.FindAllStringSubmatch(readInRepository(p.t, "docs/metrics.md"), -1) {
		documented[row[1]] = row[2] + " " + row[3]
	}
	for _, rule := range p.rules() {
		p.requireKnownMetrics(exported, rule.Name, rule.Query)
		_, err := askPrometheus[json.RawMessage](p, "query", url.Values{"query": {rule.Query}})
		harness.Must(p.t, err)
		if rule.Type != "alerting" {
			continue
		}
		if rule.Annotations["summary"] == "" || rule.Annotations["description"] == "" {
			p.t.Errorf("%s does not say what is wrong and what to do", rule.Name)
		}
		wait := strings.TrimSuffix((time.Duration(rule.Duration) * time.Second).String(), "0s")
		if wait == "" {
			wait = "at once"
		}
		loaded[rule.Name] = rule.Labels["severity"] + " " + wait
		if edits := eased[rule.Name]; edits != nil {
			p.await(strings.NewReplacer(edits...).Replace(rule.Query))
		}
	}
	if diff := cmp.Diff(documented, loaded); diff != "" {
		p.t.Errorf("the alerts differ (-documented +loaded):\n%s", diff)
	}
}
