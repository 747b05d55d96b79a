package restgateway

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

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
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "neap_http_request_duration_seconds",
		Help:    "How long the REST gateway took to answer.",
		Buckets: []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, answerTimeout.Seconds(), 30},
	}, []string{"route"})
	registry.MustRegister(requests, latency, storedJobs{g})
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			recorder, began := middleware.NewWrapResponseWriter(w, r.ProtoMajor), time.Now()
			next.ServeHTTP(recorder, r)
			route := routeLabel(r)
			requests.WithLabelValues(route, strconv.Itoa(cmp.Or(recorder.Status(), http.StatusOK))).Inc()
			latency.WithLabelValues(route).Observe(time.Since(began).Seconds())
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
