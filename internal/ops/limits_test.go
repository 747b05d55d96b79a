package ops_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/neap-stream/neap/internal/ops/opstest"
)

// statusAfter sends some text, waits, sends the rest, and returns the answer's status or 0 if the server has hung up.
func statusAfter(conn net.Conn, first string, pause time.Duration, rest string) int {
	go func() { _, _ = io.WriteString(conn, first) }()
	time.Sleep(pause)
	if rest != "" {
		go func() { _, _ = io.WriteString(conn, rest) }()
	}
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer answer.Body.Close()
	return answer.StatusCode
}

func TestARequestIsBoundedInSizeAndTime(t *testing.T) {
	const get, post, moment = "GET / HTTP/1.1\r\nHost: a\r\n", "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n", time.Millisecond
	padded := func(size int) string { return get + "Pad: " + strings.Repeat("x", size) + "\r\n\r\n" }
	for name, c := range map[string]struct {
		first string
		pause time.Duration
		rest  string
		want  int
	}{
		"large headers":     {padded(1 << 20), 0, "", http.StatusOK},
		"headers too large": {padded(1<<20 + 8<<10), 0, "", http.StatusRequestHeaderFieldsTooLarge},
		"slow headers":      {get, 10*time.Second - moment, "\r\n", http.StatusOK},
		"headers too slow":  {get, 10*time.Second + moment, "\r\n", 0},
		"a slow body":       {post, 40*time.Second - moment, "x", http.StatusOK},
		"a body too slow":   {post, 40*time.Second + moment, "x", http.StatusBadRequest},
		"a slow reader":     {get + "\r\n", 2*time.Minute - moment, "", http.StatusOK},
		"a reader too slow": {get + "\r\n", 2*time.Minute + moment, "", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			conn := opstest.ServePipe(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, err := io.ReadAll(r.Body); err != nil {
					w.WriteHeader(http.StatusBadRequest)
				}
			}))
			if got := statusAfter(conn, c.first, c.pause, c.rest); got != c.want {
				t.Errorf("%s: got status %d, want %d", name, got, c.want)
			}
		})
	}
}

func TestAProfileMayTakeLongerThanOtherAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := opstest.ServePipe(t, pprof.Handler("threadcreate"))
		if got := statusAfter(conn, "GET /?seconds=600 HTTP/1.1\r\nHost: a\r\n\r\n", 0, ""); got != http.StatusOK {
			t.Errorf("got status %d", got)
		}
	})
}
