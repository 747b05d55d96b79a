package exchange

import (
	"bufio"
	"context"
	"crypto/ecdh"
	"crypto/hmac"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/protocol"
)

// Path is where a taskmanager's HTTP server upgrades a request to a data connection.
const Path = "/exchange"

const (
	// connectTimeout allows for a peer that hears of the deployment late, or is still stopping the last.
	connectTimeout    = 30 * time.Second
	handshakeTimeout  = 5 * time.Second
	readBuffer        = 64 << 10
	maxHandshakeBytes = 64 << 10
)

// errTLSSettings is not worth another attempt.
var errTLSSettings = errors.New("give every taskmanager --tls-cert and --tls-key from the authority in --tls-ca, or none of them")

var (
	upgradeProtocol = "neap-exchange/" + strconv.Itoa(protocol.Version)
	// Keep-alives find a network that is cut between two taskmanagers which both still reach NATS.
	keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 5}
)

// Network is one taskmanager's end of all data connections.
type Network struct {
	// TLS, if set, is what the taskmanager's port serves, and so what its peers' must. It is set before any use.
	TLS *ops.TLS

	self    protocol.TaskManagerID
	private *ecdh.PrivateKey

	mu     sync.Mutex
	meshes map[string]*Mesh
}

// NewNetwork returns a network with a new key and no deployments.
func NewNetwork(self protocol.TaskManagerID) *Network {
	return &Network{self: self, private: newPrivateKey(), meshes: map[string]*Mesh{}}
}

// meshName carries the deployment's number, so that a straggler of an older one reaches nothing.
func meshName(run protocol.Run, deployment protocol.DeploymentID) string {
	return fmt.Sprintf("%s-%s-%d", run.Job, run.Token, deployment)
}

// ServeHTTP takes a connection from a peer whose tasks send to ours. Nothing changes until the peer has proved who it is.
func (n *Network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if got := r.Header.Get("Upgrade"); got != upgradeProtocol {
		http.Error(w, fmt.Sprintf("this taskmanager speaks %s, not %q", upgradeProtocol, got), http.StatusUpgradeRequired)
		return
	}
	query := r.URL.Query()
	if query.Get("to") != string(n.self) {
		http.Error(w, "another taskmanager answers at this address", http.StatusMisdirectedRequest)
		return
	}
	if n.TLS != nil && r.TLS != nil {
		if err := n.TLS.VerifyPeer(*r.TLS); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer socketOf(conn).Close()
	intro := &introduction{mesh: query.Get("deployment"), from: protocol.TaskManagerID(query.Get("from")), to: n.self}
	mesh, l := n.admit(intro, conn, buffered.Reader)
	if l == nil {
		return
	}
	defer mesh.links.Done()
	if tcp, ok := socketOf(conn).(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(keepAlive) // The default keep-alives remain.
	}
	mesh.broke(l, l.serve(mesh.ctx, conn, bufio.NewReaderSize(buffered, readBuffer), mesh.receiverFrom(l)))
}

// socketOf is what to close, since closing a TLS connection waits for a peer that has stopped reading.
func socketOf(conn net.Conn) net.Conn {
	if secured, ok := conn.(*tls.Conn); ok {
		return secured.NetConn()
	}
	return conn
}

// admit returns the link that the dialer has proved its right to, or nil. A failed write or deadline shows as a failed read.
func (n *Network) admit(intro *introduction, conn net.Conn, incoming *bufio.Reader) (*Mesh, *link) {
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
	proof, err := intro.challenge(conn, incoming)
	if err != nil {
		return nil, nil
	}
	secret, err := n.secretWith(n.awaitedPeer(intro.mesh, intro.from))
	if err != nil || !hmac.Equal(proof, intro.proof(secret, dialerRole)) {
		return nil, nil
	}
	mesh, l := n.claim(intro.mesh, intro.from)
	if l != nil {
		_ = conn.SetDeadline(time.Time{})
		_, _ = conn.Write(intro.proof(secret, acceptorRole))
	}
	return mesh, l
}

// awaitedPeer returns the zero slot, which has no key, if no such connection is awaited.
func (n *Network) awaitedPeer(name string, from protocol.TaskManagerID) protocol.Slot {
	n.mu.Lock()
	defer n.mu.Unlock()
	if mesh := n.meshes[name]; mesh != nil && mesh.awaited[from] != nil {
		return mesh.awaited[from].peer
	}
	return protocol.Slot{}
}

// claim hands out each incoming link once, since what an earlier connection carried cannot be known.
func (n *Network) claim(name string, from protocol.TaskManagerID) (*Mesh, *link) {
	n.mu.Lock()
	defer n.mu.Unlock()
	mesh := n.meshes[name]
	if mesh == nil || mesh.awaited[from] == nil {
		return nil, nil
	}
	l := mesh.awaited[from]
	delete(mesh.awaited, from)
	mesh.links.Add(1)
	return mesh, l
}

// dial keeps trying, since taskmanagers start a deployment at different times.
func (n *Network) dial(ctx context.Context, name string, peer protocol.Slot) (net.Conn, *bufio.Reader, error) {
	secret, err := n.secretWith(peer)
	if err != nil {
		return nil, nil, err
	}
	deadline := time.Now().Add(connectTimeout)
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		conn, incoming, err := n.connect(ctx, peer.Address, &introduction{mesh: name, from: n.self, to: peer.TaskManager}, secret)
		if err == nil {
			return conn, incoming, nil
		}
		if errors.Is(err, errTLSSettings) {
			return nil, nil, err
		}
		if time.Now().After(deadline) {
			return nil, nil, fmt.Errorf("%w; its --listen and --advertise must give an address that the other taskmanagers reach", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

func (n *Network) connect(ctx context.Context, address string, intro *introduction, secret []byte) (net.Conn, *bufio.Reader, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket, err := (&net.Dialer{KeepAliveConfig: keepAlive}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	keep := context.AfterFunc(ctx, func() { socket.Close() })
	conn, err := n.secure(ctx, socket)
	if err != nil {
		return nil, nil, err
	}
	incoming, err := handshake(conn, address, intro, secret)
	if err != nil {
		return nil, nil, err
	}
	keep()
	return conn, incoming, nil
}

// handshake reads only so much from whatever answers, until that has proved who it is.
func handshake(conn net.Conn, address string, intro *introduction, secret []byte) (*bufio.Reader, error) {
	limited := &io.LimitedReader{R: conn, N: maxHandshakeBytes}
	incoming := bufio.NewReader(limited)
	if err := upgrade(conn, incoming, address, intro); err != nil {
		return nil, err
	}
	if err := intro.asDialer(conn, incoming, secret); err != nil {
		return nil, err
	}
	limited.N = math.MaxInt64
	return incoming, nil
}

func (n *Network) secure(ctx context.Context, socket net.Conn) (net.Conn, error) {
	if n.TLS == nil {
		return socket, nil
	}
	conn := tls.Client(socket, n.TLS.Peer())
	err := conn.HandshakeContext(ctx)
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return nil, fmt.Errorf("it does not speak TLS; %w", errTLSSettings)
	}
	if errors.Is(err, ops.ErrUntrusted) {
		return nil, fmt.Errorf("%w; %w", err, errTLSSettings)
	}
	return conn, err
}

func upgrade(conn net.Conn, incoming *bufio.Reader, address string, intro *introduction) error {
	target := &url.URL{Scheme: "http", Host: address, Path: Path, RawQuery: url.Values{
		"deployment": {intro.mesh}, "from": {string(intro.from)}, "to": {string(intro.to)},
	}.Encode()}
	request := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {upgradeProtocol}}}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(incoming, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // The status says enough if this fails.
	err = fmt.Errorf("it answers %s: %s", response.Status, strings.TrimSpace(string(reason)))
	// The first is how a TLS server answers plain HTTP, and the second how a taskmanager refuses a certificate.
	if response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusForbidden {
		return fmt.Errorf("%w; %w", err, errTLSSettings)
	}
	return err
}
