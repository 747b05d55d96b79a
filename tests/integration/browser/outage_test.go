//go:build integration

package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

type fault int32

const (
	noFault fault = iota
	noGateway
	noDispatcher
)

var dispatcherRoutes = regexp.MustCompile(`/(overview|taskmanagers|advice|activity|diagnosis)$`)

// ingress serves a gateway under a path prefix, and can play its absence or its dispatcher's.
type ingress struct {
	URL   string
	fault atomic.Int32
}

func newIngress(t *testing.T, gateway string) *ingress {
	t.Helper()
	target, err := url.Parse(gateway)
	harness.Must(t, err)
	proxy := http.StripPrefix("/team/neap", httputil.NewSingleHostReverseProxy(target))
	in := &ingress{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch now := fault(in.fault.Load()); {
		case now == noGateway && strings.Contains(r.URL.Path, "/v1/"): // The browser asks for the icon when it likes.
			panic(http.ErrAbortHandler)
		case now == noDispatcher && dispatcherRoutes.MatchString(r.URL.Path):
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = w.Write([]byte(`{"errors": ["no dispatcher is leading"]}`))
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	in.URL = server.URL + "/team/neap/"
	return in
}

func (in *ingress) play(f fault) { in.fault.Store(int32(f)) }

func TestThePageRidesOutAnOutageUnderAPathPrefix(t *testing.T) {
	t.Parallel()
	cluster := harness.NewSandbox(t).Serve("--slots", "1")
	job := cluster.Gateway.Submit("testdata/branches.yaml", nil)
	in := newIngress(t, cluster.Gateway.URL)
	p := open(t, in.URL)
	p.press("#job-" + job.ID)
	p.await("#diagnosis.good", "^Producing output Output is flowing")
	p.await("#stat-read", `\d/s`)
	p.await(".legend", "Read")
	p.await("#session", "^Live$")

	in.play(noDispatcher)
	p.await("#outage", `^No dispatcher is leading\. Some figures are from \d`)
	p.await("#diagnosis.idle", `^As of \d`)
	p.await("#stat-read.stale", `\d/s`)
	p.await("#scheduler:not(.stale)", "Executing")
	p.screenshot("no-dispatcher")

	in.play(noGateway)
	p.await("#outage", `^The gateway does not answer\. The figures are from \d`)
	p.await("#session", "^Disconnected$")
	p.await("#scheduler.stale", "Executing")
	p.await("#chart.stale .legend", "Read")
	p.screenshot("disconnected")
	p.press("#ask-savepoint")
	p.press("#go-ahead")
	p.await("#confirm .problem", "may or may not have arrived")

	in.play(noFault)
	p.await("#session", "^Live$")
	p.awaitGone(".outage, .stale")
	p.press("#go-ahead")
	p.await("#outcomes", "The savepoint is at ")

	p.press(`.bar a[href="ui/api.html"]`)
	p.await("#cancelJob", `^PATCH ?/jobs/\{jobid\} Cancel a job`)
	p.press(`.bar a[href="../"]`)
	p.await("#running-jobs", "branches")
}
