package scheduler

import (
	"cmp"
	"slices"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// needs is a job's slot-sharing groups, those with the least room to grow first.
type needs struct {
	chains []*plan.Chain
	groups []sharingGroup
	// most is how many slots the job asks for.
	most int
}

// sharingGroup is chains that share slots: slot i holds subtask i of each that has one.
type sharingGroup struct {
	name     string
	chains   []*plan.Chain
	min, max int
}

func needsOf(chains []*plan.Chain) needs {
	n := needs{chains: chains}
	for _, chain := range chains {
		i := slices.IndexFunc(n.groups, func(g sharingGroup) bool { return g.name == chain.SlotSharingGroup })
		if i < 0 {
			i, n.groups = len(n.groups), append(n.groups, sharingGroup{name: chain.SlotSharingGroup})
		}
		g := &n.groups[i]
		g.chains, g.min, g.max = append(g.chains, chain), max(g.min, chain.Min), max(g.max, chain.Max)
	}
	// Ties keep the plan's order.
	slices.SortStableFunc(n.groups, func(a, b sharingGroup) int { return cmp.Compare(a.max-a.min, b.max-b.min) })
	n.most = n.mostSlots()
	return n
}

// withBounds returns copies of the chains, with other bounds.
func withBounds(chains []*plan.Chain, bounds []protocol.Bounds) []*plan.Chain {
	bounded := make([]*plan.Chain, len(chains))
	for i, chain := range chains {
		bounded[i] = new(*chain)
		bounded[i].Min, bounded[i].Max = bounds[i].Min, bounds[i].Max
	}
	return bounded
}

func (n needs) sufficient() (slots int) {
	for _, group := range n.groups {
		slots += group.min
	}
	return slots
}

func (n needs) desired() (slots int) {
	for _, group := range n.groups {
		slots += group.max
	}
	return slots
}

// share gives each group its minimum, and splits the rest evenly among those that can use it.
func (n needs) share(slots int) (perGroup []int, sufficient bool) {
	spare := slots - n.sufficient()
	if spare < 0 {
		return nil, false
	}
	for i, group := range n.groups {
		extra := min(group.max-group.min, spare/(len(n.groups)-i))
		perGroup = append(perGroup, group.min+extra)
		spare -= extra
	}
	return perGroup, true
}

// parallelism returns what each chain would run at on a number of slots.
func (n needs) parallelism(slots int) (perChain []int, sufficient bool) {
	perGroup, sufficient := n.share(slots)
	if !sufficient {
		return nil, false
	}
	perChain = make([]int, len(n.chains))
	for i, group := range n.groups {
		for _, chain := range group.chains {
			perChain[chain.Index] = min(chain.Max, perGroup[i])
		}
	}
	return perChain, true
}

func parallelismOf(layout protocol.Layout) []int {
	perChain := make([]int, len(layout.Chains))
	for i, chain := range layout.Chains {
		perChain[i] = len(chain.Slots)
	}
	return perChain
}
