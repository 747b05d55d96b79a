package restgateway

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAResponseThatBreaksTheDocumentIsCaught(t *testing.T) {
	t.Setenv(CheckResponsesVariable, "1")
	const status = "/jobs/0123456789abcdef0123456789abcdef/status"
	for _, c := range []struct {
		path     string
		code     int
		body     string
		conforms bool
	}{
		{status, 200, `{"status": "RUNNING"}`, true},
		{status, 200, `{"status": "DANCING"}`, false},
		{"/v1" + status, 200, `{}`, false},
		{status, 202, `{"status": "RUNNING"}`, false},
		{status, 503, `{"errors": ["away"]}`, true},
		{"/jobs/overview", 200, `{"jobs": null}`, false},
		{"/nowhere", 404, `{"errors": ["no route"]}`, true},
		{"/nowhere", 404, `{"error": "no route"}`, false},
	} {
		var log strings.Builder
		check, err := (&gateway{log: slog.New(slog.NewTextHandler(&log, nil))}).checkResponses()
		if err != nil {
			t.Fatal(err)
		}
		answer := httptest.NewRecorder()
		check(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.code)
			_, _ = w.Write([]byte(c.body))
		})).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, c.path, nil))

		passed := answer.Code == c.code && answer.Body.String() == c.body && log.Len() == 0
		caught := answer.Code == http.StatusInternalServerError && strings.Contains(log.String(), Nonconforming)
		if passed != c.conforms || caught == c.conforms {
			t.Errorf("%d %s at %s became %d %s, and the log says %q", c.code, c.body, c.path, answer.Code, answer.Body, &log)
		}
	}
}
