package kafka

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	usualBatchBytes    = 1_000_000
	smallestBatchBytes = 512
	// silenceTime is how long no record may be acknowledged before the user is told.
	silenceTime = 2 * time.Second
)

var errNoAcknowledgement = errors.New("the partitions' leaders do not acknowledge the messages")

// producer is an idempotent one, with Java's partitioning. It has one user at a time, and is of no use after an error.
type producer struct {
	to         *destination
	client     *kgo.Client
	batchBytes int

	mu sync.Mutex
	// unreachable is the last error of connecting, which the client keeps to itself while it tries again.
	unreachable error
}

// newProducer returns one that takes the given records.
func (d *destination) newProducer(records [][]byte, more ...kgo.Opt) (p *producer, err error) {
	p = &producer{to: d, batchBytes: max(int(d.batchBytes.Load()), batchBytesFor(records))}
	p.client, err = d.cluster.newClient(append(more,
		kgo.DefaultProduceTopic(d.topic), kgo.ProducerBatchMaxBytes(int32(p.batchBytes)), kgo.WithHooks(p),
		// All of a call's records are queued before any is sent, so a failure takes the later ones of its partition with it.
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(math.MaxInt32),
	)...)
	return p, err
}

// batchBytesFor returns the least size of batches into which each record fits.
func batchBytesFor(records [][]byte) int {
	size := smallestBatchBytes
	for _, record := range records {
		size = max(size, len(record)+batchOverhead)
	}
	return size
}

func (p *producer) takes(records [][]byte) bool { return batchBytesFor(records) <= p.batchBytes }

// OnBrokerConnect implements [kgo.HookBrokerConnect].
func (p *producer) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.unreachable = err
	}
}

// produce returns when every record is acknowledged or refused. It waits out an outage, since to start again would repeat records.
func (p *producer) produce(ctx context.Context, records [][]byte) error {
	p.mu.Lock()
	p.unreachable = nil
	p.mu.Unlock()
	var unsettled sync.WaitGroup
	var refusal error
	unsettled.Add(len(records))
	settle := func(_ *kgo.Record, err error) { // The client calls this from one goroutine at a time.
		refusal = cmp.Or(refusal, err)
		unsettled.Done()
	}
	messages := make([]kgo.Record, len(records))
	for i, record := range records {
		messages[i].Key, messages[i].Value = splitRecord(record)
		p.client.Produce(context.Background(), &messages[i], settle)
	}
	if err := p.flush(ctx); err != nil {
		return p.to.explain(err)
	}
	if unsettled.Wait(); refusal != nil {
		return p.judge(refusal, records)
	}
	return nil
}

func (p *producer) flush(ctx context.Context) error {
	obstacle := p.to.env.NewObstacle()
	defer obstacle.Clear()
	for {
		waiting := p.client.BufferedProduceRecords()
		awhile, cancel := context.WithTimeout(ctx, silenceTime)
		err := p.client.Flush(awhile)
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return p.causeOfSilence()
		case p.client.BufferedProduceRecords() < waiting:
			obstacle.Clear()
		default:
			obstacle.Hit(p.to.explain(p.causeOfSilence()))
		}
	}
}

func (p *producer) causeOfSilence() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unreachable != nil {
		return p.unreachable
	}
	return errNoAcknowledgement
}

// judge has later producers send smaller batches if that may help: the topic's limit may be hidden, or may have been lowered.
func (p *producer) judge(cause error, records [][]byte) error {
	err, tooLarge := p.to.explain(cause), isAny(cause, kerr.MessageTooLarge, kerr.RecordListTooLarge)
	switch {
	case tooLarge && p.batchBytes > batchBytesFor(records):
		p.to.batchBytes.Store(int64(p.batchBytes / 4))
	case tooLarge || errors.Is(cause, kerr.InvalidRecord):
		return connector.Permanent(err)
	}
	return err
}

func (p *producer) close() { p.client.Close() }

func (d *destination) explain(cause error) error {
	return d.cluster.explain("write to topic "+d.topic, cause)
}
