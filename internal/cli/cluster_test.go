package cli

import (
	"testing"

	"github.com/neap-stream/neap/internal/api"
)

func (g *scriptedGateway) setTaskManagers(name string) {
	g.set("/overview", api.Overview{Taskmanagers: 2, SlotsTotal: 12, SlotsAvailable: 1, JobsRunning: 1, JobsFailed: 3})
	g.set("/taskmanagers", api.TaskManagers{Taskmanagers: []api.TaskManager{
		{Id: name, Path: "a.example:6121", SlotsNumber: 10, FreeSlots: 1}, {Id: "b", Path: "b.example:6121", SlotsNumber: 2, Draining: true},
	}})
}

func TestClusterShowsTheAdviceWithItsReasons(t *testing.T) {
	gateway := startScriptedGateway(t)
	against(t, gateway.URL, "cluster").fails(t, exitFailure, dispatcherOut)
	gateway.setTaskManagers("a")
	against(t, gateway.URL, "cluster").succeeds(t, "Taskmanagers: 2 Slots: 12, of which 1 free Jobs: 1 running, 0 finished, 0 cancelled, 3 failed",
		"Advice: not available: "+dispatcherOut, "a a.example:6121 10 1 ready b b.example:6121 2 0 draining")
	against(t, gateway.URL, "cluster", "--json").succeeds(t, `"unavailable": { "advice": "`+dispatcherOut)

	for needed, advice := range map[int]string{1: "remove 1 taskmanager, to leave 1", 2: "keep 2 taskmanagers", 4: "add 2 taskmanagers, to make 4"} {
		gateway.set("/advice", api.Advice{Taskmanagers: needed, CurrentTaskmanagers: 2, Slots: 7, SlotsPerTaskmanager: 2, Jobs: []api.JobAdvice{{
			Jid: firstID, Slots: 7, CurrentSlots: 3, Reason: "the backlog grows",
			Chains: []api.ChainAdvice{{Id: "in", Parallelism: 3, Needed: 4, TrueRate: 1500, TargetRate: 9000, Limit: new("it has 4 splits")}},
		}}})
		against(t, gateway.URL, "cluster").succeeds(t, "Advice: "+advice+": the jobs need 7 slots, and a taskmanager brings 2",
			"Job: orders ("+firstID+") Slots: runs on 3, needs 7 Reason: the backlog grows Limit: in: it has 4 splits", "in 3 4 9k 1.5k")
		got := decodeOutput[clusterStatus](t, against(t, gateway.URL, "cluster", "--json"))
		if got.Advice.Taskmanagers != needed || got.Overview.SlotsTotal != 12 || !got.Taskmanagers[1].Draining {
			t.Errorf("--json printed %+v", got)
		}
	}
}
