package local

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/ops"
)

const natsStartTimeout = 5 * time.Second

// NATS is an embedded server, which other processes may join.
type NATS struct {
	server *server.Server
	host   string
	member Member
}

// StartNATS listens on an address. Port 0 takes a free one. The zero Member stands for anyone.
func StartNATS(address string, member Member) (*NATS, error) {
	// The server tells only its logger why it cannot listen, so the address is tried here first.
	probe, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	host, portText, _ := net.SplitHostPort(probe.Addr().String()) // A listener's address is well formed.
	port, _ := strconv.Atoi(portText)
	if _, given, _ := net.SplitHostPort(address); given == "0" {
		port = server.RANDOM_PORT
	}
	if err := probe.Close(); err != nil {
		return nil, err
	}
	options := &server.Options{Host: host, Port: port, NoSigs: true, NoLog: true, NoSystemAccount: true}
	if member.publicKey != "" {
		options.Nkeys = []*server.NkeyUser{{Nkey: member.publicKey}}
	}
	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	embedded.Start()
	if !embedded.ReadyForConnections(natsStartTimeout) {
		embedded.Shutdown()
		return nil, fmt.Errorf("the embedded NATS server did not start on %s", address)
	}
	return &NATS{server: embedded, host: host, member: member}, nil
}

// URL is where another process on this machine connects.
func (n *NATS) URL() string { return "nats://" + ops.OnThisMachine(n.server.Addr().String()) }

// OnLoopback reports whether only this machine can connect.
func (n *NATS) OnLoopback() bool { return net.ParseIP(n.host).IsLoopback() }

// Endpoint is where this process connects.
func (n *NATS) Endpoint() bus.Endpoint {
	return bus.Endpoint{InProcess: n.server, Creds: n.member.SeedFile}
}

// Close stops the server.
func (n *NATS) Close() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}
