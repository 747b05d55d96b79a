package kafka

import (
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// start finds the partitions, and where each begins.
func (s *Source) start() error {
	contact := firstContact{cluster: s.cluster, absences: absences{grace: s.timing.missingAtStart}}
	return s.env.Retry(s.running, func() error {
		askedAt := time.Now()
		topics, err := contact.describe(s.running, s.client, s.spec.Kafka.Topics)
		if err != nil {
			return err
		}
		if s.starts, err = s.pinStarts(topics); err == nil {
			s.adopt(topics, askedAt)
		}
		return err
	})
}

// startOf takes a partition that was not pinned for one that was added since.
func (s *Source) startOf(of partition) position {
	if pinned, ok := s.starts[of]; ok {
		return pinned
	}
	return earliestOf(topicID{})
}

func (s *Source) pinStarts(topics map[string]topic) (map[partition]position, error) {
	start := s.spec.Kafka.Start
	if !start.Latest && start.Time.IsZero() {
		return nil, nil
	}
	// The ends come first: a message that arrives between the two questions is then after its partition's start.
	starts, err := s.positionsAt(topics, latest)
	if err != nil || start.Latest {
		return starts, err
	}
	timed, err := s.positionsAt(topics, start.Time.UnixMilli())
	maps.Copy(starts, timed)
	return starts, err
}

// positionsAt leaves out the partitions that have no message as late as that.
func (s *Source) positionsAt(topics map[string]topic, timestamp int64) (map[partition]position, error) {
	byNode := map[int32][]target{}
	for name, t := range topics {
		for number, leader := range t.leaders {
			of := partition{topic: name, number: number}
			if leader.node == noNode {
				return nil, s.cluster.explain("find the start of "+of.String(), kerr.LeaderNotAvailable)
			}
			byNode[leader.node] = append(byNode[leader.node], target{partition: of, leaderEpoch: leader.epoch})
		}
	}
	positions := map[partition]position{}
	for node, targets := range byNode {
		for i, found := range listOffsets(s.running, s.client.Broker(int(node)), targets, timestamp) {
			of := targets[i].partition
			if found.err != nil {
				return nil, s.cluster.explain("find the start of "+of.String(), found.err)
			}
			if found.offset >= 0 {
				positions[of] = position{offset: found.offset, epoch: noEpoch, topicID: topics[of.topic].id}
			}
		}
	}
	return positions, nil
}
