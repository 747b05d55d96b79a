package chaos

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

// attemptTimeout bounds a request that is repeated if it fails.
const attemptTimeout = 2 * time.Second

// streams is a client of the project's JetStream that follows it through every fault.
type streams struct {
	t  *testing.T
	js jetstream.JetStream
}

// publishedPort dials wherever the container's port is published now. Its last place may have gone to another program.
type publishedPort struct{ nats compose.Container }

func (p publishedPort) Dial(network, _ string) (net.Conn, error) {
	address, err := p.nats.Published("4222")
	if err != nil {
		return nil, err
	}
	return net.DialTimeout(network, address, attemptTimeout)
}

func connectStreams(t *testing.T, server compose.Container) *streams {
	conn, err := nats.Connect("nats://nats", nats.SetCustomDialer(publishedPort{server}), nats.SkipHostLookup(),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(500*time.Millisecond), nats.ReconnectBufSize(-1),
		nats.PingInterval(attemptTimeout), nats.MaxPingsOutstanding(2))
	harness.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(attemptTimeout))
	harness.Must(t, err)
	return &streams{t: t, js: js}
}

// create makes a stream for the subjects under its name in lower case.
func (s *streams) create(name string, atomic bool) {
	config := jetstream.StreamConfig{Name: name, Subjects: []string{strings.ToLower(name) + ".*"}, AllowAtomicPublish: atomic}
	harness.Eventually(s.t, "the stream "+name, func() error {
		_, err := s.js.CreateStream(s.t.Context(), config)
		return err
	})
}

// publishAt is idempotent: the server takes the message at that sequence number or not at all. The stream has no other publisher.
func (s *streams) publishAt(stream string, sequence int, subject, text string) error {
	_, err := s.js.Publish(s.t.Context(), subject, []byte(text), jetstream.WithExpectLastSequence(uint64(sequence-1)))
	if err != nil {
		if stored, _ := s.count(stream); stored >= sequence { // An earlier attempt arrived.
			return nil
		}
	}
	return err
}

func (s *streams) count(name string) (int, error) {
	stream, err := s.js.Stream(s.t.Context(), name)
	if err != nil {
		return 0, err
	}
	return int(stream.CachedInfo().State.Msgs), nil
}

// read returns each message as its subject, a space and its text.
func (s *streams) read(name string) (rows []string) {
	harness.Eventually(s.t, "the messages of "+name, func() (err error) {
		rows, err = s.tryReading(name)
		return err
	})
	return rows
}

func (s *streams) tryReading(name string) (rows []string, err error) {
	stored, err := s.count(name)
	if err != nil {
		return nil, err
	}
	consumer, err := s.js.OrderedConsumer(s.t.Context(), name, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return nil, err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return nil, err
	}
	defer messages.Stop()
	for range stored {
		message, err := messages.Next(jetstream.NextMaxWait(harness.Patience))
		if err != nil {
			return nil, err
		}
		rows = append(rows, message.Subject()+" "+strings.TrimSpace(string(message.Data())))
	}
	return rows, nil
}
