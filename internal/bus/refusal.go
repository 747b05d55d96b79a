package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/nats-io/nats.go"
)

// ErrRefused is a failure to connect that waiting will not mend: a setting is wrong, here or on the server.
var ErrRefused = errors.New("cannot join NATS")

// refusal explains why an attempt to connect failed. It returns nil if the server may only be away.
func refusal(endpoint Endpoint, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	alert, _ := errors.AsType[*net.OpError](err)
	var remedy string
	switch {
	case isAboutCredentials(err):
		remedy = "give the right user and password, or token, in the --nats URL, or the right file as --nats-creds"
	case untrusted:
		remedy = "give the authority of its certificate as --nats-ca, and in --nats a host that the certificate names"
	case alert != nil && alert.Op == "remote error":
		remedy = "give a certificate that the server trusts as --nats-cert and --nats-key"
	case errors.Is(err, nats.ErrSecureConnWanted):
		remedy = "turn on TLS in the server, or do without tls://, --nats-ca and --nats-cert"
	default:
		return nil
	}
	return fmt.Errorf("%w at %s: %w; %s", ErrRefused, endpoint, err, remedy)
}

func isAboutCredentials(err error) bool {
	for _, known := range []error{nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired, nats.ErrNkeysNotSupported} {
		// During a handshake, the client passes on the server's words in place of its own error.
		if err != nil && strings.Contains(strings.ToLower(err.Error()), strings.ToLower(strings.TrimPrefix(known.Error(), "nats: "))) {
			return true
		}
	}
	return false
}
