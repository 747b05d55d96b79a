package monitor

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// rateSamples is how many intervals a rate is taken over.
const rateSamples = 3

// deployment holds the latest samples of one deployment's tasks.
type deployment struct {
	number protocol.DeploymentID
	// chains has each chain's tasks by subtask. unmeasured counts those of which there is no interval yet.
	chains     map[string]map[int]*track
	unmeasured int
	// blockedAt is when a connector was last said to be retrying, or a task to be stuck.
	blockedAt  time.Time
	slotBudget int64
}

// track is one task's recent readings, oldest first.
type track struct {
	taskManager protocol.TaskManagerID
	heardAt     time.Time
	readings    []reading
}

type reading struct {
	protocol.TaskSample
	elapsed time.Duration
}

func newDeployment(first protocol.Sample) *deployment {
	return &deployment{number: first.Number, chains: map[string]map[int]*track{}, unmeasured: first.TaskCount}
}

func (d *deployment) hear(now time.Time, sample protocol.Sample) {
	if sample.Blocked {
		d.blockedAt = now
	}
	if sample.SlotBudget > 0 && (d.slotBudget == 0 || sample.SlotBudget < d.slotBudget) {
		d.slotBudget = sample.SlotBudget
	}
	for _, task := range sample.Tasks {
		if len(task.Vertices) == 0 {
			continue
		}
		if slices.ContainsFunc(task.Vertices, func(v protocol.VertexSample) bool { return v.Stuck >= protocol.StuckAfter }) {
			d.blockedAt = now
		}
		t := d.track(task, sample)
		if len(t.readings) > 0 && (sample.Elapsed <= t.latest().elapsed || len(task.Vertices) != len(t.latest().Vertices)) {
			continue
		}
		if t.heardAt, t.readings = now, append(t.readings, reading{task, sample.Elapsed}); len(t.readings) == 2 {
			d.unmeasured--
		}
		t.readings = slices.Delete(t.readings, 0, max(0, len(t.readings)-rateSamples-1))
	}
}

func (d *deployment) track(task protocol.TaskSample, sample protocol.Sample) *track {
	if d.chains[task.Chain()] == nil {
		d.chains[task.Chain()] = map[int]*track{}
	}
	tracks := d.chains[task.Chain()]
	if tracks[task.Subtask] == nil {
		tracks[task.Subtask] = &track{taskManager: sample.TaskManager}
		// A task's start is as good as a reading, unless it is so long ago that the rates since say little of now.
		if sample.Elapsed > 0 && sample.Elapsed < staleAfter {
			start := protocol.TaskSample{Vertices: make([]protocol.VertexSample, len(task.Vertices))}
			tracks[task.Subtask].readings = []reading{{TaskSample: start}}
		}
	}
	return tracks[task.Subtask]
}

// complete reports whether every task has an interval. The methods below need that.
func (d *deployment) complete() bool { return d.unmeasured == 0 }

// tracks is in the order of the subtasks.
func (d *deployment) tracks(chain string) []*track {
	var ordered []*track
	for _, subtask := range slices.Sorted(maps.Keys(d.chains[chain])) {
		ordered = append(ordered, d.chains[chain][subtask])
	}
	return ordered
}

// all yields the tasks in no order.
func (d *deployment) all(yield func(*track) bool) {
	for _, tracks := range d.chains {
		for _, t := range tracks {
			if !yield(t) {
				return
			}
		}
	}
}

func (d *deployment) fresh(now time.Time) bool {
	for t := range d.all {
		if now.Sub(t.heardAt) > staleAfter || len(t.readings) < 2 {
			return false
		}
	}
	return true
}

// matches is false for a moment around an upgrade.
func (d *deployment) matches(chains []protocol.ChainDemand) bool {
	for _, chain := range chains {
		if len(chain.Vertices) == 0 || d.chains[chain.Vertices[0]] == nil {
			return false
		}
		for _, t := range d.chains[chain.Vertices[0]] {
			if !slices.EqualFunc(t.latest().Vertices, chain.Vertices, func(v protocol.VertexSample, id string) bool { return v.ID == id }) {
				return false
			}
		}
	}
	return len(chains) == len(d.chains)
}

// elapsed is how long all the tasks have run.
func (d *deployment) elapsed() time.Duration {
	shortest := time.Duration(math.MaxInt64)
	for t := range d.all {
		shortest = min(shortest, t.latest().elapsed)
	}
	return shortest
}

func (t *track) latest() reading { return t.readings[len(t.readings)-1] }

// recent is the last few seconds, and last the last one.
func (t *track) recent() span { return span{t.readings[0], t.latest()} }
func (t *track) last() span   { return span{t.readings[len(t.readings)-2], t.latest()} }

// span is what one task did between two readings.
type span struct{ from, to reading }

func (s span) seconds() float64 { return (s.to.elapsed - s.from.elapsed).Seconds() }

func (s span) rate(count int64) float64 { return float64(count) / s.seconds() }

func (s span) tally(vertex int) protocol.Tally {
	return s.to.Vertices[vertex].Since(s.from.Vertices[vertex].Tally)
}

func (s span) share(from, to time.Duration) float64 { return min(1, (to-from).Seconds()/s.seconds()) }

func (s span) busy() float64    { return s.share(s.from.Busy, s.to.Busy) }
func (s span) stalled() float64 { return s.share(s.from.Stalled, s.to.Stalled) }
func (s span) full() float64    { return s.share(s.from.Full, s.to.Full) }
