package sim

import (
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// groupBytes is what each key group is said to hold.
	groupBytes = 1 << 20
	// tightBudget makes a job's state need two taskmanagers.
	tightBudget = 3 * groupBytes
)

// drawBudget gives none in the calm, when the user heeds the advice of a job whose state does not fit.
func (w *world) drawBudget() int64 {
	if !w.usesBudgets || w.calmed() {
		return 0
	}
	return pick[int64](w, 0, tightBudget, tightBudget)
}

func (w *world) replaceTightTaskManagers() {
	for _, p := range w.processes {
		if p.runtime != nil && w.budgets[p.runtime.id] > 0 {
			p.shutDown()
		}
	}
}

// weigh follows each stored schedule. A layout is chosen up to two writes before it lands,
// so only after that many is it sure to have been chosen knowing the size of the state.
func (l *ledger) weigh(j *job) {
	if j.completed >= 2 {
		j.savesSinceWeighed++
	}
	if strings.HasPrefix(j.schedule.Waiting, "the job's state does not fit") {
		l.w.reach("state does not fit")
	}
}

func (l *ledger) checkBudgets(j *job, layout protocol.Layout) {
	// A graph that drops the state has none to find room for.
	if j.savesSinceWeighed < 2 || (j.schedule.Revision != nil && len(j.schedule.Revision.DropState) > 0) {
		return
	}
	held := map[protocol.TaskManagerID]int64{}
	for group := range groupCount {
		owner := ownerOf(layout, group)
		if held[owner] += groupBytes; l.w.budgets[owner] > 0 && held[owner] > l.w.budgets[owner] {
			l.w.violate(RightPlaces, "deployment %d of job %s puts more state on %s than its budget", layout.Number, j.id, owner)
		}
	}
}
