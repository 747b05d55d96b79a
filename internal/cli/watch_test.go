package cli

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func watchArgs(gateway *scriptedGateway, flags ...string) []string {
	return append([]string{"status", "abc", "--watch", "--interval=100ms", "--url", gateway.URL}, flags...)
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func finished(job *api.JobDetail) { job.State = api.JobStatusFINISHED }

func failed(job *api.JobDetail) {
	job.State, job.Failure = api.JobStatusFAILED, new("the disk is full")
}

// watchThreeChanges returns what a watch prints of a job that is held up, then flows, and then finishes.
func watchThreeChanges(t *testing.T, flags ...string) string {
	t.Helper()
	gateway := startScriptedGateway(t)
	gateway.setProgress(0.5)
	gateway.diagnose(api.DiagnosisCauseNOINPUT, "nothing arrives")
	var stdout, stderr liveOutput
	watch := launch(t, "", &stdout, &stderr, watchArgs(gateway, flags...)...)
	gateway.awaitPolls(t)
	gateway.diagnose(api.DiagnosisCauseOK, "output flows")
	gateway.awaitPolls(t)
	gateway.setJob(finished)
	watch.awaitExit(t, exitSuccess)
	if wantOnlyText(t, stdout.String()); stderr.String() != "" {
		t.Errorf("standard error has %q", stderr.String())
	}
	return stdout.String()
}

func TestAPipedWatchPrintsEachChangeOnce(t *testing.T) {
	printed := watchThreeChanges(t)
	wantPhrases(t, printed, []string{"RUNNING Diagnosis: nothing arrives Input: 50% read", "RUNNING Diagnosis: output flows", "State: FINISHED"})
	if got := strings.Count(printed, "State:"); got != 3 {
		t.Errorf("%d reports of 3 changes:\n%s", got, printed)
	}
}

func TestWatchPrintsJSONLines(t *testing.T) {
	var seen []string
	for line := range strings.Lines(watchThreeChanges(t, "--json")) {
		var status jobStatus
		if err := json.Unmarshal([]byte(line), &status); err != nil || status.Now == 0 || status.Vertices[0].Duration == 0 {
			t.Fatalf("%v in %s", err, line)
		}
		seen = append(seen, string(status.State)+" "+string(status.Diagnosis.Cause))
	}
	if want := []string{"RUNNING NO_INPUT", "RUNNING OK", "FINISHED OK"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestWatchRidesOutEveryKindOfOutage(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.handle("/jobs/overview", hangUp)
	var stdout, stderr liveOutput
	watch := launch(t, "", &stdout, &stderr, watchArgs(gateway)...)
	awaitText(t, stderr.String, "no answer from a gateway at "+gateway.URL)
	gateway.setJob(func(*api.JobDetail) {})
	awaitText(t, stdout.String, "State: RUNNING")

	cutShort := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(restgateway.VersionHeader, "1")
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte(`{"jid":`))
	}
	proxy := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }
	for _, outage := range []http.HandlerFunc{hangUp, cutShort, proxy, nil} {
		gateway.handle(firstJob, outage)
		gateway.awaitPolls(t)
	}
	gateway.setJob(failed)
	watch.awaitExit(t, exitFailure)
	wantPhrases(t, stdout.String(), []string{"State: FAILED"})
	wantPhrases(t, stderr.String(), []string{"answers again neap: job " + firstID + " failed: the disk is full"})
	if got := strings.Count(stderr.String(), "trying again"); got != 2 {
		t.Errorf("%d notices of 2 outages:\n%s", got, stderr.String())
	}
}

func TestWatchEndsOnWhatWillNotPass(t *testing.T) {
	gateway := startScriptedGateway(t)
	against(t, gateway.URL, "status", "f", "--watch").fails(t, exitFailure, "no job's id starts with f")
	gateway.handle(firstJob, answering(http.StatusUnauthorized, api.Errors{}))
	against(t, gateway.URL, "status", firstID, "--watch").fails(t, exitFailure, "--token")
}

func TestALongOutageEndsTheWait(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.handle("/jobs", answering(http.StatusAccepted, api.Submitted{Jobid: firstID}))
	gateway.handle(firstJob, hangUp)
	for _, args := range [][]string{{"status", firstID, "--watch", "--interval=100ms"}, {"submit", "-", "--wait"}} {
		got := against(t, gateway.URL, append(args, "--outage-timeout=1ms")...)
		if wantPhrases(t, got.stderr, []string{"could not be read for 1ms", "may still run", "no answer from a gateway"}); got.code != exitFailure {
			t.Errorf("%q exits with %d", args, got.code)
		}
		against(t, gateway.URL, append(args, "--outage-timeout=-1s")...).fails(t, exitBadUsage, "below zero")
	}
}

func TestSubmitWaitsForTheEnd(t *testing.T) {
	for code, test := range map[int]struct {
		end    func(*api.JobDetail)
		phrase string
	}{exitSuccess: {finished, "is FINISHED after"}, exitFailure: {failed, "failed: the disk is full"}} {
		gateway := startScriptedGateway(t)
		gateway.handle("/jobs", answering(http.StatusAccepted, api.Submitted{Jobid: firstID}))
		gateway.handle(firstJob, hangUp)
		var stdout, stderr liveOutput
		submit := launch(t, gatewaytest.TopSpeed, &stdout, &stderr, "submit", "-", "--wait", "--url", gateway.URL)
		awaitText(t, stderr.String, "trying again")
		gateway.setJob(test.end)
		submit.awaitExit(t, code)
		wantOnlyText(t, stderr.String())
		if wantPhrases(t, stderr.String(), []string{test.phrase}); stdout.String() != firstID+"\n" {
			t.Errorf("standard output has %q", stdout.String())
		}
	}
}
