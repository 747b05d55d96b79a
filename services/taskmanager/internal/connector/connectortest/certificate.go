package connectortest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"testing"
	"time"
)

// Certificate is its own authority, and serves both a server on 127.0.0.1 and a client.
type Certificate struct {
	// Cert and Key are PEM text.
	Cert, Key string
	Pair      tls.Certificate
	Pool      *x509.CertPool
}

// NewCertificate returns one that no other trusts.
func NewCertificate(t testing.TB) Certificate {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(err)
	c := Certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
		Pool: x509.NewCertPool(),
	}
	c.Pool.AppendCertsFromPEM([]byte(c.Cert))
	c.Pair, err = tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
	must(err)
	return c
}
