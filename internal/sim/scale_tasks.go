package sim

import (
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager"
)

// hollowRuntime is a taskmanager.Runtime whose tasks have no records, state or peers. They obey, and send samples.
type hollowRuntime struct {
	*process
	splits  int
	running map[flowID]*hollowTasks
}

type hollowTasks struct {
	*hollowRuntime
	status  taskmanager.Progressed
	standby bool
	sample  protocol.Sample
}

func (r *hollowRuntime) Start(run protocol.Run, deployment protocol.Deployment) {
	number, id := deployment.Layout.Number, protocol.TaskManagerID(r.name)
	t := &hollowTasks{
		hollowRuntime: r, standby: deployment.Previous != nil,
		status: taskmanager.Progressed{Run: run, Number: number, Phase: protocol.PhaseDeploying},
		sample: protocol.Sample{Run: run, Number: number, TaskManager: id},
	}
	for i, chain := range planOf(deployment.Graph).Chains {
		slots := deployment.Layout.Chains[i].Slots
		t.sample.TaskCount += len(slots)
		for subtask := range slots {
			if slots[subtask].TaskManager != id {
				continue
			}
			task := protocol.TaskSample{Subtask: subtask}
			for _, vertex := range chain.Vertices {
				task.Vertices = append(task.Vertices, protocol.VertexSample{ID: vertex.ID})
			}
			t.sample.Tasks = append(t.sample.Tasks, task)
		}
	}
	if deployment.Layout.Chains[sourceChain].Slots[0].TaskManager == id {
		files := make([]string, r.splits)
		for i := range files {
			files[i] = fmt.Sprintf("/data/events/2026-01-01/part-%015d.json", i)
		}
		t.status.Discovered = map[string][]string{sourceVertex: files}
	}
	r.running[flowID{run, number}] = t
	r.after(r.w.between(time.Millisecond, 300*time.Millisecond), func() { r.step(t.status) })
}

func (r *hollowRuntime) Steer(run protocol.Run, number protocol.DeploymentID, orders taskmanager.Orders) {
	t := r.running[flowID{run, number}]
	if t == nil {
		return
	}
	if orders.Stop {
		delete(r.running, flowID{run, number})
	}
	r.after(r.w.moment(), func() { t.obey(orders) })
}

func (t *hollowTasks) obey(orders taskmanager.Orders) {
	s := &t.status
	if s.Phase == protocol.PhaseStopped {
		return
	}
	if orders.Splits != nil {
		s.HasSplits, s.Discovered = true, nil
	}
	if orders.Follow != nil {
		s.Warm = max(s.Warm, orders.Follow.Checkpoint)
	}
	if s.Phase == protocol.PhaseDeploying && s.HasSplits && (!t.standby || orders.Cut != nil) {
		s.Phase = protocol.PhaseRunning
		t.after(protocol.SampleInterval, t.sendSample)
	}
	if id := orders.Barrier.Checkpoint; s.Phase == protocol.PhaseRunning && id > 0 && (s.Ack == nil || s.Ack.Checkpoint < id) {
		file := fmt.Sprintf("chk-%d-%s.data", id, t.name)
		s.Ack = &protocol.Ack{Checkpoint: id, Part: &protocol.Part{
			Index: protocol.Extent{File: file, Offset: 1 << 20, Length: 1 << 10, CRC: 1 << 31}, Files: []string{file, file},
			StateBytes: 1 << 20, WrittenBytes: 1 << 10, KeyedBytes: map[string]int64{"top-0": 1 << 20},
		}}
	}
	if s.Committed = max(s.Committed, orders.Stored); orders.Stop {
		s.Phase = protocol.PhaseStopped
	}
	t.step(*s)
}

func (t *hollowTasks) sendSample() {
	if t.status.Phase == protocol.PhaseRunning && len(t.sample.Tasks) > 0 {
		t.sample.Elapsed += protocol.SampleInterval
		t.w.bus.publish(t.process, protocol.ToDispatchers, machine.Received{Message: t.sample})
		t.after(protocol.SampleInterval, t.sendSample)
	}
}
