package restgateway_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

var jobRoutes = []string{
	somePath, somePath + "/status", somePath + "/checkpoints", somePath + "/rescales", somePath + "/exceptions",
	somePath + "/execution-result", somePath + "/resource-requirements",
}

func TestEveryRouteIsServedBareAndUnderV1(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for _, path := range jobRoutes {
		wantRefusal(t, send(t, cluster, request{path: path}), http.StatusNotFound, "there is no job "+someID)
	}
	succeeds := func(status int, r request) {
		for _, prefix := range []string{"", "/v1"} {
			prefixed := r
			prefixed.path = prefix + strings.ReplaceAll(r.path, someID, strings.ToUpper(someID))
			wantEqual(t, r.method+" "+prefixed.path, send(t, cluster, prefixed).status, status)
		}
	}
	for _, path := range []string{"/overview", "/taskmanagers", "/jobs", "/jobs/overview"} {
		succeeds(http.StatusOK, request{path: path})
	}
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed})
	for _, path := range jobRoutes {
		succeeds(http.StatusOK, request{path: path})
	}
	succeeds(http.StatusAccepted, submission("", gatewaytest.TopSpeed))
	succeeds(http.StatusAccepted, request{method: http.MethodPatch, path: somePath})
	succeeds(http.StatusAccepted, request{method: http.MethodPatch, path: somePath + "?mode=cancel"})
	wantEqual[protocol.Message](t, "request", cluster.LastRequest(), protocol.Cancel{Job: someID})
}

func TestMalformedRequestsGetOneShortError(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for _, test := range []struct {
		method, path string
		status       int
		phrase       string
	}{
		{"POST", "/", 404, "there is no route POST /"},
		{"GET", "/v1/job", 404, "there is no route GET /v1/job"},
		{"GET", "/v1/v1/jobs", 404, "no route"},
		{"GET", somePath + "/vertices", 404, "no route"},
		{"DELETE", somePath, 404, "there is no route DELETE"},
		{"BREW", "/jobs", 404, "there is no route BREW /jobs"},
		{"POST", "/healthz", 404, "no route"},
		{"GET", "/jobs/abc", 400, `"abc" is not a job id, which is 32 hex digits`},
		{"GET", "/v1/jobs/abc/checkpoints", 400, `"abc" is not a job id`},
		{"GET", somePath + "0", 400, "not a job id"},
		{"GET", somePath + "/savepoints/abc", 400, `"abc" is not a trigger id`},
		{"PATCH", somePath + "?mode=stop", 400, "mode=stop"},
		{"PATCH", somePath + "?mode=cancel&mode=cancel", 400, "mode"},
	} {
		t.Run(test.method+test.path, func(t *testing.T) {
			reasons := wantRefusal(t, send(t, cluster, request{method: test.method, path: test.path}), test.status, test.phrase)
			if len(reasons) != 1 || len(reasons[0]) > 160 || strings.Contains(reasons[0], "\n") {
				t.Errorf("not one short line: %q", reasons)
			}
		})
	}
	wantEqual(t, "request", cluster.LastRequest(), nil)
}

func TestToken(t *testing.T) {
	cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Token = "sesame" })
	for _, path := range []string{"/jobs", "/v1/jobs", "/metrics", "/nowhere"} {
		for authorization, phrase := range map[string]string{
			"": "needs a token", "sesame": "needs a token", "Basic sesame": "needs a token", "Bearer": "needs a token",
			"Bearer sesam": "not the one", "Bearer sesame2": "not the one",
		} {
			answer := send(t, cluster, request{path: path, authorization: authorization})
			wantRefusal(t, answer, http.StatusUnauthorized, phrase)
			wantEqual(t, "challenge", answer.header.Get("WWW-Authenticate"), `Bearer realm="neap"`)
		}
	}
	wantRefusal(t, send(t, cluster, submission("", gatewaytest.TopSpeed)), http.StatusUnauthorized)
	for _, r := range []request{
		{path: "/healthz"}, {path: "/readyz"},
		{path: "/jobs", authorization: "Bearer sesame"}, {path: "/metrics", authorization: "bearer sesame"},
	} {
		wantEqual(t, r.path, send(t, cluster, r).status, http.StatusOK)
	}
}

func TestRequestsAreCountedByRoute(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for _, path := range []string{"/jobs", "/v1/jobs", somePath, "/nowhere", "/elsewhere"} {
		send(t, cluster, request{path: path})
	}
	metrics := string(send(t, cluster, request{path: "/metrics"}).body)
	for _, line := range []string{
		`neap_http_requests_total{code="200",route="GET /jobs"} 2`,
		`neap_http_requests_total{code="404",route="GET /jobs/{jobid}"} 1`,
		`neap_http_requests_total{code="404",route="other"} 2`,
	} {
		if !strings.Contains(metrics, line) {
			t.Errorf("/metrics lacks %s", line)
		}
	}
}

// faultyStore fails every call, in the way that fault does.
type faultyStore struct {
	restgateway.Store
	fault func(context.Context) error
}

func (s faultyStore) Ping(ctx context.Context) error { return s.fault(ctx) }

func (s faultyStore) Job(ctx context.Context, _ protocol.JobID) (store.Job, error) {
	return store.Job{}, s.fault(ctx)
}

func (s faultyStore) JobSummaries(ctx context.Context) ([]store.JobSummary, error) {
	return nil, s.fault(ctx)
}

func startFaulty(t *testing.T, fault func(context.Context) error) *gatewaytest.Cluster {
	return gatewaytest.Start(t, func(config *restgateway.Config) { config.Store = faultyStore{fault: fault} })
}

func TestPostgresAway(t *testing.T) {
	cluster := startFaulty(t, func(context.Context) error { return errors.New("connection refused") })
	for _, path := range append([]string{"/overview", "/jobs", "/jobs/overview"}, jobRoutes...) {
		wantRefusal(t, send(t, cluster, request{path: path}), http.StatusServiceUnavailable, "Postgres", "connection refused")
	}
	wantEqual(t, "/readyz", send(t, cluster, request{path: "/readyz"}).status, http.StatusServiceUnavailable)
	wantEqual(t, "/healthz", send(t, cluster, request{path: "/healthz"}).status, http.StatusOK)
}

func TestPostgresSilent(t *testing.T) {
	t.Parallel()
	cluster := startFaulty(t, func(ctx context.Context) error {
		<-ctx.Done()
		return fmt.Errorf("reading jobs: %w", ctx.Err())
	})
	wantRefusal(t, send(t, cluster, request{path: "/jobs"}), http.StatusServiceUnavailable, "Postgres did not answer")
}

func TestPanicIsRecoveredAndNotShown(t *testing.T) {
	cluster := startFaulty(t, func(context.Context) error { panic("a bug") })
	reasons := wantRefusal(t, send(t, cluster, request{path: "/jobs"}), http.StatusInternalServerError)
	wantEqual(t, "errors", reasons, []string{"internal error; the gateway's log has the details"})
	get[api.TaskManagers](t, cluster, "/taskmanagers")
}

func TestNATSAway(t *testing.T) {
	cluster := gatewaytest.Start(t)
	wantEqual(t, "/readyz", send(t, cluster, request{path: "/readyz"}).status, http.StatusOK)
	cluster.NATS.Shutdown()
	// This request ends once the gateway has noticed.
	wantRefusal(t, send(t, cluster, request{path: "/taskmanagers"}), http.StatusServiceUnavailable, "NATS cannot be reached")
	wantEqual(t, "/readyz", send(t, cluster, request{path: "/readyz"}).status, http.StatusServiceUnavailable)
	reasons := wantRefusal(t, send(t, cluster, submission("", gatewaytest.TopSpeed)), http.StatusServiceUnavailable, "NATS cannot be reached")
	if strings.Contains(reasons[0], "may still") {
		t.Errorf("a job that was never sent cannot have been stored: %s", reasons[0])
	}
	get[api.Jobs](t, cluster, "/jobs/overview")
}

func TestClusterViews(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Answer(func(protocol.Message) protocol.Message {
		return protocol.Cluster{TaskManagers: []protocol.TaskManagerInfo{
			{ID: "b", Address: "[::1]:7002", Slots: 4, Draining: true, LastHeard: at(2)},
			{ID: "a", Address: "worker:7001", Slots: 2, FreeSlots: 1, LastHeard: at(1)},
		}}
	})
	for i, status := range []protocol.JobStatus{"", "", protocol.StatusFinished, protocol.StatusCanceled, protocol.StatusFailed} {
		job := gatewaytest.Job{ID: protocol.JobID(fmt.Sprintf("%032x", i)), Source: gatewaytest.TopSpeed}
		if status != "" {
			job.Result = &protocol.Result{Status: status, EndedAt: at(1)}
		}
		cluster.Put(job)
	}
	wantEqual(t, "overview", get[api.Overview](t, cluster, "/overview"), api.Overview{
		Taskmanagers: 2, SlotsTotal: 6, SlotsAvailable: 1, JobsRunning: 2, JobsFinished: 1, JobsCancelled: 1, JobsFailed: 1,
	})
	wantEqual(t, "taskmanagers", get[api.TaskManagers](t, cluster, "/taskmanagers").Taskmanagers, []api.TaskManager{
		{Id: "a", Path: "worker:7001", DataPort: 7001, SlotsNumber: 2, FreeSlots: 1, TimeSinceLastHeartbeat: millis(1)},
		{Id: "b", Path: "[::1]:7002", DataPort: 7002, SlotsNumber: 4, Draining: true, TimeSinceLastHeartbeat: millis(2)},
	})

	cluster.Answer(func(protocol.Message) protocol.Message {
		return protocol.Verdict{Outcome: protocol.Unavailable, Reason: "still recovering"}
	})
	wantRefusal(t, send(t, cluster, request{path: "/overview"}), http.StatusServiceUnavailable, "still recovering")
}
