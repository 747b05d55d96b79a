package scheduler

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/neap-stream/neap/internal/protocol"
)

// misfit says why the job's state would not fit on the slots that it may use, and what would help.
// It is empty if it would, or if they are too few in any case.
//
// It takes a vertex's key groups to be of one size, and knows nothing of other jobs.
// The taskmanagers hold their budgets whatever this says.
func (s *Scheduler) misfit() string {
	if len(s.stateBytes) == 0 {
		return ""
	}
	layout, ok := s.needs.place(s.slots, s.schedule.Layout)
	if !ok {
		return ""
	}
	held := map[protocol.TaskManagerID]int64{}
	for i, chain := range layout.Chains {
		for subtask, groups := range chain.KeyGroups {
			held[chain.Slots[subtask].TaskManager] += s.stateBytes[chain.Chain] * int64(groups.Len()) / int64(s.plan.Chains[i].KeyGroups)
		}
	}
	for _, slot := range layout.Slots() {
		if bytes := held[slot.TaskManager]; slot.StateBudget > 0 && bytes > slot.StateBudget {
			return fmt.Sprintf("the job's state does not fit: taskmanager %s would hold about %s, and its budget is %s; "+
				"add taskmanagers, or start them with a larger --state-budget",
				slot.TaskManager, humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(slot.StateBudget)))
		}
	}
	return ""
}
