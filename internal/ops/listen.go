package ops

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Advertise returns the host and port at which others reach a listener. given may be
// empty, a host, or a host and port; what it leaves out is taken from the listener.
func Advertise(listener net.Listener, given string) (string, error) {
	bound, ok := listener.Addr().(*net.TCPAddr)
	if !ok {
		return "", fmt.Errorf("%s is not a TCP address", listener.Addr())
	}
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host = strings.Trim(given, "[]")
	}
	port = cmp.Or(port, strconv.Itoa(bound.Port))
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || strings.Contains(host, "/") {
		return "", fmt.Errorf("--advertise %q is not an address; give a host, or host:port with a port from 1 to 65535", given)
	}
	switch {
	case host != "":
	case !bound.IP.IsUnspecified():
		host = bound.IP.String()
	default:
		ip, err := ownAddress()
		if err != nil {
			return "", err
		}
		host = ip.String()
	}
	return net.JoinHostPort(host, port), nil
}

// ownAddress prefers IPv4, and falls back on loopback for a machine with no network.
func ownAddress() (net.IP, error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return nil, errors.Join(errors.New("cannot find this machine's address; give it with --advertise"), err)
	}
	best := net.IPv4(127, 0, 0, 1)
	for _, ip := range globalIPs(addresses) {
		switch {
		case ip.To4() != nil:
			return ip, nil
		case best.IsLoopback():
			best = ip
		}
	}
	return best, nil
}

// OnThisMachine turns a listen address into one that can be dialled from the same machine.
func OnThisMachine(listen string) string {
	host, port, err := net.SplitHostPort(listen)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

// IsLoopback reports whether a listener at an address could be reached from this machine alone.
func IsLoopback(listen string) (bool, error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	return err == nil && address.IP.IsLoopback(), err
}
