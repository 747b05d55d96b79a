package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway"
)

const (
	defaultGatewayURL = "http://127.0.0.1:8081"
	// requestTimeout is well above the time after which a gateway gives up and says why.
	requestTimeout = 20 * time.Second
)

// clientFlags are the flags of every command that talks to a gateway.
type clientFlags struct {
	url, token string
	json       bool
}

func (f *clientFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "url", defaultGatewayURL, "the REST gateway, as a `URL` or host:port")
	cmd.Flags().StringVar(&f.token, "token", "", "the `TOKEN` that the gateway was started with")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON, for scripts")
}

// client returns a client for which every answer but a gateway's success is an error.
func (f *clientFlags) client() (*api.ClientWithResponses, error) {
	text := f.url
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	base, err := url.Parse(text)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" {
		return nil, badUsage(fmt.Errorf("--url (or NEAP_URL) is not an HTTP address; give one such as %s", defaultGatewayURL))
	}
	return api.NewClientWithResponses(base.String(), api.WithHTTPClient(&gatewayTransport{
		address: base.Redacted(),
		token:   strings.TrimSpace(f.token),
		http: http.Client{
			// A gateway never redirects, and following one would turn a POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}))
}

// gatewayTransport adds the token to a request, and puts whatever goes wrong into the user's terms.
type gatewayTransport struct {
	address, token string
	http           http.Client
}

// unavailableError is a failure that may pass by itself.
type unavailableError struct{ error }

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
		if request.Context().Err() != nil {
			return nil, errInterrupted
		}
		return nil, unavailableError{fmt.Errorf("no answer from a gateway at %s: %w\n"+
			"Start one with 'neap serve' or 'docker compose up', or name another with --url or NEAP_URL", t.address, errors.Unwrap(err))}
	}
	fromGateway := response.Header.Get(restgateway.VersionHeader) != ""
	if fromGateway && response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	if !fromGateway {
		return nil, fmt.Errorf("the server at %s is not a Neap gateway: it answered %s without the %s header\n"+
			"Name the gateway with --url or NEAP_URL", t.address, response.Status, restgateway.VersionHeader)
	}
	return nil, refusal(response.StatusCode, response.Body)
}

func refusal(status int, body io.Reader) error {
	var answer api.Errors
	if json.NewDecoder(body).Decode(&answer) != nil || len(answer.Errors) == 0 {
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

var errUnexpectedAnswer = errors.New("the gateway's answer is not what this client expects; use the same release of both")

// fetched unwraps the result of a call that answers 200.
func fetched[Body any, Response interface{ GetJSON200() *Body }](response Response, err error) (*Body, error) {
	if err != nil {
		return nil, err
	}
	return present(response.GetJSON200())
}

// accepted unwraps the result of a call that answers 202.
func accepted[Body any, Response interface{ GetJSON202() *Body }](response Response, err error) (*Body, error) {
	if err != nil {
		return nil, err
	}
	return present(response.GetJSON202())
}

func present[Body any](body *Body) (*Body, error) {
	if body == nil {
		return nil, errUnexpectedAnswer
	}
	return body, nil
}
