package exchange

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// Path is where a taskmanager's HTTP server upgrades a request to a data connection.
const Path = "/exchange"

const (
	// connectTimeout allows for a peer that hears of the deployment late, or is still stopping the last.
	connectTimeout   = 30 * time.Second
	handshakeTimeout = 5 * time.Second
	readBuffer       = 64 << 10
)

var (
	upgradeProtocol = "neap-exchange/" + strconv.Itoa(protocol.Version)
	// Keep-alives find a network that is cut between two taskmanagers which both still reach NATS.
	keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 5}
)

// Network is one taskmanager's end of all data connections.
type Network struct {
	self protocol.TaskManagerID

	mu     sync.Mutex
	meshes map[string]*Mesh
}

// NewNetwork returns a network with no deployments.
func NewNetwork(self protocol.TaskManagerID) *Network {
	return &Network{self: self, meshes: map[string]*Mesh{}}
}

// meshName carries the deployment's number, so that a straggler of an older one reaches nothing.
func meshName(run protocol.Run, deployment protocol.DeploymentID) string {
	return fmt.Sprintf("%s-%s-%d", run.Job, run.Token, deployment)
}

// ServeHTTP takes a connection from a peer whose tasks send to ours.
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
	mesh, l := n.claim(query.Get("deployment"), protocol.TaskManagerID(query.Get("from")))
	if l == nil {
		http.Error(w, "no such deployment awaits a connection here", http.StatusNotFound)
		return
	}
	defer mesh.links.Done()
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		mesh.broke(l, err)
		return
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(keepAlive) // The default keep-alives remain.
	}
	// A failed write shows as a failed read.
	_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+upgradeProtocol+"\r\n\r\n")
	mesh.broke(l, l.serve(mesh.ctx, conn, bufio.NewReaderSize(buffered, readBuffer), mesh.receiverFrom(l)))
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
	target := url.URL{Scheme: "http", Host: peer.Address, Path: Path, RawQuery: url.Values{
		"deployment": {name}, "from": {string(n.self)}, "to": {string(peer.TaskManager)},
	}.Encode()}
	deadline := time.Now().Add(connectTimeout)
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		conn, incoming, err := upgrade(ctx, &target)
		if err == nil {
			return conn, incoming, nil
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

func upgrade(ctx context.Context, target *url.URL) (net.Conn, *bufio.Reader, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := (&net.Dialer{KeepAliveConfig: keepAlive}).DialContext(ctx, "tcp", target.Host)
	if err != nil {
		return nil, nil, err
	}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	incoming := bufio.NewReader(conn)
	if err := handshake(conn, incoming, target); err != nil {
		return nil, nil, err
	}
	keep()
	return conn, incoming, nil
}

func handshake(conn net.Conn, incoming *bufio.Reader, target *url.URL) error {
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
	return fmt.Errorf("it answers %s: %s", response.Status, strings.TrimSpace(string(reason)))
}
