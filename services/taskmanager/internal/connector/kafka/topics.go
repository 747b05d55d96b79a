package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// topicID tells a topic from an earlier one of the same name. It is zero if the brokers have none.
type topicID [16]byte

func (id topicID) contradicts(other topicID) bool {
	return id != other && id != topicID{} && other != topicID{}
}

// topic is what a broker says of one.
type topic struct {
	err     error
	id      topicID
	leaders map[int32]leader
}

// leader is the broker that serves a partition. Its epoch rises at each election.
type leader struct{ node, epoch int32 }

const noNode = -1

// describeTopics has an entry for each name. It creates no topic.
func describeTopics(ctx context.Context, client *kgo.Client, names []string) (map[string]topic, error) {
	request, topics := kmsg.NewPtrMetadataRequest(), map[string]topic{}
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		topics[name] = topic{err: kerr.LeaderNotAvailable}
	}
	response, err := ask[*kmsg.MetadataResponse](ctx, client, request)
	if err != nil {
		return nil, err
	}
	if len(response.Brokers) == 0 { // It has only just started, and knows no topics either.
		return nil, kerr.BrokerNotAvailable
	}
	for _, described := range response.Topics {
		if described.Topic == nil {
			continue
		}
		found := topic{err: kerr.ErrorForCode(described.ErrorCode), id: described.TopicID, leaders: map[int32]leader{}}
		for _, p := range described.Partitions {
			found.leaders[p.Partition] = leader{node: p.Leader, epoch: p.LeaderEpoch}
		}
		if found.err == nil && len(found.leaders) == 0 {
			found.err = kerr.LeaderNotAvailable
		}
		topics[*described.Topic] = found
	}
	return topics, nil
}

// absences tells topics that do not exist from those that one broker has not heard of yet.
type absences struct {
	grace time.Duration
	// since has the topics that every answer has lacked from then on.
	since map[string]time.Time
}

// note takes nil if there was no answer.
func (a *absences) note(topics map[string]topic) {
	since := map[string]time.Time{}
	for name, t := range topics {
		if errors.Is(t.err, kerr.UnknownTopicOrPartition) {
			if since[name] = a.since[name]; since[name].IsZero() {
				since[name] = time.Now()
			}
		}
	}
	a.since = since
}

func (a *absences) confirmed(name string) bool {
	since, absent := a.since[name]
	return absent && time.Since(since) >= a.grace
}
