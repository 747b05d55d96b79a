package scheduler

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var (
	start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	boom  = protocol.Failure{Kind: protocol.TaskFailure, Vertex: "v0", Message: "boom"}
)

// bounded is a keyed chain of one vertex.
func bounded(group string, least, most int) *plan.Chain {
	head := &plan.Vertex{Keyed: true}
	return &plan.Chain{Head: head, Vertices: []*plan.Vertex{head}, SlotSharingGroup: group, Min: least, Max: most, KeyGroups: 128}
}

// planOf names the chains v0, v1 and so on, and gives them the default settings, but for rescaling by restarts.
func planOf(chains ...*plan.Chain) *plan.Plan {
	for i, chain := range chains {
		chain.Index, chain.Head.ID = i, fmt.Sprint("v", i)
	}
	settings := jobspec.DefaultSettings()
	settings.Scheduling.Live = false
	return &plan.Plan{Settings: settings, Chains: chains}
}

// slotsFrom returns the slots numbered first to last.
func slotsFrom(first, last int) (slots []protocol.Slot) {
	for i := first; i <= last; i++ {
		slots = append(slots, protocol.Slot{TaskManager: "tm", Index: i})
	}
	return slots
}

func slots(count int) SlotsChanged { return SlotsChanged{Slots: slotsFrom(0, count-1)} }

// rig plays a script to a scheduler.
type rig struct {
	*Scheduler
	t       *testing.T
	elapsed time.Duration
}

func newRig(t *testing.T, p *plan.Plan) *rig {
	return &rig{t: t, Scheduler: New(p, store.Schedule{}, store.History{}, 1)}
}

// running returns a job whose tasks have run on the given number of slots since 0s.
func running(t *testing.T, p *plan.Plan, count int) *rig {
	t.Helper()
	r := newRig(t, p)
	r.play(slots(count), Start{}, Built{}, TasksRunning{})
	r.wantState(store.Executing)
	return r
}

// at moves the clock.
func (r *rig) at(elapsed string) *rig {
	r.t.Helper()
	var err error
	if r.elapsed, err = time.ParseDuration(elapsed); err != nil {
		r.t.Fatal(err)
	}
	return r
}

// play applies events, and describes the effects of the last.
func (r *rig) play(events ...Event) string {
	var words []string
	for _, event := range events {
		words = nil
		for _, effect := range r.Step(start.Add(r.elapsed), event) {
			words = append(words, wordFor(effect))
		}
	}
	return strings.Join(words, ", ")
}

func wordFor(effect Effect) string {
	switch effect := effect.(type) {
	case Entered:
		if effect.State == store.Finished {
			return fmt.Sprintf("Finished(%s)", effect.Status)
		}
		return string(effect.State)
	case Wake:
		return fmt.Sprintf("wake %gs", effect.At.Sub(start).Seconds())
	case Build:
		return "build"
	case Deploy:
		return fmt.Sprint("deploy ", parallelismOf(effect.Layout))
	case Warm:
		return fmt.Sprint("warm ", effect.Layout.Number, parallelismOf(effect.Layout))
	case StopTasks:
		return "stop"
	case Checkpoint:
		if effect.Cut != 0 {
			return fmt.Sprint("cut ", effect.Cut)
		}
		if effect.Drain {
			return "drain"
		}
		if effect.Halt {
			return "halt"
		}
		return "resume"
	}
	return fmt.Sprintf("%T", effect)
}

// on applies an event and checks all its effects.
func (r *rig) on(event Event, want string) {
	r.t.Helper()
	if got := r.play(event); got != want {
		r.t.Fatalf("at %s, %T gave %q, want %q", r.elapsed, event, got, want)
	}
}

func (r *rig) wantState(want store.SchedulerState) {
	r.t.Helper()
	if got := r.State(); got != want {
		r.t.Fatalf("at %s the state is %s, want %s", r.elapsed, got, want)
	}
}

func (r *rig) halted() CheckpointCompleted {
	return CheckpointCompleted{HaltedAt: start.Add(r.elapsed)}
}

// successor is the scheduler of the jobmaster that takes the job over. It has not started.
func (r *rig) successor() *rig {
	schedule, history := r.Snapshot()
	return &rig{t: r.t, Scheduler: New(r.plan, schedule, history, 1), elapsed: r.elapsed}
}
