package kafka

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

var stepsOfADelivery = []kmsg.Key{kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn}

// holdNext stops the next request of a kind before the broker acts on it, and with it the rest of its connection.
func (b *brokers) holdNext(key kmsg.Key) (held <-chan struct{}, release func()) {
	arrived, released, first := make(chan struct{}), make(chan struct{}), true
	b.fake.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if first {
			first = false
			close(arrived)
			b.fake.SleepControl(func() { <-released })
		}
		return nil, nil, false
	})
	return arrived, func() { close(released) }
}

func TestATaskManagerThatThawsInMidDeliveryRepeatsNothing(t *testing.T) {
	for _, step := range stepsOfADelivery {
		t.Run(step.Name(), func(t *testing.T) {
			b := fakeBrokers(t)
			topic := b.newTopic(3)
			zombie, successor := b.sink(topic, 1), b.sink(topic, 2)
			parcel := zombie.prepare(0, 100)
			frozen, thaw := b.holdNext(step)
			outcome := inBackground(func() error { return zombie.Commit(parcel) })
			<-frozen
			must(t, successor.Recover(parcel))
			must(t, successor.Commit(successor.prepare(100, 200)))
			thaw()
			must(t, <-outcome)
			must(t, successor.Commit(successor.prepare(200, 300)))
			b.requireNumbers(topic, 300)
		})
	}
}

func TestALateTaskManagerLeavesItsSuccessorsEpochAlone(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(3)
	zombie, successor := b.sink(topic, 1), b.sink(topic, 2)
	parcel := zombie.prepare(0, 100)
	must(t, successor.Recover(parcel))
	must(t, successor.Commit(successor.prepare(100, 200)))
	epochs := b.count(kmsg.InitProducerID)
	must(t, zombie.Commit(parcel))
	must(t, successor.Commit(successor.prepare(200, 300)))
	if epochs.Hits() != 0 {
		t.Fatalf("%d new epochs were taken", epochs.Hits())
	}
	b.requireNumbers(topic, 300)
}

func TestRivalsThatDeliverTheSameParcelsConverge(t *testing.T) {
	b := anyBrokers(t)
	topic := b.newTopic(3)
	owner := b.sink(topic, 1)
	var parcels [][]byte
	for i := range 10 {
		parcels = append(parcels, owner.prepare(50*i, 50*i+50)...)
	}
	second, third := b.sink(topic, 2), b.sink(topic, 3)
	for _, outcome := range []<-chan error{
		inBackground(func() error { return owner.Commit(parcels) }),
		inBackground(func() error { return second.Recover(parcels) }),
		inBackground(func() error { return third.Recover(parcels) }),
	} {
		must(t, <-outcome)
	}
	must(t, owner.Commit(owner.prepare(500, 550)))
	b.requireNumbers(topic, 550)
}

func TestADeliveryIsExactWhateverARequestIsAnswered(t *testing.T) {
	// After a timeout the broker has done the work, and only its reply is lost.
	for _, answer := range []*kerr.Error{kerr.RequestTimedOut, kerr.UnknownServerError, kerr.ConcurrentTransactions} {
		t.Run(answer.Message, func(t *testing.T) {
			b := fakeBrokers(t)
			topic := b.newTopic(3)
			s := b.sink(topic, 1)
			for i, step := range append([]kmsg.Key{kmsg.OffsetFetch}, stepsOfADelivery...) {
				if step == kmsg.InitProducerID {
					b.fail(kmsg.EndTxn, kerr.ProducerFenced, 1)
				}
				fault := b.fail(step, answer, 1)
				must(t, s.Commit(s.prepare(20*i, 20*i+20)))
				if fault.Hits() != 1 {
					t.Fatalf("%s was not sent", step.Name())
				}
			}
			b.requireNumbers(topic, 20*(1+len(stepsOfADelivery)))
		})
	}
}

func TestTheMarkIsReadOnlyOnceItIsStable(t *testing.T) {
	b := fakeBrokers(t)
	topic := b.newTopic(1)
	unstable := b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.UnstableOffsetCommit, Count: 2, When: func(request kmsg.Request) bool {
		return request.(*kmsg.OffsetFetchRequest).RequireStable
	}})
	s := b.sink(topic, 1)
	must(t, s.Commit(s.prepare(0, 10)))
	if unstable.Hits() != 2 {
		t.Fatalf("a stable mark was refused %d times", unstable.Hits())
	}
	b.requireNumbers(topic, 10)
}

func TestASinkWaitsOutAnOutageAndSaysWhy(t *testing.T) {
	b := fakeBrokers(t, kfake.DataDir(t.TempDir()))
	exact, prompt := b.newTopic(3), b.newTopic(3)
	sinks := []*testSink{b.sink(exact, 1), b.startSink(prompt, 1, "key: k", "at-least-once")}
	must(t, sinks[0].Commit(sinks[0].prepare(0, 100)))
	must(t, sinks[1].send(0, 100))
	parcel := sinks[0].prepare(100, 200)

	b.fake.Close()
	outcomes := []<-chan error{
		inBackground(func() error { return sinks[0].Commit(parcel) }),
		inBackground(func() error { return sinks[1].send(100, 200) }),
	}
	for _, s := range sinks {
		var reason string
		eventually(t, "the reason", func() bool { reason = s.env.Reason(); return reason != "" })
		requireMention(t, reason, b.addresses[0], "cannot write to topic", "check that the brokers run")
	}
	b.start()
	for i, s := range sinks {
		if must(t, <-outcomes[i]); s.env.Reason() != "" {
			t.Fatalf("the reason is still %q", s.env.Reason())
		}
	}
	b.requireNumbers(exact, 200)
	b.requireNumbers(prompt, 200)
}

func TestAHaltEndsASendThatGetsNoAnswer(t *testing.T) {
	b := fakeBrokers(t)
	s := b.startSink(b.newTopic(1), 1, "", "at-least-once")
	held, release := b.holdNext(kmsg.Produce)
	defer release()
	outcome := inBackground(func() error { return s.send(0, 1) })
	<-held
	if s.env.Stop(); <-outcome == nil {
		t.Fatal("the send has succeeded")
	}
}

func TestAQuietLanesMarkOutlastsTheRetentionOfOffsets(t *testing.T) {
	const retention = 1500 * time.Millisecond
	b := fakeBrokers(t, kfake.BrokerConfigs(map[string]string{
		"offset.retention.ms": fmt.Sprint(retention.Milliseconds()), "offsets.retention.check.interval.ms": "20",
	}))
	b.timing.renewal = 40 * time.Millisecond
	quietTopic, endedTopic := b.newTopic(1), b.newTopic(1)
	quiet, ended := b.sink(quietTopic, 1), b.sink(endedTopic, 1)
	first := quiet.prepare(0, 10)
	must(t, quiet.Commit(first))
	b.fail(kmsg.AddOffsetsToTxn, kerr.InvalidProducerIDMapping, 1) // The transactional id has expired too.
	must(t, ended.Commit(ended.prepare(0, 10)))
	undelivered := ended.prepare(10, 20)
	ended.close()
	eventually(t, "a mark that nobody renews to expire", func() bool { return b.groupOffset(ended.group, endedTopic) < 0 })

	second := quiet.prepare(10, 20)
	quiet.close()
	must(t, b.sink(quietTopic, 2).Recover(slices.Concat(first, second)))
	b.requireNumbers(quietTopic, 20)

	err := b.sink(endedTopic, 2).Recover(undelivered)
	if requirePermanent(t, err, ended.group, "at-least-once"); !outbox.IsInDoubt(err) {
		t.Fatalf("the parcel is not in doubt: %v", err)
	}
	b.requireNumbers(endedTopic, 10)
}
