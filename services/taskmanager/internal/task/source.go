package task

import (
	"context"
	"errors"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// haltLimit ends a halt that no restart has followed. Halting only saves reading
// records twice; the restart from the barrier is exact either way.
const haltLimit = 10 * time.Second

// warningInterval is the least time between a subtask's warnings.
const warningInterval = time.Minute

// Barriers hands a source task its newest barrier. An older one that it has not taken yet is of no use.
type Barriers chan protocol.Barrier

// NewBarriers returns an empty mailbox.
func NewBarriers() Barriers { return make(Barriers, 1) }

// Offer replaces the waiting barrier. It never blocks, and has one caller at a time.
func (b Barriers) Offer(barrier protocol.Barrier) {
	select {
	case <-b:
	default:
	}
	b <- barrier
}

// SourceConfig is what a source task is made of.
type SourceConfig struct {
	Config
	Source connector.Source
	Splits []Split
	// Growth is set if this subtask is to look for further splits.
	Growth   *Growth
	Barriers Barriers
	// Rate is this subtask's share of the source's, in records a second. Zero is unlimited.
	Rate float64
}

// Produce runs a source task until ctx ends, it fails or it is cut.
func Produce(ctx context.Context, config SourceConfig) error {
	c := newChain(config.Config, nil)
	return c.operate(func() error { return c.produce(ctx, config) })
}

func (c *chain) produce(ctx context.Context, config SourceConfig) (err error) {
	head, now := config.Chain.Head, time.Now()
	s := &source{
		chain: c, splits: newSplitSet(config.Source, head.Source, c.head.sides.Reject, config.Splits),
		rows: batch.New(head.Output), pacer: newPacer(config.Rate, now),
	}
	if config.Growth != nil {
		s.splits.grow(*config.Growth, now)
	}
	defer func() { err = errors.Join(err, Blame(head.ID, s.splits.close())) }()
	return s.run(ctx, config.Barriers)
}

type source struct {
	*chain
	splits *splitSet
	rows   *batch.Batch
	pacer  pacer

	haltedUntil, surveyAt time.Time
	// quietUntil is when rows that are too far ahead may be logged again.
	quietUntil time.Time
}

func (s *source) run(ctx context.Context, barriers Barriers) error {
	// A subtask with no split left ends its stream here, so it never holds time back.
	err := s.push(exchange.Input{Progress: s.splits.progress()})
	s.showShares()
	s.survey(time.Now())
	ready := make(chan time.Time)
	close(ready)
	pause := time.NewTimer(0)
	defer pause.Stop()

	for err == nil && !s.cut {
		var workNow <-chan time.Time
		at, hasWork, waiting := s.nextWork()
		switch wait := time.Until(at); {
		case !hasWork || len(barriers) > 0:
			s.Gauge.turnTo(resting)
		case wait > 0:
			s.Gauge.turnTo(waiting)
			pause.Reset(wait)
			workNow = pause.C
		default:
			workNow = ready
		}
		select {
		case <-workNow:
			s.Gauge.turnTo(working)
			err = s.work()
		case barrier := <-barriers:
			s.Gauge.turnTo(working)
			err = s.pass(barrier)
		case <-s.flushTimer.C:
			s.flush()
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// nextWork returns when to read or to look for splits, or false if that is never, and what the time till then counts as.
func (s *source) nextWork() (at time.Time, hasWork bool, waiting occupation) {
	at, hasWork = s.splits.nextRead()
	at = later(at, s.pacer.readAt)
	if g := s.splits.growth; g != nil && (!hasWork || g.discoverAt.Before(at)) {
		at, hasWork = g.discoverAt, true
	}
	if s.full() {
		at, waiting = later(at, time.Now().Add(roomPause)), full
	}
	return later(at, s.haltedUntil), hasWork && !s.drained, waiting
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// pass saves the splits as they are even in a drain, so that a job resumed from it reads on.
func (s *source) pass(barrier protocol.Barrier) error {
	if s.haltedUntil = (time.Time{}); barrier.Halt {
		s.haltedUntil = time.Now().Add(haltLimit)
	}
	if barrier.Drain {
		s.drained = true
		if err := s.push(exchange.Input{Progress: exchange.Progress{Watermark: s.progress.Watermark, Flow: exchange.Ended}}); err != nil {
			return err
		}
	}
	if err := s.splits.fixStarts(); err != nil {
		return Blame(s.head.vertex, err)
	}
	return s.checkpoint(barrier, s.splits.snapshot())
}

// work does what is due. A read follows each discovery, so that frequent ones cannot starve it.
func (s *source) work() error {
	now := time.Now()
	defer s.survey(now)
	if g := s.splits.growth; g != nil && !now.Before(g.discoverAt) {
		if err := s.splits.discover(); err != nil {
			return Blame(s.head.vertex, err)
		}
		if err := s.push(exchange.Input{Progress: s.splits.progress()}); err != nil {
			return err
		}
		now = time.Now()
	}
	if now.Before(s.pacer.readAt) || s.full() {
		return nil
	}
	if split := s.splits.pick(now); split != nil {
		return s.read(split, now)
	}
	return nil
}

func (s *source) read(split *activeSplit, began time.Time) error {
	for _, output := range s.outputs {
		output.SetStream(split.Ordinal)
	}
	counts := &s.head.sides.Counts
	badBefore := counts.Bad
	s.rows.Reset()
	ahead, err := s.splits.read(split, s.rows, s.pacer.limit(), began)
	if err := s.head.settle(err); err != nil {
		return err
	}
	if counts.Ahead += ahead.rows; ahead.rows > 0 && !began.Before(s.quietUntil) {
		s.quietUntil = began.Add(warningInterval)
		s.Log.Warn("a row's event time is too far ahead to move time on; the row is kept; if such gaps are normal, raise event-time's max-jump",
			"vertex", s.head.vertex, "split", split.ID, "event_time", time.UnixMilli(ahead.last).UTC().Format(time.RFC3339Nano), "rows", counts.Ahead)
	}
	err = s.push(exchange.Input{Rows: s.rows, Progress: s.splits.progress()})
	s.pacer.note(s.rows.Len()+int(counts.Bad-badBefore), began, time.Now())
	return err
}
