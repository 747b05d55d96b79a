// Package web serves the cluster's page and the API's reference.
//
// The page is the files under static/, as they are: there is no build step. It is a client of the REST API like
// any other, so the files hold nothing about a cluster. Every URL in them is relative, which lets a proxy serve
// the gateway under a path prefix.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/neap-stream/neap/openapi"
)

const prefix = "/ui/"

// policy lets a page load and call its own origin alone. With no Trusted Types policy allowed,
// a browser that knows them refuses to turn any string into markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes stands in for package mime, whose answers depend on the host's tables.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".yaml": "application/yaml",
}

//go:embed static
var static embed.FS

var reference = sync.OnceValues(func() ([]byte, error) { return renderReference(openapi.Spec) })

// Mount adds the routes of the static files.
func Mount(routes chi.Router) {
	for _, pattern := range []string{"/", prefix + "*"} {
		routes.Get(pattern, serve)
		routes.Head(pattern, serve)
	}
}

// IsStatic reports whether a path is that of a static file, which is the same on every cluster and so needs no token.
func IsStatic(path string) bool { return path == "/" || strings.HasPrefix(path, prefix) }

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin")

	name, content, err := read(r.URL.Path)
	switch {
	case name == "":
		http.Error(w, "There is no such file. The page is at the gateway's root.", http.StatusNotFound)
	case err != nil:
		http.Error(w, "The API's reference cannot be shown: "+err.Error(), http.StatusInternalServerError)
	default:
		header.Set("Content-Type", mediaTypes[path.Ext(name)])
		// Browsers ask each time, so that modules of two releases never meet in a cache.
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}

// read returns the name and the content of the file at a URL's path. The name is empty if there is none.
func read(urlPath string) (name string, content []byte, err error) {
	switch name = strings.TrimPrefix(urlPath, prefix); name {
	case "api.html":
		content, err = reference()
		return name, content, err
	case "openapi.yaml":
		return name, openapi.Spec, nil
	case "index.html": // Its links work from the root alone.
		return "", nil, fs.ErrNotExist
	}
	if urlPath == "/" {
		name = "index.html"
	}
	if content, err = static.ReadFile("static/" + name); err != nil {
		return "", nil, err
	}
	return name, content, nil
}
