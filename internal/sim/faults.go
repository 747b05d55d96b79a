package sim

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
)

// weather is the chance of each small fault. Every seed leaves some out, so
// that the faults which stop all progress do not hide the others.
type weather struct {
	// These befall a message.
	loss, repeat, delay float64
	// These befall a call to the database. An ambush kills or freezes the caller just as its write lands.
	refusal, lostReply, lateWrite, ambush float64
	// stall holds a master's call up between two of its steps, and stalledWrite does so while a process crashes.
	stall, stalledWrite float64
	// diskError fails a write or a deletion, and taskError the tasks at a barrier.
	diskError, taskError float64
	// waylay aims a fault at a step of a move.
	waylay float64
	skew   bool
}

// longestSpell outlasts a lease and a heartbeat timeout.
const longestSpell = 9 * time.Second

func (w *world) drawWeather() weather {
	upTo := func(most float64) float64 { return pick(w, 0, most/4, most) }
	return weather{
		loss: upTo(0.2), repeat: upTo(0.1), delay: upTo(0.1),
		refusal: upTo(0.05), lostReply: upTo(0.08), lateWrite: upTo(0.08), ambush: upTo(0.04),
		stall: upTo(0.03), stalledWrite: upTo(0.04),
		diskError: upTo(0.04), taskError: upTo(0.03), waylay: pick(w, 0, 0.3, 0.6), skew: w.chance(0.7),
	}
}

func (w *world) drawClock() clock {
	if !w.weather.skew {
		return clock{start: genesis, rate: 1000}
	}
	return clock{start: genesis.Add(w.between(-5*time.Second, 5*time.Second)), rate: int64(w.count(950, 1050))}
}

// spell draws how long a fault lasts. Half are too short for any timeout to notice.
func (w *world) spell() time.Duration {
	return w.between(10*time.Millisecond, pick(w, time.Second, longestSpell))
}

// during sets a flag for a spell, and then calls ended. It reports false if the flag is set already.
func (w *world) during(flag *bool, ended func()) bool {
	if *flag {
		return false
	}
	*flag = true
	w.after(w.spell(), func() {
		*flag = false
		ended()
	})
	return true
}

func (w *world) planIncidents() {
	for range w.count(2, 10) {
		w.duringStorm(w.between(time.Second, stormLength), w.incident)
	}
	if w.suffersDamage {
		w.after(w.between(stormLength/3, stormLength), func() { w.damage(pick(w, w.ledger.oldestFirst...)) })
	}
}

// duringStorm drops what would come due in the calm.
func (w *world) duringStorm(delay time.Duration, do func()) {
	if w.now+delay <= stormLength {
		w.after(delay, do)
	}
}

func (w *world) incident() {
	incidents := []func(*process){
		(*process).crash, (*process).crash, (*process).freeze, (*process).freeze, (*process).shutDown,
		(*process).loseBus, (*process).loseDatabase, (*process).partition, (*process).breakConnection, (*process).blockSink,
		func(*process) { w.everyone((*process).loseBus) },
		func(*process) { w.everyone((*process).loseDatabase) },
		func(*process) { w.start(taskManagerRole) },
	}
	victims := w.processes
	if w.faultless {
		incidents = []func(*process){(*process).shutDown, func(*process) { w.start(taskManagerRole) }}
		victims = slices.DeleteFunc(slices.Clone(victims), func(p *process) bool { return p.runtime == nil })
	}
	if w.onlyOutages {
		incidents = []func(*process){(*process).blockSink}
	}
	if len(victims) > 0 {
		pick(w, incidents...)(pick(w, victims...))
	}
}

func (w *world) everyone(incident func(*process)) {
	for _, p := range w.processes {
		incident(p)
	}
}

// calm starts no new fault. Those under way run their course, and clocks stay wrong.
func (w *world) calm() {
	w.trace("world", "faults stop")
	w.weather = weather{skew: w.weather.skew}
	w.replaceTightTaskManagers()
}

func (w *world) calmed() bool { return w.now >= stormLength }

func (p *process) suffer(fault string) {
	p.w.reach(fault)
	p.trace("FAULT: %s", fault)
}

func (p *process) crash() {
	p.suffer("crash")
	p.w.ledger.crashed(p)
	p.die()
}

func (p *process) shutDown() {
	if !p.leaving {
		p.suffer("shutdown")
		p.leaving = true
		p.post(0, machine.Shutdown{})
	}
}

func (p *process) freeze() {
	thaw := func() {
		p.trace("thaws")
		backlog := p.backlog
		p.backlog = nil
		for _, do := range backlog {
			p.run(do)
		}
		p.setTimer()
	}
	if p.w.during(&p.frozen, thaw) {
		p.suffer("freeze")
	}
}

// loseBus lets the process find out late, or never if the bus is back first.
func (p *process) loseBus() {
	tell := func() { p.step(machine.Connection{Up: !p.offBus}) }
	back := func() {
		p.trace("has the bus again")
		p.run(tell)
	}
	if p.w.during(&p.offBus, back) {
		p.suffer("bus away")
		p.after(pick(p.w, 0, p.w.spell()), func() {
			if p.offBus {
				tell()
			}
		})
	}
}

func (p *process) loseDatabase() {
	if p.runtime == nil && p.w.during(&p.offDatabase, func() { p.trace("has the database again") }) {
		p.suffer("database away")
	}
}

// breakConnection makes the peers of a living taskmanager accuse it. It may accuse one in turn.
func (p *process) breakConnection() {
	if p.runtime == nil || len(p.runtime.executions) == 0 {
		return
	}
	if e := pick(p.w, p.runtime.executions...); len(e.flow.hosts) > 1 {
		p.suffer("broken connection")
		e.flow.sever(e.id)
		peer := pick(p.w, e.flow.hosts...)
		p.after(p.w.spell(), func() { e.lose(peer) })
	}
}

// partition cuts one direction between the process and all of another role.
func (p *process) partition() {
	w := p.w
	other, outward, until := pick(w, dispatcherRole, jobMasterRole, taskManagerRole), w.chance(0.5), w.now+w.spell()
	p.suffer("one-way partition")
	for _, peer := range w.processes {
		if peer.role == other && peer != p {
			cut := link{from: peer, to: p}
			if outward {
				cut = link{from: p, to: peer}
			}
			w.bus.cutUntil[cut] = until
			p.trace("nothing gets from %s to %s until %.3f", cut.from.name, cut.to.name, until.Seconds())
		}
	}
}

// stall may let the rest of the world go on in the middle of a master's call.
func (p *process) stall() {
	if p.runtime == nil && p.w.chance(p.w.weather.stall) {
		p.holdUp()
	}
}

// stallWrite may hold a write up while a process crashes, so that the crash is dealt with while the write is in doubt.
func (p *process) stallWrite() {
	if w := p.w; len(w.processes) > 0 && w.chance(w.weather.stalledWrite) {
		victim := pick(w, w.processes...)
		w.after(w.moment(), func() { victim.run(victim.crash) })
		p.holdUp()
	}
}

func (p *process) holdUp() {
	const deepest = 3
	w := p.w
	if w.stalls == deepest {
		return
	}
	p.suffer("stalled call")
	w.stalls++
	w.runUntil(w.now + w.spell())
	w.stalls--
}
