package worker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

const stopA = "stop a barrier=0 stored=0"

func TestTasksRunOnAndAreReportedWhileTheMastersAreSilent(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.step(machine.Connection{Up: false})
	r.pass(time.Hour)
	r.expect()
	reported, announced := r.reports["a"].Version, r.announcement.Version
	r.pass(protocol.HeartbeatInterval)
	r.expectReport("a", 1, protocol.PhaseRunning)
	if r.reports["a"].Version <= reported || r.announcement.Version <= announced || len(r.announcement.Runs) != 1 {
		t.Errorf("a heartbeat gave %+v and %+v", r.reports["a"], r.announcement)
	}
	announced = r.announcement.Version
	if r.hear(protocol.RollCall{Epoch: 2}); r.announcement.Version <= announced {
		t.Error("a roll call was not answered at once")
	}
}

func TestStaleStampsAndEpochsAreIgnored(t *testing.T) {
	r := newRig(t)
	first := r.running("a", 0)
	stop := protocol.Directive{Run: first.Run, Stamp: first.Stamp, Number: 1}
	r.hear(stop)
	r.expect()

	r.hear(protocol.Directive{Run: first.Run, Stamp: protocol.Stamp{Epoch: 2, Version: 1}, Number: 1, Execute: true})
	stop.Stamp.Version = 1000
	r.hear(stop)
	r.expect()

	stop.Stamp.Epoch = 2
	r.hear(stop)
	r.expect(stopA)
}

func TestOrdersAreGivenOnChangeAndNeverGoBack(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	splits := protocol.Directive{Number: 1, Execute: true, Splits: protocol.SplitTable{"in": {"x": 0}}}
	r.direct("a", splits)
	r.direct("a", splits)
	r.expect("steer a barrier=0 stored=0")
	r.direct("a", protocol.Directive{Number: 1, Execute: true, Barrier: protocol.Barrier{Checkpoint: 5}, Stored: 4})
	r.direct("a", protocol.Directive{Number: 1, Execute: true})
	r.expect("steer a barrier=5 stored=4")
	r.direct("a", protocol.Directive{Number: 1, Stored: 5})
	r.expect("stop a barrier=5 stored=5")
	r.expectReport("a", 1, protocol.PhaseStopping)
}

func TestADeploymentNeverStartsTwice(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.direct("a", deploy(1, 0))
	r.expect()
	r.direct("a", protocol.Directive{Number: 1})
	r.reach("a", protocol.PhaseStopped)
	r.direct("a", deploy(1, 0))
	r.expect(stopA)
	r.expectReport("a", 1, protocol.PhaseStopped)

	// Nor does one start that was stopped before it was heard of.
	r.direct("a", protocol.Directive{Number: 2})
	r.direct("a", deploy(2, 0))
	r.expect()
	r.expectReport("a", 2, protocol.PhaseStopped)
}

func TestADelayedDirectiveDoesNotReviveAnEvictedJob(t *testing.T) {
	r := newRig(t)
	delayed := r.running("a", 0)
	r.evict("a", 1)
	r.reach("a", protocol.PhaseStopped)
	r.expect(stopA)
	r.pass(time.Minute)
	r.hear(delayed)
	r.expect()
	if r.pass(time.Hour); len(r.worker.jobs) > 0 {
		t.Error("an ended job is remembered for ever")
	}
}

func TestANewDeploymentWaitsForTheOldAndTakesNothingFromIt(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	next := deploy(2, 1)
	next.Stored = 9
	r.direct("a", next)
	r.expect(stopA)
	r.reach("a", protocol.PhaseFailed)
	r.expectReport("a", 2, protocol.PhaseDeploying)
	r.direct("a", deploy(3, 1))
	r.reach("a", protocol.PhaseStopped)
	r.expect("start a 3")
	r.expectReport("a", 3, protocol.PhaseDeploying)
}

func TestAJobWaitsForASlotThatIsStillInUse(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.running("b", 1)
	r.direct("c", deploy(1, 0))
	r.direct("d", deploy(1, 0))
	r.direct("a", protocol.Directive{Number: 1})
	r.expect(stopA)
	r.expectReport("c", 1, protocol.PhaseDeploying)
	r.reach("a", protocol.PhaseStopped)
	r.pass(time.Second)
	r.expect("start c 1")
}

func TestOnlyTheNewestDispatcherEvicts(t *testing.T) {
	for name, news := range map[string]func(*rig){
		"roll call": func(r *rig) { r.hear(protocol.RollCall{Epoch: 3}) },
		"directive": func(r *rig) { r.direct("a", protocol.Directive{Number: 1, Execute: true, DispatcherEpoch: 3}) },
		"eviction":  func(r *rig) { r.evict("unknown", 3) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.running("a", 0)
			news(r)
			r.evict("a", 2)
			r.expect()
			r.evict("a", 3)
			r.direct("a", deploy(2, 0))
			r.reach("a", protocol.PhaseStopped)
			r.expect(stopA)
			if r.pass(protocol.HeartbeatInterval); len(r.announcement.Runs) > 0 {
				t.Errorf("it still announces %v", r.announcement.Runs)
			}
		})
	}
}

func TestAnIdleTaskManagerLeavesAtOnce(t *testing.T) {
	r := newRig(t)
	r.step(machine.Shutdown{})
	if err := r.expectExit(); err != nil {
		t.Error(err)
	}
}

func TestADrainEndsWhenEveryJobHasMovedOff(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.running("b", 1)
	r.step(machine.Shutdown{})
	r.expect()
	if !r.announcement.Draining || !r.reports["a"].Draining {
		t.Error("the drain was not made known at once")
	}
	for _, job := range []protocol.JobID{"a", "b"} {
		r.expectAlive()
		r.direct(job, protocol.Directive{Number: 1})
		r.expectAlive()
		r.reach(job, protocol.PhaseStopped)
		r.expectReport(job, 1, protocol.PhaseStopped)
	}
	if err := r.expectExit(); err != nil {
		t.Error(err)
	}
}

func TestADrainHasADeadline(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.step(machine.Shutdown{})
	for range drainTimeout / time.Second {
		r.direct("a", protocol.Directive{Number: 1, Execute: true})
		r.expect()
		r.pass(time.Second)
	}
	r.expect(stopA)
	r.reach("a", protocol.PhaseStopped)
	if err := r.expectExit(); err != nil {
		t.Error(err)
	}
}

func TestADrainDoesNotWaitLongForASilentJobMaster(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.step(machine.Shutdown{})
	r.pass(abandonedAfter - time.Millisecond)
	r.expect()
	r.pass(time.Millisecond)
	r.expect(stopA)
	r.pass(exitTimeout - time.Millisecond)
	r.expectAlive()
	r.pass(time.Millisecond)
	if err := r.expectExit(); !errors.Is(err, ErrStuck) {
		t.Errorf("tasks that outlasted the drain gave %v", err)
	}
}

func TestTasksThatDoNotStopEndTheProcess(t *testing.T) {
	r := newRig(t)
	r.running("a", 0)
	r.pass(time.Hour)
	r.direct("a", protocol.Directive{Number: 1})
	r.pass(stopTimeout - time.Second)
	r.direct("a", protocol.Directive{Number: 1, Stored: 1})
	r.expectAlive()
	r.pass(time.Second)
	if err := r.expectExit(); !errors.Is(err, ErrStuck) || !strings.Contains(err.Error(), "job a") {
		t.Errorf("got %v", err)
	}
}
