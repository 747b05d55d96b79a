package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

const (
	firstID  = "abc10000000000000000000000000000"
	secondID = "abc20000000000000000000000000000"
)

// against runs a client command on the server at url, with a job on standard input.
func against(t *testing.T, url string, args ...string) outcome {
	t.Helper()
	return invoke(t, gatewaytest.TopSpeed, append(args, "--url", url)...)
}

func TestSubmitPrintsTheIDAlone(t *testing.T) {
	cluster := gatewaytest.Start(t)
	const name = "a,b &c=d+%20;é"
	submitted := against(t, cluster.URL, "submit", "-", "-p", "name="+name, "-Dpipeline.max-parallelism=64")
	submitted.succeeds(t)
	id := strings.TrimSuffix(submitted.stdout, "\n")
	job := decodeOutput[api.JobDetail](t, against(t, cluster.URL, "status", id, "--json"))
	if job.Jid != id || job.Name != name || job.MaxParallelism != 64 {
		t.Errorf("submitted %q, and the cluster has %+v", submitted.stdout, job)
	}
	if got := decodeOutput[api.Submitted](t, against(t, cluster.URL, "submit", "-", "--json")); got.JobUrl != "/jobs/"+got.Jobid {
		t.Errorf("--json printed %+v", got)
	}
}

func TestSubmitExitCodes(t *testing.T) {
	cluster := gatewaytest.Start(t)
	path := writeJobFile(t, misspeltColumn)
	against(t, cluster.URL, "submit", path).fails(t, exitBadUsage, path+":16:")
	for verdict, code := range map[protocol.Outcome]int{protocol.Invalid: exitBadUsage, protocol.Conflict: exitFailure, protocol.Unavailable: exitFailure} {
		cluster.Answer(func(protocol.Message) protocol.Message {
			return protocol.Verdict{Outcome: verdict, Reason: "the reason"}
		})
		against(t, cluster.URL, "submit", "-").fails(t, code, "neap: the reason")
	}
}

func TestList(t *testing.T) {
	cluster := gatewaytest.Start(t)
	against(t, cluster.URL, "list").fails(t, exitSuccess, "There are no jobs")
	against(t, cluster.URL, "list", "--json").succeeds(t, `"jobs": []`)
	cluster.Put(gatewaytest.Job{
		ID: firstID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running(),
		Result: &protocol.Result{Status: protocol.StatusFinished, EndedAt: gatewaytest.At(90_400)},
	})
	want := "ID                                NAME       STATE     SCHEDULER  PARALLELISM  SUBMITTED            DURATION\n" +
		firstID + "  top-speed  FINISHED  Finished   3            " + gatewaytest.At(0).Format(time.DateTime) + "  1m30s\n"
	for _, url := range []string{cluster.URL, cluster.URL + "/", cluster.URL + "/v1", strings.TrimPrefix(cluster.URL, "http://")} {
		if got := against(t, url, "list"); got != (outcome{stdout: want}) {
			t.Errorf("--url %s: got %+v, want:\n%s", url, got, want)
		}
	}
}

func TestStatusOfARunningJob(t *testing.T) {
	cluster, at := gatewaytest.Start(t), gatewaytest.At
	schedule := gatewaytest.Running()
	schedule.Restarts, schedule.Rescales = 1, 6
	history := store.History{Exceptions: []store.Exception{
		{Failure: protocol.Failure{Kind: protocol.TaskFailure, Message: "disk\x1b full\nfree some", Vertex: "out"}, At: at(50)},
	}}
	for n := 1; n <= 8; n++ {
		history.Rescales = append(history.Rescales, store.Rescale{
			Deployment: protocol.DeploymentID(n), Cause: store.NewResourceAvailable, Status: store.RescaleCompleted, StartedAt: at(0),
			Before: map[string]int{"cars": 1, "out": n}, After: map[string]int{"cars": 1, "out": n + 1}, Pause: 80 * time.Millisecond,
		})
	}
	cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed, Schedule: schedule, History: history, Checkpoints: []store.Checkpoint{{
		ID: 7, Status: store.CheckpointCompleted, TriggeredAt: at(0), EndedAt: at(25), CompletedSoFar: 6, Parts: []protocol.Part{{StateBytes: 3 << 19}},
	}}})
	got := against(t, cluster.URL, "status", "ABC")
	got.succeeds(t, "Job: top-speed ("+firstID+") State: RUNNING", "Scheduler: Executing (adaptive)", "Slots: 3 granted; needs 2, can use 6",
		"1 after a failure, 6 to rescale", "Checkpoint: 7 at", "1.5 MiB, took 25ms; 6 completed, 1 failed",
		"Last failure: TaskFailure in out", `disk\u001b full free some`, "cars cars RUNNING 2 2", "out fastest RUNNING 3 2",
		"MODE PAUSE MOVED 4 ", "NEW_RESOURCE_AVAILABLE 8 -> 9 COMPLETED restart 80ms 0 B")
}

func TestStatusSaysWhatAJobWaitsFor(t *testing.T) {
	waiting := store.Schedule{State: store.WaitingForResources, Status: protocol.StatusCreated, Waiting: "the job needs 2 more slots; add some"}
	for phrase, job := range map[string]gatewaytest.Job{
		"Diagnosis: no jobmaster has taken the job yet":   {},
		"Diagnosis: the job needs 2 more slots; add some": {Schedule: waiting},
		"Checkpoint: none Failure: cars.csv is missing": {
			Result: &protocol.Result{Status: protocol.StatusFailed, Failure: "cars.csv is missing", EndedAt: gatewaytest.At(1)},
		},
	} {
		cluster := gatewaytest.Start(t)
		job.ID, job.Source = firstID, gatewaytest.TopSpeed
		cluster.Put(job)
		against(t, cluster.URL, "status", firstID).succeeds(t, phrase)
	}
}

func TestJobIDsMayBeUniquePrefixes(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed})
	// An unset shell variable must not stand for the only job.
	against(t, cluster.URL, "cancel", "").fails(t, exitBadUsage, "not a job id")
	cluster.Put(gatewaytest.Job{ID: secondID, Source: gatewaytest.TopSpeed})
	against(t, cluster.URL, "cancel", "abc").fails(t, exitBadUsage, "2 ids start with abc", firstID, secondID)
	against(t, cluster.URL, "cancel", "top-speed").fails(t, exitBadUsage, "not a job id", "neap list", "of that name", firstID, secondID)
	against(t, cluster.URL, "cancel", "f").fails(t, exitFailure, "no job's id starts with f")
	against(t, cluster.URL, "status", strings.Repeat("f", jobIDLength)).fails(t, exitFailure, "there is no job")
	if request := cluster.LastRequest(); request != nil {
		t.Errorf("the dispatcher was sent %+v", request)
	}
	against(t, cluster.URL, "status", "abc2").succeeds(t, secondID)
}

// slowEnd has a job stay as it is for one read, be unreachable for the next, and then end.
type slowEnd struct {
	restgateway.Store
	status protocol.JobStatus
	reads  atomic.Int32
}

func (s *slowEnd) Job(ctx context.Context, id protocol.JobID) (store.Job, error) {
	job, err := s.Store.Job(ctx, id)
	switch reads := s.reads.Add(1); {
	case reads == 2:
		err = context.DeadlineExceeded
	case reads > 2:
		job.Result = &protocol.Result{Status: s.status, EndedAt: gatewaytest.At(1)}
	}
	return job, err
}

func TestCancelWaitsForTheEnd(t *testing.T) {
	endingAs := func(status protocol.JobStatus) string {
		cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Store = &slowEnd{Store: config.Store, status: status} })
		cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed})
		return cluster.URL
	}
	against(t, endingAs(protocol.StatusCanceled), "cancel", "abc").succeeds(t, firstID+" CANCELED")
	against(t, endingAs(protocol.StatusFinished), "cancel", "abc").fails(t, exitFailure, "ended as FINISHED")
}

func TestCancelOfAJobThatDoesNotEnd(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed})
	against(t, cluster.URL, "cancel", firstID, "--no-wait", "--json").succeeds(t, `"status": "CANCELLING"`)
	against(t, cluster.URL, "list").succeeds(t, "CANCELLING")
	against(t, cluster.URL, "cancel", firstID, "--timeout=200ms").fails(t, exitFailure, "within 200ms", "still CANCELLING", "neap status "+firstID)
	against(t, cluster.URL, "cancel", firstID, "--timeout=0").fails(t, exitBadUsage, "--no-wait")
}

func TestToken(t *testing.T) {
	cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Token = "sesame" })
	against(t, cluster.URL, "list").fails(t, exitFailure, "needs a token", "--token or NEAP_TOKEN")
	t.Setenv("NEAP_TOKEN", "sesame\n")
	against(t, cluster.URL, "list").succeeds(t)
	against(t, cluster.URL, "list", "--token", "wrong").fails(t, exitFailure, "not the one")
}

func TestServersThatAreNotGateways(t *testing.T) {
	answer := func(status int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}
	}
	for name, test := range map[string]struct {
		handler http.Handler
		phrase  string
	}{
		"web page": {answer(200, "text/html", "<html>"), "is not a Neap gateway"},
		"Flink":    {answer(200, "application/json", `{"jobs":[]}`), "is not a Neap gateway"},
		"refusing": {answer(400, "application/json", `{"errors":["no"]}`), "is not a Neap gateway: it answered 400"},
		"redirect": {http.RedirectHandler("/login", http.StatusFound), "it answered 302"},
		"hangs up": {http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), "Start one with 'neap serve'"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(test.handler)
			defer server.Close()
			for _, args := range [][]string{{"list"}, {"submit", "-"}, {"status", firstID}, {"cancel", firstID}} {
				against(t, server.URL, args...).fails(t, exitFailure, server.URL, test.phrase, "--url or NEAP_URL")
			}
		})
	}
}

func TestUnusableURLs(t *testing.T) {
	for _, url := range []string{"", "nats://127.0.0.1:0", "http://", "127.0.0.1:port"} {
		against(t, url, "list").fails(t, exitBadUsage, "--url (or NEAP_URL) is not an HTTP address")
	}
}
