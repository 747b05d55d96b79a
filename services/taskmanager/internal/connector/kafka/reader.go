package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	// fullBatch is the size of messages at which a Read stops short of its limit.
	fullBatch        = 1 << 20
	maxUnpackedBytes = 256 << 20
	// maxBatchMessages is needed too, since an empty message takes 40 times as much in memory as in its batch.
	maxBatchMessages = 1_000_000
)

// reader unpacks one batch at a time, so that the rest waits compressed.
type reader struct {
	source  *Source
	feed    *feed
	decoder *format.MessageDecoder
	reject  connector.Reject

	at position
	// records is what is left of the present batch, and after the position that follows them.
	records []*kgo.Record
	after   position
	message format.Message
}

func placeOf(m *format.Message) string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", m.Log, m.Partition, m.Offset)
}

func (r *reader) Read(into *batch.Batch, limit int) error {
	defer func() { r.source.noteRead(r.feed, r.at.offset) }()
	for taken, size := 0, 0; taken < limit && size < fullBatch; taken++ {
		for len(r.records) == 0 {
			if err := r.unpackNext(); err != nil {
				return err
			}
		}
		record := r.records[0]
		r.message = format.Message{
			Data: record.Value, Log: r.feed.topic, Partition: int64(r.feed.number), Offset: record.Offset,
			Time: record.Timestamp, Key: record.Key, Headers: (*headers)(record),
		}
		if err := r.decoder.Decode(into, &r.message, r.reject); err != nil {
			return err
		}
		size += len(record.Key) + len(record.Value)
		r.at.offset, r.at.epoch = record.Offset+1, record.LeaderEpoch
		if r.records = r.records[1:]; len(r.records) == 0 {
			r.at, r.records, r.message = r.after, nil, format.Message{}
		}
	}
	return nil
}

func (r *reader) unpackNext() error {
	next, err := r.source.nextBatch(r.feed)
	if err != nil {
		return err
	}
	if next.count() > maxBatchMessages {
		return r.passOver(next, fmt.Sprintf("%d messages", maxBatchMessages))
	}
	records, err := unpack(next.data, kgo.ProcessFetchPartitionOpts{Offset: r.at.offset}, r.source.decompressor)
	if errors.Is(err, kgo.ErrMaxDecompress) {
		return r.passOver(next, fmt.Sprintf("%d MiB", maxUnpackedBytes>>20))
	}
	if err != nil {
		return fmt.Errorf("%s: cannot unpack the messages of %s at offset %d: %w; if a restart does not help, check the leader's log files",
			r.source.cluster.name, r.feed.partition, r.at.offset, err)
	}
	if r.records, r.after = records, next.after; len(records) == 0 {
		r.at = next.after
	}
	return nil
}

// passOver treats a batch that is too large to unpack as one bad row.
func (r *reader) passOver(large recordBatch, limit string) error {
	err := r.reject(connector.BadRow{
		Position: fmt.Sprintf("%s, the batch before offset %d", r.feed.partition, large.after.offset),
		Err:      fmt.Errorf("the batch unpacks to more than %s; have its producer send smaller ones", limit),
	})
	if err != nil {
		r.source.putBack(r.feed, large)
		return err
	}
	r.at = large.after
	return connector.ErrFetching
}

func (r *reader) Position() []byte { return r.at.encode() }

func (r *reader) Close() error {
	r.source.drop(r.feed)
	return nil
}

type headers kgo.Record

func (h *headers) Header(name string) (value []byte, found bool) {
	for _, header := range slices.Backward(h.Headers) {
		if header.Key == name {
			return header.Value, header.Value != nil
		}
	}
	return nil, false
}
