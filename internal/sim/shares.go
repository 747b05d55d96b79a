package sim

import (
	"fmt"
	"slices"
)

// checkShares holds for minimums first and then equal shares, in whatever order the jobs queue.
func (w *world) checkShares(shares []share) error {
	present, minimums := make([]int, len(shares)), make([]int, len(shares))
	for i, s := range shares {
		present[i], minimums[i] = s.slots, min(s.Min, s.slots)
	}
	for i, s := range shares {
		switch {
		case s.slots < s.Min && !w.fits(shares, with(minimums, i, s.Min)): // It waits, or runs on as it did before its minimum was raised.
		case s.slots < s.Min || s.slots > s.Max:
			return fmt.Errorf("job %s has %d slots, but asks for %d to %d", s.id, s.slots, s.Min, s.Max)
		case s.slots < s.Max && w.fitsAtCostOfTheRich(shares, with(present, i, s.slots+1), s.slots+1):
			return fmt.Errorf("job %s has %d slots, which is less than its share", s.id, s.slots)
		}
	}
	return nil
}

func with(counts []int, index, count int) []int {
	counts = slices.Clone(counts)
	counts[index] = count
	return counts
}

// fitsAtCostOfTheRich allows one slot to be taken from a job that has more than rich, and more than its minimum.
func (w *world) fitsAtCostOfTheRich(shares []share, counts []int, rich int) bool {
	for i, s := range shares {
		if s.slots > max(s.Min, rich) && w.fits(shares, with(counts, i, s.slots-1)) {
			return true
		}
	}
	return w.fits(shares, counts)
}

// fits reports whether every job could have its count of slots at once. By Hall's theorem
// that is so unless some set of them wants more than the slots that any of them can use.
func (w *world) fits(shares []share, counts []int) bool {
	for set := range 1 << len(shares) {
		var members []share
		spare := 0
		for i, s := range shares {
			if set&(1<<i) != 0 {
				members, spare = append(members, s), spare-counts[i]
			}
		}
		for _, p := range w.processes {
			if p.runtime != nil && slices.ContainsFunc(members, func(s share) bool { return p.runtime.has(s.functions) }) {
				spare += p.runtime.slots
			}
		}
		if spare < 0 {
			return false
		}
	}
	return true
}
