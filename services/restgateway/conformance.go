package restgateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/neap-stream/neap/openapi"
)

const (
	// CheckResponsesVariable is for tests. Where it is set, a gateway holds each response to the OpenAPI document,
	// whatever client asked. One that breaks it is logged with Nonconforming, and becomes a 500.
	CheckResponsesVariable = "NEAP_TEST_CHECK_RESPONSES"
	// Nonconforming is in the log line.
	Nonconforming = "the response breaks the OpenAPI document"
)

// checkResponses returns middleware that does nothing, unless [CheckResponsesVariable] is set.
func (g *gateway) checkResponses() (func(http.Handler) http.Handler, error) {
	if os.Getenv(CheckResponsesVariable) == "" {
		return func(next http.Handler) http.Handler { return next }, nil
	}
	contract, err := loadContract()
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var body bytes.Buffer
			held := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			held.Discard()
			held.Tee(&body)
			next.ServeHTTP(held, r)
			status := cmp.Or(held.Status(), http.StatusOK)
			if err := contract.check(r, status, w.Header(), body.Bytes()); err != nil {
				g.writeError(w, r.WithContext(context.WithoutCancel(r.Context())), fmt.Errorf("%s: %w", Nonconforming, err))
				return
			}
			w.WriteHeader(status)
			_, _ = w.Write(body.Bytes()) // Fails only if the client has gone.
		})
	}, err
}

type contract struct {
	routes routers.Router
	errors *openapi3.Schema
}

func loadContract() (contract, error) {
	spec, err := openapi3.NewLoader().LoadFromData(openapi.Spec)
	if err != nil {
		return contract{}, err
	}
	spec.Servers = openapi3.Servers{{URL: "/"}, {URL: versionPrefix}}
	routes, err := gorillamux.NewRouter(spec)
	return contract{routes: routes, errors: spec.Components.Schemas["Errors"].Value}, err
}

// check passes what is no part of the API, such as the page and the metrics, unless it is an error in JSON.
func (c contract) check(r *http.Request, status int, header http.Header, body []byte) error {
	if route, parameters, err := c.routes.FindRoute(r); err == nil {
		return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, PathParams: parameters, Route: route},
			Status:                 status, Header: header, Body: io.NopCloser(bytes.NewReader(body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
	}
	if status < http.StatusBadRequest || header.Get("Content-Type") != "application/json" {
		return nil
	}
	var decoded any
	if err := json.Unmarshal(body, &decoded); err != nil {
		return err
	}
	return c.errors.VisitJSON(decoded)
}
