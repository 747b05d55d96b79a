package restgateway_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

const requirementsPath = somePath + "/resource-requirements"

// bounds gives each vertex's lower and upper bound.
type bounds map[string][2]int

func (b bounds) body() api.ResourceRequirements {
	body := api.ResourceRequirements{}
	for vertex, pair := range b {
		body[vertex] = api.VertexRequirements{Parallelism: api.ParallelismBounds{LowerBound: pair[0], UpperBound: pair[1]}}
	}
	return body
}

func (b bounds) put(t *testing.T, cluster *gatewaytest.Cluster) response {
	t.Helper()
	body, err := json.Marshal(b.body())
	must(t, err)
	return send(t, cluster, request{method: http.MethodPut, path: requirementsPath, contentType: "application/json", body: string(body)})
}

func TestAChangeToOneVertexAppliesToItsChain(t *testing.T) {
	cluster := withRunningJob(t)
	stored := func() api.ResourceRequirements { return get[api.ResourceRequirements](t, cluster, requirementsPath) }
	wantEqual(t, "the file's bounds", stored(), bounds{"cars": {1, 2}, "fastest": {2, 6}, "out": {2, 6}}.body())

	decode[api.Empty](t, bounds{"cars": {1, 2}, "fastest": {2, 6}, "out": {3, 4}}.put(t, cluster), http.StatusOK)
	wantEqual[protocol.Message](t, "request", cluster.LastRequest(),
		protocol.Require{Job: someID, Chains: map[string]protocol.Bounds{"cars": {Min: 1, Max: 2}, "fastest": {Min: 3, Max: 4}}})
	wantEqual(t, "slots", get[api.JobDetail](t, cluster, somePath).Slots, api.JobSlots{Granted: 3, Sufficient: 3, Desired: 4})

	decode[api.Empty](t, bounds{"cars": {-1, -1}, "fastest": {5, 5}, "out": {3, 4}}.put(t, cluster), http.StatusOK)
	wantEqual(t, "the new bounds", stored(), bounds{"cars": {1, 128}, "fastest": {5, 5}, "out": {5, 5}}.body())
}

func TestBadRequirementsAreAllReportedAtOnce(t *testing.T) {
	cluster := withRunningJob(t)
	wantRefusal(t, bounds{"car": {1, 2}, "fastest": {0, 6}, "out": {7, 6}}.put(t, cluster), http.StatusBadRequest,
		`"cars": its bounds are missing`, `no vertex "car"; did you mean "cars"?`, "at least 1", "(7) exceeds the upper bound (6)")
	wantRefusal(t, bounds{"cars": {1, 129}, "fastest": {1, 3}, "out": {1, 4}}.put(t, cluster), http.StatusBadRequest,
		"max parallelism (128)", `"fastest" and "out" are chained`)
	for _, body := range []string{"", "null", "{}", "[]"} {
		wantRefusal(t, send(t, cluster, request{method: http.MethodPut, path: requirementsPath, body: body}), http.StatusBadRequest)
	}
	wantEqual(t, "request", cluster.LastRequest(), nil)
}

func TestReactiveAndEndedJobsTakeNoRequirements(t *testing.T) {
	for phrase, job := range map[string]gatewaytest.Job{
		"scheduler-mode=adaptive": {ID: someID, Source: strings.Replace(gatewaytest.TopSpeed, "adaptive", "reactive", 1)},
		"ended as CANCELED":       {ID: someID, Source: gatewaytest.TopSpeed, Result: &protocol.Result{Status: protocol.StatusCanceled, EndedAt: at(1)}},
	} {
		cluster := gatewaytest.Start(t)
		cluster.Put(job)
		wantRefusal(t, bounds{}.put(t, cluster), http.StatusConflict, phrase)
	}
}
