package slots

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// offer lists the slots that a taskmanager has to give.
func (w *worker) offer() []protocol.Slot {
	if w.Draining {
		return nil
	}
	slots := make([]protocol.Slot, max(0, w.Slots))
	for i := range slots {
		slots[i] = protocol.Slot{TaskManager: w.TaskManager, Index: i, Address: w.Address, Key: w.Key, StateBudget: w.StateBudget}
	}
	return slots
}

// holdings lists, with repeats, every slot that the job has or may be using. Those dearest to it come first.
func (j *job) holdings() []protocol.Slot {
	var used []protocol.Slot
	if j.demand != nil {
		used = j.demand.Used
	}
	return slices.Concat(used, j.granted, j.leaving)
}

// leaves reports whether the job was told to move off a slot that it holds.
func (j *job) leaves(slot protocol.Slot) bool {
	_, granted := slices.BinarySearchFunc(j.granted, slot, protocol.Slot.Compare)
	return j.granted != nil && !granted
}

// allocate moves every job toward its share, as far as free slots allow.
func (m *Manager) allocate(now time.Time) {
	var offering []*worker
	var offered []protocol.Slot
	for _, id := range slices.Sorted(maps.Keys(m.workers)) {
		if offer := m.workers[id].offer(); len(offer) > 0 {
			offering, offered = append(offering, m.workers[id]), append(offered, offer...)
		}
	}
	slices.SortFunc(offered, protocol.Slot.Compare)
	jobs := slices.DeleteFunc(slices.Clone(m.queue), func(j *job) bool { return j.demand == nil })
	f := fleetOf(offering)
	t := topologyOf(f, jobs)
	held, free := divide(jobs, offered)
	for _, slot := range free {
		p := t.poolOf[slot.TaskManager]
		p.free = append(p.free, slot)
	}

	claims, holdings := make([]claim, len(jobs)), make([][]holding, len(jobs))
	for i, j := range jobs {
		claims[i], holdings[i] = j.claim(t, held[i])
	}
	for i, portions := range spread(t, claims, shares(supplyOf(t), claims), holdings) {
		j := jobs[i]
		grant, leaving := j.moveToward(t, portions, held[i])
		coverage, upgrade := f.coverage(j.demand.Functions, len(claims[i].kind.pools) > 0), m.answerUpgrade(now, f, j.demand.UpgradeFunctions)
		coverage.Spare = claims[i].spare
		if j.granted == nil || !slices.Equal(grant, j.granted) || !coverage.Equal(j.coverage) || !upgrade.Equal(j.upgrade) {
			j.granted, j.leaving, j.coverage, j.upgrade = grant, leaving, coverage, upgrade
			m.emit(Grant{Job: j.id, Slots: grant, Coverage: coverage, Upgrade: upgrade})
		}
	}
}

// claim counts only the held slots that have the job's functions, which an upgrade may have changed.
func (j *job) claim(t topology, held []protocol.Slot) (claim, []holding) {
	c := claim{kind: t.kindOf[j.needs.key], min: j.demand.Min, max: j.demand.Max}
	if used := len(j.demand.Used); used < c.min {
		c.runsOn = used
	}
	usable := make([]holding, 0, len(held))
	for _, slot := range held {
		if p := t.poolOf[slot.TaskManager]; p.serves(c.kind) {
			usable = append(usable, holding{pool: p, leaving: j.leaves(slot)})
		}
	}
	c.held = len(usable)
	return c, usable
}

// moveToward fills the job's portions, from what it holds and then from the free slots.
func (j *job) moveToward(t topology, portions []portion, held []protocol.Slot) (grant, leaving []protocol.Slot) {
	share, lacks := 0, map[*pool]int{}
	for _, part := range portions {
		share += part.slots
		lacks[part.pool] += part.slots
	}
	grant = make([]protocol.Slot, 0, share)
	var others []protocol.Slot
	for _, slot := range held {
		if p := t.poolOf[slot.TaskManager]; lacks[p] > 0 {
			grant, lacks[p] = append(grant, slot), lacks[p]-1
		} else {
			others = append(others, slot)
		}
	}
	for _, part := range portions {
		p := part.pool
		gained := min(lacks[p], len(p.free))
		grant, p.free, lacks[p] = append(grant, p.free[:gained]...), p.free[gained:], lacks[p]-gained
	}
	// A job that is to swap a slot keeps it until the other is free, and so rescales once.
	for _, slot := range others {
		if len(grant) < share && !j.leaves(slot) && t.poolOf[slot.TaskManager].serves(t.kindOf[j.needs.key]) {
			grant = append(grant, slot)
		} else {
			leaving = append(leaving, slot)
		}
	}
	slices.SortFunc(grant, protocol.Slot.Compare)
	return grant, leaving
}

// answerUpgrade holds back a no, which fails the upgrade, until every taskmanager has had time to speak.
func (m *Manager) answerUpgrade(now time.Time, f fleet, functions []string) protocol.Coverage {
	if len(functions) == 0 {
		return protocol.Coverage{}
	}
	coverage := f.coverage(functions, len(f.able(functions)) > 0)
	if coverage.Unmet && now.Before(m.allHeardAt) {
		m.owesAnswer = true
		return protocol.Coverage{}
	}
	return coverage
}

// divide sorts the offered slots into those that each job holds and the free ones.
func divide(jobs []*job, offered []protocol.Slot) (held [][]protocol.Slot, free []protocol.Slot) {
	// A grant outranks another job's mere use, which can follow a taskmanager's return from the dead.
	grantee := map[protocol.Slot]*job{}
	for _, j := range jobs {
		for _, slot := range j.granted {
			grantee[slot] = j
		}
	}
	unclaimed := make(map[protocol.Slot]bool, len(offered))
	for _, slot := range offered {
		unclaimed[slot] = true
	}
	held = make([][]protocol.Slot, len(jobs))
	for i, j := range jobs {
		// What the job may keep comes before what it was told to leave, so that a choice once made stands.
		holdings := j.holdings()
		slices.SortStableFunc(holdings, func(a, b protocol.Slot) int { return compareBool(grantee[b] == j, grantee[a] == j) })
		for _, slot := range holdings {
			if unclaimed[slot] && cmp.Or(grantee[slot], j) == j {
				held[i], unclaimed[slot] = append(held[i], slot), false
			}
		}
	}
	return held, slices.DeleteFunc(slices.Clone(offered), func(slot protocol.Slot) bool { return !unclaimed[slot] })
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
