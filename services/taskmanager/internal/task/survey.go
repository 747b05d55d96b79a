package task

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// surveyInterval is how often a source that reads shows the state of its splits.
const surveyInterval = 100 * time.Millisecond

// inputGauge is the part of a Gauge that only a source has.
type inputGauge struct {
	sample protocol.SourceSample
	// silentSince is when the laggard last had a row, or zero if it has them now.
	silentSince time.Time
	// shares has each split of a fixed set. It is not changed once it is set.
	shares map[string]*share
}

// share is how much of a split has been read, from 0 to 1.
type share struct{ bits atomic.Uint64 }

func (s *share) get() float64 { return math.Float64frombits(s.bits.Load()) }

// raise does nothing to a nil share.
func (s *share) raise(to float64) {
	if s != nil && to > s.get() {
		s.bits.Store(math.Float64bits(min(to, 1)))
	}
}

func (g *inputGauge) read(now time.Time) *protocol.SourceSample {
	sample := g.sample
	if sample.Laggard != nil && !g.silentSince.IsZero() {
		sample.Laggard = new(*sample.Laggard)
		sample.Laggard.Silent = now.Sub(g.silentSince)
	}
	return &sample
}

// Shares returns how much of each of a source's splits has been read, from 0 to 1. It is nil if they are not a fixed set.
func (g *Gauge) Shares() map[string]float64 {
	var shares map[string]*share
	if g.change(func() { shares = g.input.shares }); shares == nil {
		return nil
	}
	read := make(map[string]float64, len(shares))
	for split, share := range shares {
		read[split] = share.get()
	}
	return read
}

// showShares comes before the first read.
func (s *source) showShares() {
	if s.splits.growth != nil {
		return
	}
	shares := map[string]*share{}
	for _, split := range s.splits.all {
		split.share = &share{}
		if shares[split.ID] = split.share; split.Finished {
			split.share.raise(1)
		}
	}
	s.Gauge.change(func() { s.Gauge.input.shares = shares })
}

// survey shows the state of the splits, if that is due or the source is about to fall silent.
func (s *source) survey(now time.Time) {
	set := s.splits
	if now.Before(s.surveyAt) && set.unfinished() > 0 {
		return
	}
	s.surveyAt = now.Add(surveyInterval)
	for _, split := range set.open {
		if advancing, knows := split.reader.(connector.Advancing); knows && split.share != nil {
			split.share.raise(advancing.Share())
		}
	}
	sample := protocol.SourceSample{Readers: set.possibleReaders(), Rate: s.pacer.rate, Furthest: knownTime(set.furthest)}
	var silentSince time.Time
	switch {
	case set.spec.TimeColumn < 0 || s.progress.Flow != exchange.Active:
	case set.holding.Len() > 0:
		split := set.holding.first()
		sample.Laggard, silentSince = &protocol.Laggard{Split: split.ID, Watermark: knownTime(split.Watermark)}, split.emptySince
	case set.growth != nil:
		sample.Laggard, silentSince = &protocol.Laggard{Watermark: knownTime(set.watermark)}, set.growth.busyAt
	}
	s.Gauge.change(func() { s.Gauge.input.sample, s.Gauge.input.silentSince = sample, silentSince })
}

// possibleReaders is how many subtasks could share the set's work.
func (s *splitSet) possibleReaders() int {
	switch {
	case s.growth == nil || s.growth.Sharing == Dealt:
		return s.unfinished()
	case s.growth.Sharing == Alone:
		return 1
	}
	return keygroup.Limit
}
