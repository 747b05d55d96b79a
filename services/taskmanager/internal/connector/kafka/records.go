package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// batchOverhead is at least what a batch adds to its only record.
const batchOverhead = 96

// topicRules is what a topic refuses. A record that breaks them must not get into a checkpoint, which could then never be delivered.
type topicRules struct {
	maxBatchBytes int
	needsKey      bool
}

// describeRules assumes the most lenient if the user may not see them.
func describeRules(ctx context.Context, client *kgo.Client, topic string) (topicRules, error) {
	const sizeSetting, cleanupSetting = "max.message.bytes", "cleanup.policy"
	rules := topicRules{maxBatchBytes: outbox.Capacity}
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{sizeSetting, cleanupSetting}},
	}
	response, err := ask[*kmsg.DescribeConfigsResponse](ctx, client, request)
	if err != nil {
		return rules, err
	}
	for _, resource := range response.Resources {
		if err := kerr.ErrorForCode(resource.ErrorCode); kerr.IsRetriable(err) {
			return rules, err
		}
		for _, setting := range resource.Configs {
			switch {
			case setting.Value == nil:
			case setting.Name == cleanupSetting:
				rules.needsKey = strings.Contains(*setting.Value, "compact")
			case setting.Name == sizeSetting:
				if size, err := strconv.Atoi(*setting.Value); err == nil {
					rules.maxBatchBytes = min(size, rules.maxBatchBytes)
				}
			}
		}
	}
	return rules, nil
}

// Encode makes records in this stored format, in which the number is an unsigned varint:
//
//	0 for no key, or 1 + the key's length | key | value
func (d *destination) Encode(into *outbox.Records, rows *batch.Batch) error {
	var head, key []byte
	return format.EachRow(d.encoder, rows, func(row int, value []byte) error {
		head, key = append(head[:0], 0), key[:0]
		if len(d.key) > 0 && !rows.Columns[d.key[0]].IsNull(row) {
			key = format.AppendText(key, &rows.Columns[d.key[0]], row)
			head = binary.AppendUvarint(head[:0], uint64(1+len(key)))
		} else if d.rules.needsKey {
			return fmt.Errorf("topic %s is compacted, and takes no message without a key, such as %.80q; "+
				"set the sink's key to a column that is never NULL", d.topic, value)
		}
		if size := len(head) + len(key) + len(value) + batchOverhead; size > d.rules.maxBatchBytes {
			return fmt.Errorf("the row %.80q needs %d bytes, and the limit for topic %s is %d; "+
				"raise the topic's max.message.bytes, up to %d MiB, or shorten or filter such rows",
				value, size, d.topic, d.rules.maxBatchBytes, outbox.Capacity>>20)
		}
		into.Add(head, key, value)
		return nil
	})
}

// splitRecord returns a nil key if there is none.
func splitRecord(record []byte) (key, value []byte) {
	number, size := binary.Uvarint(record)
	if record = record[size:]; number == 0 {
		return nil, record
	}
	return record[:number-1], record[number-1:]
}
