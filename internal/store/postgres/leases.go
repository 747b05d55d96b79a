package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// AcquireLease implements [store.Leases]. Every epoch is at least the clock, so
// epochs also rise past those that a restored backup has forgotten.
func (s *Store) AcquireLease(ctx context.Context, lease store.Lease, holder string, ttl time.Duration) (protocol.Epoch, error) {
	const statement = `
		INSERT INTO leases (name, epoch, holder, expires_at)
		VALUES ($1, floor(extract(epoch FROM clock_timestamp()) * 1000), $2, clock_timestamp() + $3::interval)
		ON CONFLICT (name) DO UPDATE
		SET epoch = greatest(leases.epoch + 1, excluded.epoch), holder = $2, expires_at = clock_timestamp() + $3::interval
		WHERE leases.holder IS NULL OR leases.holder = $2 OR leases.expires_at <= clock_timestamp()
		RETURNING epoch`
	var epoch protocol.Epoch
	err := s.leasePool.QueryRow(ctx, statement, text(lease), text(holder), ttl).Scan(&epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, fmt.Errorf("%w: %s", store.ErrHeld, lease)
	}
	if err != nil {
		return 0, s.server.explain(err)
	}
	return epoch, nil
}

// RenewLeases implements [store.Leases].
func (s *Store) RenewLeases(ctx context.Context, fences []store.Fence, ttl time.Duration) ([]store.Fence, error) {
	const statement = `
		WITH held AS MATERIALIZED (
			SELECT name, given.ordinality - 1 AS position
			FROM leases JOIN unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS given (name, epoch) USING (name, epoch)
			WHERE holder IS NOT NULL
			ORDER BY name FOR NO KEY UPDATE OF leases
		), renewed AS (
			UPDATE leases SET expires_at = clock_timestamp() + $3::interval WHERE name IN (SELECT name FROM held)
		)
		SELECT position FROM held`
	names, epochs := make([]string, len(fences)), make([]int64, len(fences))
	for i, fence := range fences {
		names[i], epochs[i] = text(fence.Lease), int64(fence.Epoch)
	}
	positions, err := collect(ctx, s.leasePool, pgx.RowTo[int], statement, names, epochs, ttl)
	if err != nil {
		return nil, s.server.explain(err)
	}
	slices.Sort(positions)
	var renewed []store.Fence
	for _, position := range positions {
		renewed = append(renewed, fences[position])
	}
	return renewed, nil
}

// ReleaseLease implements [store.Leases].
func (s *Store) ReleaseLease(ctx context.Context, fence store.Fence) error {
	const statement = `UPDATE leases SET holder = NULL, expires_at = clock_timestamp() WHERE name = $1 AND epoch = $2`
	_, err := s.leasePool.Exec(ctx, statement, text(fence.Lease), fence.Epoch)
	return s.server.explain(err)
}
