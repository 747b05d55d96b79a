package postgres

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const farewellTime = time.Second

// server lends connections. It opens one only when all that it has are in use. It is safe for concurrent use.
type server struct {
	config *pgx.ConnConfig
	name   string
	pace   *pace
	// admitted says that a login has succeeded, so that a later refusal is no mistake in the job.
	admitted atomic.Bool

	mu   sync.Mutex
	idle []*pgx.Conn
}

func newServer(config *pgx.ConnConfig) *server {
	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	return &server{config: config, pace: newPace(), name: fmt.Sprintf("database %q of Postgres at %s", cmp.Or(config.Database, config.User), address)}
}

func (s *server) borrow(ctx context.Context) (*pgx.Conn, error) {
	if conn := s.takeIdle(); conn != nil {
		return conn, nil
	}
	// The driver limits the wait for each address, but not that for a name server.
	ctx, cancel := context.WithTimeout(ctx, s.config.ConnectTimeout*time.Duration(2+len(s.config.Fallbacks)))
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err == nil {
		s.admitted.Store(true)
	}
	return conn, err
}

func (s *server) takeIdle() (conn *pgx.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		conn, s.idle = s.idle[last], s.idle[:last]
	}
	return conn
}

func (s *server) giveBack(conn *pgx.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, conn)
}

// disconnect closes the connections that are not in use.
func (s *server) disconnect() {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTime)
	defer cancel()
	for conn := s.takeIdle(); conn != nil; conn = s.takeIdle() {
		_ = conn.Close(ctx) // The socket is closed whatever the outcome.
	}
}

// discard follows any failure. Closing rolls back, and the next connection looks for the primary anew.
// The idle ones go too, since each would take another timeout to prove dead.
func (s *server) discard(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTime)
	defer cancel()
	_ = conn.Close(ctx)
	s.disconnect()
}
