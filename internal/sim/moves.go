package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// step is how far a move has come.
type step string

const (
	warming  step = "while warming"
	cutting  step = "while cutting"
	cutReady step = "before promotion"
)

// move is what is known of a job's latest live rescale.
type move struct {
	from, to protocol.Layout
	// followed is the newest checkpoint named to the standbys. It is nil once a jobmaster has left the move out of a directive.
	followed *protocol.Manifest
	// promotions counts the standbys that have had theirs.
	promotions int
}

// step is empty unless a move is under way.
func (j *job) step() step {
	m := j.move
	if m == nil {
		return ""
	}
	cut := j.cuts[m.to.Number]
	switch moving := j.schedule.Move != nil; {
	case moving && cut == 0:
		return warming
	case moving && j.latest() < cut:
		return cutting
	case (moving || j.schedule.State == store.Executing && j.runs(m.to.Number)) && m.promotions < len(m.to.TaskManagers()):
		return cutReady
	}
	return ""
}

// parts lists what a process is to a move: giver, receiver or jobmaster.
func (j *job) parts(p *process) (parts []string) {
	if string(j.assignment.JobMaster) == p.name {
		return []string{"jobmaster"}
	}
	for group := range groupCount {
		switch from, to := ownerOf(j.move.from, group), ownerOf(j.move.to, group); {
		case from == to:
		case string(from) == p.name:
			parts = append(parts, "giver")
		case string(to) == p.name:
			parts = append(parts, "receiver")
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// waylay may aim a fault at the step that a move has just reached. Left to chance, few would fall in the short ones.
func (w *world) waylay(j *job, within time.Duration) {
	if !w.chance(w.weather.waylay) || (j.step() == warming && w.chance(0.6)) { // Enough must get as far as the cut.
		return
	}
	w.after(w.between(0, within), func() {
		victims := slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return len(j.parts(p)) == 0 })
		if len(victims) > 0 {
			join := func(*process) { w.start(taskManagerRole) }
			pick(w, (*process).crash, (*process).crash, (*process).crash, (*process).freeze, (*process).shutDown, join)(pick(w, victims...))
		}
	})
}

func (l *ledger) crashed(p *process) {
	for _, j := range l.oldestFirst {
		if step := j.step(); step != "" {
			for _, part := range j.parts(p) {
				l.w.reach(fmt.Sprintf("%s dies %s", part, step))
			}
		}
	}
}

func (l *ledger) joined() {
	if slices.ContainsFunc(l.oldestFirst, func(j *job) bool { return j.step() != "" }) {
		l.w.reach("taskmanager joins during a move")
	}
}

// moved follows each stored schedule.
func (l *ledger) moved(j *job, before store.Schedule) {
	now := j.schedule
	if before.Move != nil && before.Move.Layout.Number != now.Layout.Number && before.Layout.Number == now.Layout.Number && now.State == store.Executing {
		l.w.reach("move abandoned")
	}
	if now.Move != nil && (j.move == nil || j.move.to.Number != now.Move.Layout.Number) {
		j.move = &move{from: now.Layout, to: now.Move.Layout}
		l.w.waylay(j, 500*time.Millisecond)
	}
	l.checkCut(j)
}

// directed learns from the newest directives which checkpoint the standbys may be reading.
func (l *ledger) directed(to protocol.Subject, directive protocol.Directive) {
	j := l.jobs[directive.Run.Job]
	if j.move == nil || !j.directed.Before(directive.Stamp) {
		return
	}
	j.directed = directive.Stamp
	addressed := func(id protocol.TaskManagerID) bool { return protocol.ToTaskManager(id) == to }
	switch m := directive.Move; {
	case m != nil && m.Follow != nil && m.Number == j.move.to.Number:
		j.move.followed = m.Follow
	case m == nil && j.move.followed != nil && slices.ContainsFunc(participants(j.move.from, j.move.to), addressed):
		j.move.followed = nil
	}
}

func participants(from, to protocol.Layout) []protocol.TaskManagerID {
	return protocol.Layout{Chains: slices.Concat(from.Chains, to.Chains)}.TaskManagers()
}

// cutBegun follows each source that ends behind a cut.
func (l *ledger) cutBegun(j *job, from protocol.DeploymentID, barrier protocol.Barrier) {
	if j.cuts[barrier.Cut] != 0 {
		return
	}
	j.cuts[barrier.Cut], j.cutInto[from] = barrier.Checkpoint, barrier.Cut
	l.checkCut(j)
	l.w.waylay(j, 5*time.Millisecond)
}

// checkCut demands that no jobmaster, present or future, could take tasks that have ended for running ones.
func (l *ledger) checkCut(j *job) {
	s := j.schedule
	next := j.cutInto[s.Layout.Number]
	cutStored := s.Move != nil && s.Move.Layout.Number == next && s.Move.CutFrom > 0
	if next != 0 && s.Status == protocol.StatusRunning && !cutStored {
		l.w.violate(SoundMove, "job %s is stored as %s in deployment %d, whose cut has been sent", j.id, s.State, s.Layout.Number)
	}
}

// promoted comes before a standby touches any output.
func (l *ledger) promoted(j *job, number protocol.DeploymentID, from protocol.CheckpointID) {
	if cut := j.cuts[number]; from != cut || j.latest() < cut {
		l.w.violate(OneGroupOwner, "deployment %d of job %s is promoted from checkpoint %d, but its cut is %d and the newest stored is %d",
			number, j.id, from, cut, j.latest())
	}
	if m := j.move; m.to.Number == number {
		if m.promotions++; m.promotions == len(m.to.TaskManagers()) {
			l.w.reach("move completed" + mark(l.w.faultless, "without faults"))
		}
	}
}

// read follows each record that a source reads.
func (l *ledger) read(j *job, split, number int) {
	if number < j.read[split] && l.w.faultless {
		l.w.violate(Seamless, "job %s reads record %d of split %d again", j.id, number, split)
	}
	j.read[split] = number + 1
}

// checkFailures allows a run without faults only those of a graph that cannot start.
func (l *ledger) checkFailures(id protocol.JobID, history store.History) {
	for _, exception := range history.Exceptions {
		if l.w.faultless && exception.Message != cannotStartMessage {
			l.w.violate(Seamless, "job %s records the failure %q", id, exception.Message)
		}
	}
}
