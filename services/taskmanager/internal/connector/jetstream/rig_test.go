package jetstream

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

// rig is real NATS servers on loopback, and a client of the test's own.
type rig struct {
	js.JetStream
	t       *testing.T
	options []*server.Options
	servers []*server.Server
	url     string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantPermanent(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !connector.IsPermanent(err) || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want a permanent error that says %q", err, part)
		}
	}
}

func serverOptions(t *testing.T) *server.Options {
	return &server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true, MaxPayload: 8 << 20}
}

func newRig(t *testing.T) *rig { return startRig(t, []*server.Options{serverOptions(t)}) }

func newClusterRig(t *testing.T) *rig {
	var all []*server.Options
	var routes []*url.URL
	for i := range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		address := listener.Addr().(*net.TCPAddr)
		must(t, listener.Close())
		options := serverOptions(t)
		options.JetStreamLimits.MaxBatchSize = 130
		options.ServerName, options.Cluster = fmt.Sprint("n", i), server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: address.Port}
		all, routes = append(all, options), append(routes, &url.URL{Scheme: "nats", Host: address.String()})
	}
	for _, options := range all {
		options.Routes = routes
	}
	return startRig(t, all)
}

func startRig(t *testing.T, options []*server.Options, login ...nats.Option) *rig {
	r := &rig{t: t, options: options, servers: make([]*server.Server, len(options))}
	var urls []string
	for i := range options {
		r.start(i)
		urls = append(urls, "nats://"+r.servers[i].Addr().String())
		t.Cleanup(func() { r.stop(i) })
	}
	r.url = strings.Join(urls, ",")
	conn, err := nats.Connect(r.url, append(login, nats.Timeout(connectortest.Patience), nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))...)
	must(t, err)
	t.Cleanup(conn.Close)
	r.JetStream, err = js.New(conn, js.WithDefaultTimeout(connectortest.Patience))
	must(t, err)
	return r
}

// start keeps the port and the files of a server that has run before.
func (r *rig) start(i int) {
	s, err := server.NewServer(r.options[i].Clone())
	must(r.t, err)
	if s.Start(); !s.ReadyForConnections(connectortest.Patience) {
		r.t.Fatal("the server did not start")
	}
	r.servers[i], r.options[i].Port = s, s.Addr().(*net.TCPAddr).Port
}

func (r *rig) stop(i int) {
	r.servers[i].Shutdown()
	r.servers[i].WaitForShutdown()
}

// persist repeats a call that is safe to repeat, through elections and reconnections.
func (r *rig) persist(what string, call func(context.Context) error) {
	r.t.Helper()
	connectortest.Eventually(r.t, what, func() bool {
		ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Second)
		defer cancel()
		return call(ctx) == nil
	})
}

// add makes the stream S, which takes s.> unless it is told otherwise.
func (r *rig) add(config js.StreamConfig) (stream js.Stream) {
	r.t.Helper()
	if config.Name, config.Replicas = "S", len(r.servers); config.Subjects == nil {
		config.Subjects = []string{"s.>"}
	}
	r.persist("the stream", func(ctx context.Context) (err error) {
		stream, err = r.CreateStream(ctx, config)
		return err
	})
	return stream
}

// send publishes {"n": n} for each n from one number up to another.
func (r *rig) send(subject string, from, to int) {
	r.t.Helper()
	for n := from; n < to; n++ {
		_, err := r.PublishAsync(subject, fmt.Appendf(nil, `{"n":%d}`, n), js.WithStallWait(connectortest.Patience))
		must(r.t, err)
	}
	<-r.PublishAsyncComplete()
}

// contents returns the messages on some subjects of S, in order.
func (r *rig) contents(filter string) (messages []js.Msg) {
	r.t.Helper()
	r.persist("the stream's messages", func(ctx context.Context) error {
		consumer, err := r.CreateConsumer(ctx, "S", js.ConsumerConfig{AckPolicy: js.AckNonePolicy, FilterSubject: filter, MemoryStorage: true})
		for messages = nil; err == nil && uint64(len(messages)) < consumer.CachedInfo().NumPending; {
			var fetched js.MessageBatch
			if fetched, err = consumer.FetchNoWait(5000); err != nil {
				break
			}
			before := len(messages)
			for message := range fetched.Messages() {
				messages = append(messages, message)
			}
			if len(messages) == before {
				err = ctx.Err()
			}
		}
		return err
	})
	return messages
}
