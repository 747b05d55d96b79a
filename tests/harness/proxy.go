package harness

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"

	sockets "github.com/shirou/gopsutil/v4/net"
)

// heldAtLeast tells a request that is held from a keep-alive. A connection's first bytes are a request however few they are.
const heldAtLeast = 32

// Proxy stands before a TCP server, and can hold what clients send, to stop them at a chosen point.
type Proxy struct {
	t testing.TB
	// Address is a loopback host and port.
	Address string

	mu      sync.Mutex
	changed sync.Cond
	links   map[*link]bool
	// allowance is how many bytes a new connection may send, or negative for any number.
	allowance int
}

type link struct {
	client, server  net.Conn
	allowance, held int
	begun, cut      bool
}

// NewProxy relays each connection to the address that target returns then, or refuses it for "".
func NewProxy(t testing.TB, target func() string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", FreePort)
	Must(t, err)
	p := &Proxy{t: t, Address: listener.Addr().String(), links: map[*link]bool{}, allowance: -1}
	p.changed.L = &p.mu
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client, target())
		}
	}()
	return p
}

func (p *Proxy) relay(client net.Conn, address string) {
	defer client.Close()
	if address == "" {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	l := &link{client: client, server: server}
	p.change(func() { p.links[l], l.allowance = true, p.allowance })
	defer p.change(func() { delete(p.links, l) })
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	var unsent []byte
	for buffer := make([]byte, 64<<10); ; {
		size, err := client.Read(buffer)
		unsent = append(unsent, buffer[:size]...)
		for len(unsent) > 0 {
			allowed, open := p.admit(l, len(unsent))
			if !open {
				return
			}
			if allowed == 0 {
				break
			}
			if _, err := server.Write(unsent[:allowed]); err != nil {
				return
			}
			unsent = unsent[allowed:]
		}
		if err != nil {
			return
		}
	}
}

// admit returns how many of so many bytes may pass. It waits while it holds more than a keep-alive.
func (p *Proxy) admit(l *link, size int) (allowed int, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l.held = size; l.allowance == 0 && (size >= heldAtLeast || !l.begun) && !l.cut; {
		p.changed.Wait()
	}
	if l.begun, l.held, allowed = true, 0, size; l.allowance >= 0 {
		allowed = min(size, l.allowance)
		l.allowance -= allowed
	}
	return allowed, !l.cut
}

func (p *Proxy) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// HoldAfter lets each connection send so many more bytes, and holds the rest. Replies still pass.
func (p *Proxy) HoldAfter(bytes int) {
	p.change(func() {
		p.allowance = bytes
		for l := range p.links {
			l.allowance = bytes
		}
	})
}

// AwaitHeld waits until a request of one of some processes is held, and returns that one's index.
func (p *Proxy) AwaitHeld(clients ...*Process) (held int) {
	p.t.Helper()
	Eventually(p.t, "a request to be held", func() error {
		callers := p.heldCallers()
		if len(callers) == 0 {
			return errors.New("none is")
		}
		for held = range clients {
			connections, err := sockets.ConnectionsPid("tcp", int32(clients[held].PID()))
			if err != nil {
				return err
			}
			for _, c := range connections {
				if addressOf(c.Raddr) == p.Address && slices.Contains(callers, addressOf(c.Laddr)) {
					return nil
				}
			}
		}
		return fmt.Errorf("only those from %v are", callers)
	})
	return held
}

func addressOf(end sockets.Addr) string { return net.JoinHostPort(end.IP, strconv.Itoa(int(end.Port))) }

func (p *Proxy) heldCallers() (addresses []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if l.held > 0 {
			addresses = append(addresses, l.client.RemoteAddr().String())
		}
	}
	return addresses
}

// Release lets everything pass again, what was held first.
func (p *Proxy) Release() { p.HoldAfter(-1) }

// Admit lets new connections pass freely, and goes on holding the others.
func (p *Proxy) Admit() { p.change(func() { p.allowance = -1 }) }

// Cut closes every connection, so that what was held is lost, and lets new ones pass freely.
func (p *Proxy) Cut() {
	p.change(func() {
		p.allowance = -1
		for l := range p.links {
			l.cut = true
			_, _ = l.client.Close(), l.server.Close()
		}
	})
}
