package window

import (
	"cmp"
	"slices"

	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/accumulator"
)

const (
	// Whoever has tallies gives them all up rather than exceed these.
	maxTallyBytes = 64 << 20
	maxTallies    = 64

	maxSpareTallies = 2
)

// span is the times from start up to end, which all have the same windows. The first of those fires at due.
type span struct{ start, end, due int64 }

func (s span) has(at int64) bool { return uint64(at-s.start) < uint64(s.end-s.start) }

func (g grid) spanOf(at int64) span {
	lastStart, firstEnd := g.floor(at), g.endAfter(at)
	return span{start: max(lastStart, firstEnd-g.slide), end: min(lastStart+g.slide, firstEnd), due: firstEnd - 1}
}

// tally is an accumulator for each key of one span, outside the state.
type tally struct {
	span
	keys         operator.KeyTable
	accumulators accumulator.Table
	// rows counts those of each key, if they are to become partials.
	rows []int64
}

// tallies has those that are open, in order of time.
type tallies struct {
	grid        grid
	open, spare []*tally
	// ids numbers the keys of the rows in hand.
	ids []uint32
}

// find returns a time's span, and its tally if that is open.
func (ts *tallies) find(at int64) (*tally, span) {
	for _, t := range slices.Backward(ts.open) {
		if t.has(at) {
			return t, t.span
		}
	}
	return nil, ts.grid.spanOf(at)
}

func (ts *tallies) begin(s span) *tally {
	if len(ts.spare) == 0 {
		ts.spare = append(ts.spare, &tally{})
	}
	t := ts.spare[0]
	place, _ := slices.BinarySearchFunc(ts.open, s.start, func(other *tally, start int64) int { return cmp.Compare(other.start, start) })
	t.span, ts.open, ts.spare = s, slices.Insert(ts.open, place, t), slices.Delete(ts.spare, 0, 1)
	return t
}

func (ts *tallies) idsFor(rows int) []uint32 {
	ts.ids = slices.Grow(ts.ids[:0], rows)[:rows]
	return ts.ids
}

func (ts *tallies) tooLarge() bool {
	bytes := 0
	for _, t := range ts.open {
		bytes += t.keys.Size() + 8*len(t.rows) + t.accumulators.Size()
	}
	return bytes >= maxTallyBytes
}

// close hands over and ends, in order, the tallies that are due by a time. It keeps their memory, unless they had little use for it.
func (ts *tallies) close(until int64, take func(*tally) error) error {
	for len(ts.open) > 0 && ts.open[0].due <= until {
		t := ts.open[0]
		if err := take(t); err != nil {
			return err
		}
		if ts.open = slices.Delete(ts.open, 0, 1); len(ts.spare) < maxSpareTallies && !t.keys.MostlyUnused() {
			t.keys.Reset()
			t.accumulators.Reset()
			t.rows, ts.spare = t.rows[:0], append(ts.spare, t)
		}
	}
	return nil
}
