//go:build soak

package soak

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/tests/harness"
)

// release says how soon what a figure counts is given up.
type release int

const (
	// promptly is as soon as the job or the rescale is over.
	promptly release = iota
	// late is after the retention, or a timer of up to two minutes.
	late
	// never is for what the manual leaves to the user to delete. Such a figure is shown, and has no bound.
	never
)

// The slacks say how far a figure may end above its baseline. Those of counts are below the
// 25 jobs of each kind and the 10 kills, so a leak on any one of those paths breaks them.
const (
	countSlack = 8
	// rowSlack is for a checkpoint in progress, and the long job's upgrades.
	rowSlack = 3
	// fileSlack is for the long job's increments, of which each taskmanager has up to 17 before a compaction.
	// That ended jobs leave no file at all is checked at the end.
	fileSlack = 34
	// heapSlack is in KiB, and comes to about 1 KiB for each job and rescale.
	heapSlack = 512
	// residentSlack is in MiB, and wide, since Go returns memory to the system at leisure. It is for what the heap does not show.
	residentSlack = 24
)

// figure is one thing that could grow, as it is now.
type figure struct {
	name         string
	value, slack int
	release      release
}

// measure returns the same figures in the same order each time.
func (c *cluster) measure() (figures []figure) {
	for _, s := range c.services {
		figures = append(figures, c.measureService(s)...)
	}
	files, artifacts := c.checkpointEntries()
	connections, subscriptions := c.natsClients()
	return slices.Concat(figures, c.measureTables(), []figure{
		{"Postgres: connections", c.count(c.store, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"), countSlack, promptly},
		{"NATS: connections", connections, countSlack, promptly},
		{"NATS: subscriptions", subscriptions, countSlack, promptly},
		{"NATS: JetStream consumers", c.jetStreamConsumers(), countSlack, late},
		{"checkpoint folder: files and folders", len(files), fileSlack, late},
		{"checkpoint folder: artifacts and claims", len(artifacts), countSlack, late},
		{"sinks' database: rows of neap_progress", c.count(c.results, "SELECT count(*) FROM neap_progress"), 0, never},
	})
}

func (c *cluster) measureService(s service) []figure {
	// The second collection empties the pools.
	c.get(s.url + "/debug/pprof/heap?gc=1")
	_, heap, _ := strings.Cut(c.get(s.url+"/debug/pprof/heap?gc=1&debug=1"), "\n# runtime.MemStats")
	metrics := c.get(s.url + "/metrics")
	series := slices.DeleteFunc(harness.WholeLines(metrics), func(line string) bool { return strings.HasPrefix(line, "#") })
	return []figure{
		{s.name + ": goroutines", c.numberAfter("go_goroutines", metrics), countSlack, promptly},
		{s.name + ": descriptors", c.numberAfter("process_open_fds", metrics), countSlack, promptly},
		{s.name + ": metric series", len(series), countSlack, promptly},
		{s.name + ": live heap, KiB", c.numberAfter("# HeapAlloc =", heap) >> 10, heapSlack, late},
		{s.name + ": resident, MiB", c.numberAfter("process_resident_memory_bytes", metrics) >> 20, residentSlack, late},
	}
}

// measureTables asks the database for its tables, so that a new one is covered.
func (c *cluster) measureTables() (figures []figure) {
	rows, _ := c.store.Query(c.t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1") // CollectRows has the error.
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	harness.Must(c.t, err)
	for _, table := range tables {
		figures = append(figures, figure{"Postgres: rows of " + table, c.count(c.store, "SELECT count(*) FROM "+table), rowSlack, late})
	}
	size := c.count(c.store, "SELECT coalesce(sum(length(s::text)), 0) FROM scheduler_states s")
	return append(figures, figure{"Postgres: text of scheduler_states, KiB", size >> 10, countSlack, late})
}

func (c *cluster) checkpointEntries() (ofJobs, artifacts []string) {
	for _, entry := range c.CheckpointEntries() {
		if strings.HasPrefix(entry, artifact.FolderName) {
			artifacts = append(artifacts, entry)
		} else {
			ofJobs = append(ofJobs, entry)
		}
	}
	return ofJobs, artifacts
}

func (c *cluster) natsClients() (connections, subscriptions int) {
	var answer struct{ Connections []struct{ Subscriptions int } }
	harness.Must(c.t, json.Unmarshal([]byte(c.get(c.natsMonitor+"/connz")), &answer))
	for _, connection := range answer.Connections {
		subscriptions += connection.Subscriptions
	}
	return len(answer.Connections), subscriptions
}

func (c *cluster) jetStreamConsumers() int {
	account, err := c.streams.AccountInfo(c.t.Context())
	harness.Must(c.t, err)
	return account.Consumers
}

// numberAfter returns the number on the line that starts with a label.
func (c *cluster) numberAfter(label, text string) int {
	_, rest, _ := strings.Cut(text, "\n"+label+" ")
	line, _, _ := strings.Cut(rest, "\n")
	number, err := strconv.ParseFloat(line, 64)
	if err != nil {
		c.t.Fatalf("a service does not report %q: %v", label, err)
	}
	return int(number)
}

func (c *cluster) get(url string) string {
	c.t.Helper()
	answer, err := (&http.Client{Timeout: harness.Patience}).Get(url)
	harness.Must(c.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", url, answer.Status, body)
	}
	harness.Must(c.t, err)
	return string(body)
}
