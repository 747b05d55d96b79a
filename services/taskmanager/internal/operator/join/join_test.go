package join_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/join"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
)

type event = operatortest.Event

const (
	null   = operatortest.Null
	format = "join: {type: %s, condition: '%s', within: {from: %dms, to: %dms}, select: 'a.serial, b.serial AS other, b.n', on-error: skip}"
)

func sameKey(a, b event) bool { return a.Key != null && a.Key == b.Key }

var conditions = []struct {
	text  string
	holds func(a, b event) bool
}{
	{"a.k = b.k", sameKey},
	{"b.k = a.k AND a.n < b.n", func(a, b event) bool { return sameKey(a, b) && a.N != null && a.N < b.N }},
	{"a.k + 1 = b.k", func(a, b event) bool { return a.Key != null && a.Key+1 == b.Key }},
	{"a.n > b.n + 15", func(a, b event) bool { return b.N != null && a.N > b.N+15 }},
	// A pair for which the condition fails is no match.
	{"a.k = b.k AND a.serial / b.n >= 0", func(a, b event) bool { return sameKey(a, b) && b.N != null && b.N != 0 && a.Serial/b.N >= 0 }},
}

func TestJoinsMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind, condition := rapid.SampledFrom([]string{"left", "inner"}).Draw(t, "type"), rapid.SampledFrom(conditions).Draw(t, "condition")
		from := rapid.Int64Range(-20, 10).Draw(t, "from")
		to, events := from+rapid.Int64Range(0, 25).Draw(t, "width"), operatortest.DrawEvents(t, 2)
		var onTime [2][]event
		var late [2][]string
		for _, e := range events {
			if e.At <= e.Horizon {
				late[e.Input] = append(late[e.Input], e.String())
			} else {
				onTime[e.Input] = append(onTime[e.Input], e)
			}
		}
		var want []string
		for _, a := range onTime[0] {
			before := len(want)
			for _, b := range onTime[1] {
				if b.At-a.At >= from && b.At-a.At <= to && condition.holds(a, b) {
					want = append(want, fmt.Sprintf("%d %d %s @%d", a.Serial, b.Serial, operatortest.Show(b.N), max(a.At, b.At)))
				}
			}
			if len(want) == before && kind == "left" {
				want = append(want, fmt.Sprintf("%d NULL NULL @%d", a.Serial, a.At+max(0, to)))
			}
		}
		rig := operatortest.New(t, operatortest.EventVertex(t, true, format, kind, condition.text, from, to), join.New)
		rig.Play(t, events)
		operatortest.WantRows(t, "pairs", rig.Output, want)
		operatortest.WantRows(t, "late left rows", rig.Late[0], late[0])
		operatortest.WantRows(t, "late right rows", rig.Late[1], late[1])
		if records, _ := rig.StateSize(); records > 0 {
			t.Fatalf("%d records are left", records)
		}
	})
}

func TestManyPairsOfOneRowComeInBoundedBatches(t *testing.T) {
	const partners = 40_000
	vertex := operatortest.EventVertex(t, true, format, "left", "a.k = b.k AND a.n <= b.n", 0, 0)
	rig, rows := operatortest.New(t, vertex, join.New), batch.New(vertex.Input)
	rig.Discard = true
	one := event{Horizon: batch.BeginningOfTime}
	for range partners {
		one.AppendTo(rows, true)
	}
	rig.Feed(0, rows)
	rows.Truncate(1)
	rig.Feed(1, rows)
	if rig.Advance(batch.EndOfTime); rig.Emitted != partners || rig.LargestBatch > 64<<10 {
		t.Errorf("%d rows came, in batches of up to %d bytes", rig.Emitted, rig.LargestBatch)
	}
}

func TestStateIsFreedAsTimePasses(t *testing.T) {
	operatortest.New(t, operatortest.EventVertex(t, true, format, "left", "a.k = b.k AND a.n < b.n", -5, 20), join.New).WantFlatState(2)
}
