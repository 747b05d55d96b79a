package kafka

import (
	"crypto/rand"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/internal/batch"
)

func TestRowsAppearOnceAtTheirCommit(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(3)
	s := b.sink(topic, 1)
	first, second, third := s.prepare(0, 100), s.prepare(100, 200), s.prepare(200, 300)
	b.requireNumbers(topic, 0)
	must(t, s.Commit(first))
	must(t, s.Commit(slices.Concat(first, second)))
	b.requireNumbers(topic, 200)

	next := b.sink(topic, 2)
	must(t, next.Recover(slices.Concat(second, third)))
	must(t, next.Commit(next.prepare(300, 400)))
	must(t, b.sink(topic, 3).Recover(slices.Concat(first, second, third)))
	b.requireNumbers(topic, 400)
}

func TestRecoveryDeliversTheParcelsOfOtherSubtasksAndRuns(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(3)
	s := b.sink(topic, 5)
	commits := s.prepare(0, 50)
	var err error
	s.writer, err = s.Open(3)
	must(t, err)
	commits = append(commits, s.prepare(50, 100)...)
	must(t, s.Commit(commits[:1]))

	resumed := b.startSinkOfRun("another", topic, 1, "key: k", "exactly-once")
	must(t, resumed.Recover(commits))
	must(t, resumed.Commit(resumed.prepare(100, 150)))
	must(t, resumed.Recover(commits))
	b.requireNumbers(topic, 150)
}

func TestKeysArePlacedAsJavaPlacesThem(t *testing.T) {
	b := anyBrokers(t)
	const partitions = 12
	// These are murmur2 as Kafka's Java client computes it.
	hashes := map[string]int32{"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107, "": 275646681}
	topic := b.newTopic(partitions)
	s := b.sink(topic, 1)
	rows := s.rows(0, len(hashes)+1)
	rows.Columns[0].Truncate(0)
	rows.Columns[0].AppendNull()
	for key := range hashes {
		rows.Columns[0].AppendBytes([]byte(key))
	}
	must(t, s.Commit(s.prepareRows(rows)))
	for _, record := range b.committed(topic) {
		if record.Key == nil {
			requireMention(t, string(record.Value), `"n":0`)
		} else if want := hashes[string(record.Key)] & 0x7fffffff % partitions; record.Partition != want {
			t.Errorf("the key %q is in partition %d, want %d", record.Key, record.Partition, want)
		} else {
			delete(hashes, string(record.Key))
		}
	}
	if len(hashes) > 0 {
		t.Errorf("the keys %v are missing", hashes)
	}
}

func TestAKeyThatIsNoTextIsWrittenAsBareText(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1)
	s := b.startSink(topic, 1, "key: n", "at-least-once")
	must(t, s.send(42, 43))
	if got := b.committed(topic); len(got) != 1 || string(got[0].Key) != "42" || string(got[0].Value) != `{"k":"0","n":42,"padding":""}` {
		t.Fatalf("got %v", got)
	}
}

func TestAtLeastOnceRowsAppearAtOnce(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(3)
	s := b.startSink(topic, 1, "key: k", "at-least-once")
	must(t, s.writer.Write(s.rows(0, 100)))
	must(t, s.writer.Write(s.rows(100, 200)))
	eventually(t, "the rows", func() bool { return len(b.committed(topic)) >= 200 })
	b.requireNumbers(topic, 200)
}

func TestALargeParcelTakesSeveralTransactionsAndGoesOnAfterTheLast(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(3)
	s := b.sink(topic, 1)
	s.padding = 20_000
	commits := 0
	b.fake.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		commits++
		return nil, kerr.NetworkException, commits == 2
	})
	ends := b.count(kmsg.EndTxn)
	must(t, s.Commit(s.prepare(0, 500)))
	b.requireNumbers(topic, 500)
	if ends.Hits() != 3 {
		t.Fatalf("10 MB took %d transactions", ends.Hits())
	}
}

func TestRowsThatTheTopicWouldRefuseFailBeforeTheirCheckpoint(t *testing.T) {
	b := anyBrokers(t)
	small := b.newTopic(1, "max.message.bytes=2000")
	s := b.sink(small, 1)
	s.padding = 1850
	must(t, s.Commit(s.prepareRows(incompressible(s, 20))))
	b.requireNumbers(small, 20)
	s.padding = 2000
	requirePermanent(t, s.writer.Write(s.rows(0, 1)), small, "is 2000", "max.message.bytes")

	keyless := b.startSink(b.newTopic(1, "cleanup.policy=compact"), 1, "", "exactly-once")
	requirePermanent(t, keyless.writer.Write(keyless.rows(0, 1)), "compacted", "key")
}

func TestARowLargerThanAUsualBatchGoesIntoATopicThatTakesIt(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1, "max.message.bytes=3000000")
	s := b.sink(topic, 1)
	must(t, s.Commit(s.prepare(0, 1)))
	s.padding = 1_500_000
	must(t, s.Commit(s.prepare(1, 2)))
	b.requireNumbers(topic, 2)
}

func TestAHiddenLimitIsFoundByTrying(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1, "max.message.bytes=100000")
	b.fail(kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed, -1)
	s := b.sink(topic, 1)
	s.padding = 2000
	must(t, s.Commit(s.prepareRows(incompressible(s, 200))))
	s.padding = 200_000
	requirePermanent(t, s.Commit(s.prepareRows(incompressible(s, 1))), topic, "max.message.bytes")
	b.requireNumbers(topic, 200)
}

func incompressible(s *testSink, count int) *batch.Batch {
	rows := s.rows(0, count)
	rows.Columns[2].Truncate(0)
	for range count {
		var padding []byte
		for len(padding) < s.padding {
			padding = append(padding, rand.Text()...)
		}
		rows.Columns[2].AppendBytes(padding[:s.padding])
	}
	return rows
}
