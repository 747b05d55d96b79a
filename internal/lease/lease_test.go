package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/machine/machinetest"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/memory"
)

var errAway = errors.New("the database is away")

// leases is a store whose renewals can be made to fail.
type leases struct {
	*memory.Store
	away     bool
	renewals int
}

func (l *leases) RenewLeases(ctx context.Context, fences []store.Fence, ttl time.Duration) ([]store.Fence, error) {
	if l.renewals++; l.away {
		return nil, errAway
	}
	return l.Store.RenewLeases(ctx, fences, ttl)
}

// action is an event that runs inside a step.
type action func()

func (action) IsEvent() {}

// process is the least machine that has a Keeper and a Tenure.
type process struct {
	turn   machine.Turn
	keeper *Keeper[*leases]
	tenure *Tenure[*leases]
	held   map[store.Lease]store.Fence
	losses int
}

func (p *process) Gained(fence store.Fence) { p.held[fence.Lease] = fence }

func (p *process) Lost(lease store.Lease) {
	delete(p.held, lease)
	p.losses++
}

func (p *process) Step(now time.Time, event machine.Event) []machine.Effect {
	p.turn.Now = now
	p.keeper.Step(event)
	switch event := event.(type) {
	case action:
		event()
	case Outcome[*leases]:
		p.tenure.Settle(event)
	}
	p.tenure.Retry()
	return p.turn.Finish()
}

type rig struct {
	*machinetest.Driver[*leases]
	p     *process
	t     *testing.T
	store *leases
}

func newRig(t *testing.T) *rig {
	p := &process{held: map[store.Lease]store.Fence{}}
	p.keeper, p.tenure = NewKeeper[*leases]("me", &p.turn, p), NewTenure[*leases](store.Fence{}, &p.turn)
	r := &rig{Driver: machinetest.New[*leases](t), p: p, t: t}
	r.store = &leases{Store: memory.New(r.Clock)}
	r.Start(p, r.store)
	return r
}

func (r *rig) want(lease store.Lease) { r.Step(action(func() { r.p.keeper.Want(lease) })) }
func (r *rig) drop(lease store.Lease) { r.Step(action(func() { r.p.keeper.Drop(lease) })) }

func (r *rig) holds(lease store.Lease) bool { return r.p.held[lease].Epoch != 0 }

func (r *rig) rivalTakes(lease store.Lease) bool {
	_, err := r.store.AcquireLease(r.t.Context(), lease, "rival", TTL)
	return err == nil
}

func TestLeasesAreRenewedTogether(t *testing.T) {
	r := newRig(t)
	r.want("a")
	r.want("b")
	r.Advance(time.Minute)
	if len(r.p.held) != 2 || r.p.losses != 0 || r.rivalTakes("a") || r.rivalTakes("b") || r.store.renewals > 61 {
		t.Errorf("it holds %v after %d losses and %d renewals", r.p.held, r.p.losses, r.store.renewals)
	}
}

func TestAHeldLeaseIsTakenWhenItExpires(t *testing.T) {
	r := newRig(t)
	r.rivalTakes("a")
	r.want("a")
	if r.Advance(TTL - time.Millisecond); r.holds("a") {
		t.Fatal("it took the rival's lease")
	}
	if r.Advance(acquireEvery); !r.holds("a") {
		t.Error("it did not take the expired lease")
	}
}

func TestAHolderGivesUpBeforeTheStoreDoes(t *testing.T) {
	r := newRig(t)
	r.want("a")
	first := r.p.held["a"]
	r.Hold = true
	if r.Advance(TTL - margin - time.Millisecond); !r.holds("a") {
		t.Fatal("it gave up too soon")
	}
	if r.Advance(time.Millisecond); r.holds("a") || r.rivalTakes("a") {
		t.Fatal("it did not give up first")
	}
	if r.Release(); r.p.held["a"].Epoch <= first.Epoch {
		t.Errorf("it came back with %v after %v", r.p.held["a"], first)
	}
}

func TestAShortOutageCostsNothing(t *testing.T) {
	r := newRig(t)
	r.want("a")
	r.store.away = true
	r.Advance(3 * time.Second)
	r.store.away = false
	if r.Advance(time.Minute); r.p.losses != 0 {
		t.Error("the lease was lost")
	}
}

func TestAFrozenHolderLearnsOfItsLossBeforeItActs(t *testing.T) {
	r := newRig(t)
	r.want("a")
	r.Hold = true
	r.Advance(renewEvery)
	renewal := r.Perform()
	r.Now = r.Now.Add(time.Minute)
	r.Step(renewal, action(func() {
		if r.holds("a") {
			t.Error("a renewal from before the freeze kept the lease")
		}
	}))
}

func TestAnAcquisitionThatReturnsTooLateIsNotUsed(t *testing.T) {
	r := newRig(t)
	r.Hold = true
	r.want("a")
	acquisition := r.Perform()
	r.Now = r.Now.Add(TTL)
	if r.Step(acquisition); r.holds("a") || r.p.losses != 0 {
		t.Fatal("an expired lease was gained")
	}
	r.Release()
	if r.Advance(acquireEvery); !r.holds("a") {
		t.Error("it did not try again")
	}
}

func TestARefusedRenewalLosesOnlyThatLease(t *testing.T) {
	r := newRig(t)
	r.want("a")
	r.want("b")
	if err := r.store.ReleaseLease(t.Context(), r.p.held["a"]); err != nil || !r.rivalTakes("a") {
		t.Fatal("the rival has no lease: ", err)
	}
	if r.Advance(renewEvery); r.holds("a") || !r.holds("b") {
		t.Errorf("it holds %v", r.p.held)
	}
}

func TestOnlyThePresentFenceIsForfeited(t *testing.T) {
	r := newRig(t)
	r.want("a")
	first := r.p.held["a"]
	for range 2 {
		r.Step(action(func() { r.p.keeper.Forfeit(first) }))
	}
	if r.p.losses != 1 || !r.holds("a") {
		t.Errorf("it holds %v after %d losses", r.p.held, r.p.losses)
	}
}

func TestALeaseDroppedWhileItIsAcquiredIsReleased(t *testing.T) {
	r := newRig(t)
	r.Hold = true
	r.want("a")
	r.drop("a")
	if r.Step(r.Perform()); r.holds("a") || r.p.keeper.Idle() {
		t.Fatalf("before the release it holds %v, and idle is %t", r.p.held, r.p.keeper.Idle())
	}
	if r.Release(); !r.p.keeper.Idle() || !r.rivalTakes("a") {
		t.Error("the lease was not released")
	}
}

func TestALeaseWantedAgainSurvivesTheEarlierRelease(t *testing.T) {
	r := newRig(t)
	r.Hold = true
	r.want("a")
	r.drop("a")
	r.want("a")
	r.Release()
	if r.Advance(time.Minute); !r.holds("a") || r.p.losses != 0 || r.rivalTakes("a") {
		t.Errorf("it holds %v after %d losses", r.p.held, r.p.losses)
	}
}

func TestACallIsRepeatedUntilItsOutcomeIsCertain(t *testing.T) {
	for _, certain := range []error{nil, fmt.Errorf("job 1: %w", store.ErrNotFound), store.ErrUnreadable} {
		r := newRig(t)
		var pauses []string
		var outcomes []error
		last := r.Now
		r.Step(action(func() {
			r.p.tenure.Do("write", func(context.Context, *leases) error {
				if pauses, last = append(pauses, r.Now.Sub(last).String()), r.Now; len(pauses) < 10 {
					return errAway
				}
				return certain
			}, func(err error) { outcomes = append(outcomes, err) })
		}))
		r.Advance(time.Hour)
		want := []string{"0s", "100ms", "200ms", "400ms", "800ms", "1.6s", "3.2s", "6.4s", "10s", "10s"}
		if !slices.Equal(pauses, want) || !slices.Equal(outcomes, []error{certain}) {
			t.Errorf("ending in %v: tried after %v, with outcomes %v", certain, pauses, outcomes)
		}
	}
}
