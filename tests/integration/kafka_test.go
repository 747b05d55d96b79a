//go:build integration

package integration

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const kafkaTopic = "records"

// kafkaBroker is a cluster of one kfake broker with one topic. It advertises the address of a proxy, which outlasts a restart.
type kafkaBroker struct {
	t       *testing.T
	gate    *harness.Proxy
	options []kfake.Opt
	fake    *kfake.Cluster
	// listening holds the broker's own address, or "" while it is stopped.
	listening atomic.Pointer[string]
}

type advertisingListener struct {
	net.Listener
	advertised string
}

func (l advertisingListener) Addr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.MustParseAddrPort(l.advertised))
}

func startKafka(t *testing.T, partitions int32) *kafkaBroker {
	t.Helper()
	b := &kafkaBroker{t: t}
	b.listening.Store(new(""))
	b.gate = harness.NewProxy(t, func() string { return *b.listening.Load() })
	listen := func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		if err == nil {
			b.listening.Store(new(listener.Addr().String()))
		}
		return advertisingListener{listener, b.gate.Address}, err
	}
	b.options = []kfake.Opt{kfake.NumBrokers(1), kfake.SeedTopics(partitions, kafkaTopic), kfake.DataDir(t.TempDir()), kfake.ListenFn(listen)}
	b.start()
	return b
}

func (b *kafkaBroker) start() {
	b.t.Helper()
	var err error
	b.fake, err = kfake.NewCluster(b.options...)
	harness.Must(b.t, err)
	b.t.Cleanup(b.fake.Close)
}

func (b *kafkaBroker) stop() {
	b.listening.Store(new(""))
	b.fake.Close()
	b.gate.Cut()
}

// client goes past the proxy.
func (b *kafkaBroker) client(options ...kgo.Opt) *kgo.Client {
	b.t.Helper()
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, cmp.Or(*b.listening.Load(), b.gate.Address))
	}
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(b.gate.Address), kgo.Dialer(dial), kgo.AlwaysRetryEOF(), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(50*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.DefaultProduceTopic(kafkaTopic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
	)...)
	harness.Must(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *kafkaBroker) source(fields string) string {
	return fmt.Sprintf("kafka: {brokers: %q, topics: %s, format: json, %s}", b.gate.Address, kafkaTopic, fields)
}

func (b *kafkaBroker) sink(fields string) string {
	return fmt.Sprintf("kafka: {brokers: %q, topic: %s, format: json, %s}", b.gate.Address, kafkaTopic, fields)
}

// followTopic returns a function that gives every committed message so far, decoded as JSON.
func followTopic[Record any](b *kafkaBroker) func() ([]Record, error) {
	const quiet = 200 * time.Millisecond
	client := b.client(kgo.ConsumeTopics(kafkaTopic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(quiet/4))
	var records []Record
	return func() ([]Record, error) {
		for {
			ctx, cancel := context.WithTimeout(b.t.Context(), quiet)
			fetches := client.PollFetches(ctx)
			cancel()
			for _, message := range fetches.Records() {
				var record Record
				if err := json.Unmarshal(message.Value, &record); err != nil {
					return nil, harness.Hopeless(fmt.Errorf("the topic holds %q: %w", message.Value, err))
				}
				records = append(records, record)
			}
			if err := fetches.Err(); errors.Is(err, context.DeadlineExceeded) {
				return records, nil
			} else if err != nil {
				return nil, err
			}
		}
	}
}

func TestKafkaIsExactThroughRescalesCrashesAndARestart(t *testing.T) {
	t.Parallel()
	in, out := startKafka(t, numberedPartitions), startKafka(t, 3)
	producer := in.client()
	pipeline{
		job: numberedJob(in.source(""), out.sink("key: k")), gate: out.gate, received: followTopic[numbered](out),
		publish: func(from, to int) error {
			var records []*kgo.Record
			for n := from; n < to; n++ {
				value, partition := numberedInput(n)
				records = append(records, &kgo.Record{Partition: int32(partition), Value: value})
			}
			return producer.ProduceSync(t.Context(), records...).FirstErr()
		},
		restart: func() {
			in.stop()
			out.stop()
			in.start()
			out.start()
		},
	}.requireExactness(t)
}

func (b *kafkaBroker) widen(partitions int32) {
	b.t.Helper()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: kafkaTopic, Count: partitions}}
	response, err := request.RequestWith(b.t.Context(), b.client())
	harness.Must(b.t, err)
	harness.Must(b.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

// awaitOffsets takes a group's for each partition in turn.
func (b *kafkaBroker) awaitOffsets(group string, want ...int64) {
	b.t.Helper()
	client := b.client()
	harness.Eventually(b.t, fmt.Sprint("the offsets ", want), func() error {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group = group
		response, err := request.RequestWith(b.t.Context(), client)
		if err != nil {
			return err
		}
		got := make([]int64, len(want))
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				got[partition.Partition] = partition.Offset
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("they are %v", got)
		}
		return nil
	})
}

func TestAKafkaPartitionThatIsAddedIsReadOnceAndHoldsTime(t *testing.T) {
	t.Parallel()
	in, out := startKafka(t, 2), startKafka(t, 1)
	// Each partition has a message for each second.
	publish := func(from, to int, partitions ...int32) {
		var records []*kgo.Record
		for _, partition := range partitions {
			for second := from; second < to; second++ {
				at := time.Unix(int64(second), 0).UTC().Format(time.RFC3339)
				records = append(records, &kgo.Record{Partition: partition, Value: fmt.Appendf(nil, `{"ts":%q}`, at)})
			}
		}
		harness.Must(t, in.client().ProduceSync(t.Context(), records...).FirstErr())
	}
	publish(0, 10, 0, 1)
	r := pipeline{job: fmt.Sprintf(`name: widening
config: {execution.checkpointing.interval: 200ms, heartbeat.timeout: 20s}
vertices:
  - {id: in, source: {%s, columns: ts TIMESTAMP, event-time: {column: ts}}}
  - {id: minutes, input: in, window: {tumble: 1m, select: "COUNT(*) AS messages"}}
  - {id: out, input: minutes, sink: {%s}}
`, in.source("start: latest, group: lag, discover: 100ms"), out.sink(""))}.start(t, 2)
	type minute struct{ Messages int }
	received := followTopic[minute](out)
	awaitMinutes := func(want ...minute) {
		t.Helper()
		var got []minute
		r.running.AwaitWhileAlive(fmt.Sprint("the windows ", want), func() bool {
			got, _ = received()
			return len(got) >= len(want)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("the windows are %v, want %v", got, want)
		}
	}

	publish(10, 30, 0, 1)
	in.widen(3)
	publish(30, 40, 2)
	in.awaitOffsets("lag", 30, 30, 10)
	publish(30, 130, 0, 1)
	in.awaitOffsets("lag", 130, 130, 10)
	r.scaleTo(3)
	r.running.AwaitNewCheckpoint()
	publish(40, 130, 2)
	awaitMinutes(minute{50 + 50 + 30}, minute{3 * 60})
	in.awaitOffsets("lag", 130, 130, 100)

	in.stop()
	r.running.Await("the source to be blocked", func(detail api.JobDetail) bool {
		return strings.Contains(blockedReason(detail, "in"), "Kafka at "+in.gate.Address)
	})
	in.start()
	publish(130, 190, 0, 1, 2)
	awaitMinutes(minute{130}, minute{180}, minute{180})
	r.running.Await("the source to have caught up", func(detail api.JobDetail) bool {
		return blockedReason(detail, "in") == "" && kafkaBacklog(detail) == 0
	})
	r.running.RequireExceptions(0)

	r.running.Cancel()
	lagging := r.cluster.Gateway.Submit(harness.NewSandbox(t).Write("slow.yaml", fmt.Sprintf(`name: slow
config: {execution.checkpointing.interval: 200ms}
vertices:
  - {id: in, source: {%s, columns: ts TIMESTAMP, rate: 1}}
  - {id: out, input: in, sink: {discard: {}}}
`, in.source(""))), nil)
	const published = 190 + 190 + 160
	lagging.Await("a slow job's backlog", func(detail api.JobDetail) bool {
		return kafkaBacklog(detail) > published/2 && kafkaBacklog(detail) <= published
	})
}

// kafkaBacklog returns that of the vertex "in", or -1.
func kafkaBacklog(detail api.JobDetail) int64 {
	for _, v := range detail.Vertices {
		if v.Id == "in" && v.Backlog != nil {
			return *v.Backlog
		}
	}
	return -1
}
