//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/tests/harness"
)

const (
	keys, partitions = 500, 4
	// feedSpacing makes about 100 records a second.
	feedSpacing = 10 * time.Millisecond
)

// counted is a row of the long job's output: the nth record of the input, and how many of its key have been seen with it.
type counted struct {
	N     int    `json:"n"`
	Seen  int    `json:"seen"`
	Owner string `json:"owner"`
}

func expected(n int) counted { return counted{N: n, Seen: n/keys + 1, Owner: owner(n % keys)} }

func owner(key int) string { return fmt.Sprint("owner-", key) }

// longJob lasts the whole test. It has a connector of each kind, so that each is opened and closed at every rescale.
type longJob struct {
	*cluster
	job    *harness.Job
	mode   rescaleMode
	tally  rescaleTally
	output jetstream.Stream
	// stopFeeding returns how many records the input has.
	stopFeeding func() (int, error)
}

func startLongJob(c *cluster) *longJob {
	l := &longJob{cluster: c, mode: live, output: c.addStream("OUT")}
	c.addStream("IN")
	c.execute(c.results, "CREATE TABLE counted (n bigint, seen bigint, owner text)")
	var owners strings.Builder
	for key := range keys {
		fmt.Fprintf(&owners, "%d,%s\n", key, owner(key))
	}
	c.Write("owners.csv", "k,owner\n"+owners.String())
	c.Write("long.yaml", readJob(c.t, "long"))
	l.job = c.Gateway.Job(strings.TrimSpace(l.runClient("submit", "long.yaml")))
	l.startFeeding()
	l.awaitRest()
	return l
}

// runClient runs a command that takes the job's file, and returns what it prints.
func (l *longJob) runClient(command string, args ...string) string {
	client := l.StartClient(command, append([]string{"-p", "nats=" + l.NATS, "-Drescale-mode=" + string(l.mode)}, args...)...)
	client.AwaitExit(0)
	return client.Stdout()
}

func (l *longJob) startFeeding() {
	feeding, stop := context.WithCancel(l.t.Context())
	fed, ended := 0, make(chan error, 1)
	go func() {
		var err error
		for ; err == nil && feeding.Err() == nil; fed++ {
			time.Sleep(feedSpacing)
			_, err = l.streams.Publish(l.t.Context(), fmt.Sprint("IN.", fed%keys%partitions), fmt.Appendf(nil, `{"k":%d,"n":%d}`, fed%keys, fed))
		}
		ended <- err
	}()
	l.stopFeeding = func() (int, error) {
		stop()
		err := <-ended
		return fed, err
	}
}

// awaitRest waits for the state in which figures are comparable: the long job alone runs, on the lasting taskmanagers, and has committed there.
func (l *longJob) awaitRest() {
	l.Gateway.AwaitSlots(lastingSlots)
	l.job.AwaitParallelism(lastingSlots)
	for range 2 {
		l.job.AwaitNewCheckpoint()
	}
}

// requireExactOutput ends the input, and returns its length.
func (l *longJob) requireExactOutput() int {
	fed, err := l.stopFeeding()
	harness.Must(l.t, err)
	sinks := map[string]func() []counted{"the folder": l.rowsInFiles, "the table": l.rowsInTable, "the stream": l.rowsInStream}
	for name, read := range sinks {
		l.job.AwaitWhileAlive(fmt.Sprintf("%d rows in %s", fed, name), func() bool { return len(read()) >= fed })
	}
	l.awaitRest() // A repeat would be committed by now.
	for name, read := range sinks {
		if err := compare(read(), fed); err != nil {
			l.t.Errorf("%s: %v", name, err)
		}
	}
	return fed
}

func compare(rows []counted, fed int) error {
	seen := map[int]bool{}
	for _, row := range rows {
		if seen[row.N] || row.N >= fed || row != expected(row.N) {
			return fmt.Errorf("%+v is a repeat, or should be %+v", row, expected(row.N))
		}
		seen[row.N] = true
	}
	if len(rows) < fed {
		return fmt.Errorf("%d of %d rows are lost", fed-len(rows), fed)
	}
	return nil
}

func (l *longJob) decode(text []byte) (row counted) {
	harness.Must(l.t, json.Unmarshal(text, &row))
	return row
}

func (l *longJob) rowsInFiles() (rows []counted) {
	for _, line := range harness.CommittedRows(l.t, filepath.Join(l.Dir, "counted")) {
		rows = append(rows, l.decode([]byte(line)))
	}
	return rows
}

func (l *longJob) rowsInTable() []counted {
	found, _ := l.results.Query(l.t.Context(), "TABLE counted") // CollectRows has the error.
	rows, err := pgx.CollectRows(found, pgx.RowToStructByName[counted])
	harness.Must(l.t, err)
	return rows
}

func (l *longJob) rowsInStream() (rows []counted) {
	ctx := l.t.Context()
	consumer, err := l.output.CreateConsumer(ctx, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
	harness.Must(l.t, err)
	for info := consumer.CachedInfo(); err == nil && len(rows) < int(info.NumPending); {
		var fetched jetstream.MessageBatch
		if fetched, err = consumer.Fetch(min(5000, int(info.NumPending)-len(rows))); err == nil {
			for message := range fetched.Messages() {
				rows = append(rows, l.decode(message.Data()))
			}
			err = fetched.Error()
		}
	}
	harness.Must(l.t, errors.Join(err, l.output.DeleteConsumer(ctx, consumer.CachedInfo().Name)))
	return rows
}
