//go:build integration

package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// streams is a NATS server with JetStream, as a job's user has one.
type streams struct {
	*restartable
	jetstream.JetStream
	// url outlasts a restart.
	url string
}

// startStreams takes further flags of the server, and the test's own login if those call for one.
func startStreams(t *testing.T, flags []string, login ...nats.Option) *streams {
	t.Helper()
	server := containers.RunNATS(t, testcontainers.WithCmd(append([]string{"--jetstream"}, flags...)...))
	s := &streams{restartable: makeRestartable(t, server, containers.NATSPort)}
	s.url = "nats://" + s.address
	conn, err := nats.Connect(s.url, append(login, nats.Timeout(harness.Patience), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond))...)
	harness.Must(t, err)
	t.Cleanup(conn.Close)
	s.JetStream, err = jetstream.New(conn, jetstream.WithDefaultTimeout(harness.Patience))
	harness.Must(t, err)
	return s
}

func (s *streams) add(config jetstream.StreamConfig) {
	s.t.Helper()
	_, err := s.CreateStream(s.t.Context(), config)
	harness.Must(s.t, err)
}

// restart returns once the server answers again.
func (s *streams) restart() {
	s.t.Helper()
	s.stop()
	s.resume()
}

func (s *streams) resume() {
	s.t.Helper()
	s.start()
	harness.Eventually(s.t, "JetStream to be back", func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), time.Second)
		defer cancel()
		_, err := s.AccountInfo(ctx)
		return err
	})
}

// send publishes so many messages, and waits until they are stored.
func (s *streams) send(count int, message func(i int) (subject string, data []byte)) error {
	acks := make([]jetstream.PubAckFuture, count)
	for i := range acks {
		subject, data := message(i)
		var err error
		if acks[i], err = s.PublishAsync(subject, data, jetstream.WithStallWait(harness.Patience)); err != nil {
			return err
		}
	}
	timeout := time.After(harness.Patience)
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-timeout:
			return nats.ErrTimeout
		}
	}
	return nil
}

// addNumberedInput makes a stream, and returns the source of a numberedJob that reads it, and the pipeline's publish.
func (s *streams) addNumberedInput() (source string, publish func(from, to int) error) {
	s.t.Helper()
	s.add(jetstream.StreamConfig{Name: "IN", Subjects: []string{"in.*"}})
	source = fmt.Sprintf(`jetstream: {url: %q, stream: IN, subjects: "in.{partition}", partitions: %d, format: json}`, s.url, numberedPartitions)
	return source, func(from, to int) error {
		return s.send(to-from, func(i int) (string, []byte) {
			record, partition := numberedInput(from + i)
			return fmt.Sprint("in.", partition), record
		})
	}
}

// follow returns a function that gives every message that a stream has had so far, decoded as JSON.
func follow[Record any](s *streams, stream string) func() ([]Record, error) {
	var records []Record
	return func() ([]Record, error) {
		ctx, cancel := context.WithTimeout(s.t.Context(), 20*time.Second)
		defer cancel()
		opened, err := s.Stream(ctx, stream)
		if err != nil || opened.CachedInfo().State.LastSeq == uint64(len(records)) {
			return records, err
		}
		consumer, err := opened.CreateConsumer(ctx, jetstream.ConsumerConfig{
			AckPolicy: jetstream.AckNonePolicy, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(len(records)) + 1, MemoryStorage: true,
		})
		for err == nil && uint64(len(records)) < opened.CachedInfo().State.LastSeq {
			var fetched jetstream.MessageBatch
			if fetched, err = consumer.FetchNoWait(5000); err != nil {
				break
			}
			for message := range fetched.Messages() {
				var record Record
				if facts, err := message.Metadata(); err != nil || facts.Sequence.Stream != uint64(len(records))+1 {
					return nil, fmt.Errorf("the reader of %s has missed a message", stream)
				}
				if err := json.Unmarshal(message.Data(), &record); err != nil {
					return nil, harness.Hopeless(fmt.Errorf("%s holds %q on %s: %w", stream, message.Data(), message.Subject(), err))
				}
				records = append(records, record)
			}
			err = ctx.Err()
		}
		return records, err
	}
}

// awaitMessages waits for a stream to hold at least so many, and returns all that it does.
func awaitMessages[Record any](s *streams, job *harness.Job, stream string, count int) (records []Record) {
	s.t.Helper()
	read := follow[Record](s, stream)
	job.AwaitWhileAlive(fmt.Sprintf("%d messages in %s", count, stream), func() bool {
		var err error
		records, err = read()
		return err == nil && len(records) >= count
	})
	return records
}
