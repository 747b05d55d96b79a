package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway"
)

const (
	firstJob      = "/jobs/" + firstID
	dispatcherOut = "no dispatcher answered within 5s"
)

// scriptedGateway answers each path with what it was last told to, and any other with 503.
type scriptedGateway struct {
	*httptest.Server
	mu      sync.Mutex
	answers map[string]http.HandlerFunc
	asked   map[string]int
}

// newScriptedGateway has one running job, of which the dispatcher says nothing. It is yet to be started.
func newScriptedGateway(t *testing.T) *scriptedGateway {
	g := &scriptedGateway{answers: map[string]http.HandlerFunc{}, asked: map[string]int{}}
	g.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		answer := g.answers[r.URL.Path]
		g.asked[r.URL.Path]++
		g.mu.Unlock()
		if answer == nil {
			answer = answering(http.StatusServiceUnavailable, api.Errors{Errors: []string{dispatcherOut}})
		}
		answer(w, r)
	}))
	t.Cleanup(g.Close)
	g.setJob(func(*api.JobDetail) {})
	g.set(firstJob+"/checkpoints", api.Checkpoints{})
	g.set(firstJob+"/rescales", api.Rescales{})
	g.set(firstJob+"/exceptions", api.Exceptions{})
	return g
}

func startScriptedGateway(t *testing.T) *scriptedGateway {
	g := newScriptedGateway(t)
	g.Start()
	return g
}

func answering[Document any](status int, document Document) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(restgateway.VersionHeader, "1")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(document)
	}
}

func (g *scriptedGateway) handle(path string, answer http.HandlerFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.answers[path] = answer
}

func (g *scriptedGateway) set(path string, document any) {
	g.handle(path, answering(http.StatusOK, document))
}

// setJob describes the job anew. Its clock moves at every request.
func (g *scriptedGateway) setJob(adjust func(*api.JobDetail)) {
	describe := func() api.JobDetail {
		now := time.Now().UnixMilli()
		job := api.JobDetail{
			Jid: firstID, Name: "orders", State: api.JobStatusRUNNING, SchedulerState: api.SchedulerStateExecuting, EndTime: -1,
			StartTime: 1000, Now: now, Duration: now - 1000, Vertices: []api.VertexDetail{{Id: "in", Duration: now}, {Id: "out"}},
		}
		adjust(&job)
		return job
	}
	g.handle(firstJob, func(w http.ResponseWriter, r *http.Request) { answering(http.StatusOK, describe())(w, r) })
	job := describe()
	g.set("/jobs/overview", api.Jobs{Jobs: []api.JobSummary{{Jid: job.Jid, Name: job.Name, State: job.State}}})
}

func (g *scriptedGateway) diagnose(cause api.DiagnosisCause, message string) {
	g.set(firstJob+"/diagnosis", api.Diagnosis{Cause: cause, Message: message})
}

func (g *scriptedGateway) setProgress(done float64) {
	g.handle(firstJob+"/activity", func(w http.ResponseWriter, r *http.Request) {
		progress := &api.InputProgress{Done: done, Remaining: new(int64(11_200))}
		answering(http.StatusOK, api.Activity{Now: time.Now().UnixMilli(), Progress: progress})(w, r)
	})
}

// awaitPolls waits until the job has been asked for three more times, so that two whole polls have passed.
func (g *scriptedGateway) awaitPolls(t *testing.T) {
	t.Helper()
	count := func() int {
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.asked[firstJob]
	}
	before := count()
	pollUntil(t, func() bool { return count() >= before+3 }, func() string { return "the job is not polled" })
}

func pollUntil(t *testing.T, done func() bool, complaint func() string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(complaint())
		}
	}
}

func awaitText(t *testing.T, read func() string, phrase string) {
	t.Helper()
	pollUntil(t, func() bool { return strings.Contains(strings.Join(strings.Fields(read()), " "), phrase) },
		func() string { return phrase + " has not appeared in:\n" + read() })
}

// liveOutput may be read while it is being written.
type liveOutput struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *liveOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// launched is a command that is under way.
type launched struct {
	interrupt context.CancelFunc
	ended     chan struct{}
	code      int
}

func launch(t *testing.T, stdin string, stdout, stderr io.Writer, args ...string) *launched {
	ctx, interrupt := context.WithCancel(t.Context())
	l := &launched{interrupt: interrupt, ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		l.code = Main(ctx, args, strings.NewReader(stdin), stdout, stderr)
	}()
	t.Cleanup(func() { <-l.ended })
	return l
}

func (l *launched) awaitExit(t *testing.T, code int) {
	t.Helper()
	select {
	case <-l.ended:
	case <-time.After(time.Minute):
		t.Fatal("the command has not ended")
	}
	if l.code != code {
		t.Errorf("exit code %d, want %d", l.code, code)
	}
}
