package ops

import (
	"net/http"
	"net/http/pprof"

	"github.com/go-chi/chi/v5"
)

// AddProfiles serves Go's profiles under /debug/pprof/. It leaves out cmdline, since a flag may hold a password or a token.
//
// Importing net/http/pprof also fills http.DefaultServeMux, which is why no service may serve that.
func AddProfiles(router chi.Router) {
	const base = "/debug/pprof/"
	router.Get("/debug/pprof", http.RedirectHandler(base, http.StatusMovedPermanently).ServeHTTP)
	router.Get(base+"*", pprof.Index) // It serves the runtime's named profiles too.
	router.Get(base+"profile", pprof.Profile)
	router.Get(base+"trace", pprof.Trace)
	router.Get(base+"symbol", pprof.Symbol)
	router.Post(base+"symbol", pprof.Symbol)
}
