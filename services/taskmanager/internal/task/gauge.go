package task

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// occupation is what a task is doing.
type occupation int

const (
	resting occupation = iota
	working
	// stalled waits for another task's credit, and full for room in a sink.
	stalled
	full
	occupations
)

// Gauge is what a task shows of itself while it runs. The task writes it, and any goroutine may read it.
//
// It costs the task a few atomic operations for each batch, and a look at the clock only when it starts or stops waiting.
type Gauge struct {
	subtask int
	// vertices is in the order of the chain's.
	vertices []*vertexGauge
	// inside is the vertex that was called last and has not returned, or nil for the head.
	inside     atomic.Pointer[vertexGauge]
	watermark  atomic.Int64
	flow       atomic.Uint32
	stateBytes atomic.Int64
	// turns counts the times that the task has said what it does next, which it does between any two steps.
	turns atomic.Int64

	mu         sync.Mutex
	occupation occupation
	since      time.Time
	spent      [occupations]time.Duration
	input      inputGauge
}

type vertexGauge struct {
	vertex  *plan.Vertex
	in, out atomic.Int64

	// The Gauge's lock guards the rest.
	amiss protocol.RowCounts
	// defers marks a sink whose rows wait for a checkpoint. It has passed the marks' barriers, and released so many rows.
	defers   bool
	marks    [2]mark
	released int64
}

// mark is how many rows a sink had written at a barrier.
type mark struct {
	checkpoint protocol.CheckpointID
	rows       int64
}

// NewGauge returns the gauge of a task that has not started.
func NewGauge(chain *plan.Chain, subtask int) *Gauge {
	g := &Gauge{subtask: subtask, since: time.Now()}
	g.watermark.Store(batch.BeginningOfTime)
	for _, vertex := range chain.Vertices {
		g.vertices = append(g.vertices, &vertexGauge{vertex: vertex})
	}
	return g
}

func (g *Gauge) of(vertex *plan.Vertex) *vertexGauge {
	return g.vertices[slices.IndexFunc(g.vertices, func(v *vertexGauge) bool { return v.vertex == vertex })]
}

func (g *Gauge) change(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// turnTo reads the occupation without the lock, since only the task changes it.
func (g *Gauge) turnTo(next occupation) {
	if g.turns.Add(1); next == g.occupation {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.spent[g.occupation] += now.Sub(g.since)
	g.occupation, g.since = next, now
}

func (g *Gauge) noteStall(begins bool) {
	if begins {
		g.turnTo(stalled)
	} else {
		g.turnTo(working)
	}
}

func (g *Gauge) noteProgress(progress exchange.Progress) {
	g.watermark.Store(progress.Watermark)
	g.flow.Store(uint32(progress.Flow))
}

func (g *Gauge) noteBarrier(checkpoint protocol.CheckpointID) {
	g.change(func() {
		for _, v := range g.vertices {
			v.marks = [2]mark{v.marks[1], {checkpoint, v.out.Load()}}
		}
	})
}

// Reading is a gauge at one moment. Its sample lacks all that takes two readings to tell.
type Reading struct {
	protocol.TaskSample
	// Inside is the index of the vertex in which the task works, if it does.
	Inside int
	// Turns stands still only while the task is in one step, or one wait.
	Turns int64
}

// Read takes the newest checkpoint whose output has been released.
func (g *Gauge) Read(committed protocol.CheckpointID) Reading {
	g.mu.Lock()
	defer g.mu.Unlock()
	now, spent, flow := time.Now(), g.spent, exchange.Flow(g.flow.Load())
	spent[g.occupation] += now.Sub(g.since)
	reading := Reading{Inside: max(0, slices.Index(g.vertices, g.inside.Load())), TaskSample: protocol.TaskSample{
		Subtask: g.subtask, Busy: spent[working], Stalled: spent[stalled], Full: spent[full],
		Idle: flow == exchange.Idle, Ended: flow == exchange.Ended, StateBytes: g.stateBytes.Load(),
	}}
	if reading.Turns = g.turns.Load(); !reading.Ended {
		reading.Watermark = knownTime(g.watermark.Load())
	}
	for _, v := range g.vertices {
		reading.Vertices = append(reading.Vertices, v.read(committed))
	}
	if g.vertices[0].vertex.Source != nil {
		reading.Source = g.input.read(now)
	}
	return reading
}

func (v *vertexGauge) read(committed protocol.CheckpointID) protocol.VertexSample {
	sample := protocol.VertexSample{ID: v.vertex.ID, Tally: protocol.Tally{Out: v.out.Load(), In: v.in.Load(), RowCounts: v.amiss}}
	if v.vertex.Source != nil {
		sample.In += v.amiss.Bad
	}
	if v.defers {
		for _, mark := range v.marks {
			if mark.checkpoint <= committed {
				v.released = max(v.released, mark.rows)
			}
		}
		sample.Pending = sample.Out - v.released
	}
	return sample
}

func knownTime(watermark int64) *int64 {
	if watermark == batch.BeginningOfTime {
		return nil
	}
	return &watermark
}
