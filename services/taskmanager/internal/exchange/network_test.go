package exchange_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// dialB makes one attempt at a connection to taskmanager b, with the key of a network.
func (r *rig) dialB(with *exchange.Network, claim exchange.Claim) (net.Conn, error) {
	conn, err := with.DialAs(r.t.Context(), r.slots['b'], claim)
	if err == nil {
		r.t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

var fromAToB = exchange.Claim{Mesh: "job-token-7", From: "a", To: "b"}

func (r *rig) awaitBreak() *exchange.LinkError {
	r.t.Helper()
	deploytest.Eventually(r.t, "the break", func() bool { return len(r.broken()) > 0 })
	for _, mesh := range r.meshes {
		mesh.Close()
	}
	broken := r.broken()
	link, ok := errors.AsType[*exchange.LinkError](broken[0])
	if !ok || len(broken) != 1 {
		r.t.Fatalf("got %v, want one link error", broken)
	}
	return link
}

func TestOnlyTheAwaitedConnectionIsAccepted(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	r.open(t.Context(), 'b')
	a, stranger := r.networks['a'], exchange.NewNetwork("a")
	const turnedAway = "awaits no such connection"
	for _, attempt := range []struct {
		what    string
		with    *exchange.Network
		claim   exchange.Claim
		refusal string
	}{
		{"an older deployment", a, exchange.Claim{Mesh: "job-token-6", From: "a", To: "b"}, turnedAway},
		{"another run", a, exchange.Claim{Mesh: "job-other-7", From: "a", To: "b"}, turnedAway},
		{"another name", a, exchange.Claim{Mesh: "job-token-7", From: "c", To: "b"}, turnedAway},
		{"a reused address", a, exchange.Claim{Mesh: "job-token-7", From: "a", To: "c"}, "421"},
		{"another key", stranger, fromAToB, turnedAway},
		{"the awaited one", a, fromAToB, ""},
		{"a duplicate", a, fromAToB, turnedAway},
	} {
		if _, err := r.dialB(attempt.with, attempt.claim); (err == nil) != (attempt.refusal == "") || !strings.Contains(fmt.Sprint(err), attempt.refusal) {
			t.Errorf("%s got %v, want %q", attempt.what, err, attempt.refusal)
		}
	}
	newer := httptest.NewRequest(http.MethodGet, exchange.Path+"?deployment=job-token-7&from=a&to=b", nil)
	newer.Header.Set("Upgrade", fmt.Sprint("neap-exchange/", protocol.Version+1))
	answer := httptest.NewRecorder()
	if r.networks['b'].ServeHTTP(answer, newer); answer.Code != http.StatusUpgradeRequired {
		t.Errorf("another version got status %d", answer.Code)
	}
	if broken := r.broken(); len(broken) > 0 {
		t.Errorf("a refusal broke the deployment: %v", broken)
	}
}

func TestAMalformedFrameBreaksTheConnection(t *testing.T) {
	const rows, watermark, barrier, ack = 1, 2, 3, 4
	for name, frame := range map[string]struct {
		kind     byte
		consumer uint16
		length   uint32
	}{
		"unknown kind":      {kind: 9, length: 9},
		"unknown channel":   {kind: watermark, consumer: 1, length: 9},
		"short watermark":   {kind: watermark, length: 8},
		"short barrier":     {kind: barrier, length: 8},
		"barrier number 0":  {kind: barrier, length: 16},
		"short batch":       {kind: rows, length: 11},
		"ack the wrong way": {kind: ack},
		"absurd length":     {kind: rows, length: 1 << 31},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, byStream, "a", "b")
			r.open(t.Context(), 'b')
			conn, err := r.dialB(r.networks['a'], fromAToB)
			r.must(err)
			le := binary.LittleEndian
			header := le.AppendUint32(le.AppendUint16(le.AppendUint16(le.AppendUint32([]byte{frame.kind}, uint32(r.edge.Index)), 0), frame.consumer), frame.length)
			_, err = conn.Write(append(header, make([]byte, min(frame.length, 16))...))
			r.must(err)
			if link := r.awaitBreak(); link.Peer.TaskManager != "a" || !strings.Contains(link.Error(), "malformed") {
				t.Errorf("got %v", link)
			}
			if input, ok := r.inbox(0).Poll(); ok {
				t.Errorf("the consumer got %+v", input)
			}
		})
	}
}

func TestAHangUpIsReportedOnceAndOnlyByThePeer(t *testing.T) {
	for _, leaver := range []protocol.TaskManagerID{"a", "b"} {
		t.Run(string(leaver), func(t *testing.T) {
			r := newRig(t, byStream, "aa", "bb").connect()
			r.meshes[leaver].Close()
			if link := r.awaitBreak(); link.Peer.TaskManager != leaver {
				t.Errorf("got %v", link)
			}
		})
	}
}

func TestConnectWaitsForAPeerThatStartsLate(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	early := r.open(t.Context(), 'a')
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := early.Connect(impatient); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with no peer, Connect ended with %v", err)
	}
	connected := make(chan error)
	go func() { connected <- early.Connect(t.Context()) }()
	r.open(t.Context(), 'b')
	r.must(<-connected)
	r.send(0, 1)
	r.expect("rows [1]")
}

func TestATableThatLeavesAKeyGroupOutIsRefused(t *testing.T) {
	r := newRig(t, byKeyGroup, "a", "a")
	r.layout.Chains[r.edge.To.Index].KeyGroups = keygroup.Table{{{0, 99}}}
	_, err := r.networks['a'].Open(t.Context(), deploytest.Run, r.plan, r.layout, nil)
	if want := `vertex "top": key group 100 has no owner`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
