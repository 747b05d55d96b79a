package worker

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

const drainTimeout = 30 * time.Second

// rig drives a worker as its loop would, on a fake clock, and is its runtime.
type rig struct {
	t           *testing.T
	worker      *Worker
	now, wakeAt time.Time
	version     int64

	// commands lists what the runtime was told since the last expect.
	commands []string
	// orders holds the newest for each deployment, and live lists each job's that have not stopped.
	orders       map[protocol.DeploymentID]Orders
	live         map[protocol.JobID][]protocol.DeploymentID
	reports      map[protocol.JobID]protocol.Report
	announcement protocol.Announcement
	farewells    []protocol.Subject
	exit         *machine.Exit
}

func newRig(t *testing.T) *rig {
	r := &rig{
		t: t, worker: New(Options{ID: "tm", Address: "tm:1", Slots: 2, DrainTimeout: drainTimeout}),
		now: time.Unix(1000, 0), reports: map[protocol.JobID]protocol.Report{},
		orders: map[protocol.DeploymentID]Orders{}, live: map[protocol.JobID][]protocol.DeploymentID{},
	}
	r.step(machine.Connection{Up: true})
	return r
}

func (r *rig) Start(run protocol.Run, deployment protocol.Deployment) {
	r.live[run.Job] = append(r.live[run.Job], deployment.Layout.Number)
	r.commands = append(r.commands, fmt.Sprintf("start %s %d", run.Job, deployment.Layout.Number))
}

func (r *rig) Steer(run protocol.Run, number protocol.DeploymentID, orders Orders) {
	r.orders[number] = orders
	verb := "steer"
	if orders.Stop {
		verb = "stop"
	}
	r.commands = append(r.commands, fmt.Sprintf("%s %s barrier=%d stored=%d", verb, run.Job, orders.Barrier.Checkpoint, orders.Stored))
}

func (r *rig) step(event machine.Event) {
	for _, effect := range r.worker.Step(r.now, event) {
		switch effect := effect.(type) {
		case machine.Command[Runtime]:
			effect(r)
		case machine.Wake:
			r.wakeAt = machine.Earliest(r.wakeAt, effect.At)
		case machine.Exit:
			r.exit = &effect
		case machine.Send:
			switch message := effect.Message.(type) {
			case protocol.Report:
				r.reports[message.Run.Job] = message
			case protocol.Announcement:
				r.announcement = message
			case protocol.Farewell:
				r.farewells = append(r.farewells, effect.To)
			}
		}
	}
}

// pass moves the clock, with only the ticks that the worker asked for.
func (r *rig) pass(span time.Duration) {
	end := r.now.Add(span)
	for r.exit == nil && !r.wakeAt.IsZero() && !r.wakeAt.After(end) {
		r.now, r.wakeAt = r.wakeAt, time.Time{}
		r.step(machine.Tick{})
	}
	r.now = end
}

func (r *rig) hear(message protocol.Message) { r.step(machine.Received{Message: message}) }

// direct sends a directive with a new stamp of epoch 1, and returns it.
func (r *rig) direct(job protocol.JobID, directive protocol.Directive) protocol.Directive {
	r.version++
	directive.Run, directive.Stamp = protocol.Run{Job: job}, protocol.Stamp{Epoch: 1, Version: r.version}
	r.hear(directive)
	return directive
}

// deploy is a directive for one slot here and one elsewhere.
func deploy(number protocol.DeploymentID, slot int) protocol.Directive {
	slots := []protocol.Slot{{TaskManager: "tm", Index: slot}, {TaskManager: "other"}}
	layout := protocol.Layout{Number: number, Chains: []protocol.ChainLayout{{Slots: slots}}}
	return protocol.Directive{Number: number, Execute: true, Deployment: &protocol.Deployment{Layout: layout}}
}

func (r *rig) running(job protocol.JobID, slot int) protocol.Directive {
	r.t.Helper()
	directive := r.direct(job, deploy(1, slot))
	r.expect(fmt.Sprintf("start %s 1", job))
	r.reach(job, protocol.PhaseRunning)
	return directive
}

// reach speaks for the oldest of a job's deployments.
func (r *rig) reach(job protocol.JobID, phase protocol.Phase) {
	r.progress(Progressed{Run: protocol.Run{Job: job}, Number: r.live[job][0], Phase: phase})
}

func (r *rig) progress(event Progressed) {
	if job := event.Run.Job; event.Phase == protocol.PhaseStopped {
		r.live[job] = slices.DeleteFunc(r.live[job], func(number protocol.DeploymentID) bool { return number == event.Number })
	}
	r.step(event)
}

func (r *rig) evict(job protocol.JobID, epoch protocol.Epoch) {
	r.hear(protocol.Eviction{Epoch: epoch, Runs: []protocol.Run{{Job: job}}})
}

func (r *rig) expect(commands ...string) {
	r.t.Helper()
	if !slices.Equal(r.commands, commands) {
		r.t.Fatalf("the runtime was told %q, want %q", r.commands, commands)
	}
	r.commands = nil
}

func (r *rig) expectReport(job protocol.JobID, number protocol.DeploymentID, phase protocol.Phase) {
	r.t.Helper()
	if got := r.reports[job]; got.Number != number || got.Phase != phase {
		r.t.Fatalf("job %s is reported as %s in deployment %d, want %s in %d", job, got.Phase, got.Number, phase, number)
	}
}

func (r *rig) expectAlive() {
	r.t.Helper()
	if r.exit != nil || len(r.farewells) > 0 {
		r.t.Fatalf("the taskmanager has left: %v", r.exit)
	}
}

// expectExit returns the error that the taskmanager ended with.
func (r *rig) expectExit() error {
	r.t.Helper()
	if r.exit == nil || !slices.Equal(r.farewells, []protocol.Subject{protocol.ToJobMasters, protocol.ToDispatchers}) {
		r.t.Fatalf("the exit is %v, with farewells to %q", r.exit, r.farewells)
	}
	return r.exit.Err
}
