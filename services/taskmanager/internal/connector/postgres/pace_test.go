package postgres

import (
	"slices"
	"testing"
	"time"
)

func TestASlowServerGetsAllOfALargeParcel(t *testing.T) {
	const recordSize, count = 1 << 10, 64 << 10
	for name, c := range map[string]struct {
		fixed, perRecord time.Duration
		mostTimeouts     int
	}{
		"a fast server":       {time.Millisecond, time.Microsecond, 0},
		"a thin line":         {time.Second, 50 * time.Millisecond, 2},
		"a minute a commit":   {time.Minute, 0, 3},
		"a very slow trigger": {0, 200 * time.Second, 6},
	} {
		p, timeouts := newPace(), 0
		for left := slices.Repeat([][]byte{make([]byte, recordSize)}, count); len(left) > 0; {
			piece := p.piece(left)
			if took := c.fixed + time.Duration(len(piece))*c.perRecord; took < p.limit() {
				p.wrote(sizeOf(piece), took)
				left = left[len(piece):]
				continue
			}
			p.timedOut(sizeOf(piece))
			if timeouts++; timeouts > c.mostTimeouts {
				t.Fatalf("%s timed out %d times, with %d records left", name, timeouts, len(left))
			}
		}
	}
}

func TestThePaceRecoversWithTheServer(t *testing.T) {
	p, records := newPace(), slices.Repeat([][]byte{make([]byte, 1<<10)}, 8<<10)
	for range 20 {
		p.timedOut(sizeOf(p.piece(records)))
	}
	if len(p.piece(records)) != 1 || p.limit() != longestLimit {
		t.Fatalf("after many timeouts, a piece has %d records and %s", len(p.piece(records)), p.limit())
	}
	for range 20 {
		p.wrote(sizeOf(p.piece(records)), time.Millisecond)
	}
	if sizeOf(p.piece(records)) != largestPiece || p.limit() != shortestLimit {
		t.Errorf("after many quick commits, a piece has %d bytes and %s", sizeOf(p.piece(records)), p.limit())
	}
}
