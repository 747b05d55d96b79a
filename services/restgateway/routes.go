package restgateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/services/restgateway/internal/web"
)

// versionPrefix is the second place where every route of the API is served.
const versionPrefix = "/v1"

func (g *gateway) routes(access Access, profiles bool) (chi.Router, error) {
	validate, err := newValidator(g.writeError)
	if err != nil {
		return nil, err
	}
	checkResponses, err := g.checkResponses()
	if err != nil {
		return nil, err
	}
	badRequest := func(w http.ResponseWriter, r *http.Request, err error) { g.writeError(w, r, malformed(r, err)) }
	server := rawSubmissions{
		ServerInterface: api.NewStrictHandlerWithOptions(g, []api.StrictMiddlewareFunc{boundWait},
			api.StrictHTTPServerOptions{RequestErrorHandlerFunc: badRequest, ResponseErrorHandlerFunc: g.writeError}),
		writeError: g.writeError,
	}
	registry := cmp.Or(g.metrics, ops.NewRegistry())
	routes := ops.NewRouter(registry, g.ready)
	if profiles {
		ops.AddProfiles(routes)
	}
	web.Mount(routes)
	for _, base := range []string{"", versionPrefix} {
		api.HandlerWithOptions(server, api.ChiServerOptions{BaseURL: base, BaseRouter: routes.With(g.followers.note, validate, g.boundBody), ErrorHandlerFunc: badRequest})
	}

	front := chi.NewRouter()
	front.Use(identify, checkResponses, g.measure(registry), g.recoverPanics, g.admit(access))
	// Flink answers an unknown method with 404 too.
	unknown := func(w http.ResponseWriter, r *http.Request) { g.writeError(w, r, noSuchRoute(r)) }
	front.NotFound(unknown)
	front.MethodNotAllowed(unknown)
	front.Mount("/", routes)
	return front, nil
}

func boundWait(next api.StrictHandlerFunc, operation string) api.StrictHandlerFunc {
	if operation == "PutArtifact" {
		return next // It bounds the wait for each chunk.
	}
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request, request any) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		return next(ctx, w, r, request)
	}
}
