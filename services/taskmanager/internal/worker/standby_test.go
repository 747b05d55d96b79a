package worker

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

const steerA = "steer a barrier=0 stored=0"

// moveTo is a directive that keeps deployment 1 running, beside a standby in the given slot.
func moveTo(number protocol.DeploymentID, slot int) protocol.Directive {
	next := deploy(number, slot).Deployment
	next.Previous = &deploy(1, 0).Deployment.Layout
	return protocol.Directive{Number: 1, Execute: true, Move: &protocol.Move{Number: number, Deployment: next}}
}

func promotion(number protocol.DeploymentID, cut protocol.CheckpointID) protocol.Directive {
	directive := deploy(number, 0)
	directive.Stored, directive.Deployment.Restore = cut, &protocol.Manifest{Checkpoint: cut}
	return directive
}

func (r *rig) reachIn(number protocol.DeploymentID, phase protocol.Phase) {
	r.progress(Progressed{Run: protocol.Run{Job: "a"}, Number: number, Phase: phase})
}

// warmingRig has job a running in deployment 1, and a standby for 2 in the same slot.
func warmingRig(t *testing.T) *rig {
	r := newRig(t)
	r.running("a", 0)
	r.direct("a", moveTo(2, 0))
	r.expect("start a 2")
	return r
}

func TestAStandbyFollowsAndIsPromotedWithoutStartingAgain(t *testing.T) {
	r := warmingRig(t)
	r.direct("a", protocol.Directive{Number: 1, Execute: true, Move: &protocol.Move{Number: 2, Follow: &protocol.Manifest{Checkpoint: 4}}})
	r.expect(steerA)
	r.progress(Progressed{Run: protocol.Run{Job: "a"}, Number: 2, Phase: protocol.PhaseDeploying, Progress: protocol.Progress{Warm: 4}})
	if r.expectReport("a", 1, protocol.PhaseRunning); r.reports["a"].Standby.Warm != 4 {
		t.Fatalf("the standby is reported as %+v", r.reports["a"].Standby)
	}

	r.direct("a", protocol.Directive{Number: 1, Execute: true, Barrier: protocol.Barrier{Checkpoint: 5, Cut: 2}, Move: &protocol.Move{Number: 2}})
	r.expect("steer a barrier=5 stored=0", steerA)
	if orders := r.orders[2]; !orders.Cutting || orders.Cut != nil || idOf(orders.Follow) != 4 {
		t.Fatalf("at the cut, the standby's orders are %+v", orders)
	}

	r.direct("a", promotion(2, 5))
	r.expect("steer a barrier=0 stored=5", "stop a barrier=5 stored=0")
	if idOf(r.orders[2].Cut) != 5 || r.reports["a"].Standby != nil {
		t.Fatalf("after promotion its orders are %+v, and the report is %+v", r.orders[2], r.reports["a"])
	}
	r.reachIn(2, protocol.PhaseRunning)
	r.reachIn(1, protocol.PhaseFailed)
	r.reachIn(1, protocol.PhaseStopped)
	r.expectReport("a", 2, protocol.PhaseRunning)
}

func TestAnAbandonedStandbyStopsAloneAndNeverComesBack(t *testing.T) {
	r := warmingRig(t)
	r.direct("a", protocol.Directive{Number: 1, Execute: true})
	r.expect(stopA)
	if r.reachIn(2, protocol.PhaseStopped); r.orders[1].Stop {
		t.Fatal("the running tasks were stopped")
	}
	r.direct("a", moveTo(2, 0))
	r.expect()
	r.expectReport("a", 1, protocol.PhaseRunning)

	r.direct("a", promotion(2, 5))
	r.reachIn(1, protocol.PhaseStopped)
	r.expect(stopA)
	r.expectReport("a", 2, protocol.PhaseStopped)
}

func TestAStandbyWaitsForAllThatIsStopping(t *testing.T) {
	t.Run("the standby before it", func(t *testing.T) {
		r := warmingRig(t)
		r.direct("a", moveTo(3, 0))
		r.expect(stopA)
		r.reachIn(2, protocol.PhaseStopped)
		r.expect("start a 3")
	})
	t.Run("tasks that the job has left behind", func(t *testing.T) {
		r := newRig(t)
		r.running("a", 0)
		late := moveTo(3, 0)
		late.Number, late.Execute = 2, false
		r.direct("a", late)
		r.expect(stopA)
		r.reachIn(1, protocol.PhaseStopped)
		r.expect("start a 3")
	})
	t.Run("another job in its slot", func(t *testing.T) {
		r := newRig(t)
		r.running("a", 0)
		r.running("b", 1)
		r.direct("a", moveTo(2, 1))
		r.direct("b", protocol.Directive{Number: 1})
		r.expect("stop b barrier=0 stored=0")
		r.reach("b", protocol.PhaseStopped)
		r.expect("start a 2")
	})
}

func TestAGiverExitsOnlyOnceTheCutIsStored(t *testing.T) {
	r := warmingRig(t)
	r.step(machine.Shutdown{})
	r.direct("a", protocol.Directive{Number: 1, Execute: true, Barrier: protocol.Barrier{Checkpoint: 5, Cut: 2}, Move: &protocol.Move{Number: 2}})
	r.pass(5 * time.Second)
	r.expect("steer a barrier=5 stored=0", steerA)

	r.direct("a", protocol.Directive{Number: 2, Stored: 5})
	r.expect("stop a barrier=5 stored=0", stopA)
	r.reachIn(1, protocol.PhaseStopped)
	r.expectAlive()
	r.reachIn(2, protocol.PhaseStopped)
	if err := r.expectExit(); err != nil {
		t.Error(err)
	}
}

func TestAnEvictionOrTheEndOfADrainStopsTheStandbyToo(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"eviction": func(r *rig) { r.evict("a", 1) },
		"drain": func(r *rig) {
			r.step(machine.Shutdown{})
			r.pass(abandonedAfter)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := warmingRig(t)
			end(r)
			r.direct("a", promotion(2, 5))
			if r.expect(stopA, stopA); r.orders[2].Cut != nil {
				t.Error("a stopped standby was promoted")
			}
		})
	}
}
