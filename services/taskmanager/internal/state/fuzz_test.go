package state

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"testing"

	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/internal/snapshot"
)

// contents returns each record's value and timer, by its key.
func contents(s *Store) map[string]string {
	found, g := map[string]string{}, s.groups[0]
	for _, place := range g.index.entries {
		if !place.empty() {
			r := g.recordAt(place)
			key := r.key()
			found[string(appendRecord(nil, &key, 0, 0))] = fmt.Sprintf("%x %d %d", r.value(), r.clock(), r.due())
		}
	}
	return found
}

// FuzzReplay holds that a log, which has passed its checksums, is either refused as damaged or gives a store that
// keeps its contents through compaction and a checkpoint, and fires each of its timers once and in order.
func FuzzReplay(f *testing.F) {
	seed := Assemble(1, []*Group{NewGroup(0)})
	a, b := KeyOf([]byte("a")), KeyOf([]byte("b")).At(3, -1).Named([]byte("name"))
	seed.Find(a).Put(bytes.Repeat([]byte("v"), 600))
	e := seed.Find(b)
	e.Put([]byte("value"))
	e.SetTimer(EventTime, 5)
	seed.Seal()
	seed.Find(a).Delete()
	seed.Find(b).SetTimer(ProcessingTime, 9)
	log := seed.Seal()[0].Segments
	f.Add(log[0].Data, log[1].Data)
	f.Add(log[1].Data, bytes.Repeat([]byte{0xff}, headerSize))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var s *Store
		var err error
		memtest.AtMost(t, 4<<20+50*(len(first)+len(second)), func() {
			s, err = Restore(1, []snapshot.KeyGroup{{Segments: []snapshot.Segment{{Sequence: 1, Data: first}, {Sequence: 2, Data: second}}}})
		})
		if err != nil {
			if !errors.Is(err, snapshot.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		want := contents(s)
		s.Tidy()
		logs := append(s.Seal(), snapshot.KeyGroup{})
		if s, err = Restore(1, logs[:1]); err != nil || !maps.Equal(contents(s), want) {
			t.Fatalf("%q did not survive a checkpoint (%v)", want, err)
		}
		for clock := EventTime; clock < clocks; clock++ {
			left, last := s.groups[0].timers[clock].armed, int64(math.MinInt64)
			for e := s.Due(clock, math.MaxInt64); e != nil; e = s.Due(clock, math.MaxInt64) {
				if left--; left < 0 || e.record.due() < last {
					t.Fatalf("a timer at %d follows one at %d, with %d to go", e.record.due(), last, left)
				}
				last = e.record.due()
				e.Delete()
			}
			if left != 0 {
				t.Fatalf("%d timers did not fire", left)
			}
		}
	})
}
