// Package web serves the cluster's page and the API's reference.
package web

import (
	"strings"

	"github.com/go-chi/chi/v5"
)

// Mount adds the routes of the static files.
func Mount(chi.Router) {}

// IsStatic reports whether a path is that of a static file, which is the same on every cluster and so needs no token.
func IsStatic(path string) bool { return path == "/" || strings.HasPrefix(path, "/ui/") }
