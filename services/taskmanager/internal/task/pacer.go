package task

import "time"

const (
	firstReadRows = 64
	maxReadRows   = 1024
	// slowRead is how long one batch may take on its way out before batches are made smaller.
	// A source takes barriers only between batches.
	slowRead = 50 * time.Millisecond
	// A limited source reads about every pacingStep, and makes up for at most pacingSlack of lost time.
	pacingStep  = 5 * time.Millisecond
	pacingSlack = 100 * time.Millisecond
)

// pacer decides when a source reads next, and how many rows.
type pacer struct {
	rate   float64
	rows   int
	readAt time.Time
}

func newPacer(rate float64, now time.Time) pacer {
	return pacer{rate: rate, rows: firstReadRows, readAt: now}
}

func (p *pacer) limit() int {
	if p.rate == 0 {
		return p.rows
	}
	return int(max(1, min(float64(p.rows), p.rate*pacingStep.Seconds())))
}

func (p *pacer) note(rows int, began, ended time.Time) {
	if ended.Sub(began) > slowRead {
		p.rows = max(1, p.rows/2)
	} else {
		p.rows = min(maxReadRows, p.rows+p.rows/8+1)
	}
	if p.rate == 0 {
		return
	}
	if earliest := began.Add(-pacingSlack); p.readAt.Before(earliest) {
		p.readAt = earliest
	}
	const longestWait = 365 * 24 * time.Hour // A tiny rate must not overflow the duration.
	p.readAt = p.readAt.Add(time.Duration(min(float64(rows)/p.rate*float64(time.Second), float64(longestWait))))
}
