package state

import (
	"encoding/binary"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/keygroup"
)

type modelTimer struct {
	clock Clock
	due   int64
}

func TestTimersFireInOrderExactlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store, want := newStore(t, modelGroups), map[int]modelTimer{}
		followers := emptyGroups()
		anyKey, anyTime := rapid.IntRange(0, 30), rapid.Int64Range(-5, 300)
		set := func(t *rapid.T) {
			n, timer := anyKey.Draw(t, "key"), modelTimer{Clock(rapid.IntRange(0, 2).Draw(t, "clock")), anyTime.Draw(t, "due")}
			store.Find(numbered(n)).SetTimer(timer.clock, timer.due)
			want[n] = timer
		}
		fire := func(t *rapid.T, clock Clock, until int64) {
			last := int64(-5)
			for e := store.Due(clock, until); e != nil; e = store.Due(clock, until) {
				n := int(binary.LittleEndian.Uint64(e.Key().Owner()))
				_, due := e.Timer()
				if want[n] != (modelTimer{clock, due}) || due < last || due > until {
					t.Fatalf("key %d fired at %d, after %d and until %d; it has %+v", n, due, last, until, want[n])
				}
				last = due
				delete(want, n)
				e.Delete()
			}
			next, has := store.NextDue(clock)
			for n, timer := range want {
				if timer.clock == clock && (timer.due <= until || !has || timer.due < next) {
					t.Fatalf("key %d, due at %d, is overlooked at %d; the next is %d (%t)", n, timer.due, until, next, has)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": set,
			"churn": func(t *rapid.T) {
				n := anyKey.Draw(t, "key")
				for due := int64(300); due > 0; due-- {
					store.Find(numbered(n)).SetTimer(EventTime, due)
				}
				want[n] = modelTimer{EventTime, 1}
			},
			"resize": func(t *rapid.T) {
				store.Find(numbered(anyKey.Draw(t, "key"))).Resize(rapid.IntRange(0, 900).Draw(t, "length"))
				store.Tidy()
			},
			"delete": func(t *rapid.T) {
				n := anyKey.Draw(t, "key")
				store.Find(numbered(n)).Delete()
				delete(want, n)
			},
			"seal": func(*rapid.T) { store.Seal() },
			"restore": func(t *rapid.T) {
				store = restoreOwned(t, modelGroups, keygroup.Spread(modelGroups, 1)[0], store.Seal())
				followers = emptyGroups()
			},
			"follow": func(t *rapid.T) { catchUp(t, followers, store.Seal()) },
			"move": func(t *rapid.T) {
				catchUp(t, followers, store.Seal())
				followers[0] = store.Disband()[0]
				store, followers = Assemble(modelGroups, followers), emptyGroups()
			},
			"fire": func(t *rapid.T) { fire(t, Clock(rapid.IntRange(1, 2).Draw(t, "clock")), anyTime.Draw(t, "until")) },
		})
		fire(t, EventTime, 300)
		fire(t, ProcessingTime, 300)
		if maps.DeleteFunc(want, func(_ int, timer modelTimer) bool { return timer.clock == NoClock }); len(want) > 0 {
			t.Fatalf("%v never fired", want)
		}
	})
}

func TestRecordsOfOneHashKeepTheirOwnTimers(t *testing.T) {
	seen := map[uint32]int{}
	var first, second int
	for ; first == 0; second++ {
		key := numbered(second + 1)
		first, seen[key.hash()] = seen[key.hash()], second+1
	}
	store := newStore(t, 1)
	store.Find(numbered(first)).SetTimer(EventTime, 1)
	store.Find(numbered(second)).SetTimer(EventTime, 5)
	store.Find(numbered(first)).SetTimer(EventTime, 9)
	for _, want := range []int{second, first} {
		e := store.Due(EventTime, 9)
		if e == nil || int(binary.LittleEndian.Uint64(e.Key().Owner())) != want {
			t.Fatalf("got %+v, want key %d", e, want)
		}
		e.Delete()
	}
}

func TestTimersThatNeverFireLeaveNothingBehind(t *testing.T) {
	store := newStore(t, 1)
	for n := range 100_000 {
		e := store.Find(numbered(n))
		e.SetTimer(EventTime, int64(-n))
		e.Delete()
		store.Tidy()
	}
	if own, all := len(store.groups[0].timers[EventTime].heap), len(store.timers[EventTime]); max(own, all) > 2*staleAllowance {
		t.Errorf("the heaps hold %d and %d timers", own, all)
	}
}

// A rebuild goes through the whole index, so there must be few of them if that is large.
func TestResettingATimerAmongManyRecordsSeldomRebuildsTheHeap(t *testing.T) {
	const records = 20_000
	store, key := newStore(t, 1), numbered(0)
	for n := range int64(records) {
		store.Find(key.At(1, n)).Edit()
	}
	rebuilds, heap := 0, &store.groups[0].timers[EventTime].heap
	for due := range int64(records) {
		before := len(*heap)
		store.Find(key.At(2, due-1)).Delete()
		if store.Find(key.At(2, due)).SetTimer(EventTime, due); len(*heap) <= before {
			rebuilds++
		}
	}
	if rebuilds == 0 || rebuilds > 10 {
		t.Errorf("the heap was rebuilt %d times", rebuilds)
	}
}
