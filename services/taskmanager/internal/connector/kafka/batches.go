package kafka

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The places of fields in a record batch. The formats before magic 2 share only the first offset, the length and the magic.
const (
	lengthAt          = 8
	epochAt           = 12
	magicAt           = 16
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	producerAt        = 43
	countAt           = 57
	batchHeaderSize   = 61

	transactionalBit = 0x10
	controlBit       = 0x20
)

// recordBatch is one as the broker has it, still compressed.
type recordBatch struct {
	// data is nil if the batch has nothing for a reader of committed messages.
	data []byte
	// after is the position that follows it.
	after position
}

// count returns how many messages a batch says it has, or 0 in the formats that do not say.
func (b recordBatch) count() uint32 {
	if len(b.data) < batchHeaderSize || b.data[magicAt] < 2 {
		return 0
	}
	return binary.BigEndian.Uint32(b.data[countAt:])
}

// splitBatches copies the whole batches out of an answer, so that none keeps the rest in memory.
// It also returns the size of the last one, which may have been cut short.
func splitBatches(answer *kmsg.FetchResponseTopicPartition, id topicID) (batches []recordBatch, lastSize int) {
	aborted := newAbortedTransactions(answer)
	for rest := answer.RecordBatches; len(rest) > magicAt; rest = rest[lastSize:] {
		if lastSize = epochAt + int(binary.BigEndian.Uint32(rest[lengthAt:])); lastSize > len(rest) || lastSize <= magicAt {
			break
		}
		data := rest[:lastSize]
		after := position{offset: int64(binary.BigEndian.Uint64(data)) + 1, epoch: noEpoch, topicID: id}
		if data[magicAt] >= 2 && len(data) >= batchHeaderSize {
			after.offset += int64(binary.BigEndian.Uint32(data[lastOffsetDeltaAt:]))
			after.epoch = int32(binary.BigEndian.Uint32(data[epochAt:]))
			if aborted.hides(data) {
				data = nil
			}
		}
		batches = append(batches, recordBatch{data: bytes.Clone(data), after: after})
	}
	return batches, lastSize
}

// abortedTransactions has, by producer and in order, the first offsets of those whose end has not been passed.
type abortedTransactions map[int64][]int64

func newAbortedTransactions(answer *kmsg.FetchResponseTopicPartition) abortedTransactions {
	aborted := abortedTransactions{}
	for _, transaction := range answer.AbortedTransactions {
		aborted[transaction.ProducerID] = append(aborted[transaction.ProducerID], transaction.FirstOffset)
	}
	for _, firsts := range aborted {
		slices.Sort(firsts)
	}
	return aborted
}

// hides reports whether a batch is a marker or was aborted. It must see each batch, in order.
func (a abortedTransactions) hides(batch []byte) bool {
	attributes, producer := binary.BigEndian.Uint16(batch[attributesAt:]), int64(binary.BigEndian.Uint64(batch[producerAt:]))
	firsts := a[producer]
	inAborted := attributes&transactionalBit != 0 && len(firsts) > 0 && firsts[0] <= int64(binary.BigEndian.Uint64(batch))
	if attributes&controlBit == 0 {
		return inAborted
	}
	if inAborted && isAbortMarker(batch) {
		a[producer] = firsts[1:]
	}
	return true
}

func isAbortMarker(batch []byte) bool {
	records, _ := unpack(batch, kgo.ProcessFetchPartitionOpts{KeepControlRecords: true}, kgo.DefaultDecompressor())
	var key kmsg.ControlRecordKey
	return len(records) > 0 && key.ReadFrom(records[0].Key) == nil && key.Type == kmsg.ControlRecordKeyTypeAbort
}

func unpack(batch []byte, options kgo.ProcessFetchPartitionOpts, decompressor kgo.Decompressor) ([]*kgo.Record, error) {
	unpacked, _ := kgo.ProcessFetchPartition(options, &kmsg.FetchResponseTopicPartition{RecordBatches: batch}, decompressor, nil)
	return unpacked.Records, unpacked.Err
}
