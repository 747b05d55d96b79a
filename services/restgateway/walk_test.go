package restgateway

import (
	"net/http"

	"github.com/go-chi/chi/v5"
)

// WalkRoutes visits each route of the router that Run serves.
func WalkRoutes(config Config, visit func(method, pattern string)) error {
	router, err := new(gateway).routes(config.Access, config.Profiles)
	if err != nil {
		return err
	}
	return chi.Walk(router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		visit(method, pattern)
		return nil
	})
}
