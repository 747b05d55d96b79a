package sim

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// maxEventsAtOnce tells a machine that spins from one that is busy.
const maxEventsAtOnce = 10_000

// genesis is the true time at which every run begins.
var genesis = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// world is one run: true time, all that is due, and the parts of the cluster.
type world struct {
	options Options
	outcome Outcome
	random  *rand.Rand

	now    time.Duration
	agenda agenda
	// scheduled counts all events, and atOnce those since time last moved.
	scheduled, atOnce int
	// stalls counts the calls that are waiting, further up the stack, for time to pass.
	stalls int

	weather weather
	// faultless says that nothing befalls the cluster, but that taskmanagers come and go in good order.
	faultless bool
	// retention is zero in most runs, since waiting it out makes them long.
	retention time.Duration
	// usesFunctions says that taskmanagers have Go functions, and jobs need them.
	usesFunctions bool
	// onlyOutages says that nothing befalls the cluster, but that sinks are blocked.
	onlyOutages bool
	// These say that taskmanagers have state budgets, that tasks send samples, and that files and records get damaged.
	usesBudgets, usesSamples, suffersDamage bool
	budgets                                 map[protocol.TaskManagerID]int64
	// own is nil unless the dispatchers come with a job.
	own *ownJob
	// processes lists the live ones, oldest first. started counts all there have been.
	processes []*process
	started   int

	bus      *network
	database *database
	disk     *disk
	ledger   *ledger
	client   *client
	flows    map[flowID]*flow
}

func newWorld(options Options) *world {
	w := &world{
		options: options, outcome: Outcome{Reached: map[string]int{}},
		random: rand.New(rand.NewPCG(options.Seed, 0)), flows: map[flowID]*flow{}, budgets: map[protocol.TaskManagerID]int64{},
	}
	w.bus, w.database, w.disk, w.ledger, w.client = newNetwork(w), newDatabase(w), newDisk(w), newLedger(w), newClient(w)
	return w
}

// drawRun leaves each feature out of most runs, which keeps them short and lets the rest be seen.
func (w *world) drawRun() {
	w.weather, w.usesFunctions, w.usesSamples = w.drawWeather(), w.chance(0.5), w.chance(0.25)
	w.faultless = w.chance(0.1)
	if w.onlyOutages = !w.faultless && w.chance(0.06); w.faultless || w.onlyOutages {
		w.weather = weather{skew: w.weather.skew}
	} else {
		w.usesBudgets, w.suffersDamage = w.chance(0.12), w.chance(0.15)
	}
	if w.chance(0.1) {
		w.retention = retention
	}
}

type event struct {
	at    time.Duration
	order int
	do    func()
}

// agenda is a heap. Events of the same time keep the order in which they were scheduled.
type agenda []*event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)   { *a = append(*a, e.(*event)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || (a[i].at == a[j].at && a[i].order < a[j].order)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func (w *world) after(delay time.Duration, do func()) {
	w.scheduled++
	heap.Push(&w.agenda, &event{at: w.now + max(0, delay), order: w.scheduled, do: do})
}

// runUntil may be called from inside an event, which then lasts until at least that time.
func (w *world) runUntil(until time.Duration) {
	for !w.broken() && len(w.agenda) > 0 && w.agenda[0].at <= until {
		next := heap.Pop(&w.agenda).(*event)
		if next.at > w.now {
			w.now, w.atOnce = next.at, 0
		}
		if w.atOnce++; w.atOnce > maxEventsAtOnce {
			w.violate(SoundMachines, "%d events have passed in no time", maxEventsAtOnce)
		}
		next.do()
	}
	w.now = max(w.now, until)
}

func (w *world) chance(probability float64) bool {
	return probability > 0 && w.random.Float64() < probability
}

// between draws a duration, and count a number. Both ends are included.
func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)+1))
}

func (w *world) count(least, most int) int { return least + w.random.IntN(most-least+1) }

// moment draws the time that something quick takes.
func (w *world) moment() time.Duration { return w.between(200*time.Microsecond, 5*time.Millisecond) }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) broken() bool { return w.outcome.Violation != nil }

func (w *world) violate(rule Rule, format string, args ...any) {
	if !w.broken() {
		detail := fmt.Sprintf(format, args...)
		w.trace("check", "%s", detail)
		w.outcome.Violation = &Violation{Rule: rule, At: w.now, Detail: detail}
	}
}

func (w *world) reach(situation string) { w.outcome.Reached[situation]++ }

func (w *world) trace(who, format string, args ...any) {
	if w.options.Trace && !w.broken() {
		w.outcome.Trace = append(w.outcome.Trace, fmt.Sprintf("%8.4f %-8s %s", w.now.Seconds(), who, shorten(fmt.Sprintf(format, args...))))
	}
}
