package restgateway

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/neap-stream/neap/internal/ops/opstest"
)

func TestASlowBodyIsRefusedByItsOwnLimit(t *testing.T) {
	for _, c := range []struct {
		route string
		pause time.Duration
		want  string
	}{
		{"POST /jobs", 30*time.Second - time.Millisecond, "<nil>"},
		{"POST /jobs", 30*time.Second + time.Millisecond, "the limit of 30s"},
		{"PUT /artifacts/a", 30*time.Minute - time.Millisecond, "<nil>"},
		{"PUT /artifacts/a", 30*time.Minute + time.Millisecond, "the limit of 30m"},
	} {
		synctest.Test(t, func(t *testing.T) {
			read := func(w http.ResponseWriter, r *http.Request) {
				_, err := io.ReadAll(r.Body)
				fmt.Fprint(w, err)
			}
			routes := chi.NewRouter()
			routes.With(new(gateway).boundBody).Post("/jobs", read)
			routes.With(new(gateway).boundBody).Put("/artifacts/{digest}", read)
			conn := opstest.ServePipe(t, routes)
			fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n", c.route)
			time.Sleep(c.pause)
			go fmt.Fprint(conn, "x")
			answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil {
				t.Fatalf("%s after %s: %v", c.route, c.pause, err)
			}
			defer answer.Body.Close()
			if body, _ := io.ReadAll(answer.Body); !strings.Contains(string(body), c.want) {
				t.Errorf("%s after %s: got %q, want %q", c.route, c.pause, body, c.want)
			}
		})
	}
}
