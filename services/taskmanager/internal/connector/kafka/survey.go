package kafka

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	// surveyGap is the least time between two surveys.
	surveyGap       = 100 * time.Millisecond
	troubleInterval = 200 * time.Millisecond
)

// keepSurveying follows the topics' partitions and leaders.
func (s *Source) keepSurveying() {
	for gap := surveyGap; connector.Sleep(s.running, gap) == nil; {
		s.stale.wait(s.running, s.spec.Kafka.Discover-gap)
		askedAt := time.Now()
		topics, err := describeTopics(s.running, s.client, s.spec.Kafka.Topics)
		if err == nil {
			s.adopt(topics, askedAt)
		} else {
			s.missSurvey(err)
		}
		if gap = min(2*gap, longestFeedPause); s.trouble() == nil {
			gap = surveyGap
		}
	}
}

func (s *Source) missSurvey(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.surveyTrouble = s.cluster.explain("look for partitions", cause)
	s.absences.note(nil)
	s.stale.raise()
}

func (s *Source) adopt(topics map[string]topic, askedAt time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics, s.surveyedAt, s.surveyTrouble = topics, askedAt, nil
	s.absences.note(topics)
	for name, t := range topics {
		for number, leader := range t.leaders {
			s.known[partition{topic: name, number: number}.split()] = true
			if leader.node != noNode && s.fetchers[leader.node] == nil {
				s.fetchers[leader.node] = newFetcher(s, leader.node)
				s.workers.Go(s.fetchers[leader.node].run)
			}
		}
	}
	for _, f := range s.feeds {
		s.place(f)
	}
}

// place gives a feed to its leader's fetcher, or finds out why it has none.
func (s *Source) place(f *feed) {
	before, t := f.leader, s.topics[f.topic]
	f.leader, f.vanished = leader{node: noNode}, false
	// The position of a new feed may come from a taskmanager that knew more than the last survey.
	informed := s.surveyedAt.After(f.openedAt)
	switch {
	case f.failure != nil:
		return
	case informed && s.absences.confirmed(f.topic):
		if waiting := earliestOf(f.cursor.topicID); f.cursor != waiting || !s.spec.Kafka.SkipLost {
			s.lose(f, waiting, "the topic was deleted", "to read a new one of that name from the start")
		}
	case informed && t.id.contradicts(f.cursor.topicID):
		s.lose(f, earliestOf(t.id), "the topic was deleted and made again", "to read the new one from the start")
	}
	elected, exists := t.leaders[f.number]
	switch {
	case f.failure != nil:
	case t.err != nil:
		s.stumble(f, t.err)
	case !exists && informed && f.cursor == earliestOf(t.id) && t.id != topicID{}:
		f.vanished = true
		f.clearTrouble()
	case !exists || t.id.contradicts(f.cursor.topicID):
		s.stumble(f, errors.New("the brokers do not list it"))
	case elected.node == noNode:
		s.stumble(f, kerr.LeaderNotAvailable)
	default:
		if f.leader = elected; f.cursor.topicID != t.id && t.id != (topicID{}) {
			f.moveTo(position{offset: f.cursor.offset, epoch: f.cursor.epoch, topicID: t.id})
		}
		if elected != before {
			f.retryAt = time.Time{}
			s.wakeFetcher(f)
		}
	}
}

func (s *Source) wakeFetcher(f *feed) {
	if fetcher := s.fetchers[f.leader.node]; fetcher != nil {
		fetcher.wake.raise()
	}
}

// stumble has the feed try again after a survey, since most troubles come from a leader that has changed.
func (s *Source) stumble(f *feed, cause error) {
	f.stumble(s.cluster.explain("read "+f.String(), cause))
	s.stale.raise()
}

// lose applies on-data-loss.
func (s *Source) lose(f *feed, resume position, what, outcome string) {
	loss := fmt.Errorf("%s: %s: %s", s.cluster.name, f.partition, what)
	if f.caughtUpAt = (time.Time{}); !s.spec.Kafka.SkipLost {
		f.failure = connector.Permanent(fmt.Errorf("%w; resume with on-data-loss: skip %s", loss, outcome))
		f.clearTrouble()
		return
	}
	s.env.Warn("a source goes on after a loss of messages, since on-data-loss is skip", loss)
	f.moveTo(resume)
	f.stableEnd = 0
}

// showTrouble is a goroutine of its own, since the others may be waiting for a broker.
func (s *Source) showTrouble() {
	obstacle := s.env.NewObstacle()
	defer obstacle.Clear()
	for connector.Sleep(s.running, troubleInterval) == nil {
		if trouble := s.trouble(); trouble != nil {
			obstacle.Hit(trouble)
		} else {
			obstacle.Clear()
		}
	}
}

func (s *Source) trouble() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.feeds {
		if f.trouble != nil {
			return f.trouble
		}
	}
	return s.surveyTrouble
}
