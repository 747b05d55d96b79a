package bus_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/bus/bustest"
	"github.com/neap-stream/neap/internal/protocol"
)

func started(t *testing.T) (*bustest.Server, *bus.Conn) {
	server := bustest.NewServer(t)
	server.Start()
	return server, server.Connect()
}

func listen(t *testing.T, conn *bus.Conn) <-chan protocol.Message {
	t.Helper()
	heard := make(chan protocol.Message, 16)
	if err := conn.Subscribe(protocol.ToEveryone, func(message protocol.Message, _ protocol.Subject) { heard <- message }); err != nil {
		t.Fatal(err)
	}
	return heard
}

func awaitConnection(t *testing.T, conn *bus.Conn, up bool) {
	t.Helper()
	for (conn.Check() == nil) != up {
		bustest.Next(t, conn.Changed())
	}
}

func TestASubscriptionOutlivesOutagesAndNothingStaleIsDelivered(t *testing.T) {
	server := bustest.NewServer(t)
	conn := server.Connect()
	heard := listen(t, conn)
	for range 2 {
		conn.Publish(protocol.ToEveryone, protocol.RollCall{Epoch: 1})
		if _, err := conn.Request(t.Context(), protocol.ToDispatchers, protocol.Describe{}); !errors.Is(err, bus.ErrDisconnected) {
			t.Fatalf("a request during the outage gave %v", err)
		}
		server.Start()
		awaitConnection(t, conn, true)
		conn.Publish(protocol.ToEveryone, protocol.RollCall{Epoch: 2})
		if got := bustest.Next(t, heard); got != (protocol.RollCall{Epoch: 2}) {
			t.Fatalf("heard %+v", got)
		}
		server.Stop()
		awaitConnection(t, conn, false)
	}
}

func TestAnUnreadableMessageIsSkipped(t *testing.T) {
	server, conn := started(t)
	heard := listen(t, conn)
	conn.Publish(protocol.ToEveryone, protocol.Describe{})
	bustest.Next(t, heard) // The server has the subscription.

	newer, err := nats.Connect("", nats.InProcessServer(server))
	if err != nil {
		t.Fatal(err)
	}
	defer newer.Close()
	for _, data := range []string{`{"v":2,"kind":"describe","body":{}}`, `{"v":1,"kind":"roll-call","body":{"epoch":3}}`} {
		if err := newer.Publish(string(protocol.ToEveryone), []byte(data)); err != nil {
			t.Fatal(err)
		}
	}
	if got := bustest.Next(t, heard); got != (protocol.RollCall{Epoch: 3}) {
		t.Errorf("heard %+v", got)
	}
}

func TestARequestIsRepeatedUntilItIsAnswered(t *testing.T) {
	_, conn := started(t)
	asked, want := 0, protocol.Verdict{Outcome: protocol.Accepted}
	err := conn.Subscribe(protocol.ToDispatchers, func(_ protocol.Message, replyTo protocol.Subject) {
		if asked++; asked > 1 {
			conn.Publish(replyTo, want)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), bustest.Patience)
	defer cancel()
	if got, err := conn.Request(ctx, protocol.ToDispatchers, protocol.Cancel{}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALateAnswerToAnEarlierAttemptCounts(t *testing.T) {
	_, conn := started(t)
	var first protocol.Subject
	err := conn.Subscribe(protocol.ToDispatchers, func(_ protocol.Message, replyTo protocol.Subject) {
		if first == "" {
			first = replyTo
			return
		}
		conn.Publish(first, protocol.Cluster{})
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := conn.Request(ctx, protocol.ToDispatchers, protocol.Describe{}); err != nil {
		t.Fatal(err)
	}
}

func TestRequestsThatFail(t *testing.T) {
	_, conn := started(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := conn.Request(ctx, protocol.ToDispatchers, protocol.Describe{}); !errors.Is(err, bus.ErrNoAnswer) {
		t.Errorf("with nobody listening: %v", err)
	}
	if _, err := conn.Request(t.Context(), protocol.ToDispatchers, protocol.Submit{Token: strings.Repeat("x", 2<<20)}); !errors.Is(err, nats.ErrMaxPayload) {
		t.Errorf("with too many bytes: %v", err)
	}
}

func TestCredentialsAreNeverShown(t *testing.T) {
	endpoint := bus.Endpoint{URL: "nats://user:secret@one:4222, user:secret@two:4222, three"}
	if got, want := endpoint.String(), "one:4222,two:4222,three"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	malformed := bus.Endpoint{URL: "nats://user:secret@127.0.0.1:port", InProcess: bustest.NewServer(t)}
	_, err := bus.Connect(malformed, "test", slog.New(slog.DiscardHandler))
	if err == nil || !strings.Contains(err.Error(), "--nats") || strings.Contains(err.Error(), "secret") {
		t.Errorf("a malformed URL gave %v", err)
	}
}
