package exchange

import (
	"bufio"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/neap-stream/neap/internal/protocol"
)

// Each taskmanager makes an X25519 key when it starts. The public half reaches its peers over NATS, in the
// layout's slots, so any two of them share a secret that is never sent or stored. After the HTTP upgrade:
//
//	acceptor: its nonce
//	dialer:   its nonce, and its proof
//	acceptor: its proof, or it hangs up
//
// A proof is an HMAC, under that secret, of the prover's role, the deployment, both ends, both nonces and
// the TLS session if there is one. So it is good for one connection, in one direction, and cannot be relayed
// from one TLS session to another. A stranger sees a nonce and a hang-up, whatever deployment it names.
const (
	nonceSize = 32
	proofSize = sha256.Size
)

type role string

const (
	dialerRole   role = "dialer"
	acceptorRole role = "acceptor"
)

var (
	errTurnedAway = errors.New("it awaits no such connection, or was not given this taskmanager's key")
	errImpostor   = errors.New("what answers there does not have that taskmanager's key")
)

func newPrivateKey() *ecdh.PrivateKey {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		panic(fmt.Sprintf("exchange: cannot make a key: %v", err))
	}
	return key
}

// Key returns the public key by which the other taskmanagers know this one.
func (n *Network) Key() protocol.PublicKey {
	return protocol.PublicKey(base64.RawURLEncoding.EncodeToString(n.private.PublicKey().Bytes()))
}

// secretWith returns what only this taskmanager and the peer can compute.
func (n *Network) secretWith(peer protocol.Slot) ([]byte, error) {
	encoded, undecodable := base64.RawURLEncoding.DecodeString(string(peer.Key))
	public, err := ecdh.X25519().NewPublicKey(encoded)
	if undecodable != nil || err != nil {
		return nil, errors.New("the deployment has no key for it; run the same release of every service")
	}
	shared, err := n.private.ECDH(public)
	if err != nil {
		return nil, err
	}
	return hkdf.Extract(sha256.New, shared, []byte(upgradeProtocol))
}

// introduction is all that the proofs of one connection cover.
type introduction struct {
	mesh                       string
	from, to                   protocol.TaskManagerID
	acceptorNonce, dialerNonce [nonceSize]byte
	session                    []byte
}

func (i *introduction) bindTo(conn net.Conn) (err error) {
	if secured, ok := conn.(*tls.Conn); ok {
		state := secured.ConnectionState()
		i.session, err = state.ExportKeyingMaterial("EXPORTER-neap-exchange", nil, 32)
	}
	return err
}

func (i *introduction) proof(secret []byte, prover role) []byte {
	mac := hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "%s %q %q %q %x %x %x", prover, i.mesh, i.from, i.to, i.acceptorNonce, i.dialerNonce, i.session)
	return mac.Sum(nil)
}

// asDialer returns nil once the acceptor has taken the connection and proved who it is.
func (i *introduction) asDialer(conn net.Conn, incoming *bufio.Reader, secret []byte) error {
	if err := i.bindTo(conn); err != nil {
		return err
	}
	if _, err := io.ReadFull(incoming, i.acceptorNonce[:]); err != nil {
		return err
	}
	_, _ = rand.Read(i.dialerNonce[:]) // documented never to fail
	if _, err := conn.Write(append(i.dialerNonce[:], i.proof(secret, dialerRole)...)); err != nil {
		return err
	}
	proof := make([]byte, proofSize)
	switch _, err := io.ReadFull(incoming, proof); {
	case errors.Is(err, io.EOF):
		return errTurnedAway
	case err != nil:
		return err
	case !hmac.Equal(proof, i.proof(secret, acceptorRole)):
		return errImpostor
	}
	return nil
}

// challenge completes the upgrade, and returns the dialer's proof, unchecked.
func (i *introduction) challenge(conn net.Conn, incoming *bufio.Reader) ([]byte, error) {
	if err := i.bindTo(conn); err != nil {
		return nil, err
	}
	_, _ = rand.Read(i.acceptorNonce[:]) // documented never to fail
	const switching = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n%s"
	if _, err := fmt.Fprintf(conn, switching, upgradeProtocol, i.acceptorNonce[:]); err != nil {
		return nil, err
	}
	answer := make([]byte, nonceSize+proofSize)
	_, err := io.ReadFull(incoming, answer)
	return answer[copy(i.dialerNonce[:], answer):], err
}
