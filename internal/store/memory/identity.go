package memory

import (
	"context"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var _ store.Identified = (*Store)(nil)

// Identity implements [store.Identified].
func (s *Store) Identity(ctx context.Context) (identity string, err error) {
	err = s.atomically(ctx, func() error {
		if s.identity == "" {
			s.identity = protocol.RandomHex(8)
		}
		identity = s.identity
		return nil
	})
	return identity, err
}

// Durable implements [store.Identified].
func (*Store) Durable() bool { return false }
