package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/postgres"
)

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got error %v, want one that says %q and hides the password", err, want)
	}
}

func TestMalformedURLIsExplainedWithoutItsPassword(t *testing.T) {
	for url, fault := range map[string]string{
		"":                                 "does not start with postgres://",
		"mysql://neap:secret@127.0.0.1/db": "does not start with postgres://",
		"host=127.0.0.1 password=secret":   "does not start with postgres://",
		"postgres://neap:secret@127.0.0.1:port/db":              "host or port",
		"postgres://neap:secret%zz@127.0.0.1/db":                "password",
		"postgres://neap:a@secret@127.0.0.1/db":                 "%40 for @",
		"postgres://neap:1/secret@127.0.0.1/db":                 "%2F for /",
		"postgres://neap:secret@127.0.0.1/db?sslmode=maybe":     `"sslmode"`,
		"postgres://127.0.0.1?password=secret&pool_max_conns=0": `"pool_max_conns"`,
	} {
		_, openErr := postgres.Open(t.Context(), url)
		if openErr == nil {
			t.Fatalf("Open accepted %q", url)
		}
		for _, err := range []error{openErr, postgres.Migrate(t.Context(), url)} {
			wantMessage(t, err, "--database")
			wantMessage(t, err, "postgres://USER:PASSWORD@HOST")
			wantMessage(t, err, fault)
			if postgres.IsTransient(err) {
				t.Errorf("%v counts as transient", err)
			}
		}
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestAbsentServerIsNamedAndTransient(t *testing.T) {
	servers := map[string]func(net.Listener){
		"refuses": func(listener net.Listener) { _ = listener.Close() },
		"silent":  func(net.Listener) {},
		"hangs up": func(listener net.Listener) {
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					_ = conn.Close()
				}
			}()
		},
	}
	for name, behave := range servers {
		t.Run(name, func(t *testing.T) {
			listener := listen(t)
			behave(listener)
			url := fmt.Sprintf("postgresql://neap:secret@%s/neap?pool_max_conns=3&connect_timeout=1", listener.Addr())
			s, err := postgres.Open(t.Context(), url)
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			for _, err := range []error{s.RequestCancel(t.Context(), store.Fence{}, "job"), postgres.Migrate(t.Context(), url)} {
				wantMessage(t, err, fmt.Sprintf("Postgres at %s cannot be reached", listener.Addr()))
				if !postgres.IsTransient(err) {
					t.Errorf("%v does not count as transient", err)
				}
			}
		})
	}
}

func TestCancellingEndsTheWaitForASilentServer(t *testing.T) {
	listener := listen(t)
	ctx, cancel := context.WithCancel(t.Context())
	accepted := make(chan net.Conn, 1)
	go func() {
		conn, _ := listener.Accept()
		accepted <- conn
		cancel()
	}()
	err := postgres.Migrate(ctx, fmt.Sprintf("postgres://neap@%s/neap?connect_timeout=3600", listener.Addr()))
	if !errors.Is(err, context.Canceled) || postgres.IsTransient(err) {
		t.Errorf("got %v, want a cancellation that is not transient", err)
	}
	_ = (<-accepted).Close()
}

func TestServerRefusalsAreTransientOnlyWhileItIsAway(t *testing.T) {
	for code, want := range map[string]bool{"57P03": true, "57P01": true, "53300": true, "28P01": false, "3D000": false, "42501": false} {
		if got := postgres.IsTransient(fmt.Errorf("connecting: %w", &pgconn.PgError{Code: code})); got != want {
			t.Errorf("IsTransient(SQLSTATE %s) = %t, want %t", code, got, want)
		}
	}
}
