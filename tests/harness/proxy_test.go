package harness

import (
	"fmt"
	"net"
	"slices"
	"testing"
)

// A Postgres client that gives up on a held request connects again, and then sends just eight bytes.
func TestAShortGreetingCountsAsAHeldRequest(t *testing.T) {
	server, err := net.Listen("tcp", FreePort)
	Must(t, err)
	defer server.Close()
	proxy := NewProxy(t, server.Addr().String)
	proxy.HoldAfter(0)

	client, err := net.Dial("tcp", proxy.Address)
	Must(t, err)
	defer client.Close()
	_, err = client.Write(make([]byte, 8))
	Must(t, err)

	Eventually(t, "the greeting to be held", func() error {
		if held := proxy.heldCallers(); !slices.Equal(held, []string{client.LocalAddr().String()}) {
			return fmt.Errorf("the proxy holds those of %v", held)
		}
		return nil
	})
}
