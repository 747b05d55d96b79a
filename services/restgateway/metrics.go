package restgateway

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
)

// measure registers the gateway's metrics, and returns the middleware that feeds them.
func (g *gateway) measure(registry prometheus.Registerer) func(http.Handler) http.Handler {
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "neap_http_requests_total",
		Help: "Requests answered by the REST gateway.",
	}, []string{"route", "code"})
	registry.MustRegister(requests)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			recorder := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			next.ServeHTTP(recorder, r)
			requests.WithLabelValues(routeLabel(r), strconv.Itoa(recorder.Status())).Inc()
		})
	}
}

// routeLabel takes a bounded number of values, whatever clients send.
func routeLabel(r *http.Request) string {
	pattern := chi.RouteContext(r.Context()).RoutePattern()
	if pattern == "" || strings.HasSuffix(pattern, "*") {
		return "other"
	}
	return r.Method + " " + strings.TrimPrefix(pattern, versionPrefix)
}
