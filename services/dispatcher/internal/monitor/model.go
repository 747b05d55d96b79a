package monitor

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// model is one window's loads, each chain after those that feed it.
//
// It follows DS2 (Kalavri et al., OSDI 2018): a chain's true rate is what it takes in a second of work, however long it
// waited, and the rate that it should take follows from the sources' by the selectivities that were seen. So one
// measurement sizes every chain at once.
type model struct {
	loads []load
	// chainOf gives the index of each vertex's chain.
	chainOf    map[string]int
	catchUp    time.Duration
	slotBudget int64
}

// limit is the most subtasks that a chain can put to use.
type limit struct {
	subtasks int
	// speedUp is how many times its present rate it could take with those.
	speedUp float64
	reason  string
}

func newModel(loads []load, catchUp time.Duration, slotBudget int64) model {
	m := model{loads: loads, chainOf: map[string]int{}, catchUp: catchUp, slotBudget: slotBudget}
	for i, l := range loads {
		for _, vertex := range l.Vertices {
			m.chainOf[vertex] = i
		}
		// A chain with time to spare has dealt with all that it was given, though a combiner may still hold the rows.
		// For one without, the difference is in its queues, up to a point.
		var given float64
		for _, output := range l.Inputs {
			given += loads[m.producer(output)].given(output)
		}
		if l.pressed {
			given /= mostQueued
		}
		loads[i].inRate = max(l.inRate, given)
	}
	return m
}

// mostQueued is how many times what it took a chain may have been given, before the rest is taken to be in combiners.
const mostQueued = 4

// producer returns the index of the chain that has an output.
func (m model) producer(output string) int {
	vertex, _, _ := strings.Cut(output, ".")
	return m.chainOf[vertex]
}

// solve gives each chain's parallelism for a utilization.
func (m model) solve(utilization float64) []protocol.ChainAdvice {
	wanted := m.propagate(func(source int) float64 {
		if l := m.loads[source]; l.inRate > 0 {
			return l.targetRate(utilization, m.catchUp) / l.inRate
		}
		return 1
	})
	// A chain that cannot keep up holds its sources back, and with them all else that they feed.
	limits, reach := m.limits(), slices.Repeat([]float64{1}, len(m.loads))
	for i, l := range slices.Backward(m.loads) {
		if wanted[i] > limits[i].speedUp {
			reach[i] = min(reach[i], limits[i].speedUp/wanted[i])
		}
		for _, output := range l.Inputs {
			reach[m.producer(output)] = min(reach[m.producer(output)], reach[i])
		}
	}
	possible := m.propagate(func(source int) float64 { return wanted[source] * reach[source] })

	advice := make([]protocol.ChainAdvice, len(m.loads))
	for i, l := range m.loads {
		advice[i] = protocol.ChainAdvice{
			Chain: l.Vertices[0], Parallelism: l.parallelism, TargetRate: l.inRate * wanted[i], Needed: subtasksFor(l.work * possible[i] / utilization),
		}
		if l.work > 0 {
			advice[i].TrueRate = l.inRate / l.work
		}
		unlimited := subtasksFor(l.work * wanted[i] / utilization)
		if l.skewed() {
			// Enough that the other keys add a tenth to the busy one's subtask, and two, so that the skew still shows.
			advice[i].Needed, advice[i].Limit = max(2, subtasksFor(10*(l.work-l.busiest)/l.busiest)), limits[i].reason
		}
		if advice[i].Needed = min(advice[i].Needed, limits[i].subtasks); advice[i].Needed < unlimited && possible[i]/utilization > limits[i].speedUp {
			advice[i].Limit = limits[i].reason
		}
		advice[i].Needed = max(advice[i].Needed, l.Min, m.subtasksForState(l, utilization))
	}
	return advice
}

// subtasksFor rounds up, but for an excess that is within the error of measuring.
func subtasksFor(work float64) int { return int(min(math.Ceil(work-0.02), math.MaxInt32)) }

func (m model) subtasksForState(l load, utilization float64) int {
	if m.slotBudget == 0 || l.OneKey {
		return 0
	}
	return min(l.Max, subtasksFor(float64(l.stateBytes)/float64(m.slotBudget)/utilization))
}

// propagate returns by what factor each chain's input changes, given the factors of the sources.
func (m model) propagate(ofSource func(index int) float64) []float64 {
	factors := make([]float64, len(m.loads))
	for i, l := range m.loads {
		if l.input != nil {
			factors[i] = ofSource(i)
			continue
		}
		var target float64
		for _, output := range l.Inputs {
			target += m.loads[m.producer(output)].given(output) * factors[m.producer(output)]
		}
		if factors[i] = 1; l.inRate > 0 {
			factors[i] = target / l.inRate
		}
	}
	return factors
}

func (m model) limits() []limit {
	limits := make([]limit, len(m.loads))
	// streams is how many ordered streams leave each chain. One of them is never divided, except by key.
	streams := make([]int, len(m.loads))
	for i, l := range m.loads {
		own := limit{subtasks: l.Max, reason: fmt.Sprintf("its parallelism is bounded at %d", l.Max)}
		lower := func(subtasks int, reason string) {
			if subtasks < own.subtasks {
				own.subtasks, own.reason = subtasks, reason
			}
		}
		switch {
		case l.input != nil:
			lower(max(1, l.input.Readers), fmt.Sprintf("no more than %s can share its input's splits", count(max(1, l.input.Readers), "subtask")))
		case l.OneKey:
			lower(1, "it has no key-by, so one subtask takes all its rows")
		case !l.Keyed:
			fed := 0
			for _, output := range l.Inputs {
				fed += streams[m.producer(output)]
			}
			lower(max(1, fed), fmt.Sprintf("its rows come in %s, and only a key-by divides one", count(max(1, fed), "ordered stream")))
		}
		if streams[i] = own.subtasks; l.input != nil {
			streams[i] = l.input.Readers
		}
		own.speedUp = float64(own.subtasks) / l.work
		switch {
		case l.sinkBound:
			own = limit{subtasks: min(own.subtasks, l.parallelism), speedUp: 1, reason: "its sink's system takes rows no faster"}
		case l.skewed() && own.subtasks > 1:
			own = limit{subtasks: min(own.subtasks, l.parallelism), speedUp: 1, reason: "one subtask has most of its work, which a busy key or split brings"}
		}
		limits[i] = own
	}
	return limits
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// slotsFor returns how many slots give each chain what it needs. A job's groups get equal shares of what exceeds their minimums.
func slotsFor(chains []protocol.ChainDemand, advice []protocol.ChainAdvice) (slots int) {
	groups, extra := map[string]protocol.Bounds{}, 0
	for _, chain := range chains {
		groups[chain.Group] = protocol.Bounds{Min: max(groups[chain.Group].Min, chain.Min), Max: max(groups[chain.Group].Max, chain.Max)}
	}
	for i, chain := range chains {
		extra = max(extra, advice[i].Needed-groups[chain.Group].Min)
	}
	for _, group := range groups {
		slots += min(group.Min+extra, group.Max)
	}
	return slots
}
