package restgateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/go-chi/chi/v5"
	nethttpmiddleware "github.com/oapi-codegen/nethttp-middleware"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/openapi"
)

// newValidator returns middleware that holds paths and queries to the OpenAPI
// document. It leaves bodies to the handlers, which can name every problem in one.
func newValidator(writeError errorWriter) (func(http.Handler) http.Handler, error) {
	spec, err := openapi3.NewLoader().LoadFromData(openapi.Spec)
	if err != nil {
		return nil, fmt.Errorf("loading the OpenAPI document: %w", err)
	}
	// admit does this check. The validator's own would first read the whole body, however large.
	spec.Security = nil
	return nethttpmiddleware.OapiRequestValidatorWithOptions(spec, &nethttpmiddleware.Options{
		Options:              openapi3filter.Options{ExcludeRequestBody: true, SkipSettingDefaults: true},
		DoNotValidateServers: true,
		Prefix:               versionPrefix,
		ErrorHandlerWithOpts: func(_ context.Context, err error, w http.ResponseWriter, r *http.Request, opts nethttpmiddleware.ErrorHandlerOpts) {
			if opts.MatchedRoute == nil {
				writeError(w, r, noSuchRoute(r))
				return
			}
			writeError(w, r, malformed(r, err))
		},
	}), nil
}

// malformed rewords an error of the validator or the generated server, which may hold a whole schema.
func malformed(r *http.Request, err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d bytes", tooLarge.Limit)
	}
	var parameter string
	if invalid, ok := errors.AsType[*openapi3filter.RequestError](err); ok && invalid.Parameter != nil {
		parameter = invalid.Parameter.Name
	} else if invalid, ok := errors.AsType[*api.InvalidParamFormatError](err); ok {
		parameter = invalid.ParamName
	}
	switch parameter {
	case "jobid":
		return refuse(http.StatusBadRequest, "%q is not a job id, which is 32 hex digits; GET /jobs lists them", chi.URLParam(r, parameter))
	case "triggerid":
		return refuse(http.StatusBadRequest, "%q is not a trigger id, which is the 32 hex digits of a request-id", chi.URLParam(r, parameter))
	case "digest":
		if err := artifact.CheckDigest(chi.URLParam(r, parameter)); err != nil {
			return refuse(http.StatusBadRequest, "%v", err)
		}
	case "settings":
		if _, err := parseSettings(r); err != nil {
			return err
		}
	}
	if mismatch, ok := errors.AsType[*openapi3.SchemaError](err); ok {
		return refuse(http.StatusBadRequest, "query parameter %s=%s: %s", parameter, r.URL.Query().Get(parameter), mismatch.Reason)
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return refuse(http.StatusBadRequest, "%s", firstLine)
}
