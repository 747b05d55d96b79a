// Package memory is the store of a one-process cluster and of the simulation.
//
// Its answers, but for its identity, depend only on the calls made and on the
// clock it is given. It shares no memory with its callers: documents are kept in
// their stored form, as in Postgres, and everything else is copied.
package memory

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Store is a [store.Store] that lasts as long as the process. It is safe for concurrent use.
type Store struct {
	now func() time.Time

	mu     sync.Mutex
	leases map[store.Lease]leaseRow
	// deletedEpoch is the highest of any deleted lease, so that its next is higher even if the clock has stood still.
	deletedEpoch protocol.Epoch
	jobs         map[protocol.JobID]*jobRow
	// oldestFirst holds the same rows as jobs, by submission time and then by arrival.
	oldestFirst []*jobRow
	identity    string
}

var _ store.Store = (*Store)(nil)

// New returns an empty store whose leases are timed by now.
func New(now func() time.Time) *Store {
	return &Store{now: now, leases: map[store.Lease]leaseRow{}, jobs: map[protocol.JobID]*jobRow{}}
}

// Ping implements [store.Store].
func (s *Store) Ping(ctx context.Context) error { return ctx.Err() }

// atomically runs one call, unless its context has ended.
func (s *Store) atomically(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return call()
}

// fenced runs a write if its fence is good.
func (s *Store) fenced(ctx context.Context, fence store.Fence, write func() error) error {
	return s.atomically(ctx, func() error {
		if !s.leases[fence.Lease].honours(fence) {
			return fmt.Errorf("%w: %s at epoch %d", store.ErrFenced, fence.Lease, fence.Epoch)
		}
		return write()
	})
}

func (s *Store) writeJob(ctx context.Context, fence store.Fence, id protocol.JobID, write func(*jobRow) error) error {
	return s.fenced(ctx, fence, func() error { return s.withJob(id, write) })
}

func (s *Store) readJob(ctx context.Context, id protocol.JobID, read func(*jobRow) error) error {
	return s.atomically(ctx, func() error { return s.withJob(id, read) })
}

func (s *Store) withJob(id protocol.JobID, use func(*jobRow) error) error {
	row, found := s.jobs[id]
	if !found {
		return fmt.Errorf("%w: %s", store.ErrNotFound, id)
	}
	return use(row)
}
