package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher"
	"github.com/neap-stream/neap/services/jobmaster"
	"github.com/neap-stream/neap/services/taskmanager"
)

// Where the cluster keeps its files.
const (
	dataDir       = "/data"
	checkpointDir = dataDir + "/checkpoints"
	savepointDir  = dataDir + "/savepoints"
)

// role is a kind of process, and the start of its names.
type role string

const (
	dispatcherRole  role = "d"
	jobMasterRole   role = "jm"
	taskManagerRole role = "tm"
)

// process stands in for a machine.Loop: it performs one machine's effects.
type process struct {
	w        *world
	role     role
	name     string
	machine  machine.Machine
	subjects []protocol.Subject
	clock    clock
	// act performs the effects that need the service's environment.
	act func(machine.Effect)
	// runtime is nil for a master.
	runtime *runtime

	// wakeAt is the earliest wake-up, by the process's own clock.
	wakeAt time.Time
	// backlog holds what came due while the process was frozen.
	backlog []func()

	dead, frozen, leaving, offBus, offDatabase bool
	// application says that a dispatcher is to exit when its own job ends.
	application bool
	// irreplaceable says that no other process is started when it ends.
	irreplaceable bool
}

// clock runs at rate thousandths of true time.
type clock struct {
	start time.Time
	rate  int64
}

func (c clock) read(at time.Duration) time.Time {
	return c.start.Add(time.Duration(int64(at) * c.rate / 1000))
}

// reaches returns the first true time at which the clock reads t or later.
func (c clock) reaches(t time.Time) time.Duration {
	return time.Duration((int64(min(t.Sub(c.start), 24*time.Hour))*1000 + c.rate - 1) / c.rate)
}

func (w *world) startCluster() {
	for _, r := range slices.Concat(
		slices.Repeat([]role{dispatcherRole}, pick(w, 2, 2, 3)),
		slices.Repeat([]role{jobMasterRole}, pick(w, 2, 2, 3)),
		slices.Repeat([]role{taskManagerRole}, w.count(2, 3)),
	) {
		w.after(w.between(0, time.Second), func() { w.start(r) })
	}
}

func (w *world) start(r role) { w.startProgram(r, w.drawProgram()) }

// startProgram starts a process. Its functions matter only to a taskmanager.
func (w *world) startProgram(r role, built program) {
	w.started++
	p := &process{w: w, role: r, name: fmt.Sprint(r, w.started), clock: w.drawClock()}
	switch r {
	case dispatcherRole:
		allowed := []string{dataDir}
		if w.options.Flaw == AllowEveryPath {
			allowed = append(allowed, "/")
		}
		p.machine = dispatcher.NewMachine(p.name, dispatcher.Options{
			CheckpointDir: checkpointDir, SavepointDir: savepointDir, Retention: w.retention,
			AllowedPaths: allowed, HeartbeatTimeout: protocol.HeartbeatTimeout, OwnJob: w.ownJobOf(p),
			Advice: dispatcher.AdvicePolicy{Window: 3 * time.Second, ScaleDownDelay: 5 * time.Second},
		})
		p.subjects = []protocol.Subject{protocol.ToDispatchers}
		p.act = actOn(p, dispatcher.Env{Store: session{p}, OpenFolder: p.openFolder, ResolveLinks: func(path string) string { return path }})
	case jobMasterRole:
		p.machine = jobmaster.NewMachine(protocol.JobMasterID(p.name))
		p.subjects = []protocol.Subject{protocol.ToJobMasters, protocol.ToEveryone}
		p.act = actOn(p, jobmaster.Env{Store: session{p}, OpenFolder: p.openFolder})
	case taskManagerRole:
		id := protocol.TaskManagerID(p.name)
		p.runtime = &runtime{process: p, id: id, slots: w.count(1, 3), functions: built.functions()}
		budget := w.drawBudget()
		if w.budgets[id] = budget; w.options.Flaw == ClaimEndlessRoom {
			budget = 0
		}
		if w.options.Flaw == ClaimEveryFunction {
			built = fullProgram
		}
		p.machine = taskmanager.NewMachine(taskmanager.Options{
			ID: id, Address: p.name, Slots: p.runtime.slots, Functions: built.functions(), StateBudget: budget,
			DrainTimeout: taskmanager.DefaultDrainTimeout,
		})
		p.subjects = []protocol.Subject{protocol.ToTaskManager(id), protocol.ToEveryone}
		p.act = actOn[taskmanager.Runtime](p, p.runtime)
		w.ledger.joined()
	}
	w.launch(p)
}

func (w *world) launch(p *process) {
	w.processes = append(w.processes, p)
	w.bus.connect(p)
	p.trace("starts, with a clock %v ahead that runs at %d/1000", p.clock.read(w.now).Sub(genesis.Add(w.now)).Round(time.Millisecond), p.clock.rate)
	p.step(machine.Connection{Up: true})
}

func actOn[Env any](p *process, env Env) func(machine.Effect) {
	return func(effect machine.Effect) {
		switch effect := effect.(type) {
		case machine.Command[Env]:
			effect(env)
		case machine.Call[Env]:
			p.after(p.w.moment(), func() { p.post(p.w.moment(), effect(context.Background(), env)) })
		default:
			p.w.violate(SoundMachines, "%s cannot perform a %T", p.name, effect)
		}
	}
}

func (p *process) trace(format string, args ...any) { p.w.trace(p.name, format, args...) }

// after schedules the process's own work, which waits out a freeze and dies with it.
func (p *process) after(delay time.Duration, do func()) { p.w.after(delay, func() { p.run(do) }) }

func (p *process) run(do func()) {
	switch {
	case p.dead:
	case p.frozen:
		p.backlog = append(p.backlog, do)
	default:
		do()
	}
}

func (p *process) post(delay time.Duration, event machine.Event) {
	p.after(delay, func() { p.step(event) })
}

func (p *process) step(event machine.Event) {
	for _, effect := range p.machine.Step(p.clock.read(p.w.now), event) {
		switch effect := effect.(type) {
		case machine.Send:
			p.w.bus.publish(p, effect.To, machine.Received{Message: effect.Message})
		case machine.Wake:
			if p.wakeAt.IsZero() || effect.At.Before(p.wakeAt) {
				p.wakeAt = effect.At
				p.setTimer()
			}
		case machine.Log:
			if p.w.options.Trace {
				p.trace("%s %v", effect.Message, effect.Attrs)
			}
		case machine.Exit:
			p.exit(effect.Err)
			return
		default:
			p.act(effect)
		}
	}
}

// setTimer's Tick is never part of the backlog: a thaw sets the timer again, so that what has arrived goes first.
func (p *process) setTimer() {
	at := p.wakeAt
	if at.IsZero() {
		return
	}
	p.w.after(p.clock.reaches(at)-p.w.now, func() {
		if !p.dead && !p.frozen && p.wakeAt.Equal(at) {
			p.wakeAt = time.Time{}
			p.step(machine.Tick{})
		}
	})
}

// exit allows an error only from a taskmanager whose drain has run out of time, or an application that has failed.
func (p *process) exit(err error) {
	if asked := p.leaving && (err == nil || p.runtime != nil); !asked && !p.endsWithApplication(err) {
		p.w.violate(SoundMachines, "%s exits by itself, with the error %v", p.name, err)
	}
	p.trace("exits (error: %v)", err)
	p.die()
}

func (p *process) die() {
	w := p.w
	if p.dead {
		return
	}
	p.dead = true
	w.bus.disconnect(p)
	at := slices.Index(w.processes, p)
	w.processes = slices.Concat(w.processes[:at], w.processes[at+1:]) // A copy, since a caller may be going through them.
	if p.runtime != nil {
		p.runtime.vanish()
	}
	if !p.irreplaceable {
		w.after(w.spell(), func() { w.start(p.role) })
	}
}
