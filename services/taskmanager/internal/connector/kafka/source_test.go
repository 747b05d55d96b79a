package kafka

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

func TestEachPartitionIsASplitThatResumesWithinABatch(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(2)
	b.publish(slices.Concat(numbers(topic, 0, 0, 100), numbers(topic, 1, 100, 200))...)
	s := b.source(topic, "")
	if splits, err := s.Discover(); err != nil || !slices.Equal(splits, []string{topic + "/0", topic + "/1"}) {
		t.Fatalf("found %v, %v", splits, err)
	}
	first, second := s.open(0, nil), s.open(1, nil)
	first.expect(0, 37)
	second.expect(100, 200)
	second.awaitCaughtUp()
	b.publish(numbers(topic, 1, 200, 201)...)
	second.expect(200, 201)

	resumed := b.source(topic, "start: latest").open(0, first.Position())
	resumed.expect(37, 100)
	resumed.awaitCaughtUp()
}

func TestEveryCompressionIsRead(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1)
	for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		client := b.client(kgo.ProducerBatchCompression(codec))
		must(t, client.ProduceSync(t.Context(), numbers(topic, 0, 200*i, 200*i+200)...).FirstErr())
	}
	b.source(topic, "").open(0, nil).expect(0, 1000)
}

func TestMetadataBecomesColumns(t *testing.T) {
	b := anyBrokers(t)
	topic, at := b.newTopic(2), time.Now().UTC().Truncate(time.Second)
	records := numbers(topic, 1, 7, 9)
	records[0].Key, records[0].Timestamp, records[1].Timestamp = []byte("k"), at, at
	records[0].Headers = []kgo.RecordHeader{{Key: "trace", Value: []byte("old")}, {Key: "trace", Value: []byte("new")}}
	b.publish(records...)
	s := b.startSource(topic, "", "n BIGINT, topic STRING METADATA, partition BIGINT METADATA, offset BIGINT METADATA, "+
		"key STRING METADATA, trace STRING FROM 'header.trace' METADATA, timestamp TIMESTAMP METADATA")
	r, encoder := s.open(1, nil), format.NewEncoder(jobspec.CSV, s.schema)
	var text []byte
	eventually(t, "two rows", func() bool {
		rows := batch.New(s.schema)
		if err := r.Read(rows, 10); !isWaiting(err) {
			must(t, err)
		}
		text = encoder.AppendRows(text, rows)
		return strings.Count(string(text), "\n") == 2
	})
	stamp := at.Format("2006-01-02T15:04:05")
	requireMention(t, string(text), "7,"+topic+",1,0,k,new,"+stamp, "8,"+topic+",1,1,,,"+stamp)
}

func TestTheStartIsFixedOnceTheSourceIsReady(t *testing.T) {
	b := anyBrokers(t)
	topic, cut := b.newTopic(2), time.Now().Add(-time.Minute)
	old := slices.Concat(numbers(topic, 0, 0, 5), numbers(topic, 1, 0, 5))
	for _, record := range old {
		record.Timestamp = cut.Add(-time.Minute)
	}
	b.publish(old...)
	b.publish(numbers(topic, 0, 5, 10)...)
	fromEnd, fromTime := b.source(topic, "start: latest"), b.source(topic, "start: "+cut.Format(time.RFC3339))
	b.publish(slices.Concat(numbers(topic, 0, 10, 12), numbers(topic, 1, 5, 7))...)

	fromEnd.open(0, nil).expect(10, 12)
	fromEnd.open(1, nil).expect(5, 7)
	fromTime.open(0, nil).expect(5, 12)
	fromTime.open(1, nil).expect(5, 7)
}

func TestAnAddedPartitionIsReadFromItsFirstMessage(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1)
	watching, unaware := b.source(topic, "start: latest, discover: 100ms"), b.source(topic, "start: latest, discover: 1h")
	b.widen(topic, 2)
	b.publish(numbers(topic, 1, 0, 5)...)
	eventually(t, "the partition to be found", func() bool { return slices.Contains(watching.Known(), topic+"/1") })
	watching.open(1, watching.Earliest()).expect(0, 5)
	// Another taskmanager may have found it, and the jobmaster have dealt it out.
	unaware.open(1, nil).expect(0, 5)
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1)
	abortFirst := b.transact(numbers(topic, 0, -10, -5)...)
	b.transact(numbers(topic, 0, 0, 5)...)(kgo.TryCommit)
	abortFirst(kgo.TryAbort)
	sameProducer := b.client(kgo.TransactionalID(uniqueName()))
	for i, how := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		must(t, sameProducer.BeginTransaction())
		must(t, sameProducer.ProduceSync(t.Context(), numbers(topic, 0, 5*i, 5*i+5)...).FirstErr())
		must(t, sameProducer.EndTransaction(t.Context(), how))
	}
	s := b.source(topic, "")
	r := s.open(0, nil)
	r.expect(0, 3)
	resumed := b.source(topic, "").open(0, r.Position())
	resumed.expect(3, 10)
	r.expect(3, 10)
	const messagesAndMarkers = 5 * (5 + 1)
	eventually(t, "the position to pass the last marker", func() bool {
		r.awaitCaughtUp()
		at, err := decodePosition(partition{}, r.Position())
		return err == nil && at.offset == messagesAndMarkers && s.Backlog() == 0
	})
}

func TestAPartitionBehindAnOpenTransactionIsNotIdle(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1)
	end := b.transact(numbers(topic, 0, 0, 5)...)
	b.publish(numbers(topic, 0, 5, 10)...)
	r, fetches := b.source(topic, "start: latest").open(0, nil), b.count(kmsg.Fetch)
	r.requireFetchingUntil("some fetches", func() bool { return fetches.Hits() >= 5 })
	end(kgo.TryCommit)
	r.expect(0, 10)
	r.awaitCaughtUp()
}

func TestBadMessagesFollowOnError(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1)
	for _, value := range [][]byte{
		[]byte(`{"n":0}`), []byte(`{"n":1,"s":"cut`), []byte("{\"n\":2,\"s\":\"\xff\"}"), fmt.Appendf(nil, `{"n":3,"s":"%2000s"}`, ""), nil, []byte(`{"n":1}`),
	} {
		b.publish(&kgo.Record{Topic: topic, Value: value})
	}
	s := b.startSource(topic, "max-size: 1KiB", "n BIGINT, s STRING")
	var rejected []string
	lenient := s.openWith(0, nil, func(bad connector.BadRow) error {
		rejected = append(rejected, bad.Position+": "+bad.Err.Error())
		return nil
	})
	lenient.expect(0, 2)
	must(t, lenient.Close())
	causes := []string{"JSON", "UTF-8", "max-size", "empty"}
	if len(rejected) != len(causes) {
		t.Fatalf("rejected %q", rejected)
	}
	for i, cause := range causes {
		requireMention(t, rejected[i], fmt.Sprintf("topic %s, partition 0, offset %d", topic, i+1), cause)
	}

	strict := s.open(0, nil)
	strict.expect(0, 1)
	requirePermanent(t, strict.awaitFailure(), "offset 1")
	must(t, strict.Close())
	requirePermanent(t, s.open(0, strict.Position()).awaitFailure(), "offset 1")
}

func TestABatchThatIsTooLargeToUnpackFollowsOnError(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1)
	b.publish(&kgo.Record{Topic: topic, Value: fmt.Appendf(nil, `{"n":-1%100000s}`, "")})
	b.publish(numbers(topic, 0, 0, 1)...)
	s := b.source(topic, "")
	s.decompressor = refusingDecompressor{}
	strict := s.open(0, nil)
	requirePermanent(t, strict.awaitFailure(), "before offset 1", "smaller")
	requirePermanent(t, strict.awaitFailure(), "before offset 1")
	must(t, strict.Close())
	s.openWith(0, nil, func(connector.BadRow) error { return nil }).expect(0, 1)
}

type refusingDecompressor struct{}

func (refusingDecompressor) Decompress([]byte, kgo.CompressionCodecType) ([]byte, error) {
	return nil, kgo.ErrMaxDecompress
}

func TestAStalledPartitionIsBoundedAndStarvesNoOther(t *testing.T) {
	b := fakeBrokers(t, kfake.NumBrokers(1))
	topic, bulky := b.newTopic(2), b.client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	const messages, size = 40, 200_000
	for n := range messages {
		must(t, bulky.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: fmt.Appendf(nil, `{"n":%d}%*s`, n, size, "")}).FirstErr())
	}
	s := b.source(topic, "")
	stalled, lively := s.open(0, nil), s.open(1, nil)
	for n := range 20 {
		b.publish(numbers(topic, 1, n, n+1)...)
		lively.expect(n, n+1)
	}
	b.publish(numbers(topic, 0, messages, messages+5)...)
	eventually(t, "the backlog to count what was not fetched", func() bool { return s.Backlog() == messages+5 })
	s.mu.Lock()
	queued := s.feeds[0].queuedBytes
	s.mu.Unlock()
	if queued > 2*largestShare {
		t.Fatalf("%d bytes are queued", queued)
	}
	stalled.expect(0, messages+5)
	if backlog := s.Backlog(); backlog != 0 {
		t.Fatalf("the backlog is %d", backlog)
	}
}

func TestStoredPositionsBecomeTheGroupsOffsets(t *testing.T) {
	b := anyBrokers(t)
	topic, group := b.newTopic(1), uniqueName()
	b.publish(numbers(topic, 0, 0, 10)...)
	s := b.source(topic, "group: "+group)
	r := s.open(0, nil)
	r.expect(0, 4)
	stored := r.Position()
	r.expect(4, 10)
	s.Stored(map[string][]byte{topic + "/0": stored})
	eventually(t, "the offset", func() bool { return b.groupOffset(group, topic) == 4 })

	s.env.Stop()
	s.Stored(map[string][]byte{topic + "/0": r.Position()})
	s.close()
	eventually(t, "the last offset", func() bool { return b.groupOffset(group, topic) == 10 })
	b.source(topic, "group: "+group).open(0, nil).expect(0, 10)
}

func TestRefusedOffsetsDoNotHoldTheSourceUp(t *testing.T) {
	b := fakeBrokers(t)
	topic, refusals := b.newTopic(1), b.fail(kmsg.OffsetCommit, kerr.UnknownMemberID, 1)
	b.publish(numbers(topic, 0, 0, 2)...)
	s := b.source(topic, "group: busy")
	r := s.open(0, nil)
	r.expect(0, 1)
	s.Stored(map[string][]byte{topic + "/0": r.Position()})
	eventually(t, "the refusal", func() bool { return refusals.Hits() == 1 })
	r.expect(1, 2)
	s.Stored(map[string][]byte{topic + "/0": r.Position()})
	eventually(t, "the next offset", func() bool { return b.groupOffset("busy", topic) == 2 })
}

func TestPositionsKeepTheirStoredForm(t *testing.T) {
	const stored = "01" + "0000000000000102" + "00000007" + "aa000000000000000000000000000000"
	at := position{offset: 258, epoch: 7, topicID: topicID{0xaa}}
	data := at.encode()
	if decoded, err := decodePosition(partition{}, data); hex.EncodeToString(data) != stored || decoded != at || err != nil {
		t.Fatalf("encoded as %x, and decoded as %v, %v", data, decoded, err)
	}
	for _, foreign := range [][]byte{{}, data[:9], append([]byte{2}, data[1:]...)} {
		_, err := decodePosition(partition{"clicks", 3}, foreign)
		requirePermanent(t, err, "topic clicks, partition 3", "version")
	}
}

func TestABatchThatWasCutShortIsLeftForTheNextFetch(t *testing.T) {
	encode := func(first int64) []byte {
		b := kmsg.RecordBatch{FirstOffset: first, Length: batchHeaderSize - epochAt, PartitionLeaderEpoch: 3, Magic: 2, LastOffsetDelta: 4}
		return b.AppendTo(nil)
	}
	both := append(encode(10), encode(15)...)
	for size := batchHeaderSize; size < len(both); size++ {
		batches, _ := splitBatches(&kmsg.FetchResponseTopicPartition{RecordBatches: both[:size]}, topicID{})
		if len(batches) != 1 || batches[0].after != (position{offset: 15, epoch: 3}) {
			t.Fatalf("%d bytes hold %v", size, batches)
		}
	}
}

func TestABrokersWordThatNothingFollowsExpires(t *testing.T) {
	f := newFeed(partition{}, position{})
	f.accept(&kmsg.FetchResponseTopicPartition{}, nil, 0)
	f.caughtUpAt = f.caughtUpAt.Add(-trustTime)
	if _, err := f.pop(); !errors.Is(err, connector.ErrFetching) {
		t.Fatalf("a silent broker's partition says %v", err)
	}
}
