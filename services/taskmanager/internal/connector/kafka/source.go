package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// Source reads the committed messages of some topics. It is a [connector.Widening], [connector.Starting],
// [connector.Backlogged] and [connector.Reporting] source, and an io.Closer.
type Source struct {
	spec    *plan.Source
	env     *connector.Env
	timing  timing
	cluster *cluster
	client  *kgo.Client
	// decompressor is the client's, since only that one can be given a limit.
	decompressor kgo.Decompressor
	// committer is nil without a group.
	committer *committer

	// running ends at the halt, or at Close.
	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	// started is closed once unfit and starts are set.
	started chan struct{}
	unfit   error
	starts  map[partition]position
	// stale asks for a survey.
	stale signal

	mu sync.Mutex
	// topics is the answer to a request that was sent at surveyedAt. surveyTrouble is why there is no newer one.
	topics        map[string]topic
	surveyedAt    time.Time
	surveyTrouble error
	absences      absences
	known         map[string]bool
	feeds         []*feed
	fetchers      map[int32]*fetcher
	// openedAt is when the newest feed was.
	openedAt time.Time
}

// NewSource connects in the background.
func NewSource(vertex *plan.Vertex, env *connector.Env) (*Source, error) {
	return newSource(vertex.Source, env, usualTiming)
}

func newSource(spec *plan.Source, env *connector.Env, timing timing) (*Source, error) {
	cluster, err := newCluster(spec.Kafka.Kafka, env.Secrets)
	if err != nil {
		return nil, err
	}
	client, err := cluster.newClient(kgo.MaxDecompressBatchBytes(maxUnpackedBytes))
	if err != nil {
		return nil, err
	}
	s := &Source{
		spec: spec, env: env, timing: timing, cluster: cluster, client: client, started: make(chan struct{}), stale: newSignal(),
		absences: absences{grace: timing.missingLater}, known: map[string]bool{}, fetchers: map[int32]*fetcher{},
	}
	s.decompressor = client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	if spec.Kafka.Group != "" {
		s.committer = startCommitter(spec.Kafka.Group, cluster, client, env)
	}
	s.running, s.stop = context.WithCancel(env.Halt)
	s.workers.Go(func() {
		s.unfit = s.start()
		if close(s.started); s.unfit == nil {
			s.workers.Go(s.showTrouble)
			s.keepSurveying()
		}
	})
	return s, nil
}

// Ready implements [connector.Starting]. From then on, the start of each known partition is fixed.
func (s *Source) Ready() error {
	<-s.started
	return s.unfit
}

// Bounded implements [connector.Source].
func (*Source) Bounded() bool { return false }

// Discover implements [connector.Source].
func (s *Source) Discover() ([]string, error) {
	if err := s.Ready(); err != nil {
		return nil, err
	}
	return s.Known(), nil
}

// Known implements [connector.Widening].
func (s *Source) Known() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.known))
}

// Earliest implements [connector.Widening].
func (*Source) Earliest() []byte { return earliestOf(topicID{}).encode() }

// Open does not wait once the source is ready. A split has one reader at a time.
func (s *Source) Open(split string, saved []byte, reject connector.Reject) (connector.Reader, error) {
	if err := s.Ready(); err != nil {
		return nil, err
	}
	of, err := parseSplit(split)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(s.spec.Kafka.Topics, of.topic) {
		return nil, connector.Permanent(fmt.Errorf("the saved state has a position in topic %s, which the source no longer lists; "+
			"list it again, or give the vertex a new id", of.topic))
	}
	from := s.startOf(of)
	if saved != nil {
		if from, err = decodePosition(of, saved); err != nil {
			return nil, err
		}
	}
	decoder, err := format.NewMessageDecoder(&s.spec.Records, s.spec.Kafka.MaxSize, placeOf)
	if err != nil {
		return nil, err
	}
	f := newFeed(of, from)
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.feeds, func(other *feed) bool { return other.partition == of }) {
		panic(fmt.Sprintf("%s has two readers, and a broker's answer fits only one", of))
	}
	s.feeds, s.openedAt = append(s.feeds, f), f.openedAt
	s.place(f)
	return &reader{source: s, feed: f, decoder: decoder, reject: reject, at: from}, nil
}

func (s *Source) nextBatch(f *feed) (recordBatch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hadRoom := s.hasRoom(f)
	next, err := f.pop()
	if !hadRoom && s.hasRoom(f) {
		s.wakeFetcher(f)
	}
	return next, err
}

func (s *Source) putBack(f *feed, batch recordBatch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.queue, f.queuedBytes = slices.Insert(f.queue, 0, batch), f.queuedBytes+len(batch.data)
}

func (s *Source) noteRead(f *feed, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset != earliest {
		f.readTo = offset
	}
}

func (s *Source) drop(f *feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feeds = slices.DeleteFunc(s.feeds, func(other *feed) bool { return other == f })
}

// Backlog implements [connector.Backlogged]. It counts offsets, of which markers and aborted messages take some.
func (s *Source) Backlog() (records int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.feeds {
		records += f.backlog()
	}
	return records
}

// Stored implements [connector.Reporting].
func (s *Source) Stored(positions map[string][]byte) {
	if s.committer == nil {
		return
	}
	offsets := map[partition]position{}
	for split, saved := range positions {
		if of, err := parseSplit(split); err == nil {
			if at, err := decodePosition(of, saved); err == nil && at.offset != earliest {
				offsets[of] = at
			}
		}
	}
	s.committer.offer(offsets)
}

// Close waits briefly for the last offsets to be committed.
func (s *Source) Close() error {
	s.stop()
	if s.committer != nil {
		s.committer.close()
	}
	s.client.Close()
	s.workers.Wait()
	return nil
}

// signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns at the signal, after the limit or when ctx ends.
func (s signal) wait(ctx context.Context, limit time.Duration) {
	select {
	case <-s:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}
