// Package bustest gives tests a NATS server that needs no socket and can go away.
package bustest

import (
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/neap-stream/neap/internal/bus"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 30 * time.Second

// Server is an in-process NATS server, which is down until Start.
type Server struct {
	t       testing.TB
	running atomic.Pointer[server.Server]
}

// NewServer returns a server that ends with the test.
func NewServer(t testing.TB) *Server {
	s := &Server{t: t}
	t.Cleanup(s.Stop)
	return s
}

// Start brings the server up.
func (s *Server) Start() {
	s.t.Helper()
	started, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true})
	if err != nil {
		s.t.Fatal(err)
	}
	started.Start()
	if !started.ReadyForConnections(Patience) {
		s.t.Fatal("NATS did not start")
	}
	s.running.Store(started)
}

// Stop takes the server down.
func (s *Server) Stop() {
	if stopped := s.running.Swap(nil); stopped != nil {
		stopped.Shutdown()
		stopped.WaitForShutdown()
	}
}

// InProcessConn implements nats.InProcessConnProvider.
func (s *Server) InProcessConn() (net.Conn, error) {
	if running := s.running.Load(); running != nil {
		return running.InProcessConn()
	}
	return nil, errors.New("the server is down")
}

// Connect returns a connection that ends with the test.
func (s *Server) Connect() *bus.Conn {
	s.t.Helper()
	conn, err := bus.Connect(bus.Endpoint{InProcess: s}, s.t.Name(), slog.New(slog.DiscardHandler))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(conn.Close)
	return conn
}

// Next waits for a value, and fails the test if none comes.
func Next[T any](t testing.TB, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(Patience):
		t.Fatalf("no %T came", value)
	}
	return value
}
