package memory

import (
	"context"
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

type leaseState int

const (
	// An absent lease was never acquired, or was deleted.
	absent leaseState = iota
	acquired
	released
)

type leaseRow struct {
	state     leaseState
	epoch     protocol.Epoch
	holder    string
	expiresAt time.Time
}

func (l leaseRow) honours(fence store.Fence) bool {
	return l.state != absent && l.epoch == fence.Epoch
}

func (l leaseRow) heldAt(now time.Time) bool {
	return l.state == acquired && now.Before(l.expiresAt)
}

// AcquireLease implements [store.Leases].
func (s *Store) AcquireLease(ctx context.Context, lease store.Lease, holder string, ttl time.Duration) (epoch protocol.Epoch, err error) {
	err = s.atomically(ctx, func() error {
		row, now := s.leases[lease], s.now()
		if row.heldAt(now) && row.holder != holder {
			return fmt.Errorf("%w: %s", store.ErrHeld, lease)
		}
		epoch = max(row.epoch+1, s.deletedEpoch+1, protocol.Epoch(now.UnixMilli()))
		s.leases[lease] = leaseRow{state: acquired, epoch: epoch, holder: holder, expiresAt: now.Add(ttl)}
		return nil
	})
	return epoch, err
}

// RenewLeases implements [store.Leases].
func (s *Store) RenewLeases(ctx context.Context, fences []store.Fence, ttl time.Duration) (renewed []store.Fence, err error) {
	err = s.atomically(ctx, func() error {
		expiresAt := s.now().Add(ttl)
		for _, fence := range fences {
			if row := s.leases[fence.Lease]; row.honours(fence) && row.state == acquired {
				row.expiresAt = expiresAt
				s.leases[fence.Lease] = row
				renewed = append(renewed, fence)
			}
		}
		return nil
	})
	return renewed, err
}

// ReleaseLease implements [store.Leases].
func (s *Store) ReleaseLease(ctx context.Context, fence store.Fence) error {
	return s.atomically(ctx, func() error {
		if s.leases[fence.Lease].honours(fence) {
			s.leases[fence.Lease] = leaseRow{state: released, epoch: fence.Epoch}
		}
		return nil
	})
}

func (s *Store) deleteLease(lease store.Lease) {
	s.deletedEpoch = max(s.deletedEpoch, s.leases[lease].epoch)
	delete(s.leases, lease)
}
