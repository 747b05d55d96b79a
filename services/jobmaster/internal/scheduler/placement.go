package scheduler

import (
	"cmp"
	"slices"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// place lays out the deployment after previous, which has no chains if it was of another graph.
// Slots and key groups stay where they were as far as they can.
func (n needs) place(slots []protocol.Slot, previous protocol.Layout) (protocol.Layout, bool) {
	perGroup, sufficient := n.share(len(slots))
	if !sufficient {
		return protocol.Layout{}, false
	}
	free := make(map[protocol.Slot]bool, len(slots))
	for _, slot := range slots {
		free[slot] = true
	}
	// Every group reclaims its old slots before any takes new ones.
	chosen := make([][]protocol.Slot, len(n.groups))
	for i, group := range n.groups {
		chosen[i] = take(nil, perGroup[i], group.formerSlots(previous), free)
	}
	layout := protocol.Layout{Number: previous.Number + 1, Chains: make([]protocol.ChainLayout, len(n.chains))}
	for i, group := range n.groups {
		chosen[i] = take(chosen[i], perGroup[i], slots, free)
		for _, chain := range group.chains {
			layout.Chains[chain.Index] = placeChain(chain, chosen[i][:min(chain.Max, perGroup[i])], previous)
		}
	}
	return layout, true
}

// take adds free candidates to chosen until it has the wanted number.
func take(chosen []protocol.Slot, wanted int, candidates []protocol.Slot, free map[protocol.Slot]bool) []protocol.Slot {
	for _, slot := range candidates {
		if len(chosen) < wanted && free[slot] {
			chosen, free[slot] = append(chosen, slot), false
		}
	}
	return chosen
}

// formerSlots lists the slots that the group had, those with the most key groups first.
func (g sharingGroup) formerSlots(previous protocol.Layout) []protocol.Slot {
	if len(previous.Chains) == 0 {
		return nil
	}
	var former []protocol.Slot
	held := map[protocol.Slot]int{}
	for _, chain := range g.chains {
		old := previous.Chains[chain.Index]
		former = append(former, old.Slots...)
		for subtask, set := range old.KeyGroups {
			held[old.Slots[subtask]] += set.Len()
		}
	}
	slices.SortStableFunc(former, func(a, b protocol.Slot) int { return cmp.Compare(held[b], held[a]) })
	return former
}

func placeChain(chain *plan.Chain, slots []protocol.Slot, previous protocol.Layout) protocol.ChainLayout {
	placed := protocol.ChainLayout{Chain: chain.ID(), Slots: slots}
	switch {
	case !chain.Keyed():
	case len(previous.Chains) == 0:
		placed.KeyGroups = keygroup.Spread(chain.KeyGroups, len(slots))
	default:
		old := previous.Chains[chain.Index]
		bySlot := make(map[protocol.Slot]keygroup.Set, len(old.Slots))
		for subtask, set := range old.KeyGroups {
			bySlot[old.Slots[subtask]] = set
		}
		held := make([]keygroup.Set, len(slots))
		for subtask, slot := range slots {
			held[subtask] = bySlot[slot]
		}
		placed.KeyGroups = keygroup.Rebalance(chain.KeyGroups, held)
	}
	return placed
}

// assignSplits deals each source's splits to its subtasks in turn.
func assignSplits(p *plan.Plan, layout protocol.Layout, splits map[string][]string) protocol.SplitTable {
	table := protocol.SplitTable{}
	for _, chain := range p.Chains {
		if chain.Head.Source == nil {
			continue
		}
		owners := map[string]int{}
		for i, split := range splits[chain.ID()] {
			owners[split] = i % len(layout.Chains[chain.Index].Slots)
		}
		table[chain.ID()] = owners
	}
	return table
}
