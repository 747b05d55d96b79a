package ops

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
)

// ErrUntrusted is how [TLS.VerifyPeer] refuses.
var ErrUntrusted = errors.New("the certificate does not pass --tls-ca")

// TLSFiles names PEM files. CA may be empty.
type TLSFiles struct{ Cert, Key, CA string }

// TLS is a service's certificate, and the authorities of its peers. The files are read again for each
// handshake, so a renewal needs no restart. While they are unusable, as in mid-renewal, the last good ones serve.
type TLS struct {
	pair *renewable[*tls.Certificate]
	// authorities is nil if there is no file of them.
	authorities *renewable[*x509.CertPool]
}

// LoadTLS fails unless the files are usable now.
func LoadTLS(files TLSFiles, log *slog.Logger) (*TLS, error) {
	t := &TLS{pair: &renewable[*tls.Certificate]{paths: []string{files.Cert, files.Key}, parse: parsePair, log: log}}
	if _, err := t.pair.refresh(); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key must name a certificate and its unencrypted key, as PEM files: %w", err)
	}
	if files.CA != "" {
		t.authorities = &renewable[*x509.CertPool]{paths: []string{files.CA}, parse: parseAuthorities, log: log}
		if _, err := t.authorities.refresh(); err != nil {
			return nil, fmt.Errorf("--tls-ca must name a PEM file of certificates: %w", err)
		}
	}
	return t, nil
}

func parsePair(contents [][]byte) (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair(contents[0], contents[1])
	return &pair, err
}

func parseAuthorities(contents [][]byte) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(contents[0]) {
		return nil, errors.New("it holds none")
	}
	return pool, nil
}

// Server configures a listener. It offers no HTTP/2, which could not be upgraded to a data connection.
func (t *TLS) Server() *tls.Config {
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return t.pair.current(), nil },
	}
	if t.authorities != nil {
		config.ClientAuth = tls.RequestClientCert // Probes and scrapers have none, so VerifyPeer is left to the route that needs it.
	}
	return config
}

// Peer configures a connection to another replica. It checks no host name, since replicas come and go at
// addresses that no certificate could list. The caller must prove who is at the other end of the session.
func (t *TLS) Peer() *tls.Config {
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		InsecureSkipVerify:   true,
		VerifyConnection:     t.VerifyPeer,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.pair.current(), nil },
	}
}

// VerifyPeer requires the other end's certificate to come from one of the authorities, if there are any.
func (t *TLS) VerifyPeer(session tls.ConnectionState) error {
	if t.authorities == nil {
		return nil
	}
	if len(session.PeerCertificates) == 0 {
		return fmt.Errorf("%w: none was shown", ErrUntrusted)
	}
	// One certificate serves both ends of a connection, whichever use it was issued for.
	options := x509.VerifyOptions{Roots: t.authorities.current(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	for _, intermediate := range session.PeerCertificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := session.PeerCertificates[0].Verify(options); err != nil {
		return fmt.Errorf("%w: %w", ErrUntrusted, err)
	}
	return nil
}

// renewable is a value that is parsed from files, and again whenever they change.
type renewable[Value any] struct {
	paths []string
	parse func(contents [][]byte) (Value, error)
	log   *slog.Logger

	mu       sync.Mutex
	value    Value
	contents [][]byte
	// complaint is the last that was logged, so that each handshake does not repeat it.
	complaint string
}

func (r *renewable[Value]) current() Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch changed, err := r.refresh(); {
	case err == nil:
		if r.complaint = ""; changed {
			r.log.Info("loaded renewed TLS files", "files", r.paths)
		}
	case err.Error() != r.complaint:
		r.complaint = err.Error()
		r.log.Warn("the TLS files are unusable; keeping the last good ones", "files", r.paths, "error", err)
	}
	return r.value
}

func (r *renewable[Value]) refresh() (changed bool, err error) {
	contents := make([][]byte, len(r.paths))
	for i, path := range r.paths {
		if contents[i], err = os.ReadFile(path); err != nil {
			return false, err
		}
	}
	if slices.EqualFunc(contents, r.contents, bytes.Equal) {
		return false, nil
	}
	value, err := r.parse(contents)
	if err != nil {
		return false, err
	}
	r.value, r.contents = value, contents
	return true, nil
}
