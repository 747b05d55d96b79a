package scheduler

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

func needing(chains ...*plan.Chain) needs { return needsOf(planOf(chains...).Chains) }

func TestParallelismFromSlots(t *testing.T) {
	twoGroups := needing(bounded("a", 1, 4), bounded("a", 1, 2), bounded("b", 1, 3))
	if sufficient, desired := twoGroups.sufficient(), twoGroups.desired(); sufficient != 2 || desired != 7 {
		t.Errorf("{4, 2} {3} needs %d to %d slots, want 2 to 7", sufficient, desired)
	}
	fixed := needing(bounded("a", 4, 4), bounded("b", 10, 10))
	for _, c := range []struct {
		name  string
		needs needs
		slots int
		want  []int
	}{
		{"fewer slots than groups", twoGroups, 1, nil},
		{"one slot per group", twoGroups, 2, []int{1, 1, 1}},
		{"the odd slot goes to the roomier group", twoGroups, 5, []int{3, 2, 2}},
		{"even shares", twoGroups, 6, []int{3, 2, 3}},
		{"plenty", twoGroups, 50, []int{4, 2, 3}},
		{"a full group leaves the rest", needing(bounded("a", 1, 4), bounded("a", 1, 1), bounded("b", 1, 2)), 6, []int{4, 1, 2}},
		{"lower bounds come first", needing(bounded("a", 1, 8), bounded("b", 10, 10)), 13, []int{3, 10}},
		{"below the lower bounds", fixed, 3, nil},
		{"above the upper bounds", fixed, 26, []int{4, 10}},
		{"exactly the lower bounds", needing(bounded("a", 4, 10), bounded("b", 4, 10)), 8, []int{4, 4}},
	} {
		got, sufficient := c.needs.parallelism(c.slots)
		if !slices.Equal(got, c.want) || sufficient != (c.want != nil) {
			t.Errorf("%s: got %v (%t), want %v", c.name, got, sufficient, c.want)
		}
	}
}

func TestGrowingKeepsTheOldSlots(t *testing.T) {
	n := needing(bounded("", 1, 7))
	before, _ := n.place(slotsFrom(50, 52), protocol.Layout{})
	after, _ := n.place(slotsFrom(0, 99), before)
	if diff := cmp.Diff(slices.Concat(slotsFrom(0, 3), slotsFrom(50, 52)), after.Slots()); diff != "" {
		t.Error(diff)
	}
}

func TestShrinkingKeepsTheSlotWithTheMostState(t *testing.T) {
	chain := bounded("", 1, 1)
	chain.KeyGroups = 8
	before := protocol.Layout{Number: 1, Chains: []protocol.ChainLayout{{
		Slots: slotsFrom(0, 4), KeyGroups: keygroup.Table{{{0, 0}}, {{1, 1}}, {{2, 5}}, {{6, 6}}, {{7, 7}}},
	}}}
	after, _ := needing(chain).place(slotsFrom(0, 4), before)
	if diff := cmp.Diff(slotsFrom(2, 2), after.Slots()); diff != "" {
		t.Error(diff)
	}
}

func TestEveryLayoutIsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chains := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *plan.Chain {
			least := rapid.IntRange(1, 3).Draw(t, "min")
			return bounded(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "group"), least, rapid.IntRange(least, 8).Draw(t, "max"))
		}), 1, 4).Draw(t, "chains")
		n := needing(chains...)
		var layout protocol.Layout
		for range 4 {
			offered := rapid.SliceOfNDistinct(rapid.SampledFrom(slotsFrom(0, 29)), n.sufficient(), 20, rapid.ID).Draw(t, "slots")
			layout, _ = n.place(offered, layout)
			if got, want := len(layout.Slots()), min(len(offered), n.desired()); got != want {
				t.Fatalf("%d slots are used, want %d", got, want)
			}
			groupIn := map[protocol.Slot]string{}
			for i, placed := range layout.Chains {
				if _, err := placed.KeyGroups.Owners(128); err != nil || len(placed.Slots) < chains[i].Min || len(placed.Slots) > chains[i].Max {
					t.Fatalf("chain %d is placed as %v: %v", i, placed, err)
				}
				for _, slot := range placed.Slots {
					if group, taken := groupIn[slot]; !slices.Contains(offered, slot) || (taken && group != chains[i].SlotSharingGroup) {
						t.Fatalf("chain %d may not use %v", i, slot)
					}
					groupIn[slot] = chains[i].SlotSharingGroup
				}
			}
		}
	})
}

func TestSplitsAreDealtOncePerDeployment(t *testing.T) {
	source := bounded("", 1, 8)
	source.Head.Keyed, source.Head.Source = false, &plan.Source{}
	r := running(t, planOf(source, bounded("", 1, 8)), 2)
	r.play(SplitsDiscovered{map[string][]string{"v0": {"a", "b", "c"}}}, SplitsDiscovered{map[string][]string{"v0": {"z"}}})
	if diff := cmp.Diff(protocol.SplitTable{"v0": {"a": 0, "b": 1, "c": 0}}, r.Splits()); diff != "" {
		t.Error(diff)
	}
	if r.play(TaskFailed{boom}, TasksStopped{}); r.Splits() != nil {
		t.Errorf("the next deployment starts with splits %v", r.Splits())
	}
}
