package kafka

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

var eventually = connectortest.Eventually

// brokers is a cluster, and a client with which a test prepares and inspects it.
type brokers struct {
	t         *testing.T
	addresses []string
	admin     *kgo.Client
	// fake is nil for real brokers.
	fake    *kfake.Cluster
	options []kfake.Opt
	// secrets is what the connectors' surroundings hold.
	secrets map[string]string
	timing  timing
}

// anyBrokers is for tests that inject no faults. NEAP_TEST_KAFKA may list real brokers for them.
func anyBrokers(t *testing.T) *brokers {
	listed := os.Getenv("NEAP_TEST_KAFKA")
	if listed == "" {
		return fakeBrokers(t)
	}
	t.Parallel()
	b := &brokers{t: t, addresses: strings.Split(listed, ","), timing: usualTiming}
	b.admin = b.client()
	return b
}

func fakeBrokers(t *testing.T, options ...kfake.Opt) *brokers {
	t.Parallel()
	b := &brokers{t: t, options: options, timing: usualTiming}
	b.timing.missingAtStart, b.timing.missingLater = 50*time.Millisecond, 50*time.Millisecond
	b.start()
	b.admin = b.client()
	return b
}

// start uses the same ports again after a stop.
func (b *brokers) start() {
	b.t.Helper()
	var ports []int
	for _, address := range b.addresses {
		ports = append(ports, int(netip.MustParseAddrPort(address).Port()))
	}
	eventually(b.t, "the brokers' ports to be free", func() bool {
		var err error
		b.fake, err = kfake.NewCluster(append([]kfake.Opt{kfake.Ports(ports...)}, b.options...)...)
		return err == nil
	})
	b.t.Cleanup(b.fake.Close)
	b.addresses = b.fake.ListenAddrs()
}

// hangUp returns an address that closes each connection, as a proxy does whose broker is down.
func hangUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requirePermanent(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !connector.IsPermanent(err) {
		t.Fatalf("the error is not permanent: %v", err)
	}
	requireMention(t, err.Error(), parts...)
}

func requireMention(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not mention %q", text, part)
		}
	}
}

func (b *brokers) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(b.addresses...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
		kgo.MaxVersions(requestVersions()), kgo.UnknownTopicRetries(-1),
	}, options...)...)
	must(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

// field is the brokers as a job names them.
func (b *brokers) field() string { return fmt.Sprintf("brokers: %q", strings.Join(b.addresses, ",")) }

func uniqueName() string { return "neap-test-" + rand.Text()[:10] }

// newTopic takes settings as NAME=VALUE.
func (b *brokers) newTopic(partitions int32, settings ...string) string {
	b.t.Helper()
	name := uniqueName()
	b.createTopic(name, partitions, settings...)
	if b.fake == nil {
		b.t.Cleanup(func() { b.deleteTopic(name) })
	}
	return name
}

func (b *brokers) createTopic(name string, partitions int32, settings ...string) {
	b.t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: -1}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(b.t.Context(), b.admin)
	must(b.t, err)
	must(b.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

func (b *brokers) deleteTopic(name string) {
	b.t.Helper()
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames, request.Topics = []string{name}, []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(context.WithoutCancel(b.t.Context()), b.admin)
	must(b.t, err)
	must(b.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	b.admin.PurgeTopicsFromClient(name)
}

func (b *brokers) widen(name string, partitions int32) {
	b.t.Helper()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: partitions}}
	response, err := request.RequestWith(b.t.Context(), b.admin)
	must(b.t, err)
	must(b.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	eventually(b.t, "the new partitions", func() bool {
		topics, err := describeTopics(b.t.Context(), b.admin, []string{name})
		return err == nil && len(topics[name].leaders) == int(partitions)
	})
	b.admin.PurgeTopicsFromClient(name)
}

func (b *brokers) deleteBefore(name string, offset int64) {
	b.t.Helper()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}}
	response, err := request.RequestWith(b.t.Context(), b.admin)
	must(b.t, err)
	must(b.t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
}

// numbers returns the messages {"n":from} up to, but not including, {"n":to}.
func numbers(topic string, partition int32, from, to int) (records []*kgo.Record) {
	for n := from; n < to; n++ {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: fmt.Appendf(nil, `{"n":%d}`, n)})
	}
	return records
}

func (b *brokers) publish(records ...*kgo.Record) {
	b.t.Helper()
	must(b.t, b.admin.ProduceSync(b.t.Context(), records...).FirstErr())
}

// transact publishes in a transaction, and returns what ends it.
func (b *brokers) transact(records ...*kgo.Record) (end func(kgo.TransactionEndTry)) {
	b.t.Helper()
	client := b.client(kgo.TransactionalID(uniqueName()))
	must(b.t, client.BeginTransaction())
	must(b.t, client.ProduceSync(b.t.Context(), records...).FirstErr())
	return func(how kgo.TransactionEndTry) { must(b.t, client.EndTransaction(b.t.Context(), how)) }
}

// committed returns all that a reader of committed messages sees, once no transaction is open.
func (b *brokers) committed(topic string) (records []*kgo.Record) {
	b.t.Helper()
	const last = "the end"
	topics, err := describeTopics(b.t.Context(), b.admin, []string{topic})
	must(b.t, err)
	unfinished, stamp := len(topics[topic].leaders), uniqueName()
	for number := range topics[topic].leaders {
		b.publish(&kgo.Record{Topic: topic, Partition: number, Key: []byte(last), Value: []byte(stamp)})
	}
	client := b.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(50*time.Millisecond))
	defer client.Close()
	ctx, cancel := context.WithTimeout(b.t.Context(), connectortest.Patience)
	defer cancel()
	for unfinished > 0 {
		fetches := client.PollFetches(ctx)
		must(b.t, fetches.Err())
		for _, record := range fetches.Records() {
			if string(record.Key) != last {
				records = append(records, record)
			} else if string(record.Value) == stamp {
				unfinished--
			}
		}
	}
	return records
}

// groupOffset returns that of a topic's first partition, or -1.
func (b *brokers) groupOffset(group, topic string) int64 {
	b.t.Helper()
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = group, []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0}}}
	response, err := request.RequestWith(b.t.Context(), b.admin)
	must(b.t, err)
	if len(response.Topics) == 0 {
		return -1
	}
	return response.Topics[0].Partitions[0].Offset
}

func (b *brokers) fail(key kmsg.Key, err *kerr.Error, times int) *kfake.FaultHandle {
	return b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err, Count: times})
}

func (b *brokers) count(key kmsg.Key) *kfake.FaultHandle {
	return b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Observe: true, Count: -1})
}
