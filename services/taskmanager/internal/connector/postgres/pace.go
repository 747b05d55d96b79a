package postgres

import (
	"sync"
	"time"
)

const (
	largestPiece  = 4 << 20
	shortestLimit = 10 * time.Second
	longestLimit  = 320 * time.Second
)

// pace sets the size and the time limit of transactions. From outside, a slow server and a dead one look
// alike, so it does not tell them apart: after a timeout it asks for less and waits longer. It is safe for concurrent use.
type pace struct {
	mu        sync.Mutex
	pieceSize int
	timeLimit time.Duration
}

func newPace() *pace { return &pace{pieceSize: largestPiece, timeLimit: shortestLimit} }

func (p *pace) limit() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.timeLimit
}

// piece returns the first records, and at least one.
func (p *pace) piece(records [][]byte) [][]byte {
	p.mu.Lock()
	room := p.pieceSize
	p.mu.Unlock()
	for i, record := range records {
		if room -= len(record); room < 0 {
			return records[:max(1, i)]
		}
	}
	return records
}

// timedOut takes the size of the piece that was being written, or 0.
func (p *pace) timedOut(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timeLimit = min(2*p.timeLimit, longestLimit)
	if size > 0 {
		p.pieceSize = min(p.pieceSize, size/4)
	}
}

// wrote speeds up only after a piece of which twice as much would have been well within the shortest limit.
func (p *pace) wrote(size int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if size > 0 && took < shortestLimit/4 {
		p.pieceSize, p.timeLimit = min(max(p.pieceSize, 2*size), largestPiece), shortestLimit
	}
}

func sizeOf(records [][]byte) (size int) {
	for _, record := range records {
		size += len(record)
	}
	return size
}
