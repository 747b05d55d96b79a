// Package lease decides when a process may act as a lease's holder. It does no I/O.
//
// The store says who holds a lease, and fences the writes of anyone else. The
// local clock only makes a holder quit early, so that two processes seldom
// even try to act at once.
package lease

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const (
	// TTL is how long a dead holder keeps others waiting.
	TTL = 5 * time.Second
	// margin is how much earlier than the store a holder gives up.
	margin       = 500 * time.Millisecond
	renewEvery   = time.Second
	acquireEvery = 250 * time.Millisecond
)

// Listener hears when a lease is gained and lost. Its methods may call the Keeper.
type Listener interface {
	Gained(fence store.Fence)
	Lost(lease store.Lease)
}

// Keeper acquires the leases that are wanted, renews them all in one call, and releases the rest.
type Keeper[Env store.Leases] struct {
	holder   string
	turn     *machine.Turn
	listener Listener

	wanted map[store.Lease]*claim
	// checkAt is when the next acquisition or expiry is due.
	checkAt time.Time
	renewAt time.Time
	// settling counts the acquisitions and releases that have not returned.
	settling int
	// storeAway keeps an outage to one log line.
	storeAway bool
}

type claim struct {
	epoch     protocol.Epoch // 0 while the lease is not held
	goodUntil time.Time
	acquiring bool
	retryAt   time.Time
}

type (
	acquired struct {
		claim *claim
		fence store.Fence
		began time.Time
		err   error
	}
	renewed struct {
		asked, kept []store.Fence
		began       time.Time
		err         error
	}
	released struct{}
)

func (acquired) IsEvent() {}
func (renewed) IsEvent()  {}
func (released) IsEvent() {}

// NewKeeper returns a Keeper that wants nothing yet.
func NewKeeper[Env store.Leases](holder string, turn *machine.Turn, listener Listener) *Keeper[Env] {
	return &Keeper[Env]{holder: holder, turn: turn, listener: listener, wanted: map[store.Lease]*claim{}}
}

// Want starts trying for a lease, and tries again whenever it is lost.
func (k *Keeper[Env]) Want(lease store.Lease) {
	if k.wanted[lease] == nil {
		k.wanted[lease] = &claim{}
		k.acquire(lease, k.wanted[lease])
	}
}

// Drop stops wanting a lease, and releases it if it is held.
func (k *Keeper[Env]) Drop(lease store.Lease) {
	c := k.wanted[lease]
	delete(k.wanted, lease)
	if c != nil && c.epoch != 0 {
		k.release(store.Fence{Lease: lease, Epoch: c.epoch})
		k.listener.Lost(lease)
	}
}

// Forfeit notes that the store has refused a fence.
func (k *Keeper[Env]) Forfeit(fence store.Fence) {
	if c := k.wanted[fence.Lease]; c != nil && c.epoch == fence.Epoch {
		k.lose(fence.Lease, c, "another process has taken it")
	}
}

// Idle reports whether nothing is held, wanted or being released.
func (k *Keeper[Env]) Idle() bool { return len(k.wanted) == 0 && k.settling == 0 }

// Step must see every event before the rest of the machine does, so that a
// process that was frozen learns of its loss before it acts.
func (k *Keeper[Env]) Step(event machine.Event) {
	switch event := event.(type) {
	case acquired:
		k.onAcquired(event)
	case renewed:
		k.onRenewed(event)
	case released:
		k.settling--
	}
	if len(k.wanted) == 0 {
		return
	}
	if k.turn.Due(k.checkAt) {
		k.check()
	}
	if k.turn.Every(&k.renewAt, renewEvery) {
		k.renew()
	}
}

func (k *Keeper[Env]) check() {
	k.checkAt = k.turn.Now.Add(renewEvery)
	for _, lease := range slices.Sorted(maps.Keys(k.wanted)) {
		switch c := k.wanted[lease]; {
		case c == nil || c.acquiring:
		case c.epoch != 0 && k.turn.Now.Before(c.goodUntil):
			k.checkBy(c.goodUntil)
		case c.epoch != 0:
			k.lose(lease, c, "it could not be renewed in time")
		case k.turn.Now.Before(c.retryAt):
			k.checkBy(c.retryAt)
		default:
			k.acquire(lease, c)
		}
	}
	k.turn.WakeAt(k.checkAt)
}

func (k *Keeper[Env]) checkBy(at time.Time) {
	k.checkAt = machine.Earliest(k.checkAt, at)
	k.turn.WakeAt(k.checkAt)
}

func (k *Keeper[Env]) lose(lease store.Lease, c *claim, why string) {
	k.turn.Warn("lost a lease: "+why, machine.Attr("lease", lease))
	*c = claim{}
	k.checkBy(k.turn.Now)
	k.listener.Lost(lease)
}

func (k *Keeper[Env]) acquire(lease store.Lease, c *claim) {
	c.acquiring = true
	k.settling++
	holder, began := k.holder, k.turn.Now
	k.turn.Do(machine.Call[Env](func(ctx context.Context, env Env) machine.Event {
		epoch, err := env.AcquireLease(ctx, lease, holder, TTL)
		return acquired{claim: c, fence: store.Fence{Lease: lease, Epoch: epoch}, began: began, err: err}
	}))
}

func (k *Keeper[Env]) onAcquired(event acquired) {
	k.settling--
	k.noteOutage(event.err)
	c, goodUntil := event.claim, event.began.Add(TTL-margin)
	c.acquiring = false
	switch {
	case k.wanted[event.fence.Lease] != c:
		if event.err == nil {
			k.release(event.fence)
		}
	case event.err != nil || !k.turn.Now.Before(goodUntil):
		c.retryAt = k.turn.Now.Add(acquireEvery)
		k.checkBy(c.retryAt)
	default:
		c.epoch, c.goodUntil = event.fence.Epoch, goodUntil
		k.checkBy(goodUntil)
		k.listener.Gained(event.fence)
	}
}

func (k *Keeper[Env]) renew() {
	var held []store.Fence
	for _, lease := range slices.Sorted(maps.Keys(k.wanted)) {
		if epoch := k.wanted[lease].epoch; epoch != 0 {
			held = append(held, store.Fence{Lease: lease, Epoch: epoch})
		}
	}
	if len(held) == 0 {
		return
	}
	began := k.turn.Now
	k.turn.Do(machine.Call[Env](func(ctx context.Context, env Env) machine.Event {
		kept, err := env.RenewLeases(ctx, held, TTL)
		return renewed{asked: held, kept: kept, began: began, err: err}
	}))
}

func (k *Keeper[Env]) onRenewed(event renewed) {
	k.noteOutage(event.err)
	if event.err != nil {
		return
	}
	kept := make(map[store.Fence]bool, len(event.kept))
	for _, fence := range event.kept {
		kept[fence] = true
	}
	goodUntil := event.began.Add(TTL - margin)
	for _, fence := range event.asked {
		switch c := k.wanted[fence.Lease]; {
		case !kept[fence]:
			k.Forfeit(fence)
		case c != nil && c.epoch == fence.Epoch && goodUntil.After(c.goodUntil):
			c.goodUntil = goodUntil
		}
	}
}

func (k *Keeper[Env]) release(fence store.Fence) {
	k.settling++
	k.turn.Do(machine.Call[Env](func(ctx context.Context, env Env) machine.Event {
		_ = env.ReleaseLease(ctx, fence) // If this fails, the lease expires.
		return released{}
	}))
}

func (k *Keeper[Env]) noteOutage(err error) {
	away := err != nil && !errors.Is(err, store.ErrHeld)
	switch {
	case away && !k.storeAway:
		k.turn.Warn("cannot use the database; retrying", slog.String("error", err.Error()))
	case !away && k.storeAway:
		k.turn.Info("the database is back")
	}
	k.storeAway = away
}
