package restgateway_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/openapi"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

const (
	someID   = "0123456789abcdef0123456789abcdef"
	somePath = "/jobs/" + someID
)

var specRouter = sync.OnceValues(func() (routers.Router, error) {
	spec, err := openapi3.NewLoader().LoadFromData(openapi.Spec)
	if err != nil {
		return nil, err
	}
	spec.Servers = openapi3.Servers{{URL: "/"}, {URL: "/v1"}}
	return gorillamux.NewRouter(spec)
})

type request struct {
	method, path, contentType, body, authorization string
}

type response struct {
	status int
	header http.Header
	body   []byte
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// send makes a request, and holds the response to the OpenAPI document if that has the route.
func send(t *testing.T, cluster *gatewaytest.Cluster, r request) response {
	t.Helper()
	sent, err := http.NewRequestWithContext(t.Context(), r.method, cluster.URL+r.path, strings.NewReader(r.body))
	must(t, err)
	for name, value := range map[string]string{"Content-Type": r.contentType, "Authorization": r.authorization} {
		if value != "" {
			sent.Header.Set(name, value)
		}
	}
	answer, err := http.DefaultClient.Do(sent)
	must(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must(t, err)
	if answer.Header.Get(restgateway.VersionHeader) != "1" {
		t.Errorf("%s %s: the response does not identify the gateway", r.method, r.path)
	}
	router, err := specRouter()
	must(t, err)
	if route, parameters, err := router.FindRoute(sent); err == nil {
		must(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: sent, Route: route, PathParams: parameters},
			Status:                 answer.StatusCode,
			Header:                 answer.Header,
			Body:                   io.NopCloser(bytes.NewReader(body)),
		}))
	} else if answer.StatusCode < 300 && answer.Header.Get("Content-Type") == "application/json" {
		t.Fatalf("%s %s succeeded, but the OpenAPI document does not have it: %v", r.method, r.path, err)
	}
	return response{status: answer.StatusCode, header: answer.Header, body: body}
}

func decode[Body any](t *testing.T, r response, status int) Body {
	t.Helper()
	if r.status != status {
		t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	var body Body
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&body))
	return body
}

func get[Body any](t *testing.T, cluster *gatewaytest.Cluster, path string) Body {
	t.Helper()
	return decode[Body](t, send(t, cluster, request{path: path}), http.StatusOK)
}

// wantRefusal checks an error's status and that it says each phrase, and returns its entries.
func wantRefusal(t *testing.T, r response, status int, phrases ...string) []string {
	t.Helper()
	reasons := decode[api.Errors](t, r, status).Errors
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(reasons, "\n"), phrase) {
			t.Errorf("the errors %q do not say %q", reasons, phrase)
		}
	}
	return reasons
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var at = gatewaytest.At

func millis(sinceSubmission int64) int64 { return at(sinceSubmission).UnixMilli() }
