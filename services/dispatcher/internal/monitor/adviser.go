package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/neap-stream/neap/internal/protocol"
)

// warmUp is the start of a deployment, in which its rates say more of the rescale than of the load.
const warmUp = 2 * time.Second

// adviser measures a job window by window, and damps what the model makes of them.
//
// It advises more slots at once, when those advised so far would be over the ceiling, or leave the job behind. It advises fewer
// only when every window of the delay has needed at least a fifth fewer, and then the most that any of them did.
type adviser struct {
	// opening has each task's reading at the start of the open window, which is in the deployment measured.
	measured protocol.DeploymentID
	opening  map[*track]reading
	openedAt time.Time

	// slots is the advice, or 0 before the first window. needed is what the last window called for, and chains its details.
	slots, needed int
	chains        []protocol.ChainAdvice
	// lowSince is when the present run of windows that needed fewer began, or zero. lowPeak is the most that they needed.
	lowSince time.Time
	lowPeak  int
	// blocked says that windows are passed over, since the deployment is blocked.
	blocked bool
}

func (a *adviser) observe(now time.Time, d *deployment, demand protocol.Demand, policy Policy) {
	// An outage makes a backlog that no taskmanager would clear, or a lull that is none.
	if a.blocked = now.Sub(d.blockedAt) < warmUp; a.blocked {
		a.opening, a.lowSince = nil, time.Time{}
		return
	}
	if a.measured != d.number {
		a.measured, a.opening = d.number, nil
	}
	if a.opening != nil {
		loads, closed := a.close(d, demand.Chains, policy.Window)
		if !closed {
			return
		}
		a.decide(now, newModel(loads, policy.CatchUp, d.slotBudget), demand, policy)
	}
	if d.elapsed() >= warmUp {
		a.opening, a.openedAt = map[*track]reading{}, now
		for t := range d.all {
			a.opening[t] = t.latest()
		}
	}
}

// close returns false until each task has been measured for about a window, and no source has spent it all on handing over one batch.
func (a *adviser) close(d *deployment, chains []protocol.ChainDemand, window time.Duration) (loads []load, closed bool) {
	for t, opening := range a.opening {
		if t.latest().elapsed-opening.elapsed <= max(0, window-protocol.SampleInterval/2) {
			return nil, false
		}
	}
	for _, chain := range chains {
		var subtasks []span
		for _, t := range d.tracks(chain.Vertices[0]) {
			if opening, known := a.opening[t]; known {
				subtasks = append(subtasks, span{opening, t.latest()})
			}
		}
		l := measure(chain, subtasks)
		if l.input != nil && l.inRate == 0 && l.stalled {
			return nil, false
		}
		loads = append(loads, l)
	}
	return loads, true
}

func (a *adviser) decide(now time.Time, m model, demand protocol.Demand, policy Policy) {
	a.chains = m.solve(policy.Utilization)
	if a.needed = slotsFor(demand.Chains, a.chains); a.slots == 0 {
		a.slots = max(len(demand.Used), demand.Min)
	}
	a.slots = clamp(a.slots, demand)
	if !a.needsFewer() {
		// Subtasks wait for each other's rows, so a job can fall behind before they reach the ceiling.
		behind := len(demand.Used) >= a.slots && slices.ContainsFunc(m.loads, func(l load) bool { return l.behind(policy.CatchUp) })
		if a.lowSince = (time.Time{}); behind || slotsFor(demand.Chains, m.solve(policy.ceiling())) > a.slots {
			a.slots = max(a.slots, a.needed)
		}
		return
	}
	if a.lowSince.IsZero() {
		a.lowSince, a.lowPeak = a.openedAt, 0
	}
	if a.lowPeak = max(a.lowPeak, a.needed); now.Sub(a.lowSince) >= policy.ScaleDownDelay {
		if a.slots, a.lowSince = a.lowPeak, (time.Time{}); a.needsFewer() {
			a.lowSince, a.lowPeak = now, a.needed
		}
	}
}

func (a *adviser) needsFewer() bool { return a.needed <= a.slots*4/5 }

func clamp(slots int, demand protocol.Demand) int { return max(demand.Min, min(slots, demand.Max)) }

// advise returns the job's advice, or the slots that it has until it has been measured.
func (a *adviser) advise(now time.Time, demand protocol.Demand, policy Policy) protocol.JobAdvice {
	advice := protocol.JobAdvice{Job: demand.Run.Job, Slots: clamp(a.slots, demand), CurrentSlots: len(demand.Used), Chains: a.chains}
	if a.slots == 0 {
		advice.Slots = clamp(advice.CurrentSlots, demand)
	}
	switch {
	case a.blocked:
		advice.Reason = "the job is blocked, so the advice stands until it works again"
	case a.slots == 0 && advice.CurrentSlots == 0:
		advice.Reason = fmt.Sprintf("the job needs %s to start", count(demand.Min, "slot"))
	case a.slots == 0:
		advice.Reason = fmt.Sprintf("the job keeps what it has until it has been measured for %s", policy.Window)
	case !a.lowSince.IsZero():
		left := max(0, a.lowSince.Add(policy.ScaleDownDelay).Sub(now)).Round(time.Second)
		advice.Reason = fmt.Sprintf("%s would do, and will be advised if that holds for %s more", count(a.lowPeak, "slot"), left)
	case a.needed > a.slots:
		advice.Reason = fmt.Sprintf("the job is over %.0f%% busy on %s, and more are advised from %.0f%%",
			100*policy.Utilization, count(a.slots, "slot"), 100*policy.ceiling())
	case a.needed < a.slots:
		advice.Reason = explain(a.chains) + fmt.Sprintf("; it keeps %s, since less than a fifth would be saved", count(a.slots, "slot"))
	default:
		advice.Reason = explain(a.chains)
	}
	return advice
}

// explain names a chain that is held back, or else the one that needs most.
func explain(chains []protocol.ChainAdvice) string {
	widest := chains[0]
	for _, chain := range chains {
		if chain.Limit != "" {
			return fmt.Sprintf("%q could use more capacity, but %s", chain.Chain, chain.Limit)
		}
		if chain.Needed > widest.Needed || chain.Needed == widest.Needed && chain.TargetRate*widest.TrueRate > widest.TargetRate*chain.TrueRate {
			widest = chain
		}
	}
	if widest.TargetRate == 0 {
		return fmt.Sprintf("%q has no rows to work on, and keeps %s", widest.Chain, count(widest.Needed, "subtask"))
	}
	return fmt.Sprintf("%q needs %s for %s records a second, as one takes %s in a second of work",
		widest.Chain, count(widest.Needed, "subtask"), figure(widest.TargetRate), figure(widest.TrueRate))
}

func figure(rate float64) string {
	if rate < 10 {
		return humanize.FtoaWithDigits(rate, 1)
	}
	return humanize.Comma(int64(rate + 0.5))
}
