package keygroup

import (
	"cmp"
	"fmt"
	"slices"
)

// Range is a run of key groups: the first and the last, both included.
type Range [2]int

// Set is a list of ascending, disjoint ranges.
type Set []Range

// Len returns the number of key groups in the set.
func (s Set) Len() int {
	count := 0
	for _, r := range s {
		count += r[1] - r[0] + 1
	}
	return count
}

// Groups lists the set's key groups in ascending order.
func (s Set) Groups() []int {
	groups := make([]int, 0, s.Len())
	for _, r := range s {
		for group := r[0]; group <= r[1]; group++ {
			groups = append(groups, group)
		}
	}
	return groups
}

func setOf(groups []int) Set {
	slices.Sort(groups)
	set := Set{}
	for _, group := range groups {
		if last := len(set) - 1; last >= 0 && set[last][1] == group-1 {
			set[last][1] = group
		} else {
			set = append(set, Range{group, group})
		}
	}
	return set
}

// Table gives each subtask its key groups. Every group has exactly one owner.
type Table []Set

// Spread returns a first table: even, contiguous ranges.
func Spread(count, subtasks int) Table {
	table := make(Table, subtasks)
	for i := range table {
		table[i] = Set{{(i*count + subtasks - 1) / subtasks, ((i+1)*count - 1) / subtasks}}
	}
	return table
}

// Rebalance returns an even table that moves the fewest groups. held has an
// entry for each new subtask: the groups that its slot holds already.
func Rebalance(count int, held []Set) Table {
	// Sizes differ by at most one, and the larger shares go to those who hold most.
	byHolding := make([]int, len(held))
	for i := range byHolding {
		byHolding[i] = i
	}
	slices.SortStableFunc(byHolding, func(a, b int) int { return cmp.Compare(held[b].Len(), held[a].Len()) })
	shares := make([]int, len(held))
	for rank, subtask := range byHolding {
		shares[subtask] = count / len(held)
		if rank < count%len(held) {
			shares[subtask]++
		}
	}

	owned := make([][]int, len(held))
	kept := make([]bool, count)
	for subtask, set := range held {
		groups := set.Groups()
		owned[subtask] = groups[:min(len(groups), shares[subtask])]
		for _, group := range owned[subtask] {
			kept[group] = true
		}
	}
	table := make(Table, len(held))
	next := 0
	for subtask := range table {
		for ; len(owned[subtask]) < shares[subtask]; next++ {
			if !kept[next] {
				owned[subtask] = append(owned[subtask], next)
			}
		}
		table[subtask] = setOf(owned[subtask])
	}
	return table
}

// Owners returns the owning subtask of each of count groups, or an error if the
// table does not give each exactly one.
func (t Table) Owners(count int) ([]int32, error) {
	owners := slices.Repeat([]int32{-1}, count)
	for subtask, set := range t {
		for _, r := range set {
			for group := r[0]; group <= r[1]; group++ {
				if group < 0 || group >= count || owners[group] >= 0 {
					return nil, fmt.Errorf("key group %d is out of range or has two owners", group)
				}
				owners[group] = int32(subtask)
			}
		}
	}
	if group := slices.Index(owners, -1); group >= 0 {
		return nil, fmt.Errorf("key group %d has no owner", group)
	}
	return owners, nil
}
