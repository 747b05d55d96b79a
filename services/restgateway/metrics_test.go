package restgateway_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

// wantSeries returns the whole scrape.
func wantSeries(t *testing.T, cluster *gatewaytest.Cluster, lines ...string) string {
	t.Helper()
	answer := send(t, cluster, request{path: "/metrics"})
	wantEqual(t, "/metrics", answer.status, http.StatusOK)
	for _, line := range lines {
		if !strings.Contains(string(answer.body), "\n"+line+"\n") {
			t.Errorf("/metrics lacks %s", line)
		}
	}
	return string(answer.body)
}

func TestRequestsAreTimedByRoute(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for _, path := range []string{"/jobs", "/v1/jobs", "/%ff"} {
		send(t, cluster, request{path: path})
	}
	wantSeries(t, cluster, `neap_http_request_duration_seconds_count{route="GET /jobs"} 2`, `neap_http_request_duration_seconds_count{route="other"} 1`)
}

func TestOpenJobsAndTheNewestFailuresHaveSeries(t *testing.T) {
	cluster := gatewaytest.Start(t)
	id := func(number int) protocol.JobID { return protocol.JobID(fmt.Sprintf("%032d", number)) }
	put := func(number int, name string, status protocol.JobStatus) {
		_, err := cluster.Store.InsertJob(t.Context(), cluster.Fence, store.Job{Run: protocol.Run{Job: id(number)}, Name: name})
		if err == nil && status != "" {
			err = cluster.Store.RecordResult(t.Context(), cluster.Fence, id(number), protocol.Result{Status: status, EndedAt: gatewaytest.At(int64(-1000 * number))})
		}
		wantEqual(t, "storing a job", err, nil)
	}
	for number := range 101 {
		put(number, "broken", protocol.StatusFailed)
	}
	put(200, "done", protocol.StatusFinished)
	put(201, "a\"b\\\n\xff", "")
	scrape := wantSeries(t, cluster, "neap_store_up 1",
		`neap_jobs{status="FAILED"} 101`, `neap_jobs{status="FINISHED"} 1`, `neap_jobs{status="INITIALIZING"} 1`, `neap_jobs{status="RUNNING"} 0`,
		fmt.Sprintf(`neap_job_open{job_id="%s",name="a\"b\\%s"} 1`, id(201), "\ufffd\ufffd"),
		fmt.Sprintf(`neap_job_failed_timestamp_seconds{job_id="%s",name="broken"} 1.7e+09`, id(0)))
	wantEqual(t, "open jobs", strings.Count(scrape, "\nneap_job_open{"), 1)
	wantEqual(t, "failed jobs", strings.Count(scrape, "\nneap_job_failed_timestamp_seconds{"), 100)
	wantEqual(t, "the oldest failure is shown", strings.Contains(scrape, string(id(100))), false)
}

func TestAScrapeSaysThatTheStoreIsAway(t *testing.T) {
	cluster := startFaulty(t, func(context.Context) error { return errors.New("connection refused") })
	if scrape := wantSeries(t, cluster, "neap_store_up 0"); strings.Contains(scrape, "\nneap_jobs{") {
		t.Error("jobs are counted, though none could be read")
	}
}
