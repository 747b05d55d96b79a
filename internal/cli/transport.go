package cli

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway"
)

const (
	// requestTimeout is well above the time after which a gateway gives up and says why.
	requestTimeout = 20 * time.Second
	// maxRefusalSize bounds what is read of an error, which may be any server's.
	maxRefusalSize = 1 << 20
)

// gatewayTransport adds the token to a request, and puts whatever goes wrong into the user's terms.
type gatewayTransport struct {
	base  *url.URL
	token string
	// authorities is the path in --tls-ca.
	authorities string
	http        http.Client
}

// unavailableError is a failure that may pass by itself.
type unavailableError struct{ error }

func mayPass(err error) bool {
	_, passing := errors.AsType[unavailableError](err)
	return passing
}

// notFoundError is a gateway's 404.
type notFoundError struct{ error }

func (t *gatewayTransport) Do(request *http.Request) (*http.Response, error) {
	if t.token != "" {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	client := t.http
	client.Timeout = timeoutOf(request)
	response, err := client.Do(request)
	if err != nil {
		return nil, t.unreached(request, errors.Unwrap(err))
	}
	defer response.Body.Close()
	fromGateway := response.Header.Get(restgateway.VersionHeader) != ""
	if fromGateway && response.StatusCode < http.StatusMultipleChoices {
		// Reading it here makes a gateway that dies in mid-answer an outage like any other.
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, t.unreached(request, err)
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
		return response, nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalSize)) // The status says enough if this fails.
	if !fromGateway {
		return nil, t.stranger(response, body)
	}
	return nil, refusal(response.StatusCode, body)
}

// unreached explains a request that got no answer.
func (t *gatewayTransport) unreached(request *http.Request, err error) error {
	if request.Context().Err() != nil {
		return errInterrupted
	}
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted: %w\n%s", t.base.Redacted(), unverified.Err, t.certificateRemedy(unverified.Err))
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return t.wrongScheme("http")
	}
	// Some servers answer plain text with a TLS alert, and net/http has no error for that.
	if t.base.Scheme == "http" && strings.Contains(err.Error(), `malformed HTTP response "\x15\x03`) {
		return t.wrongScheme("https")
	}
	return unavailableError{fmt.Errorf("no answer from a gateway at %s: %w\n"+
		"Start one with 'neap serve' or 'docker compose up', or name another with --url or NEAP_URL", t.base.Redacted(), err)}
}

func (t *gatewayTransport) certificateRemedy(err error) string {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "Use one of the certificate's names in --url or NEAP_URL, or give the gateway a certificate for " + t.base.Hostname()
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "Renew the gateway's certificate, or correct this machine's clock"
	}
	if t.authorities != "" {
		return fmt.Sprintf("%s does not vouch for it; give --tls-ca or NEAP_TLS_CA the certificate of the authority that signed it", t.authorities)
	}
	return "Give --tls-ca or NEAP_TLS_CA the certificate of the authority that signed it, or its own if it is self-signed"
}

func (t *gatewayTransport) wrongScheme(spoken string) error {
	right := *t.base
	right.Scheme = spoken
	return fmt.Errorf("the server at %s speaks %s, not %s\nUse --url %s, or set NEAP_URL to that", t.base.Host, spoken, t.base.Scheme, right.Redacted())
}

// stranger explains the answer of a server that is not a gateway.
func (t *gatewayTransport) stranger(response *http.Response, body []byte) error {
	switch response.StatusCode {
	case http.StatusBadRequest:
		// Go's servers, nginx and Apache all say so, in words of their own.
		if t.base.Scheme == "http" && bytes.Contains(body, []byte("HTTPS")) {
			return t.wrongScheme("https")
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("the server at %s answered %s, and is not a Neap gateway\n"+
			"If it is a proxy, it must let through a request whose only credential is --token; or name the gateway with --url or NEAP_URL",
			t.base.Redacted(), response.Status)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return unavailableError{fmt.Errorf("no answer from a gateway at %s: a proxy answered %s\n"+
			"Check that a gateway runs behind it, or name another with --url or NEAP_URL", t.base.Redacted(), response.Status)}
	}
	return fmt.Errorf("the server at %s is not a Neap gateway: it answered %s without the %s header\n"+
		"Name the gateway with --url or NEAP_URL", t.base.Redacted(), response.Status, restgateway.VersionHeader)
}

// refusal passes on a gateway's reasons, which have their own remedies but know nothing of this client's flags.
func refusal(status int, body []byte) error {
	var answer api.Errors
	if json.Unmarshal(body, &answer) != nil || len(answer.Errors) == 0 {
		answer.Errors = []string{fmt.Sprintf("the gateway answered %d %s", status, http.StatusText(status))}
	}
	err := errors.New(strings.Join(answer.Errors, "\n"))
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType:
		return badUsage(err)
	case http.StatusUnauthorized:
		return fmt.Errorf("%w\nGive the gateway's token with --token or NEAP_TOKEN", err)
	case http.StatusNotFound:
		return notFoundError{err}
	case http.StatusServiceUnavailable:
		return unavailableError{err}
	}
	return err
}
