package restgateway_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

const someTrigger = "abcdef00000000000000000000000001"

func withRunningJob(t *testing.T) *gatewaytest.Cluster {
	t.Helper()
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running()})
	return cluster
}

func post(route, body string) request {
	return request{method: http.MethodPost, path: somePath + route, contentType: "application/json", body: body}
}

func trigger(t *testing.T, cluster *gatewaytest.Cluster, route, body string) api.TriggerId {
	t.Helper()
	return decode[api.Triggered](t, send(t, cluster, post(route, body)), http.StatusAccepted).RequestId
}

func TestTriggersBecomeOperations(t *testing.T) {
	cluster := withRunningJob(t)
	for _, test := range []struct {
		route, body string
		want        protocol.Operation
	}{
		{"/checkpoints", "", protocol.Operation{Kind: protocol.TakeCheckpoint}},
		{"/checkpoints", `{"checkpointType":"FULL","triggerId":null}`, protocol.Operation{Kind: protocol.TakeCheckpoint}},
		{"/savepoints", "null", protocol.Operation{Kind: protocol.TakeSavepoint}},
		{"/savepoints", `{"target-directory":null,"cancel-job":null,"other":[1]}`, protocol.Operation{Kind: protocol.TakeSavepoint}},
		{"/savepoints", `{"target-directory":"/a","cancel-job":true}`, protocol.Operation{Kind: protocol.StopJob, Directory: "/a", Cancel: true}},
		{"/stop", "", protocol.Operation{Kind: protocol.StopJob}},
		{"/stop", `{"targetDirectory":"/b","drain":true,"formatType":"NATIVE"}`, protocol.Operation{Kind: protocol.StopJob, Directory: "/b", Drain: true}},
	} {
		test.want.Trigger = protocol.TriggerID(trigger(t, cluster, test.route, test.body))
		wantEqual[protocol.Message](t, test.route+test.body, cluster.LastRequest(), protocol.Operate{Job: someID, Operation: test.want})
	}
	wantEqual(t, "given trigger", trigger(t, cluster, "/stop", `{"triggerId":"`+strings.ToUpper(someTrigger)+`"}`), someTrigger)
}

func TestBadTriggers(t *testing.T) {
	cluster := withRunningJob(t)
	for body, phrase := range map[string]string{`{"triggerId":"abc"}`: "not 32 hex digits", `{"drain":"yes"}`: "drain", `{"drain`: "JSON"} {
		wantRefusal(t, send(t, cluster, post("/stop", body)), http.StatusBadRequest, phrase)
	}
	wantRefusal(t, send(t, cluster, post("/stop", strings.Repeat(" ", jobspec.MaxSize)+"{}")), http.StatusRequestEntityTooLarge, "limit")
	wantEqual(t, "request", cluster.LastRequest(), nil)
}

func TestOperationsArePolledAtTheirOwnRoute(t *testing.T) {
	cluster := withRunningJob(t)
	wantRefusal(t, send(t, cluster, request{path: somePath + "/savepoints/" + someTrigger}), http.StatusNotFound, someTrigger)
	pending := trigger(t, cluster, "/stop", "")
	wantEqual(t, "pending", get[api.OperationInfo](t, cluster, "/v1"+somePath+"/savepoints/"+strings.ToUpper(pending)),
		api.OperationInfo{Status: api.QueueStatus{Id: api.QueueStatusIdINPROGRESS}})
	for _, route := range []string{"/checkpoints/", "/upgrade/"} {
		wantRefusal(t, send(t, cluster, request{path: somePath + route + pending}), http.StatusNotFound, pending)
	}

	cluster.CompleteOperations(protocol.Completion{Checkpoint: 7, Savepoint: "/a b/savepoint-1"})
	saved := api.OperationResult{Location: new("file:/a%20b/savepoint-1")}
	for route, want := range map[string]api.OperationResult{"/checkpoints": {CheckpointId: new(int64(7))}, "/savepoints": saved, "/upgrade": saved} {
		wantEqual(t, route, get[api.OperationInfo](t, cluster, somePath+route+"/"+trigger(t, cluster, route, jsonJob)),
			api.OperationInfo{Status: api.QueueStatus{Id: api.QueueStatusIdCOMPLETED}, Operation: &want})
	}
}

func TestFailedOperations(t *testing.T) {
	cluster := withRunningJob(t)
	overtaken := trigger(t, cluster, "/savepoints", "")
	cluster.CompleteOperations(protocol.Completion{Failure: "é\x00😀", Savepoint: "/kept"})
	failed := trigger(t, cluster, "/upgrade", jsonJob)
	must(t, cluster.Store.RecordResult(t.Context(), cluster.Fence, someID, protocol.Result{Status: protocol.StatusFailed, Failure: "no disk", EndedAt: at(9)}))

	wantEqual(t, "overtaken", get[api.OperationInfo](t, cluster, somePath+"/savepoints/"+overtaken).Operation.FailureCause.StackTrace,
		"the job ended as FAILED before the savepoint completed: no disk")
	cause := get[api.OperationInfo](t, cluster, somePath+"/upgrade/"+failed).Operation.FailureCause
	wantEqual(t, "failed", cause.StackTrace, "é\x00😀; the savepoint is kept at /kept")
	if modifiedUTF8 := "é\xc0\x80\xed\xa0\xbd\xed\xb8\x80;"; !bytes.Contains(cause.SerializedThrowable, []byte(modifiedUTF8)) {
		t.Errorf("Java cannot read the message in %q", cause.SerializedThrowable)
	}
}

func TestUpgradeTakesAJobFile(t *testing.T) {
	cluster := withRunningJob(t)
	trigger(t, cluster, "/upgrade?param.name=newer&drop-state=fastest&target-directory=/a", "id: "+someID+"\n"+gatewaytest.TopSpeed)
	sent, _ := cluster.LastRequest().(protocol.Operate)
	newer, err := plan.Load(sent.Operation.Graph)
	must(t, err)
	wantEqual(t, "name", newer.Name, "newer")
	wantEqual(t, "directory", sent.Operation.Directory, "/a")
	wantEqual(t, "dropped", sent.Operation.DropState, []string{"fastest"})

	wantRefusal(t, send(t, cluster, post("/upgrade", "id: "+someTrigger+"\n"+gatewaytest.TopSpeed)), http.StatusBadRequest, "keeps the id "+someID)
	wantRefusal(t, send(t, cluster, post("/upgrade?from=/a", jsonJob)), http.StatusBadRequest, `"from"`, "target-directory")
	wantRefusal(t, send(t, cluster, post("/upgrade", strings.Replace(jsonJob, "sink", "snik", 1))), http.StatusBadRequest, "snik")
}

func TestARevisionOutranksTheSubmittedGraph(t *testing.T) {
	spec, _, err := plan.Compile([]byte(jsonJob), jobspec.Options{})
	must(t, err)
	graph, err := jobspec.Marshal(spec)
	must(t, err)
	cluster, schedule := gatewaytest.Start(t), gatewaytest.Running()
	schedule.State, schedule.Revision = store.StopWithSavepoint, &store.Revision{Graph: graph}
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Schedule: schedule})
	wantEqual(t, "running vertices", get[api.JobDetail](t, cluster, somePath).StatusCounts["RUNNING"], 2)
}

func TestARestoreFromAnOriginShowsItsPath(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{
		ID: someID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running(),
		Origin:  &store.Origin{Inheritance: protocol.Inheritance{Dir: "/saved"}, Manifest: protocol.Manifest{Checkpoint: 12}},
		History: store.History{Rescales: []store.Rescale{{Deployment: 1, EndedAt: at(5)}}},
	})
	wantEqual(t, "restored", get[api.Checkpoints](t, cluster, somePath+"/checkpoints").Latest.Restored,
		&api.RestoredCheckpoint{Id: 12, IsSavepoint: true, ExternalPath: new("/saved"), RestoreTimestamp: millis(5)})
}

func TestExecutionResult(t *testing.T) {
	const path = somePath + "/execution-result"
	wantEqual(t, "running", get[api.ExecutionResultInfo](t, withRunningJob(t), path),
		api.ExecutionResultInfo{Status: api.QueueStatus{Id: api.QueueStatusIdINPROGRESS}})
	for status, want := range map[protocol.JobStatus]string{protocol.StatusFinished: "SUCCEEDED", protocol.StatusCanceled: "CANCELED", protocol.StatusFailed: "FAILED"} {
		cluster := gatewaytest.Start(t)
		cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Result: &protocol.Result{Status: status, EndedAt: at(40)}})
		result := get[api.ExecutionResultInfo](t, cluster, path).JobExecutionResult
		wantEqual(t, "status", string(result.ApplicationStatus), want)
		wantEqual(t, "runtime", result.NetRuntime, 40)
		wantEqual(t, "has a cause", result.FailureCause != nil, status == protocol.StatusFailed)
	}
}

func TestASavepointOnS3IsReportedAsItIsWritten(t *testing.T) {
	const location = "s3://bucket/a b/savepoint-1"
	cluster := withRunningJob(t)
	cluster.CompleteOperations(protocol.Completion{Checkpoint: 7, Savepoint: location})
	got := get[api.OperationInfo](t, cluster, somePath+"/savepoints/"+trigger(t, cluster, "/savepoints", ""))
	wantEqual(t, "the result", got.Operation, &api.OperationResult{Location: new(location)})
}
