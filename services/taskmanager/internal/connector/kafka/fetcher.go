package kafka

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// The feeds of a source divide queueBudget. A queue holds less than its share and one answer.
	queueBudget   = 32 << 20
	smallestShare = 16 << 10
	largestShare  = 1 << 20

	// A broker holds a fetch for longPoll if it has nothing, or for shortPoll while a feed that was left out may want its turn.
	longPoll  = 250 * time.Millisecond
	shortPoll = 20 * time.Millisecond
	// measureInterval is how often the end of a partition is looked up while its queue is full.
	measureInterval = time.Second
)

func (s *Source) share() int {
	return min(max(queueBudget/max(1, len(s.feeds)), smallestShare), largestShare)
}

func (s *Source) hasRoom(f *feed) bool { return f.queuedBytes < s.share() }

// fetcher fills the feeds that one broker leads.
type fetcher struct {
	source *Source
	node   int32
	broker *kgo.Broker
	wake   signal
}

func newFetcher(source *Source, node int32) *fetcher {
	return &fetcher{source: source, node: node, broker: source.client.Broker(int(node)), wake: newSignal()}
}

// errand is the feeds of one request, and where each stood when it was made.
type errand struct {
	feeds   []*feed
	targets []target
}

func (e *errand) add(f *feed) {
	e.feeds = append(e.feeds, f)
	e.targets = append(e.targets, target{partition: f.partition, leaderEpoch: f.leader.epoch, from: f.cursor})
}

// round is what a fetcher does next.
type round struct {
	locate, verify, measure, fetch errand
	sizes                          []int
	wait                           time.Duration
}

func (r *fetcher) run() {
	ctx := r.source.running
	// This connects ahead of the first reader. If it fails, so does the next.
	_, _ = fetch(ctx, r.broker, nil, nil, 0)
	for ctx.Err() == nil {
		next := r.plan()
		r.locate(next.locate)
		r.verify(next.verify)
		r.measure(next.measure)
		if len(next.fetch.feeds) > 0 {
			r.fetch(next)
		} else if len(next.locate.feeds)+len(next.verify.feeds) == 0 {
			r.wake.wait(ctx, next.wait)
		}
	}
}

func (r *fetcher) plan() (next round) {
	s, now := r.source, time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	// Readers open in bursts, and one that comes just after a request must not sit out a long poll.
	next.wait = min(longPoll, time.Millisecond+now.Sub(s.openedAt)/4)
	var hungry []*feed
	for _, f := range s.feeds {
		switch {
		case f.leader.node != r.node || f.failure != nil:
			continue
		case now.Before(f.retryAt):
		case !s.hasRoom(f):
			if now.Sub(f.measuredAt) >= measureInterval {
				next.measure.add(f)
			}
		case f.cursor.offset == earliest:
			next.locate.add(f)
		case f.cursor.epoch != noEpoch && f.cursor.epoch < f.leader.epoch && f.verifiedEpoch != f.leader.epoch:
			next.verify.add(f)
		default:
			hungry = append(hungry, f)
			continue
		}
		next.wait = min(next.wait, shortPoll)
	}
	// An answer may have no room for the last in the request, so those that have waited longest go first.
	slices.SortStableFunc(hungry, func(a, b *feed) int { return a.servedAt.Compare(b.servedAt) })
	for _, f := range hungry {
		next.fetch.add(f)
		next.sizes = append(next.sizes, max(s.share(), min(f.batchSize, maxAnswerBytes)))
	}
	return next
}

// settle passes over the feeds that a survey or another leader's fetcher has changed meanwhile.
func (r *fetcher) settle(e errand, apply func(i int, f *feed) error) {
	s := r.source
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, f := range e.feeds {
		if t := e.targets[i]; f.cursor != t.from || f.leader != (leader{r.node, t.leaderEpoch}) || f.failure != nil {
			continue
		}
		if err := apply(i, f); err != nil {
			s.stumble(f, err)
		}
	}
}

// locate finds the earliest offsets.
func (r *fetcher) locate(e errand) {
	if len(e.feeds) == 0 {
		return
	}
	found := listOffsets(r.source.running, r.broker, e.targets, earliest)
	r.settle(e, func(i int, f *feed) error {
		if found[i].err == nil {
			f.cursor.offset, f.readTo, f.tentative = found[i].offset, found[i].offset, true
		}
		return found[i].err
	})
}

// verify makes sure that a new leader has what was read from the old one. Otherwise its offsets name other messages.
func (r *fetcher) verify(e errand) {
	if len(e.feeds) == 0 {
		return
	}
	found := findEpochEnds(r.source.running, r.broker, e.targets)
	r.settle(e, func(i int, f *feed) error {
		if found[i].err != nil {
			return found[i].err
		}
		if end := found[i].offset; end >= 0 && end < f.cursor.offset {
			r.source.lose(f, position{offset: end, epoch: noEpoch, topicID: f.cursor.topicID},
				fmt.Sprintf("the log was cut back to offset %d, as by an unclean election, after the source had read up to %d", end, f.cursor.offset),
				"to go on from the cut")
		}
		f.verifiedEpoch = f.leader.epoch
		return nil
	})
}

// measure keeps the backlog true for feeds that are not fetched.
func (r *fetcher) measure(e errand) {
	if len(e.feeds) == 0 {
		return
	}
	found := listOffsets(r.source.running, r.broker, e.targets, latest)
	r.settle(e, func(i int, f *feed) error {
		if f.measuredAt = time.Now(); found[i].err == nil {
			f.stableEnd = found[i].offset
			f.clearTrouble()
		}
		return found[i].err
	})
}

func (r *fetcher) fetch(next round) {
	answers, err := fetch(r.source.running, r.broker, next.fetch.targets, next.sizes, next.wait)
	batches, lastSizes := make([][]recordBatch, len(next.sizes)), make([]int, len(next.sizes))
	for i, t := range next.fetch.targets {
		if answer := answers[t.partition]; answer != nil {
			batches[i], lastSizes[i] = splitBatches(answer, t.from.topicID)
		}
	}
	r.settle(next.fetch, func(i int, f *feed) error {
		answer := answers[f.partition]
		if err != nil || answer == nil {
			return err
		}
		switch refusal := kerr.ErrorForCode(answer.ErrorCode); {
		case errors.Is(refusal, kerr.OffsetOutOfRange):
			r.outOfRange(f)
		case refusal != nil:
			return refusal
		default:
			f.accept(answer, batches[i], lastSizes[i])
		}
		return nil
	})
}

func (r *fetcher) outOfRange(f *feed) {
	if f.tentative {
		f.cursor, f.retryAt = earliestOf(f.cursor.topicID), time.Now().Add(firstFeedPause)
		return
	}
	r.source.lose(f, earliestOf(f.cursor.topicID),
		fmt.Sprintf("offset %d, which the source reads next, is no longer in the log, as after retention, a deletion or a truncation", f.cursor.offset),
		"to go on from the earliest message, and keep messages for longer than the job may lag")
}
