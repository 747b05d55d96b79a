package monitor

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

var (
	epoch      = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	testPolicy = Policy{Window: 10 * time.Second, CatchUp: 5 * time.Minute, Utilization: 0.7, ScaleDownDelay: time.Minute}
)

// stage is a chain of one vertex, in a job that is a line of them. The first is the source, and the last the sink.
type stage struct {
	id string
	// trueRate is one subtask's, and selectivity the rows that it gives for one; 0 stands for 1.
	trueRate, selectivity float64
	// hot, if set, is the first subtask's share of the rows.
	hot             float64
	unkeyed, oneKey bool
	max             int
	stateBytes      int64
	// reach, if set, is the most that its subtasks can be kept busy.
	reach float64
	// accepts, if set, is the rate at which the sink's system takes rows.
	accepts float64
}

// pipeline is a job as a fluid: each second it reads as much as its slowest chain allows.
type pipeline struct {
	run    protocol.Run
	stages []stage
	splits int
	// arrival is in records a second. Each second's is off by up to the share noise.
	arrival, noise, backlog float64
	// tellsBacklog is false for a source such as a generator, whose rate is a limit.
	tellsBacklog, blocked bool
	rate                  float64
	slotBudget            int64

	slots   int
	number  protocol.DeploymentID
	elapsed time.Duration
	tasks   [][]protocol.TaskSample
	// counted has the exact tallies by stage and subtask, of which the samples have the whole part.
	counted [][]float64
}

// world is a monitor, and a cluster whose taskmanagers have one slot each.
type world struct {
	*Monitor
	now    time.Time
	random *rand.Rand
	jobs   []*pipeline
}

func newWorld(seed uint64) *world {
	return &world{Monitor: New(testPolicy, 0), now: epoch, random: rand.New(rand.NewPCG(seed, 0))}
}

func (w *world) add(arrival float64, slots int, stages ...stage) *pipeline {
	p := &pipeline{run: protocol.Run{Job: protocol.JobID(rune('a' + len(w.jobs)))}, stages: stages, splits: 64, arrival: arrival, tellsBacklog: true}
	p.deploy(slots)
	w.jobs = append(w.jobs, p)
	return p
}

func (s stage) bound() int { return cmp.Or(s.max, 128) }

func (p *pipeline) deploy(slots int) {
	p.slots, p.number, p.elapsed, p.tasks, p.counted = slots, p.number+1, 0, nil, nil
	for _, s := range p.stages {
		p.tasks, p.counted = append(p.tasks, make([]protocol.TaskSample, min(slots, s.bound()))), append(p.counted, make([]float64, min(slots, s.bound())))
	}
}

func (p *pipeline) demand() protocol.Demand {
	demand := protocol.Demand{Run: p.run, Min: 1, Used: make([]protocol.Slot, p.slots)}
	for i, s := range p.stages {
		chain := protocol.ChainDemand{Vertices: []string{s.id}, Group: "default", Min: 1, Max: s.bound(), Keyed: i > 0 && !s.unkeyed, OneKey: s.oneKey}
		if i > 0 {
			chain.Inputs = []string{p.stages[i-1].id}
		}
		if i == len(p.stages)-1 {
			chain.Sinks = chain.Vertices
		}
		demand.Chains, demand.Max = append(demand.Chains, chain), max(demand.Max, chain.Max)
	}
	return demand
}

// shareOf returns a subtask's share of its stage's rows.
func (p *pipeline) shareOf(index, subtask int) float64 {
	s, active := p.stages[index], len(p.tasks[index])
	switch {
	case s.oneKey:
		active = 1
	case index == 0 || s.unkeyed:
		active = min(active, p.splits)
	case s.hot > 0 && active > 1 && subtask == 0:
		return s.hot
	case s.hot > 0 && active > 1:
		return (1 - s.hot) / float64(active-1)
	}
	if subtask >= active {
		return 0
	}
	return 1 / float64(active)
}

// flow returns how many records the source reads in a second, and the stage that keeps it from reading more, or -1.
func (p *pipeline) flow() (read float64, bottleneck int) {
	read, bottleneck, perRead := p.backlog, -1, 1.0
	if p.rate > 0 {
		read = min(read, p.rate)
	}
	for i, s := range p.stages {
		capacity := s.trueRate * cmp.Or(s.reach, 1) / p.shareOf(i, 0)
		if capacity = min(capacity, cmp.Or(s.accepts, capacity)) / perRead; capacity < read {
			read, bottleneck = capacity, i
		}
		perRead *= cmp.Or(s.selectivity, 1)
	}
	if p.blocked {
		return 0, len(p.stages) - 1
	}
	return read, bottleneck
}

func (p *pipeline) second(random *rand.Rand) protocol.Sample {
	p.backlog, p.elapsed = p.backlog+p.arrival*(1+p.noise*(2*random.Float64()-1)), p.elapsed+time.Second
	rows, bottleneck := p.flow()
	p.backlog -= rows
	sample := protocol.Sample{Run: p.run, Number: p.number, TaskManager: "tm", Elapsed: p.elapsed, Blocked: p.blocked, SlotBudget: p.slotBudget}
	for i, s := range p.stages {
		for subtask := range p.tasks[i] {
			task, taken := &p.tasks[i][subtask], rows*p.shareOf(i, subtask)
			busy := time.Duration(taken / s.trueRate * float64(time.Second))
			p.counted[i][subtask] += taken
			total := p.counted[i][subtask]
			task.Subtask, task.Busy, task.StateBytes = subtask, task.Busy+busy, s.stateBytes/int64(len(p.tasks[i]))
			task.Vertices = []protocol.VertexSample{{ID: s.id, Tally: protocol.Tally{In: int64(total), Out: int64(total * cmp.Or(s.selectivity, 1))}}}
			if i < bottleneck {
				task.Stalled += time.Second - busy
			} else if i == bottleneck && s.accepts > 0 {
				task.Full += time.Second - busy
			}
			if i == 0 {
				task.Source = p.source(subtask)
			}
			sample.Tasks = append(sample.Tasks, *task)
		}
		rows *= cmp.Or(s.selectivity, 1)
	}
	sample.TaskCount = len(sample.Tasks)
	return sample
}

// source gives the first subtask all that is added up anyway.
func (p *pipeline) source(subtask int) *protocol.SourceSample {
	var source protocol.SourceSample
	if p.tellsBacklog {
		source.Backlog = new(int64)
	}
	if subtask == 0 {
		if source.Readers, source.Rate = p.splits, p.rate; p.tellsBacklog {
			*source.Backlog = int64(p.backlog)
		}
	}
	return &source
}

func (w *world) pass(span time.Duration) {
	for range span / time.Second {
		w.now = w.now.Add(time.Second)
		for _, p := range w.jobs {
			w.Hear(w.now, p.demand())
			if p.slots > 0 {
				w.Hear(w.now, p.second(w.random))
			}
		}
	}
}

func clusterOf(sizes ...int) (cluster protocol.Cluster) {
	for _, slots := range sizes {
		cluster.TaskManagers = append(cluster.TaskManagers, protocol.TaskManagerInfo{Slots: slots})
	}
	return cluster
}

func (w *world) advice() protocol.Advice {
	var open []protocol.Run
	slots := 0
	for _, p := range w.jobs {
		open, slots = append(open, p.run), slots+p.slots
	}
	return w.Advise(w.now, clusterOf(slices.Repeat([]int{1}, slots)...), open)
}

// obey gives the only job what is advised, some time after it is. It returns each number of slots that the job has had.
func (w *world) obey(span, lag time.Duration) []int {
	p := w.jobs[0]
	steps := []int{p.slots}
	for end := w.now.Add(span); w.now.Before(end); w.pass(time.Second) {
		if w.advice().TaskManagers != p.slots {
			w.pass(lag)
			p.deploy(w.advice().TaskManagers)
			steps = append(steps, p.slots)
		}
	}
	return steps
}
