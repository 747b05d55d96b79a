// Package scheduler is the AdaptiveScheduler: it decides when one job runs, and on which slots.
//
// It does no I/O and belongs to one goroutine. It is in one state at a time, and
// each state has a file. Timers are deadlines inside a state, checked at every
// step, so they end with the state and a stale wake-up does nothing.
//
// Only a failure consults the restart strategy. A rescale, or a taskmanager
// that leaves in good order, never does.
package scheduler

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Scheduler schedules one job.
type Scheduler struct {
	plan   *plan.Plan
	timers jobspec.Scheduling
	needs  needs
	// functions lists those that the plan needs.
	functions []string
	jitter    *rand.Rand

	state    state
	schedule store.Schedule
	history  store.History
	// slots is all that the job may use, in order.
	slots    []protocol.Slot
	coverage protocol.Coverage
	// pausedSince is when records last stopped flowing; zero while they flow, or never have.
	pausedSince time.Time
	// stateBytes is by vertex id. refusal is the misfit that holds a rescale up in this step.
	stateBytes map[string]int64
	refusal    string
	// newBounds says that the requirements have changed since the last rescale began.
	newBounds bool
	// moveBackoff is zero unless the last move failed for a reason that may well come back.
	moveBackoff time.Duration

	now     time.Time
	effects []Effect
	changed bool
}

// state is one visit to one of the scheduler's states.
type state interface {
	name() store.SchedulerState
	status() protocol.JobStatus
	// handle returns the next state, or the receiver to stay. Its first event is entered.
	handle(s *Scheduler, event Event) state
}

// New returns a scheduler in Created. Start takes it on from the given schedule,
// which is zero for a new job. seed makes the backoff's jitter repeatable.
func New(p *plan.Plan, schedule store.Schedule, history store.History, seed uint64) *Scheduler {
	if schedule.Timestamps == nil {
		schedule.Timestamps = map[protocol.JobStatus]time.Time{}
	}
	return &Scheduler{
		plan: p, timers: p.Settings.Scheduling, needs: needsOf(p.Chains), functions: p.Functions(),
		jitter: rand.New(rand.NewPCG(seed, 0)), state: &created{}, schedule: schedule, history: history,
	}
}

// Step applies one event and returns what the caller must do, in order.
func (s *Scheduler) Step(now time.Time, event Event) []Effect {
	s.now, s.effects, s.changed, s.refusal = now, nil, false, ""
	s.observe(event)
	for next := s.state.handle(s, event); next != s.state; next = s.state.handle(s, entered{}) {
		s.enter(next)
	}
	if s.noteWaiting(); s.changed {
		s.schedule.Version++
	}
	return s.effects
}

// observe applies what an event means in every state.
func (s *Scheduler) observe(event Event) {
	switch event := event.(type) {
	case SlotsChanged:
		if s.State() != store.Finished {
			s.setSlots(event)
		}
	case RequirementsChanged:
		s.needs = needsOf(withBounds(s.plan.Chains, event.Bounds))
	case StateMeasured:
		s.stateBytes = event.Bytes
	case ConnectorsBlocked:
		if !maps.Equal(event.Reasons, s.schedule.Blocked) {
			s.schedule.Blocked, s.changed = event.Reasons, true
		}
	case CheckpointUnpublished:
		s.noteUnpublished(event.Reason)
	case TrialPassed:
		s.setTrial(nil)
	case OperationDone:
		s.schedule.Done, s.changed = &event.Done, true
	}
}

func (s *Scheduler) setSlots(offer SlotsChanged) {
	s.slots, s.coverage = slices.SortedFunc(slices.Values(offer.Slots), protocol.Slot.Compare), offer.Coverage
	s.changed = s.changed || s.schedule.Slots != len(s.slots)
	s.schedule.Slots = len(s.slots)
}

func (s *Scheduler) enter(next state) {
	s.state = next
	if next.name() != store.Rescaling {
		s.schedule.Move = nil
	}
	if s.schedule.State == next.name() && s.schedule.Status == next.status() {
		return // The job was taken over in this state.
	}
	if s.schedule.Status != next.status() {
		s.schedule.Timestamps[next.status()] = s.now
	}
	s.schedule.State, s.schedule.Status, s.changed = next.name(), next.status(), true
	s.noteState(next.name())
	s.emit(Entered{State: next.name(), Status: next.status()})
}

func (s *Scheduler) emit(effect Effect) { s.effects = append(s.effects, effect) }

// due reports whether a deadline has come. If not, it asks for a Tick when it does.
func (s *Scheduler) due(deadline time.Time) bool {
	if s.now.Before(deadline) {
		s.emit(Wake{At: deadline})
		return false
	}
	return true
}

// State returns the present state's name.
func (s *Scheduler) State() store.SchedulerState { return s.state.name() }

// Version rises whenever Snapshot would give something new to store.
func (s *Scheduler) Version() int64 { return s.schedule.Version }

// Snapshot returns what must be stored. Later steps do not change it.
func (s *Scheduler) Snapshot() (store.Schedule, store.History) {
	schedule, history := s.schedule, s.history
	schedule.Timestamps = maps.Clone(schedule.Timestamps)
	history.Rescales = slices.Clone(history.Rescales)
	history.Exceptions = slices.Clone(history.Exceptions)
	return schedule, history
}

// Layout returns the newest deployment, and whether the job still needs its slots.
func (s *Scheduler) Layout() (layout protocol.Layout, inUse bool) {
	switch s.State() {
	case store.Created, store.WaitingForResources, store.Finished:
		return s.schedule.Layout, false
	default:
		return s.schedule.Layout, true
	}
}

// Splits returns the newest deployment's split table, or nil before it has one.
func (s *Scheduler) Splits() protocol.SplitTable { return s.schedule.Splits }

// Restarts counts the restarts that followed a failure.
func (s *Scheduler) Restarts() int { return s.schedule.Restarts }

// Done returns the end of the job's latest operation, or nil.
func (s *Scheduler) Done() *store.Done { return s.schedule.Done }

// Requirements returns the sufficient and the desired number of slots, as far as a deployment can hold them.
func (s *Scheduler) Requirements() (sufficient, desired int) {
	return min(s.needs.sufficient(), s.needs.most), s.needs.most
}

// Result returns how the job ended, or nil.
func (s *Scheduler) Result() *protocol.Result {
	status := s.schedule.Status
	if !status.Ended() {
		return nil
	}
	return &protocol.Result{Status: status, Failure: s.schedule.Failure, EndedAt: s.schedule.Timestamps[status]}
}

// holds reports whether the job may still use every slot of a layout.
func (s *Scheduler) holds(layout protocol.Layout) bool {
	lost := func(slot protocol.Slot) bool {
		_, held := slices.BinarySearchFunc(s.slots, slot, protocol.Slot.Compare)
		return !held
	}
	return !slices.ContainsFunc(layout.Chains, func(chain protocol.ChainLayout) bool { return slices.ContainsFunc(chain.Slots, lost) })
}
