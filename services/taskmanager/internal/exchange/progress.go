package exchange

import "github.com/neap-stream/neap/internal/batch"

// Flow says whether a stream holds event time back.
type Flow uint8

// The flows. Their numbers are on the wire.
const (
	// Active holds time at the stream's watermark.
	Active Flow = iota
	// Idle holds nothing back, but may become Active again.
	Idle
	// Ended is final.
	Ended
)

// Progress is how far a stream has come in event time.
type Progress struct {
	// Watermark never falls, and is never batch.EndOfTime: a stream that has ended keeps its last.
	Watermark int64
	Flow      Flow
}

var (
	beginning = Progress{Watermark: batch.BeginningOfTime}
	// noStream changes nothing when it is merged.
	noStream = Progress{Watermark: batch.BeginningOfTime, Flow: Ended}
)

// merge returns the progress of two streams together. While any is active, the slowest of those sets the time.
// When none is, the furthest does: time would have come that far had that one been the last to stop.
func (p Progress) merge(other Progress) Progress {
	switch {
	case p.Flow == Active && other.Flow == Active:
		return Progress{Watermark: min(p.Watermark, other.Watermark)}
	case p.Flow == Active:
		return p
	case other.Flow == Active:
		return other
	}
	return Progress{Watermark: max(p.Watermark, other.Watermark), Flow: min(p.Flow, other.Flow)}
}

// abreast is merge for two streams that wake together. Only the end lets one of them go.
func (p Progress) abreast(other Progress) Progress {
	switch {
	case p.Flow == Ended && other.Flow == Ended:
		return p.merge(other)
	case p.Flow == Ended:
		return other
	case other.Flow == Ended:
		return p
	}
	return Progress{Watermark: min(p.Watermark, other.Watermark), Flow: min(p.Flow, other.Flow)}
}
