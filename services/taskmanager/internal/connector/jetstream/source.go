package jetstream

import (
	"context"
	"fmt"
	"slices"
	"sync"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// Source reads a stream, with one split for each subject filter.
type Source struct {
	spec    *jobspec.JetStreamInput
	records *plan.Records
	env     *connector.Env
	client  *client
	watch   *watch

	ctx      context.Context
	close    context.CancelFunc
	routines sync.WaitGroup

	// started is closed once start or unfit is set. start is where a split with no position begins.
	started chan struct{}
	start   position
	unfit   error

	mu   sync.Mutex
	open []*reader
}

// NewSource begins to connect.
func NewSource(vertex *plan.Vertex, env *connector.Env) (*Source, error) {
	spec := vertex.Source.JetStream
	c, err := newClient(spec.NATS, env.Secrets, vertex.ID)
	if err != nil {
		return nil, err
	}
	s := &Source{spec: spec, records: &vertex.Source.Records, env: env, client: c, watch: &watch{client: c, stream: spec.Stream}, started: make(chan struct{})}
	s.ctx, s.close = context.WithCancel(env.Halt)
	s.routines.Go(func() {
		defer close(s.started)
		s.unfit = env.Retry(s.ctx, s.findStart)
		s.watch.patient = spec.SkipLost
	})
	return s, nil
}

func (s *Source) findStart() error {
	if err := s.client.connect(); err != nil {
		return err
	}
	stream, err := s.watch.look(s.ctx)
	if err != nil {
		return err
	}
	if err := requireLimits(stream.StreamInfo, "a recovery must read again", ", which may take this one as its source"); err != nil {
		return connector.Permanent(err)
	}
	if err := checkFilters(stream.Config, s.spec.Filters()); err != nil {
		return connector.Permanent(err)
	}
	switch s.start = stream.earliest(); {
	case s.spec.Start.Latest:
		s.start.Sequence = stream.State.LastSeq
	case !s.spec.Start.Time.IsZero():
		finder, err := s.client.newConsumer(s.ctx, s.spec.Stream, js.ConsumerConfig{DeliverPolicy: js.DeliverByStartTimePolicy, OptStartTime: &s.spec.Start.Time})
		if err != nil {
			return err
		}
		finder.close()
		s.start.Sequence = max(s.start.Sequence, finder.startsAfter)
	}
	return nil
}

// checkFilters refuses one that can match nothing, whose split would wait for ever.
func checkFilters(stream js.StreamConfig, filters []string) error {
	if stream.SubjectTransform != nil || stream.Mirror != nil || len(stream.Sources) > 0 {
		return nil
	}
	for _, filter := range filters {
		if !slices.ContainsFunc(stream.Subjects, func(taken string) bool { return jobspec.FiltersOverlap(filter, taken) }) {
			return fmt.Errorf("stream %s takes the subjects %q, none of which matches %q; correct subjects", stream.Name, stream.Subjects, filter)
		}
	}
	return nil
}

// Ready implements [connector.Starting].
func (s *Source) Ready() error {
	<-s.started
	return s.unfit
}

// Discover implements [connector.Source].
func (s *Source) Discover() ([]string, error) { return s.spec.Filters(), nil }

// Bounded implements [connector.Source].
func (*Source) Bounded() bool { return false }

// Open follows Ready, and does not wait for the server.
func (s *Source) Open(filter string, saved []byte, reject connector.Reject) (connector.Reader, error) {
	decoder, err := format.NewMessageDecoder(s.records, s.spec.MaxSize, func(m *format.Message) string {
		return fmt.Sprintf("stream %s, sequence %d, subject %.200s", m.Log, m.Offset, m.Subject)
	})
	if err != nil {
		return nil, err
	}
	f := &fetcher{source: s, filter: filter, at: s.start, fresh: saved == nil && !s.spec.Start.Latest, queue: newQueue()}
	if saved != nil {
		if f.at, err = decodePosition(saved); err != nil {
			return nil, err
		}
	}
	ctx, stop := context.WithCancel(s.ctx)
	r := &reader{queue: f.queue, decoder: decoder, reject: reject, at: f.at, placed: !f.fresh}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, r)
	r.stop = func() {
		stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(other *reader) bool { return other == r })
	}
	s.routines.Go(func() { f.run(ctx) })
	return r, nil
}

// Backlog implements [connector.Backlogged].
func (s *Source) Backlog() (backlog int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.open {
		backlog += r.queue.backlog()
	}
	return backlog
}

// Close deletes the consumers, if the server is there.
func (s *Source) Close() error {
	s.close()
	s.routines.Wait()
	s.client.close()
	return nil
}
