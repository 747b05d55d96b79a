package process_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
)

// A command is a row that tells the scripted function what to do. Timers do what their time spells.
type command struct {
	Serial, K int64
	Ts        time.Time
	N         int64
}

type report struct {
	K    int64
	Text string
}

// effects is what a call can do, to the SDK or to the model.
type effects interface {
	setValue(n int64)
	clearValue()
	appendList(word string)
	dropList(n int)
	clearList()
	setPair(key, value int64)
	deletePair(key int64)
	deleteOddPairs()
	clearPairs()
	timer(clock sdk.Clock, at int64, set bool)
	// report emits all the key's state.
	report(what string)
}

var errScripted = errors.New("scripted")

// play takes several steps from the digits of n, and fails after them for one n in seven.
func play(e effects, what string, n, eventTime, now int64) error {
	for rest := n; rest > 0; rest /= 16 * 8 {
		switch arg := rest / 16 % 8; rest % 16 {
		case 0:
			e.setValue(arg)
		case 1:
			e.clearValue()
		case 2, 3:
			e.appendList(strings.Repeat("w", int(arg*arg)))
		case 4:
			e.dropList(int(arg) - 1)
		case 5:
			[]func(){e.clearList, e.clearPairs, e.deleteOddPairs}[arg%3]()
		case 6, 7, 8:
			e.setPair(arg-3, n)
		case 9:
			e.deletePair(arg - 3)
		case 10, 11, 12:
			e.timer(sdk.EventTime, eventTime+1+arg, rest%16 != 12)
		default:
			e.timer(sdk.ProcessingTime, now+1+arg, rest%16 != 15)
		}
	}
	if e.report(what); n%7 == 3 {
		return errScripted
	}
	return nil
}

// playTimer does nothing more once the input has ended, since what bounds that has tests of its own.
func playTimer(e effects, clock sdk.Clock, at, eventTime, now int64, ended bool) error {
	n := (at*at*7919 + int64(clock)) % (128 * 128)
	if ended {
		n = 0
	}
	return play(e, fmt.Sprint("timer ", clock, " ", at, " @", eventTime), n, eventTime, now)
}

type scripted struct {
	c     *sdk.Context[report]
	key   *sdk.Key[int64]
	value *sdk.Value[int64]
	list  *sdk.List[string]
	pairs *sdk.Map[int64, int64]
}

var script = sdk.NewProcess("script", func(s *sdk.Setup) (sdk.Process[command, report], error) {
	f := &scripted{
		key: sdk.NewKey[int64](s), value: sdk.NewValue[int64](s, "a"), list: sdk.NewList[string](s, "ab"), pairs: sdk.NewMap[int64, int64](s, "abc"),
	}
	return sdk.Process[command, report]{
		OnRow: func(c *sdk.Context[report], row command) error {
			f.c = c
			return play(f, fmt.Sprint("row ", row.Serial, " ", c.Late()), row.N, c.Time().UnixMilli(), c.Now().UnixMilli())
		},
		OnTimer: func(c *sdk.Context[report], timer sdk.Timer) error {
			f.c = c
			return playTimer(f, timer.Clock, timer.At.UnixMilli(), c.Time().UnixMilli(), c.Now().UnixMilli(), c.Ended())
		},
	}, nil
})

func (f *scripted) setValue(n int64)         { f.value.Set(n) }
func (f *scripted) clearValue()              { f.value.Clear() }
func (f *scripted) appendList(word string)   { f.list.Append(word) }
func (f *scripted) dropList(n int)           { f.list.DropFirst(n) }
func (f *scripted) clearList()               { f.list.Clear() }
func (f *scripted) setPair(key, value int64) { f.pairs.Set(key, value) }
func (f *scripted) deletePair(key int64)     { f.pairs.Delete(key) }
func (f *scripted) clearPairs()              { f.pairs.Clear() }

func (f *scripted) deleteOddPairs() {
	for key := range f.pairs.All() {
		f.pairs.Delete(key | 1) // This key, or one that is yet to come.
	}
}

func (f *scripted) timer(clock sdk.Clock, at int64, set bool) {
	if set {
		f.c.SetTimer(clock, time.UnixMilli(at))
	} else {
		f.c.CancelTimer(clock, time.UnixMilli(at))
	}
}

func (f *scripted) report(what string) {
	value, found := f.value.Get()
	var pairs []int64
	for key, value := range f.pairs.All() {
		pairs = append(pairs, key, value)
	}
	three, hasThree := f.pairs.Get(3)
	f.c.Emit(report{K: f.key.Get(), Text: fmt.Sprintln(what, value, found, f.list.Len(), slices.Collect(f.list.All()), f.pairs.Len(), pairs, three, hasThree)})
}
