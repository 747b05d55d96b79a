package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxAnswerBytes may be passed by one batch: the first that a broker finds always comes whole.
const maxAnswerBytes = 8 << 20

// fetchByName is a request in the last version that needs no topic ids.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }

// fetch asks for up to sizes[i] bytes of each target. The broker serves them in order, and may leave some out.
func fetch(ctx context.Context, broker *kgo.Broker, targets []target, sizes []int, wait time.Duration,
) (map[partition]*kmsg.FetchResponseTopicPartition, error) {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, maxAnswerBytes
	request.IsolationLevel = readCommitted
	names := map[topicID]string{}
	for i, t := range targets {
		if i == 0 || targets[i-1].topic != t.topic {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: t.topic, TopicID: t.from.topicID})
			names[t.from.topicID] = t.topic
		}
		asked := kmsg.NewFetchRequestTopicPartition()
		asked.Partition, asked.CurrentLeaderEpoch, asked.FetchOffset, asked.PartitionMaxBytes = t.number, t.leaderEpoch, t.from.offset, int32(sizes[i])
		last := &request.Topics[len(request.Topics)-1]
		last.Partitions = append(last.Partitions, asked)
	}
	var sent kmsg.Request = request
	if _, lacksID := names[topicID{}]; lacksID {
		sent = fetchByName{request}
	}
	response, err := ask[*kmsg.FetchResponse](ctx, broker, sent)
	if err != nil {
		return nil, err
	}
	answers := map[partition]*kmsg.FetchResponseTopicPartition{}
	for _, t := range response.Topics {
		if t.Topic == "" {
			t.Topic = names[t.TopicID]
		}
		for i, p := range t.Partitions {
			answers[partition{t.Topic, p.Partition}] = &t.Partitions[i]
		}
	}
	return answers, kerr.ErrorForCode(response.ErrorCode)
}
