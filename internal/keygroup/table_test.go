package keygroup

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestSpread(t *testing.T) {
	for count, want := range map[int]Table{
		128: {{{0, 42}}, {{43, 85}}, {{86, 127}}},
		10:  {{{0, 3}}, {{4, 6}}, {{7, 9}}},
	} {
		if diff := cmp.Diff(want, Spread(count, 3)); diff != "" {
			t.Error(diff)
		}
	}
}

// moved counts the groups whose owner did not hold them before.
func moved(held []Set, table Table) (count int) {
	for subtask, set := range table {
		had := held[subtask].Groups()
		count += len(slices.DeleteFunc(set.Groups(), func(group int) bool { return slices.Contains(had, group) }))
	}
	return count
}

func TestGrowingFromFourToFiveMovesAFifth(t *testing.T) {
	held := append(Spread(128, 4), nil)
	if got := moved(held, Rebalance(128, held)); got != 25 {
		t.Errorf("%d of 128 groups move, want 25", got)
	}
}

func TestRebalanceIsEvenAndMovesTheFewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 200).Draw(t, "groups")
		subtasks := rapid.IntRange(1, min(count, 12))
		table := Spread(count, subtasks.Draw(t, "first"))
		for range 5 {
			// Any of the old slots may go, and new ones come, in any order.
			size := subtasks.Draw(t, "next")
			held := rapid.Permutation(append(table, make(Table, size)...)).Draw(t, "held")[:size]
			table = Rebalance(count, held)
			if _, err := table.Owners(count); err != nil {
				t.Fatal(err)
			}
			share, canStay, overShare := count/size, 0, 0
			for subtask, set := range table {
				if set.Len() != share && set.Len() != share+1 {
					t.Fatalf("subtask %d of %d has %d groups", subtask, size, set.Len())
				}
				if canStay += min(held[subtask].Len(), share); held[subtask].Len() > share {
					overShare++
				}
			}
			if got, fewest := moved(held, table), count-canStay-min(overShare, count%size); got != fewest {
				t.Fatalf("%d groups move, and %d would do", got, fewest)
			}
		}
	})
}

func TestOwnersRefusesABrokenTable(t *testing.T) {
	for want, table := range map[string]Table{
		"group 2 has no owner":                      {{{0, 1}}, {{3, 3}}},
		"group 1 is out of range or has two owners": {{{0, 1}}, {{1, 3}}},
		"group 4 is out of range":                   {{{0, 4}}},
		"group -1 is out of range":                  {{{-1, 3}}},
	} {
		if _, err := table.Owners(4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", table, err, want)
		}
	}
}
