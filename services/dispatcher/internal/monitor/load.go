package monitor

import (
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// saturated is the share of time from which a task is taken to have none to spare.
const saturated = 0.9

// load is what one chain did in one window. Rates are in records a second.
type load struct {
	protocol.ChainDemand
	parallelism int
	// inRate is the head's, and counted has what each vertex counted a second.
	inRate  float64
	counted map[string]rates
	// work adds up the subtasks' busy shares, and so is how many subtasks' worth they did.
	work, busiest float64
	// pressed says that a subtask had no time to spare, stalled that a later task took it all, and sinkBound that a sink took most.
	pressed, stalled, sinkBound bool
	stateBytes                  int64
	// input is nil unless the head is a source.
	input *input
}

type rates struct{ out, late, bad float64 }

type input struct {
	protocol.SourceSample
	// growth is by how much the backlog rose a second, and pace how much of the extent was read.
	growth, pace float64
}

func measure(chain protocol.ChainDemand, subtasks []span) load {
	l := load{ChainDemand: chain, parallelism: len(subtasks), counted: map[string]rates{}}
	for _, s := range subtasks {
		l.inRate += s.rate(s.tally(0).In)
		for i, vertex := range chain.Vertices {
			sum, added := l.counted[vertex], s.tally(i)
			l.counted[vertex] = rates{sum.out + s.rate(added.Out), sum.late + s.rate(added.Late), sum.bad + s.rate(added.Bad)}
		}
		l.work, l.busiest = l.work+s.busy(), max(l.busiest, s.busy())
		l.pressed = l.pressed || s.busy()+s.stalled()+s.full() >= saturated
		l.stalled = l.stalled || s.stalled() >= saturated
		l.sinkBound = l.sinkBound || s.full() > s.busy() && s.busy()+s.full() >= saturated
		l.stateBytes += s.to.StateBytes
	}
	if source := joinSources(subtasks, func(s span) reading { return s.to }); source != nil {
		if l.input = (&input{SourceSample: *source}); l.inRate == 0 {
			l.work, l.busiest = 0, 0 // It has only looked for input, which each further subtask would do as well.
		}
		for _, s := range subtasks {
			l.input.pace += s.pace()
			if from, to := s.from.Source, s.to.Source; from != nil && from.Backlog != nil && to.Backlog != nil {
				l.input.growth += s.rate(*to.Backlog - *from.Backlog)
			}
		}
	}
	return l
}

// given is the rate of an output of one of the chain's vertices, such as "payments" or "payments.errors".
func (l load) given(output string) float64 {
	switch vertex, side, _ := strings.Cut(output, "."); side {
	case "":
		return l.counted[vertex].out
	case "errors":
		return l.counted[vertex].bad
	default:
		return l.counted[vertex].late
	}
}

// targetRate is what a source should be able to read while its subtasks are at a utilization. Clearing a backlog may take all their time.
func (l load) targetRate(utilization float64, catchUp time.Duration) float64 {
	in, target := l.input, l.inRate
	switch {
	case in.Backlog != nil:
		arriving := max(0, l.inRate+in.growth)
		target = max(arriving, utilization*(arriving+float64(*in.Backlog)/catchUp.Seconds()))
	case !l.pressed:
	case in.Rate > 0:
		target = in.Rate
	case in.Extent != nil && in.pace > 0:
		// Nothing arrives, so there is no call for headroom: only for ending in time, and for not slowing down.
		left := (in.Extent.Size - in.Extent.Done) / in.pace
		target = utilization * l.inRate * max(1, left/catchUp.Seconds())
	}
	if in.Rate > 0 {
		return min(target, in.Rate)
	}
	return target
}

// behind reports whether a source has no time to spare, and at this pace will not clear its backlog in time.
func (l load) behind(catchUp time.Duration) bool {
	return l.input != nil && l.input.Backlog != nil && l.pressed && -l.input.growth*catchUp.Seconds() < float64(*l.input.Backlog)
}

// skewed reports whether one subtask has no time to spare while the others have plenty.
func (l load) skewed() bool {
	return l.parallelism > 1 && l.busiest >= saturated && (l.work-l.busiest)/float64(l.parallelism-1) < l.busiest/3
}
