//go:build integration

package chart

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

// certificate is its own authority, and serves both ends of a connection. Its parts are PEM text.
type certificate struct{ cert, key string }

func newCertificate(t *testing.T, names ...string) certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	template.Subject.CommonName = "chart test"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	harness.Must(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	harness.Must(t, err)
	return certificate{
		cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		key:  string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})),
	}
}

func (c certificate) server(t *testing.T) *tls.Config {
	t.Helper()
	pair, err := tls.X509KeyPair([]byte(c.cert), []byte(c.key))
	harness.Must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: poolOf(c.cert)}
}

func poolOf(authority string) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(authority))
	return pool
}

func clientWith(config *tls.Config) *http.Client {
	return &http.Client{Timeout: harness.Patience, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}
