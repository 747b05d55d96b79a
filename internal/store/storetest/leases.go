package storetest

import (
	"fmt"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/store"
)

const lease = store.DispatcherLease

var leaseRules = []rule{
	{"a lease's first epoch is the clock in milliseconds", func(f fixture) {
		epoch := f.acquire(lease, "a", longTTL).Epoch
		if skew := time.Since(time.UnixMilli(int64(epoch))).Abs(); skew > time.Hour {
			f.Fatalf("epoch %d is %v away from the clock", epoch, skew)
		}
	}},
	{"a held lease is refused to others, and leaves other leases free", func(f fixture) {
		held := f.acquire(lease, "a", longTTL)
		f.refused("a held lease")
		f.acquire(store.JobLease(jobID(1)), "b", longTTL)
		equal(f, "renewed after the refusal", f.renew(longTTL, held), []store.Fence{held})
	}},
	{"its holder acquires a lease again at a higher epoch", func(f fixture) {
		previous := f.acquire(lease, "a", shortTTL)
		for range 20 {
			previous = f.succeed(previous, "a")
		}
		f.outwait()
		f.refused("a lease acquired again for longer")
	}},
	{"an expired lease is free", func(f fixture) {
		expired := f.acquire(lease, "a", shortTTL)
		f.outwait()
		f.succeed(expired, "b")
	}},
	{"a released lease is free at once", func(f fixture) {
		released := f.acquire(lease, "a", longTTL)
		f.release(released)
		f.release(released)
		f.succeed(released, "b")
	}},
	{"releasing with a stale fence does nothing", func(f fixture) {
		stale := f.acquire(lease, "a", longTTL)
		f.succeed(stale, "a")
		f.release(stale)
		f.release(store.Fence{Lease: "unknown", Epoch: 1})
		f.refused("a lease released by a stale fence")
	}},
	{"renewing extends a lease, even an expired one", func(f fixture) {
		fence := f.acquire(lease, "a", shortTTL)
		f.outwait()
		equal(f, "renewed", f.renew(longTTL, fence), []store.Fence{fence})
		f.outwait()
		f.refused("a renewed lease")
	}},
	{"a renewed lease expires in its turn", func(f fixture) {
		fence := f.acquire(lease, "a", shortTTL)
		f.renew(shortTTL, fence)
		f.outwait()
		f.succeed(fence, "b")
	}},
	{"renewing skips leases that were released or acquired again", func(f fixture) {
		var fences []store.Fence
		for n := range 4 {
			fences = append(fences, f.acquire(store.JobLease(jobID(9-n)), "a", longTTL))
		}
		f.release(fences[1])
		current := f.acquire(fences[2].Lease, "a", shortTTL)
		fences = append(fences, store.Fence{Lease: "unknown", Epoch: 1})

		equal(f, "renewed", f.renew(longTTL, fences...), []store.Fence{fences[0], fences[3]})
		equal(f, "renewed of none", f.renew(longTTL), nil)
		f.succeed(fences[1], "b")
		f.outwait()
		f.succeed(current, "b")
	}},
	{"concurrent acquirers have one winner", func(f fixture) {
		f.release(f.soleWinner("new"))
		winner := f.soleWinner("released")
		f.release(winner)
		f.acquire(lease, "a", shortTTL)
		f.outwait()
		f.soleWinner("expired")
	}},
}

func (f fixture) renew(ttl time.Duration, fences ...store.Fence) []store.Fence {
	f.Helper()
	renewed, err := f.store.RenewLeases(f.Context(), fences, ttl)
	f.ok(err)
	return renewed
}

func (f fixture) release(fence store.Fence) {
	f.Helper()
	f.ok(f.store.ReleaseLease(f.Context(), fence))
}

func (f fixture) refused(what string) {
	f.Helper()
	_, err := f.tryAcquire(lease, "rival", longTTL)
	f.fails("acquiring "+what, err, store.ErrHeld)
}

// succeed acquires the lease of previous, and checks that the epoch rises.
func (f fixture) succeed(previous store.Fence, holder string) store.Fence {
	f.Helper()
	next := f.acquire(previous.Lease, holder, longTTL)
	if next.Epoch <= previous.Epoch {
		f.Fatalf("epoch %d follows epoch %d", next.Epoch, previous.Epoch)
	}
	return next
}

func (f fixture) soleWinner(kind string) store.Fence {
	f.Helper()
	var fences [racers]store.Fence
	errs := race(func(i int) (err error) {
		fences[i], err = f.tryAcquire(lease, fmt.Sprint(kind, i), longTTL)
		return err
	})
	var winners []store.Fence
	for i, err := range errs {
		if err == nil {
			winners = append(winners, fences[i])
		} else {
			f.fails("losing a race", err, store.ErrHeld)
		}
	}
	equal(f, "winners of a "+kind+" lease", len(winners), 1)
	return winners[0]
}

// race makes all the racers' calls at once, and returns their errors.
func race(call func(racer int) error) []error {
	var group sync.WaitGroup
	errs, start := make([]error, racers), make(chan struct{})
	for i := range errs {
		group.Go(func() {
			<-start
			errs[i] = call(i)
		})
	}
	close(start)
	group.Wait()
	return errs
}
