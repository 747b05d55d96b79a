package cli

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

const defaultGatewayURL = "http://" + defaultAPIAddress

// clientFlags are the flags of every command that talks to a gateway.
type clientFlags struct {
	url, token, authorities string
	json                    bool
}

func (f *clientFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "url", defaultAPIAddress, "the REST gateway, as a `URL` or host:port")
	cmd.Flags().StringVar(&f.token, "token", "", "the `TOKEN` that the gateway was started with")
	cmd.Flags().StringVar(&f.authorities, "tls-ca", "", "trust the certificates in this PEM `FILE`, not the system's, and use https unless --url says otherwise")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON, for scripts")
}

// client returns a client for which every answer but a gateway's success is an error.
func (f *clientFlags) client() (*api.ClientWithResponses, error) {
	base, err := f.base()
	if err != nil {
		return nil, err
	}
	token := strings.TrimSpace(f.token)
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, badUsage(errors.New("--token (or NEAP_TOKEN) holds a line break or another control character; give the token alone"))
	}
	transport, err := f.transport()
	if err != nil {
		return nil, err
	}
	return api.NewClientWithResponses(base.String(), api.WithHTTPClient(&gatewayTransport{
		base: base, token: token, authorities: f.authorities,
		http: http.Client{
			Transport: transport,
			// A gateway never redirects, and following one would turn a POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}))
}

func (f *clientFlags) base() (*url.URL, error) {
	text := f.url
	switch {
	case strings.Contains(text, "://"):
	case f.authorities != "":
		text = "https://" + text
	default:
		text = "http://" + text
	}
	base, err := url.Parse(text)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" {
		return nil, badUsage(fmt.Errorf("--url (or NEAP_URL) is not an HTTP address; give one such as %s", defaultGatewayURL))
	}
	return base, nil
}

func (f *clientFlags) transport() (http.RoundTripper, error) {
	if f.authorities == "" {
		return http.DefaultTransport, nil
	}
	pem, err := os.ReadFile(f.authorities)
	if err != nil {
		return nil, badUsage(fmt.Errorf("cannot read --tls-ca (or NEAP_TLS_CA): %w", err))
	}
	trusted := x509.NewCertPool()
	if !trusted.AppendCertsFromPEM(pem) {
		return nil, badUsage(fmt.Errorf("--tls-ca (or NEAP_TLS_CA) is %s, which holds no certificate; give a PEM file with BEGIN CERTIFICATE in it", f.authorities))
	}
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: trusted}}, nil
}

var errUnexpectedAnswer = errors.New("the gateway's answer is not what this client expects; use the same release of both")

// fetched unwraps the result of a call that answers 200.
func fetched[Body any, Response interface{ GetJSON200() *Body }](response Response, err error) (*Body, error) {
	if err != nil {
		return nil, explainUndecodable(err)
	}
	return present(response.GetJSON200())
}

// accepted unwraps the result of a call that answers 202.
func accepted[Body any, Response interface{ GetJSON202() *Body }](response Response, err error) (*Body, error) {
	if err != nil {
		return nil, explainUndecodable(err)
	}
	return present(response.GetJSON202())
}

func present[Body any](body *Body) (*Body, error) {
	if body == nil {
		return nil, errUnexpectedAnswer
	}
	return body, nil
}

func explainUndecodable(err error) error {
	_, malformed := errors.AsType[*json.SyntaxError](err)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); malformed || mistyped {
		return fmt.Errorf("%w (%w)", errUnexpectedAnswer, err)
	}
	return err
}
