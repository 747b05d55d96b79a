// Package ops gives every service the same log and the same HTTP front: health, readiness,
// metrics and, on request, profiles, a token and TLS.
package ops

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	readyTimeout    = 2 * time.Second
	shutdownTimeout = 2 * time.Second
)

// The limits on a request. A route that needs longer, as an upload or a CPU profile does, moves its own deadlines.
const (
	// maxHeaderBytes has room for a job's worth of parameters in the query, percent-encoded.
	maxHeaderBytes = 1 << 20
	headerTimeout  = 10 * time.Second
	// BodyTimeout bounds the wait for a body, even one that no route reads.
	BodyTimeout = 30 * time.Second
	// ResponseTimeout runs from the end of the headers until the client has taken the answer.
	ResponseTimeout = 2 * time.Minute
	idleTimeout     = 2 * time.Minute
)

// NewRegistry returns a registry that has the Go runtime's and the process's metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// NewRouter serves /healthz, /readyz and /metrics. ready says why the service cannot do its work, or nil.
func NewRouter(registry *prometheus.Registry, ready func(context.Context) error) chi.Router {
	router := chi.NewRouter()
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) }
	router.Get("/healthz", ok)
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
		defer cancel()
		if err := ready(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return router
}

// Serve answers requests until ctx ends, then lets those in flight finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ErrorLog: newServerLog(log), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: headerTimeout + BodyTimeout, WriteTimeout: ResponseTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}

// ServeDuring answers requests for as long as work runs, its wind-down after ctx ends included.
// With a nil listener it only does the work.
func ServeDuring(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger, work func(context.Context) error) error {
	if listener == nil {
		return work(ctx)
	}
	working, stopWorking := context.WithCancel(ctx)
	defer stopWorking()
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() {
		served <- Serve(serving, listener, handler, log)
		stopWorking()
	}()
	err := work(working)
	stopServing()
	return errors.Join(err, <-served)
}
