package web

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/neap-stream/neap/openapi"
)

func get(t *testing.T, path, etag string) *httptest.ResponseRecorder {
	t.Helper()
	routes := chi.NewRouter()
	Mount(routes)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	request.Header.Set("If-None-Match", etag)
	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, request)
	return answer
}

func TestEveryFileIsServedWithItsTypeAndThePolicy(t *testing.T) {
	paths := []string{"/", "/ui/api.html", "/ui/openapi.yaml"}
	err := fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "static/index.html" {
			paths = append(paths, prefix+strings.TrimPrefix(name, "static/"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		answer := get(t, path, "")
		if answer.Code != http.StatusOK || answer.Header().Get("Content-Type") == "" || !IsStatic(path) {
			t.Errorf("%s: status %d, type %q, static %t", path, answer.Code, answer.Header().Get("Content-Type"), IsStatic(path))
		}
		for name, want := range map[string]string{
			"Content-Security-Policy": "default-src 'none'", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY",
		} {
			if got := answer.Header().Get(name); !strings.Contains(got, want) || strings.Contains(got, "unsafe") {
				t.Errorf("%s: %s is %q", path, name, got)
			}
		}
		if again := get(t, path, answer.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s: status %d for a browser that has the file", path, again.Code)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/ui/", "/ui/js", "/ui/js/", "/ui/index.html", "/ui/none.js", "/ui/../web.go", "/ui/%2e%2e/reference.html", "/ui//logo.svg"} {
		if answer := get(t, path, ""); answer.Code != http.StatusNotFound {
			t.Errorf("%s: status %d, want 404", path, answer.Code)
		}
	}
}

func TestTheReferenceHasEveryOperationAndSchema(t *testing.T) {
	if !bytes.Equal(get(t, "/ui/openapi.yaml", "").Body.Bytes(), openapi.Spec) {
		t.Error("the download is not the OpenAPI document")
	}
	spec, err := openapi3.NewLoader().LoadFromData(openapi.Spec)
	if err != nil {
		t.Fatal(err)
	}
	page := get(t, "/ui/api.html", "").Body.String()
	var ids []string
	for _, item := range spec.Paths.Map() {
		for _, operation := range item.Operations() {
			ids = append(ids, operation.OperationID)
		}
	}
	for name := range spec.Components.Schemas {
		ids = append(ids, "schema-"+name)
	}
	for _, link := range regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1) {
		ids = append(ids, link[1])
	}
	for _, id := range ids {
		if count := strings.Count(page, ` id="`+id+`"`); count != 1 {
			t.Errorf("the reference has %d elements with the id %s, want 1", count, id)
		}
	}
	for _, phrase := range []string{
		`array of <a href="#schema-TaskManager">`, "One of <code>reactive</code>, <code>adaptive</code>.",
		"exactly one of <code>source</code>", "The default is <code>300</code>.", "<code>progress-bucket</code>",
	} {
		if !strings.Contains(page, phrase) {
			t.Errorf("the reference lacks %q", phrase)
		}
	}
}
