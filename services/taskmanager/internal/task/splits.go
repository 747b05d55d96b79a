package task

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

const (
	// A split that has caught up rests for pollPause, or for pausePerSplit times the number that rest if that is longer.
	pollPause     = 10 * time.Millisecond
	pausePerSplit = 200 * time.Microsecond
)

// Split is a split as a task receives it.
type Split struct {
	snapshot.Split
	// Ordinal picks the consumer of its rows, where no key does. It is not negative.
	Ordinal int
}

// splitSet reads a subtask's splits. Of those that have rows it takes the one whose watermark is lowest,
// which keeps them abreast in event time.
//
// Every unfinished split is either ready or resting. Unless it is idle it is also holding, whether or not it has been opened.
type splitSet struct {
	readers
	spec *plan.Source
	// growth is nil if the set is fixed.
	growth *growth

	all            []*activeSplit
	ready, holding splitQueue
	// resting lists the splits that have caught up, in the order in which they did.
	resting []*activeSplit
	// polled says that the last read was of a resting split.
	polled bool
	turns  int

	// watermark is the subtask's, and furthest the highest of any split.
	watermark, furthest int64
}

type activeSplit struct {
	Split
	reader connector.Reader
	// share is nil unless the set is fixed.
	share *share
	// turn breaks ties between watermarks.
	turn   int
	places [queues]int

	pollAt time.Time
	// emptySince is when the present run of empty polls began, or zero.
	emptySince time.Time
}

func newSplitSet(source connector.Source, spec *plan.Source, reject connector.Reject, splits []Split) *splitSet {
	s := &splitSet{
		readers: readers{source: source, reject: reject, bounded: source.Bounded()}, spec: spec,
		ready: splitQueue{place: readyPlace}, holding: splitQueue{place: holdingPlace},
		watermark: batch.BeginningOfTime, furthest: batch.BeginningOfTime,
	}
	for _, split := range splits {
		s.add(split)
	}
	return s
}

func (s *splitSet) add(split Split) {
	added := &activeSplit{Split: split, turn: s.turns}
	s.all, s.turns, s.furthest = append(s.all, added), s.turns+1, max(s.furthest, split.Watermark)
	if !split.Finished {
		s.ready.put(added)
		s.holding.put(added)
	}
}

func (s *splitSet) unfinished() int { return s.ready.Len() + len(s.resting) }

// progress merges the splits as an inbox does its channels.
func (s *splitSet) progress() exchange.Progress {
	watermark, flow := s.furthest, exchange.Idle
	switch {
	case s.holding.Len() > 0:
		watermark, flow = s.holding.first().Watermark, exchange.Active
	case s.unfinished() > 0:
	case s.growth == nil:
		flow = exchange.Ended
	case !s.growth.idle:
		flow = exchange.Active
	}
	s.watermark = max(s.watermark, watermark)
	return exchange.Progress{Watermark: s.watermark, Flow: flow}
}

// nextRead returns from when pick has a split, or false if none is unfinished.
func (s *splitSet) nextRead() (time.Time, bool) {
	if s.ready.Len() == 0 && len(s.resting) > 0 {
		return s.resting[0].pollAt, true
	}
	return time.Time{}, s.ready.Len() > 0
}

// pick returns the split that must be read next, or nil. Polls alternate with other reads, so neither starves.
func (s *splitSet) pick(now time.Time) *activeSplit {
	due := len(s.resting) > 0 && !now.Before(s.resting[0].pollAt)
	if s.polled = due && (!s.polled || s.ready.Len() == 0); s.polled {
		split := s.resting[0]
		s.resting = slices.Delete(s.resting, 0, 1)
		return split
	}
	if s.ready.Len() == 0 {
		return nil
	}
	return s.ready.first()
}

// read fills an empty batch from the split that was picked.
func (s *splitSet) read(split *activeSplit, into *batch.Batch, limit int, now time.Time) (ahead farAhead, err error) {
	if err := s.ensureOpen(split); err != nil {
		return ahead, err
	}
	err = split.reader.Read(into, limit)
	caughtUp, fetching := errors.Is(err, connector.ErrNothingYet), errors.Is(err, connector.ErrFetching)
	if split.Finished = errors.Is(err, io.EOF); err != nil && !split.Finished && !caughtUp && !fetching {
		return ahead, err
	}
	if s.spec.TimeColumn >= 0 {
		ahead = stamp(into, &split.Split.Split, s.spec, now)
		s.furthest = max(s.furthest, split.Watermark)
	}
	if split.Finished {
		split.share.raise(1)
		s.ready.remove(split)
		s.holding.remove(split)
		if s.growth != nil {
			s.growth.busyAt = now
		}
		return ahead, s.closeReader(split)
	}
	if !s.bounded { // Endless splits must take turns; others are cheapest to read one after another.
		split.turn, s.turns = s.turns, s.turns+1
	}
	s.judgeIdleness(split, into.Len() > 0, caughtUp, now)
	s.requeue(split, caughtUp || fetching, now)
	return ahead, nil
}

// judgeIdleness does so only at an empty poll, and from the first of a run. A split that is
// not polled, for backpressure, a rate or a halt, may have rows waiting, and so keeps holding time.
func (s *splitSet) judgeIdleness(split *activeSplit, hadRows, caughtUp bool, now time.Time) {
	if hadRows {
		s.holding.put(split)
	}
	switch {
	case hadRows || !caughtUp:
		split.emptySince = time.Time{}
	case split.emptySince.IsZero():
		split.emptySince = now
	case s.timedOut(split.emptySince, now):
		s.holding.remove(split)
	}
}

func (s *splitSet) requeue(split *activeSplit, rests bool, now time.Time) {
	if !rests {
		s.ready.put(split)
		return
	}
	s.ready.remove(split)
	s.resting = append(s.resting, split)
	split.pollAt = now.Add(max(pollPause, time.Duration(len(s.resting))*pausePerSplit))
}

func (s *splitSet) timedOut(since, now time.Time) bool {
	return s.spec.IdleTimeout > 0 && now.Sub(since) >= s.spec.IdleTimeout
}

// fixStarts opens the splits that have no position yet, if the source chose their start when it connected.
// Saved without one, they would start where the next deployment finds the end, and so skip messages.
func (s *splitSet) fixStarts() error {
	if _, connects := s.source.(connector.Starting); !connects {
		return nil
	}
	for _, split := range s.all {
		if split.Position == nil && !split.Finished {
			if err := s.ensureOpen(split); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *splitSet) snapshot() snapshot.State {
	s.savePositions()
	saved := snapshot.State{Splits: make([]snapshot.Split, len(s.all))}
	for i, split := range s.all {
		saved.Splits[i] = split.Split.Split
	}
	if s.growth != nil {
		saved.HighWater = &snapshot.HighWater{Watermark: s.watermark, Furthest: s.furthest}
	}
	return saved
}
