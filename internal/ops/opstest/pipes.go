package opstest

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/ops"
)

// ServePipe serves one connection in memory, so that a [testing/synctest] bubble's clock drives its deadlines. It returns the client's end.
func ServePipe(t *testing.T, handler http.Handler) net.Conn {
	t.Helper()
	client, server := net.Pipe()
	listener := &pipeListener{waiting: make(chan net.Conn, 1)}
	listener.waiting <- server
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- ops.Serve(ctx, listener, handler, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() {
		client.Close()
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return client
}

type pipeListener struct {
	waiting chan net.Conn
	closing sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.waiting; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.waiting) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }
