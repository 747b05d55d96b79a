package kafka

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const readCommitted = 1

var errLeftOut = errors.New("the broker's answer leaves it out")

// target is a partition in a request to its leader, which refuses if its epoch is another.
type target struct {
	partition
	leaderEpoch int32
	from        position
}

type foundOffset struct {
	offset int64
	err    error
}

// listOffsets finds for each target the first committed message that is not before a time, or else -1.
func listOffsets(ctx context.Context, broker *kgo.Broker, targets []target, timestamp int64) []foundOffset {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.TimeoutMillis = readCommitted, int32(answerTime.Milliseconds())
	for name, ofTopic := range byTopic(targets) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: name}
		for _, t := range ofTopic {
			asked.Partitions = append(asked.Partitions,
				kmsg.ListOffsetsRequestTopicPartition{Partition: t.number, CurrentLeaderEpoch: t.leaderEpoch, Timestamp: timestamp})
		}
		request.Topics = append(request.Topics, asked)
	}
	found := map[partition]foundOffset{}
	response, err := ask[*kmsg.ListOffsetsResponse](ctx, broker, request)
	if err == nil {
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				found[partition{t.Topic, p.Partition}] = foundOffset{p.Offset, kerr.ErrorForCode(p.ErrorCode)}
			}
		}
	}
	return inOrderOf(targets, found, err)
}

// findEpochEnds finds for each target where the epoch of its position ends in the leader's log, or else -1.
func findEpochEnds(ctx context.Context, broker *kgo.Broker, targets []target) []foundOffset {
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1 // A consumer.
	for name, ofTopic := range byTopic(targets) {
		asked := kmsg.OffsetForLeaderEpochRequestTopic{Topic: name}
		for _, t := range ofTopic {
			asked.Partitions = append(asked.Partitions,
				kmsg.OffsetForLeaderEpochRequestTopicPartition{Partition: t.number, CurrentLeaderEpoch: t.leaderEpoch, LeaderEpoch: t.from.epoch})
		}
		request.Topics = append(request.Topics, asked)
	}
	found := map[partition]foundOffset{}
	response, err := ask[*kmsg.OffsetForLeaderEpochResponse](ctx, broker, request)
	if err == nil {
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				found[partition{t.Topic, p.Partition}] = foundOffset{p.EndOffset, kerr.ErrorForCode(p.ErrorCode)}
			}
		}
	}
	return inOrderOf(targets, found, err)
}

func byTopic(targets []target) map[string][]target {
	grouped := map[string][]target{}
	for _, t := range targets {
		grouped[t.topic] = append(grouped[t.topic], t)
	}
	return grouped
}

func inOrderOf(targets []target, found map[partition]foundOffset, failure error) []foundOffset {
	ordered := make([]foundOffset, len(targets))
	for i, t := range targets {
		var answered bool
		if ordered[i], answered = found[t.partition]; !answered {
			ordered[i].err = cmp.Or(failure, errLeftOut)
		}
	}
	return ordered
}
