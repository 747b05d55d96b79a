package kafka

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestMessagesThatWereRemovedUnreadFailTheSourceUnlessItSkips(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(1)
	b.publish(numbers(topic, 0, 0, 10)...)
	r := b.source(topic, "").open(0, nil)
	r.expect(0, 3)
	b.deleteBefore(topic, 6)

	requirePermanent(t, b.source(topic, "").open(0, r.Position()).awaitFailure(), topic, "offset 3", "on-data-loss: skip")
	b.source(topic, "on-data-loss: skip").open(0, r.Position()).expect(6, 10)
	b.source(topic, "").open(0, nil).expect(6, 10)
}

func TestAnEarliestOffsetThatGoesBeforeTheFirstFetchIsNoLoss(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1)
	b.publish(numbers(topic, 0, 0, 3)...)
	s := b.source(topic, "")
	b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: topic, Err: kerr.OffsetOutOfRange})
	s.open(0, nil).expect(0, 3)
}

func TestATopicThatWasMadeAgainIsNotTakenForTheOld(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(2)
	b.publish(numbers(topic, 0, 0, 3)...)
	skipping := b.source(topic, "on-data-loss: skip")
	strict, lenient, gone := b.source(topic, "").open(0, nil), skipping.open(0, nil), skipping.open(1, nil)
	strict.expect(0, 3)
	lenient.expect(0, 3)
	gone.awaitCaughtUp()

	b.deleteTopic(topic)
	requirePermanent(t, strict.awaitFailure(), topic, "was deleted", "on-data-loss: skip")
	eventually(t, "the reason", func() bool { return skipping.env.Reason() != "" })
	requireMention(t, skipping.env.Reason(), "create the topic")

	b.createTopic(topic, 1)
	b.publish(numbers(topic, 0, 100, 110)...)
	lenient.expect(100, 110)
	gone.awaitCaughtUp()
	eventually(t, "the reason to go", func() bool { return skipping.env.Reason() == "" })
	requirePermanent(t, b.source(topic, "").open(0, strict.Position()).awaitFailure(), topic, "made again")
	b.source(topic, "on-data-loss: skip").open(0, strict.Position()).expect(100, 110)
}

func TestReadingFollowsLeaders(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1)
	r := b.source(topic, "discover: 1h").open(0, nil)
	for n := range 4 {
		b.publish(numbers(topic, 0, n, n+1)...)
		r.expect(n, n+1)
		must(t, b.fake.MoveTopicPartition(topic, 0, (b.fake.LeaderFor(topic, 0)+1)%3))
	}
	r.awaitCaughtUp()
}

func TestALogThatWasCutBackAndHasGrownAgainIsNoticed(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1)
	b.publish(numbers(topic, 0, 0, 5)...)
	r := b.source(topic, "").open(0, nil)
	r.expect(0, 5)
	must(t, b.fake.MoveTopicPartition(topic, 0, (b.fake.LeaderFor(topic, 0)+1)%3))
	b.publish(numbers(topic, 0, 5, 10)...)
	// This reader got two more messages from the old leader, which the new one never had.
	ahead, err := decodePosition(partition{}, r.Position())
	must(t, err)
	ahead.offset += 2

	requirePermanent(t, b.source(topic, "").open(0, ahead.encode()).awaitFailure(), "cut back to offset 5", "up to 7")
	b.source(topic, "on-data-loss: skip").open(0, ahead.encode()).expect(5, 10)
}

func TestAnOutageIsShownAndNeverLooksLikeIdleness(t *testing.T) {
	b := fakeBrokers(t, kfake.DataDir(t.TempDir()))
	topic := b.newTopic(1)
	b.publish(numbers(topic, 0, 0, 5)...)
	s := b.source(topic, "")
	r := s.open(0, nil)
	r.expect(0, 5)
	r.awaitCaughtUp()

	b.fake.Close()
	late := b.startSource(topic, "", "n BIGINT")
	_ = r.await("the outage to be noticed", func(err error) bool { return errors.Is(err, connector.ErrFetching) })
	must(t, r.Close())
	r = s.open(0, r.Position())
	r.requireFetchingUntil("the reasons", func() bool { return s.env.Reason() != "" && late.env.Reason() != "" })
	requireMention(t, s.env.Reason(), b.addresses[0], topic, "check that the brokers run")
	requireMention(t, late.env.Reason(), b.addresses[0], "refused", "check that the brokers run")

	b.start()
	b.publish(numbers(topic, 0, 5, 10)...)
	r.expect(5, 10)
	late.open(0, nil).expect(0, 10)
	eventually(t, "the reasons to go", func() bool { return s.env.Reason() == "" && late.env.Reason() == "" })
}

func TestAPartitionThatIsRefusedHoldsNoOtherUp(t *testing.T) {
	b := fakeBrokers(t, kfake.NumBrokers(1))
	topic := b.newTopic(2)
	b.publish(append(numbers(topic, 0, 0, 5), numbers(topic, 1, 0, 5)...)...)
	fault := b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Partitions: []int32{0}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	s := b.source(topic, "")
	refused := s.open(0, nil)
	s.open(1, nil).expect(0, 5)
	refused.requireFetchingUntil("the reason", func() bool { return s.env.Reason() != "" })
	requireMention(t, s.env.Reason(), "partition 0", "allow the user")
	fault.Remove()
	refused.expect(0, 5)
}
