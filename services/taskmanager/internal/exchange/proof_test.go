package exchange_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/ops/opstest"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// interpose listens for one connection. What handle returns comes out of the channel.
func (r *rig) interpose(handle func(net.Conn) []byte) (address string, result <-chan []byte) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.t.Cleanup(func() { listener.Close() })
	handled := make(chan []byte, 1)
	go func() {
		defer close(handled)
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			handled <- handle(conn)
		}
	}()
	return listener.Addr().String(), handled
}

// relay joins two connections until either ends, and returns what the dialer sent.
func relay(dialer, acceptor net.Conn) []byte {
	defer acceptor.Close()
	go func() {
		_, _ = io.Copy(dialer, acceptor)
		dialer.Close()
	}()
	var sent bytes.Buffer
	_, _ = io.Copy(acceptor, io.TeeReader(dialer, &sent))
	return sent.Bytes()
}

func (r *rig) socketToB() net.Conn {
	conn, err := net.Dial("tcp", r.slots['b'].Address)
	r.must(err)
	r.t.Cleanup(func() { conn.Close() })
	r.must(conn.SetDeadline(time.Now().Add(deploytest.Patience)))
	return conn
}

// dialVia is a's attempt at b, when b's address has been taken by another.
func (r *rig) dialVia(address string) error {
	slot := r.slots['b']
	slot.Address = address
	_, err := r.networks['a'].DialAs(r.t.Context(), slot, fromAToB)
	return err
}

// wantRealConnection requires that b, which is open, still awaits a.
func (r *rig) wantRealConnection() {
	r.t.Helper()
	r.must(r.open(r.t.Context(), 'a').Connect(r.t.Context()))
	r.send(0, 1)
	r.expect("rows [1]")
	if broken := r.broken(); len(broken) > 0 {
		r.t.Error(broken)
	}
}

// A dialer that comes early is turned away, which leaves a good proof on the wire while the link is still free.
func TestAReplayedHandshakeDoesNotTakeAnAwaitedLink(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	toB := r.socketToB()
	address, recorded := r.interpose(func(conn net.Conn) []byte { return relay(conn, toB) })
	if err := r.dialVia(address); err == nil {
		t.Fatal("b took a connection before it had the deployment")
	}
	r.open(t.Context(), 'b')

	replay := r.socketToB()
	_, err := replay.Write(<-recorded)
	r.must(err)
	answer, err := io.ReadAll(replay)
	r.must(err)
	if _, body, _ := bytes.Cut(answer, []byte("\r\n\r\n")); len(body) != 32 {
		t.Errorf("want a nonce and a hang-up, and got %q", answer)
	}
	r.wantRealConnection()
}

func TestASilentStrangerDoesNotHoldAnAwaitedLink(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	r.open(t.Context(), 'b')
	stranger := r.socketToB()
	_, err := io.WriteString(stranger, "GET /exchange?deployment=job-token-7&from=a&to=b HTTP/1.1\r\nHost: b\r\nUpgrade: neap-exchange/1\r\n\r\n")
	r.must(err)
	if status, err := bufio.NewReader(stranger).ReadString('\n'); !strings.Contains(status, "101") {
		t.Fatalf("got %q, %v", status, err)
	}
	r.wantRealConnection()
}

func TestADialerSendsNothingToAnImpostor(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	address, after := r.interpose(func(conn net.Conn) []byte {
		incoming, answer := bufio.NewReader(conn), make([]byte, 64)
		_, _ = http.ReadRequest(incoming)
		fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\n\r\n%032d", 0)
		_, _ = io.ReadFull(incoming, answer)
		_, _ = conn.Write(answer[32:]) // The dialer's own proof.
		rest, _ := io.ReadAll(incoming)
		return rest
	})
	if err := r.dialVia(address); err == nil || !strings.Contains(err.Error(), "does not have that taskmanager's key") {
		t.Fatalf("got %v", err)
	}
	if sent := <-after; len(sent) > 0 {
		t.Errorf("it was sent %q", sent)
	}
}

// secure moves a taskmanager to a port with TLS.
func (r *rig) secure(host rune, files ops.TLSFiles) {
	network, slot := r.networks[host], r.slots[host]
	var err error
	network.TLS, err = ops.LoadTLS(files, slog.Default())
	r.must(err)
	server := httptest.NewUnstartedServer(network)
	server.Listener = tls.NewListener(server.Listener, network.TLS.Server())
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.Start()
	r.t.Cleanup(server.Close)
	slot.Address = server.Listener.Addr().String()
	r.slots[host] = slot
	for _, chain := range r.layout.Chains {
		for i := range chain.Slots {
			if chain.Slots[i].TaskManager == slot.TaskManager {
				chain.Slots[i] = slot
			}
		}
	}
}

func TestAHandshakeCannotBeRelayedBetweenTLSSessions(t *testing.T) {
	authority := opstest.NewAuthority(t)
	r := newRig(t, byStream, "a", "b")
	files := authority.Issue("taskmanager")
	r.secure('a', files)
	r.secure('b', files)
	r.open(t.Context(), 'b')
	// The relay has the very certificate that the two use.
	certified, toB := r.networks['a'].TLS, r.socketToB()
	address, _ := r.interpose(func(conn net.Conn) []byte {
		return relay(tls.Server(conn, certified.Server()), tls.Client(toB, certified.Peer()))
	})
	if err := r.dialVia(address); err == nil || !strings.Contains(err.Error(), "awaits no such connection") {
		t.Fatalf("got %v", err)
	}
	r.wantRealConnection()
}

func TestTLSSettingsThatDisagreeAreExplained(t *testing.T) {
	authority := opstest.NewAuthority(t)
	good, foreign := authority.Issue("taskmanager"), opstest.NewAuthority(t).Issue("taskmanager")
	foreign.CA = authority.File
	for name, ends := range map[string]map[rune]ops.TLSFiles{
		"a plain dialer": {'b': good}, "a plain acceptor": {'a': good},
		"a foreign dialer": {'a': foreign, 'b': good}, "a foreign acceptor": {'a': good, 'b': foreign},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, byStream, "a", "b")
			for host, files := range ends {
				r.secure(host, files)
			}
			r.open(t.Context(), 'b')
			if err := r.open(t.Context(), 'a').Connect(t.Context()); err == nil || !strings.Contains(err.Error(), "give every taskmanager --tls-cert") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestASlotWithoutAKeyIsNotDialled(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	slot := r.slots['b']
	slot.Key = ""
	if _, err := exchange.NewNetwork("a").DialAs(t.Context(), slot, fromAToB); err == nil || !strings.Contains(err.Error(), "same release") {
		t.Errorf("got %v", err)
	}
}
