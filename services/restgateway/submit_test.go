package restgateway_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

const jsonJob = `{"name": "small", "vertices": [
  {"id": "cars", "source": {"generator": {"cars": {}}}},
  {"id": "out", "input": "cars", "sink": {"discard": {}}}]}`

func submission(query, source string) request {
	return request{method: http.MethodPost, path: "/jobs" + query, contentType: "application/yaml", body: source}
}

func typedSubmission(contentType, source string) request {
	r := submission("", source)
	r.contentType = contentType
	return r
}

func TestSubmitAppliesTheQuery(t *testing.T) {
	cluster := gatewaytest.Start(t)
	r := submission("?param.name=a%2Cb+%26c%3Dd&config.pipeline.max-parallelism=64", gatewaytest.TopSpeed)
	submitted := decode[api.Submitted](t, send(t, cluster, r), http.StatusAccepted)
	job := get[api.JobDetail](t, cluster, submitted.JobUrl)
	wantEqual(t, "id", job.Jid, submitted.Jobid)
	wantEqual(t, "name", job.Name, "a,b &c=d")
	wantEqual(t, "max parallelism", job.MaxParallelism, 64)

	if again := decode[api.Submitted](t, send(t, cluster, r), http.StatusAccepted); again.Jobid == submitted.Jobid {
		t.Error("two submissions of a job without an id got the same one")
	}
	fixed := submission("", "id: "+strings.ToUpper(someID)+"\n"+gatewaytest.TopSpeed)
	wantEqual(t, "fixed id", decode[api.Submitted](t, send(t, cluster, fixed), http.StatusAccepted).Jobid, someID)
}

func TestSubmitFromSavedState(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Answer(func(protocol.Message) protocol.Message {
		return protocol.Verdict{Outcome: protocol.Accepted, Warning: "rows may repeat"}
	})
	answer := send(t, cluster, submission("?from=/a+b&drop-state=cars,fastest", gatewaytest.TopSpeed))
	wantEqual(t, "warning", decode[api.Submitted](t, answer, http.StatusAccepted).Warning, new("rows may repeat"))
	sent, _ := cluster.LastRequest().(protocol.Submit)
	wantEqual(t, "from", sent.From, "/a b")
	wantEqual(t, "dropped", sent.DropState, []string{"cars", "fastest"})
}

func TestSubmitMediaTypes(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for _, contentType := range []string{"application/json", "application/json; charset=utf-8", "Application/JSON", "application/yaml;charset=UTF-8"} {
		wantEqual(t, contentType, send(t, cluster, typedSubmission(contentType, jsonJob)).status, http.StatusAccepted)
	}
	for _, contentType := range []string{"", "text/plain", "application/x-www-form-urlencoded", "application/jsonl", ";"} {
		wantRefusal(t, send(t, cluster, typedSubmission(contentType, jsonJob)), http.StatusUnsupportedMediaType, "application/json", "application/yaml")
	}
}

// The parser's own errors, positions included, show that it was given the very bytes that were sent.
func TestBadJobsGetTheParsersErrors(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for name, source := range map[string]string{
		"empty":          "",
		"malformed JSON": "\n\n" + strings.TrimSuffix(jsonJob, "]}"),
		"unknown field":  "\n\n  " + strings.Replace(jsonJob, `"sink"`, `"snik"`, 1),
		"unknown column": strings.NewReplacer("max-by: speed", "max-by: sped", "key-by: car", "key-by: cra").Replace(gatewaytest.TopSpeed),
		"not text":       "\xff\xfe\x00",
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := plan.Compile([]byte(source), jobspec.Options{})
			problems, ok := errors.AsType[jobspec.Problems](err)
			if !ok {
				t.Fatalf("the job is meant to be bad: %v", err)
			}
			var want []string
			for _, problem := range problems {
				want = append(want, problem.String())
			}
			for _, contentType := range []string{"application/json", "application/yaml"} {
				wantEqual(t, contentType, wantRefusal(t, send(t, cluster, typedSubmission(contentType, source)), http.StatusBadRequest), want)
			}
		})
	}
	wantEqual(t, "request", cluster.LastRequest(), nil)
}

func TestSubmitSizeLimit(t *testing.T) {
	cluster := gatewaytest.Start(t)
	largest := gatewaytest.TopSpeed + "#" + strings.Repeat("x", jobspec.MaxSize-len(gatewaytest.TopSpeed)-1)
	wantEqual(t, "at the limit", send(t, cluster, submission("", largest)).status, http.StatusAccepted)
	wantRefusal(t, send(t, cluster, submission("", largest+"x")), http.StatusRequestEntityTooLarge, "larger than the limit")
}

func TestBadQueries(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for query, phrase := range map[string]string{
		"?name=x":                    `unknown query parameter "name"; write param.NAME=VALUE`,
		"?params.name=x":             "param.NAME=VALUE",
		"?param.=x":                  "param.NAME=VALUE",
		"?from=":                     "is empty",
		"?target-directory=/a":       "the others are from and drop-state",
		"?settings=x":                `unknown query parameter "settings"`,
		"?param.name=a&param.name=b": "give it once",
		"?param.name=100%":           "percent-encode",
		"?param.name=a;b":            "percent-encode",
		"?param.unused=1":            "unused",
		"?config.scheduler-mod=x":    "scheduler-mode",
	} {
		t.Run(query, func(t *testing.T) {
			wantRefusal(t, send(t, cluster, submission(query, gatewaytest.TopSpeed)), http.StatusBadRequest, phrase)
		})
	}
}

func TestVerdictsBecomeStatuses(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for outcome, status := range map[protocol.Outcome]int{
		protocol.Invalid: 400, protocol.NotFound: 404, protocol.Conflict: 409, protocol.Unavailable: 503,
	} {
		cluster.Answer(func(protocol.Message) protocol.Message {
			return protocol.Verdict{Outcome: outcome, Reason: "the reason"}
		})
		wantRefusal(t, send(t, cluster, submission("", jsonJob)), status, "the reason")
		wantRefusal(t, send(t, cluster, request{method: http.MethodPatch, path: somePath}), status, "the reason")
	}
	cluster.Answer(func(protocol.Message) protocol.Message { return protocol.Cluster{} })
	wantRefusal(t, send(t, cluster, submission("", jsonJob)), http.StatusServiceUnavailable, "same release")
}

func TestUnansweredSubmissionNamesTheID(t *testing.T) {
	t.Parallel()
	cluster := gatewaytest.Start(t)
	cluster.Answer(func(request protocol.Message) protocol.Message {
		cluster.Record(request)
		return nil
	})
	answer := send(t, cluster, submission("", jsonJob))
	jobs := get[api.JobIds](t, cluster, "/jobs").Jobs
	if len(jobs) != 1 {
		t.Fatalf("the retries of one submission stored %v", jobs)
	}
	wantRefusal(t, answer, http.StatusServiceUnavailable, "no dispatcher answered", "may still have been stored", jobs[0].Id)
}
