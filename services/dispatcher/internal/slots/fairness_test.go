package slots

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/protocol"
)

// division gives each slot's owner, as an index of the jobs, or -1.
type division []int

// model judges divisions by trying them all.
type model struct {
	jobs      []*remoteJob
	slots     []protocol.Slot
	functions map[protocol.TaskManagerID][]string
}

func (m *model) divisions() []division {
	all := []division{nil}
	for _, slot := range m.slots {
		var longer []division
		for _, d := range all {
			for owner := -1; owner < len(m.jobs); owner++ {
				if owner < 0 || protocol.HasFunctions(m.functions[slot.TaskManager], m.jobs[owner].functions) {
					longer = append(longer, append(slices.Clone(d), owner))
				}
			}
		}
		all = longer
	}
	return all
}

// merit is the greater the more of the oldest jobs have their minimum, and then the larger the
// smallest shares are. It is nil if a job has slots and is out of its bounds.
func (m *model) merit(d division) []int {
	shares := make([]int, len(m.jobs))
	for _, owner := range d {
		if owner >= 0 {
			shares[owner]++
		}
	}
	var running []int
	for i, j := range m.jobs {
		if shares[i] > j.max || (shares[i] > 0 && shares[i] < j.min) {
			return nil
		}
		running = append(running, min(1, shares[i]))
	}
	slices.Sort(shares)
	return append(running, shares...)
}

func (m *model) inUse() division {
	d := make(division, len(m.slots))
	for i, slot := range m.slots {
		d[i] = slices.IndexFunc(m.jobs, func(j *remoteJob) bool { return slices.Contains(j.used, slot) })
	}
	return d
}

func (d division) movesFrom(before division) (moves int) {
	for i, owner := range d {
		if owner >= 0 && owner != before[i] {
			moves++
		}
	}
	return moves
}

// check demands that the division in use is among the fairest, and returns the fewest moves to any of those.
func (m *model) check(t *rapid.T, before division) (fewestMoves int) {
	var best []int
	all, got := m.divisions(), m.inUse()
	for _, d := range all {
		switch merit := m.merit(d); slices.Compare(merit, best) {
		case 1:
			best, fewestMoves = merit, d.movesFrom(before)
		case 0:
			fewestMoves = min(fewestMoves, d.movesFrom(before))
		}
	}
	if !slices.ContainsFunc(all, func(d division) bool { return slices.Equal(d, got) }) {
		t.Fatalf("in %v, a job is on a taskmanager that lacks its functions", got)
	}
	if !slices.Equal(m.merit(got), best) {
		t.Fatalf("the division %v has the merit %v, and another has %v", got, m.merit(got), best)
	}
	return fewestMoves
}

// settle lets every job hear, deploy and speak until no grant changes.
func (w *world) settle(t *rapid.T) {
	for range 4 * len(w.jobs) {
		for _, j := range w.jobs {
			j.seen = len(j.grants)
			j.deploy()
			j.speak()
			w.deliver(j, len(j.inFlight)-1)
			w.checkOwners(t)
		}
	}
	w.manager.stale = true
	if w.step(Tick{}); slices.ContainsFunc(w.jobs, func(j *remoteJob) bool { return j.seen < len(j.grants) }) {
		t.Fatal("the grants do not come to rest")
	}
}

func TestJobsWithFunctionsSettleOnTheFairestDivisionInTheFewestMoves(t *testing.T) {
	functions := rapid.SampledFrom([][]string{nil, {"F"}, {"G"}, {"H"}, {"F", "G"}, {"G", "H"}})
	rapid.Check(t, func(t *rapid.T) {
		w := &world{manager: New(start, timeout, nil)}
		m := &model{functions: map[protocol.TaskManagerID][]string{}}
		change := func() {
			switch action := rapid.IntRange(0, 2).Draw(t, "change"); {
			case action == 0 && len(m.slots) < 6:
				event := announced(protocol.TaskManagerID(fmt.Sprint("tm", len(m.slots))), 1, rapid.IntRange(1, 2).Draw(t, "slots"))
				event.Functions = functions.Draw(t, "has")
				m.functions[event.TaskManager] = event.Functions
				m.slots = append(m.slots, (&worker{Announcement: event.Announcement}).offer()...)
				w.step(event)
			case len(w.jobs) == 0 || (action == 1 && len(w.jobs) < 4):
				least := rapid.IntRange(1, 3).Draw(t, "min")
				j := &remoteJob{id: protocol.JobID(fmt.Sprint(len(w.jobs))), min: least, max: rapid.IntRange(least, 5).Draw(t, "max")}
				j.functions, j.waitsForMinimum, w.jobs = functions.Draw(t, "needs"), true, append(w.jobs, j)
				m.jobs = w.jobs
				w.step(JobAdded{j.id})
			default:
				rapid.SampledFrom(w.jobs).Draw(t, "upgraded").functions = functions.Draw(t, "needs")
			}
		}
		// Changes come among slow and lost messages, and then one comes alone.
		for range 14 {
			change()
			for _, j := range w.jobs {
				w.stumble(t, j)
			}
		}
		w.settle(t)
		before := m.inUse()
		m.check(t, before)
		change()
		w.settle(t)
		before = append(before, -1, -1)
		if fewest, got := m.check(t, before), m.inUse(); got.movesFrom(before) != fewest {
			t.Fatalf("from %v the jobs moved to %v, where %d moves would do", before, got, fewest)
		}
	})
}

// stumble takes a job one step further, or none.
func (w *world) stumble(t *rapid.T, j *remoteJob) {
	switch rapid.IntRange(0, 3).Draw(t, "action") {
	case 1:
		j.seen = rapid.IntRange(j.seen, len(j.grants)).Draw(t, "seen")
	case 2:
		j.deploy()
	case 3:
		j.speak()
		w.deliver(j, rapid.IntRange(0, len(j.inFlight)-1).Draw(t, "demand"))
	}
	w.checkOwners(t)
}
