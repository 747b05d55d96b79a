package kafka

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// NewSink connects in the background.
func NewSink(vertex *plan.Vertex, attempt connector.Attempt, env *connector.Env) (*outbox.Sink, error) {
	to, err := newDestination(vertex, attempt, env, usualTiming)
	if err != nil {
		return nil, err
	}
	return outbox.NewSink(to, vertex.Sink.Delivery, attempt, env), nil
}

// destination is a topic as an [outbox.Destination].
type destination struct {
	topic   string
	encoder format.Encoder
	// key lists the key's column, if there is one.
	key     []int
	attempt connector.Attempt
	env     *connector.Env
	timing  timing
	cluster *cluster
	contact firstContact

	// rules is set by Check.
	rules topicRules
	// batchBytes is the size of the batches that are sent. It falls if the brokers refuse one.
	batchBytes atomic.Int64

	// running ends at the halt, or at Close.
	running  context.Context
	stop     context.CancelFunc
	renewers sync.WaitGroup

	mu    sync.Mutex
	lanes map[outbox.Lane]*lane
	// spare holds the producers of Send that are not in use.
	spare []*producer
}

func newDestination(vertex *plan.Vertex, attempt connector.Attempt, env *connector.Env, timing timing) (*destination, error) {
	spec := vertex.Sink.Kafka
	cluster, err := newCluster(spec.Kafka, env.Secrets)
	if err != nil {
		return nil, err
	}
	d := &destination{
		topic: spec.Topic, encoder: format.NewEncoder(spec.Format, vertex.Input), key: vertex.Addressing.Key,
		attempt: attempt, env: env, timing: timing, cluster: cluster, lanes: map[outbox.Lane]*lane{},
		contact: firstContact{cluster: cluster, absences: absences{grace: timing.missingAtStart}},
	}
	d.running, d.stop = context.WithCancel(env.Halt)
	return d, nil
}

func (d *destination) Check(ctx context.Context) error {
	client, err := d.cluster.newClient()
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := d.contact.describe(ctx, client, []string{d.topic}); err != nil {
		return err
	}
	if d.rules, err = describeRules(ctx, client, d.topic); err != nil {
		return d.cluster.explain("read the settings of topic "+d.topic, err)
	}
	d.batchBytes.Store(int64(min(d.rules.maxBatchBytes, usualBatchBytes)))
	return nil
}

func (d *destination) Deliver(ctx context.Context, parcel outbox.Parcel) error {
	if parcel.Lane.Run != d.attempt.Run || parcel.From.Deployment != d.attempt.Deployment {
		// The lane's next parcel, if it has one, is for another deployment or subtask to deliver.
		visited := newLane(d, parcel.Lane)
		defer visited.release()
		return visited.deliver(ctx, parcel)
	}
	return d.ownLane(parcel.Lane).deliver(ctx, parcel)
}

func (d *destination) ownLane(id outbox.Lane) *lane {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lanes[id] == nil {
		d.lanes[id] = newLane(d, id)
		d.renewers.Go(d.lanes[id].keepMark)
	}
	return d.lanes[id]
}

// Send has a producer to itself, so that one subtask's failure costs no other its order.
func (d *destination) Send(ctx context.Context, records [][]byte) (sent int, err error) {
	p := d.takeSpare()
	if p != nil && !p.takes(records) {
		p.close()
		p = nil
	}
	if p == nil {
		if p, err = d.newProducer(records); err != nil {
			return 0, err
		}
	}
	if err := p.produce(ctx, records); err != nil {
		p.close()
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spare = append(d.spare, p)
	return len(records), nil
}

func (d *destination) takeSpare() (p *producer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.spare) - 1; last >= 0 {
		p, d.spare = d.spare[last], d.spare[:last]
	}
	return p
}

func (d *destination) Close() error {
	d.stop()
	d.renewers.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.lanes {
		l.release()
	}
	for _, p := range d.spare {
		p.close()
	}
	return nil
}
