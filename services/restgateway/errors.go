package restgateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/store"
)

// refusalError is an error that the client is shown. Any other is a bug, and goes to the log.
type refusalError struct {
	status  int
	reasons []string
}

func (e *refusalError) Error() string { return strings.Join(e.reasons, "; ") }

func refuse(status int, format string, args ...any) *refusalError {
	return &refusalError{status: status, reasons: []string{fmt.Sprintf(format, args...)}}
}

func noSuchRoute(r *http.Request) error {
	return refuse(http.StatusNotFound, "there is no route %s %s; the API starts at /overview and /jobs/overview", r.Method, r.URL.Path)
}

// storeRefusal explains a failed read.
func storeRefusal(err error) error {
	switch {
	case errors.Is(err, store.ErrUnreadable):
		return refuse(http.StatusInternalServerError, "%v", err)
	case errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusServiceUnavailable, "Postgres did not answer in time; check that it is running, and try again")
	}
	return refuse(http.StatusServiceUnavailable,
		"Postgres cannot be read; check that it is running and that a dispatcher has set it up: %v", err)
}

type errorWriter func(http.ResponseWriter, *http.Request, error)

func (g *gateway) writeError(w http.ResponseWriter, r *http.Request, err error) {
	refusal, expected := errors.AsType[*refusalError](err)
	if !expected {
		if r.Context().Err() == nil {
			g.log.Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", err)
		}
		refusal = refuse(http.StatusInternalServerError, "internal error; the gateway's log has the details")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(refusal.status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(api.Errors{Errors: refusal.reasons}) // Fails only if the client has gone.
}
