package ops

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"
)

// ErrReaddressed is why a context of [UntilReaddressed] has ended.
var ErrReaddressed = errors.New("this machine's address has changed")

const addressCheckInterval = time.Second

// UntilReaddressed returns a context that also ends once the machine has another address in place of the one
// that [Advertise] found for a listener. A container that is reconnected to its network may get one, and so may
// a client of DHCP. An address that was given, to either of them, is never doubted.
func UntilReaddressed(ctx context.Context, listener net.Listener, given, advertised string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if bound, ok := listener.Addr().(*net.TCPAddr); ok && bound.IP.IsUnspecified() && (given == "" || strings.HasPrefix(given, ":")) {
		host, _, _ := net.SplitHostPort(advertised) // Advertise has joined them.
		go watchAddress(ctx, cancel, net.ParseIP(host), net.InterfaceAddrs)
	}
	return ctx, func() { cancel(nil) }
}

func watchAddress(ctx context.Context, cancel context.CancelCauseFunc, advertised net.IP, list func() ([]net.Addr, error)) {
	for ticks := time.Tick(addressCheckInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// A machine with no address at all may yet get its own back.
		addresses, err := list()
		if usable := globalIPs(addresses); err == nil && len(usable) > 0 && !slices.ContainsFunc(usable, advertised.Equal) {
			cancel(ErrReaddressed)
		}
	}
}

func globalIPs(addresses []net.Addr) (ips []net.IP) {
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			ips = append(ips, network.IP)
		}
	}
	return ips
}
