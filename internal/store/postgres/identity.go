package postgres

import (
	"context"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var _ store.Identified = (*Store)(nil)

// Identity implements [store.Identified]. It is the holder of a lease that never expires, which the first caller names.
func (s *Store) Identity(ctx context.Context) (identity string, err error) {
	// Unlike DO NOTHING, the update returns the row of a rival that has just committed.
	const statement = `
		INSERT INTO leases (name, epoch, holder, expires_at) VALUES ('identity', 0, $1, 'infinity')
		ON CONFLICT (name) DO UPDATE SET holder = leases.holder
		RETURNING holder`
	err = s.pool.QueryRow(ctx, statement, protocol.RandomHex(8)).Scan(&identity)
	return identity, s.server.explain(err)
}

// Durable implements [store.Identified].
func (*Store) Durable() bool { return true }
