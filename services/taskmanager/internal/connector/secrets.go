package connector

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/neap-stream/neap/internal/jobspec"
)

const (
	secretVariable = "NEAP_SECRET_"
	redacted       = "[secret]"
)

// These find the logins in a URL or a list of them, even one that is malformed.
var (
	urlLogin         = regexp.MustCompile(`://([^,]*)@`)
	passwordArgument = regexp.MustCompile(`password=([^&\s]+)`)
)

// Secrets reads secrets, and keeps those that it has read out of messages. It is safe for concurrent use.
type Secrets struct {
	lookUp func(variable string) (string, bool)

	mu sync.Mutex
	// hidden has the longest first, since one may hold another.
	hidden []string
}

// NewSecrets takes a function such as os.LookupEnv.
func NewSecrets(lookUp func(variable string) (string, bool)) *Secrets {
	return &Secrets{lookUp: lookUp}
}

// Reveal returns a field's text with its secrets filled in. Its error is permanent.
func (s *Secrets) Reveal(field jobspec.Confidential) (string, error) {
	var missing error
	text := field.Reveal(func(name string) string {
		value, _ := s.lookUp(secretVariable + name)
		if value = strings.TrimRight(value, "\r\n"); value == "" {
			missing = Permanent(fmt.Errorf("the secret %s is not set on this taskmanager; start every taskmanager with %s%s in its environment",
				name, secretVariable, name))
		}
		s.hide(value)
		return value
	})
	for _, found := range urlLogin.FindAllStringSubmatch(text, -1) {
		user, password, hasPassword := strings.Cut(found[1], ":")
		if !hasPassword && !strings.HasPrefix(text, "postgres") { // NATS takes that for a token.
			password = user
		}
		s.hide(password)
	}
	for _, found := range passwordArgument.FindAllStringSubmatch(text, -1) {
		s.hide(found[1])
	}
	return text, missing
}

func (s *Secrets) hide(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	decoded, _ := url.PathUnescape(secret)
	quoted := fmt.Sprintf("%q", secret)
	for _, form := range []string{secret, decoded, url.QueryEscape(secret), quoted[1 : len(quoted)-1]} {
		if form != "" && !slices.Contains(s.hidden, form) {
			s.hidden = append(s.hidden, form)
		}
	}
	slices.SortFunc(s.hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Redact replaces each secret in a message, and each password of a URL.
func (s *Secrets) Redact(message string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pairs []string
	for _, secret := range s.hidden {
		pairs = append(pairs, secret, redacted)
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// TLS returns nil for nil. Its error is permanent.
func (s *Secrets) TLS(spec *jobspec.TLS) (*tls.Config, error) {
	if spec == nil {
		return nil, nil
	}
	authorities, caErr := s.Reveal(spec.CA)
	certificate, certErr := s.Reveal(spec.Cert)
	key, keyErr := s.Reveal(spec.Key)
	if err := cmp.Or(caErr, certErr, keyErr); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: spec.ServerName}
	if authorities != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(authorities)) {
			return nil, Permanent(errors.New("tls.ca holds no certificate; give the text of a PEM file, with its line breaks"))
		}
	}
	if certificate != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return nil, Permanent(fmt.Errorf("tls.cert and tls.key cannot be used (%w); give the text of two PEM files that belong together", err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
