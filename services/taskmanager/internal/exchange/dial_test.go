package exchange

import (
	"context"
	"net"

	"github.com/neap-stream/neap/internal/protocol"
)

// Claim is what a dialer says of its connection.
type Claim struct {
	Mesh     string
	From, To protocol.TaskManagerID
}

// DialAs makes one attempt, with this network's key, whatever the claim.
func (n *Network) DialAs(ctx context.Context, peer protocol.Slot, claim Claim) (net.Conn, error) {
	secret, err := n.secretWith(peer)
	if err != nil {
		return nil, err
	}
	conn, _, err := n.connect(ctx, peer.Address, &introduction{mesh: claim.Mesh, from: claim.From, to: claim.To}, secret)
	return conn, err
}
