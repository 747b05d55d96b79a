//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const (
	natsToken        = "token-0f-the-streams"
	postgresPassword = "w0rd/of+the@table"
)

type payment struct {
	card, shop string
	cents      int64
	at         time.Time
}

// alert is a row of the table, by card.
type alert struct {
	Country  string
	At       time.Time
	Payments int64
	Spent    string
}

// madeUpPayments are a second apart. One in a hundred has cents that no float64 sums exactly.
func madeUpPayments(count int) (payments []payment) {
	random := rand.New(rand.NewPCG(6, 6))
	for i := range count {
		p := payment{fmt.Sprint("c", random.IntN(300)), fmt.Sprint("s", random.IntN(3)), 1 + random.Int64N(10_000), time.Unix(1767225600+int64(i), 0).UTC()}
		if i%100 == 0 {
			p.cents = 999_999_999_999 - p.cents
		}
		payments = append(payments, p)
	}
	return payments
}

func money(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func expectedAlerts(payments []payment) map[string]alert {
	alerts, countries := map[string]alert{}, map[string]string{"s0": "DE", "s1": "US"}
	for i, p := range payments {
		var count, cents int64
		for _, earlier := range payments[max(0, i-600) : i+1] {
			if earlier.card == p.card {
				count, cents = count+1, cents+earlier.cents
			}
		}
		if count >= 5 {
			alerts[p.card] = alert{countries[p.shop], p.at, count, money(cents)}
		}
	}
	return alerts
}

func readAlerts(t *testing.T, conn *pgx.Conn) (map[string]alert, error) {
	rows, _ := conn.Query(t.Context(), "SELECT card, coalesce(country, ''), ts, payments, spent::text FROM alerts")
	var card string
	var row alert
	alerts := map[string]alert{}
	_, err := pgx.ForEachRow(rows, []any{&card, &row.Country, &row.At, &row.Payments, &row.Spent}, func() error {
		alerts[card] = row
		return nil
	})
	return alerts, err
}

func TestCardVelocityIsExactRoutesBadMessagesAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	s := startStreams(t, []string{"--auth", natsToken}, nats.Token(natsToken))
	s.add(jetstream.StreamConfig{Name: "PAYMENTS", Subjects: []string{"pay.>"}})
	s.add(jetstream.StreamConfig{Name: "REJECTS", Subjects: []string{"rejects.payments"}})
	shop := newDatabase(t)
	table := connect(t, shop)
	role := filepath.Base(shop)
	execute(t, table, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'; GRANT CREATE ON SCHEMA public TO %[1]s; SET ROLE %[1]s;
		CREATE TABLE alerts (card text PRIMARY KEY, country text, ts timestamptz, payments bigint, spent numeric(20,2))`, role, postgresPassword))
	encodedPassword := strings.NewReplacer("/", "%2F", "@", "%40").Replace(postgresPassword)

	c := newCluster(t)
	c.Env = []string{
		"NEAP_SECRET_NATS=nats://" + natsToken + "@" + s.address, "NEAP_SECRET_WRONG=nats://wrong-" + natsToken + "@" + s.address,
		fmt.Sprintf("NEAP_SECRET_ALERTS_DB=postgres://%s:%s@%s/%[1]s", role, encodedPassword, sharedPostgres),
	}
	c.startMasters()
	workers := []*harness.Process{c.AddTaskManager(2)}
	c.Gateway.AwaitSlots(2)
	text, err := os.ReadFile("testdata/card-velocity.yaml")
	harness.Must(t, err)
	c.Write("shops.csv", "shop,country\ns0,DE\ns1,US\n")
	submit := func(secret string) *harness.Job {
		client := c.StartClient("submit", c.Write("job.yaml", string(text)), "-p", "nats=${secret:"+secret+"}")
		client.AwaitExit(0)
		return c.Gateway.Job(strings.TrimSpace(client.Stdout()))
	}
	refused := submit("WRONG")
	if failure := *refused.AwaitState(api.JobStatusFAILED).Failure; !strings.Contains(failure, "refused the login") {
		t.Errorf("with a wrong token the job says: %s", failure)
	}
	job := submit("NATS")

	payments := madeUpPayments(12_000)
	// An hour later, one payment in each region moves time past all the others.
	later := payments[len(payments)-1].at.Add(time.Hour)
	all := slices.Concat(payments, []payment{{"x", "s0", 1, later}, {"y", "s0", 1, later}})
	publish := func(from, to int) {
		harness.Must(t, s.send(to-from, func(i int) (string, []byte) {
			p := all[from+i]
			return []string{"pay.eu.", "pay.us."}[(from+i)%2] + p.shop, fmt.Appendf(nil, `{"card":%q,"merchant":{"id":%q},"amount":%s,"ts":%q}`,
				p.card, p.shop, money(p.cents), p.at.Format(time.RFC3339))
		}))
	}
	publish(0, 6000)
	bad := []string{`{"card":"c1","amo`, "{\"card\":\"c\xff\"}", `{"card":"` + strings.Repeat("\x01", 900<<10)}
	harness.Must(t, s.send(len(bad), func(i int) (string, []byte) { return "pay.eu.s0", []byte(bad[i]) }))
	job.AwaitParallelism(2)
	workers = append(workers, c.AddTaskManager(1))
	job.AwaitParallelism(3)
	publish(6000, len(all))

	want := expectedAlerts(payments)
	harness.Eventually(t, "the alerts", func() error {
		got, err := readAlerts(t, table)
		if err == nil && !cmp.Equal(want, got) {
			return fmt.Errorf("they differ: %.1000s", cmp.Diff(want, got))
		}
		return err
	})
	t.Logf("%d alerts are exact", len(want))
	type reject struct{ Raw, Error, Position string }
	rejects := awaitMessages[reject](s, job, "REJECTS", len(bad))
	for i, cause := range []string{"cut off", "not valid UTF-8", "cut off"} {
		got := rejects[i]
		if len(rejects) != len(bad) || !strings.Contains(got.Error, cause) || len(got.Raw)+len(got.Error) > 9<<10 ||
			got.Position != fmt.Sprintf("stream PAYMENTS, sequence %d, subject pay.eu.s0", 6001+i) {
			t.Errorf("reject %d of %d has %d bytes and says %s at %s", i, len(rejects), len(got.Raw), got.Error, got.Position)
		}
	}

	// An outage makes the clients' own words pass through the logs, the store and the API.
	s.stop()
	job.Await("the source to be blocked", func(detail api.JobDetail) bool { return blockedReason(detail, "payments") != "" })
	c.StartClient("savepoint", job.ID).AwaitExit(0)
	places := c.everythingShown(append(workers, c.gateway, c.dispatcher, c.jobMaster), refused, job)
	if !strings.Contains(places["table jobs"], "${secret:ALERTS_DB}") || !strings.Contains(places["table scheduler_states"], s.address) {
		t.Fatalf("the search does not reach the job's graph and its reasons: %q", places["table scheduler_states"])
	}
	for place, text := range places {
		for _, secret := range []string{natsToken, postgresPassword, encodedPassword} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds the secret %s", place, secret)
			}
		}
	}
}

// everythingShown returns, by place, all that a cluster has logged and stored, and all that its API says of some jobs.
func (c *cluster) everythingShown(processes []*harness.Process, jobs ...*harness.Job) map[string]string {
	t := c.t
	t.Helper()
	places := map[string]string{}
	fetch := func(url string) {
		response, err := http.Get(url)
		harness.Must(t, err)
		defer response.Body.Close()
		var body bytes.Buffer
		if _, err := body.ReadFrom(response.Body); err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s answers %s %s (%v)", url, response.Status, &body, err)
		}
		places[url] = body.String()
	}
	for _, p := range processes {
		places["the log of "+p.String()] = p.Stdout() + p.Stderr()
		fetch("http://" + p.Address() + "/metrics")
	}
	for _, job := range jobs {
		for _, route := range []string{"", "/exceptions", "/checkpoints", "/rescales"} {
			fetch(c.Gateway.URL + "/jobs/" + job.ID + route)
		}
	}

	conn := connect(t, c.database)
	rows, _ := conn.Query(t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	harness.Must(t, err)
	execute(t, conn, "SET bytea_output = 'escape'")
	for _, table := range tables {
		var text string
		harness.Must(t, conn.QueryRow(t.Context(), "SELECT coalesce(string_agg(r::text, ' '), '') FROM "+table+" r").Scan(&text))
		places["table "+table] = text
	}

	files := 0
	harness.Must(t, filepath.WalkDir(c.CheckpointDir, func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil { // The others are folders, or were swept.
			places[path], files = string(content), files+1
		}
		return nil
	}))
	if files == 0 {
		t.Fatal("no checkpoint was found")
	}
	return places
}
