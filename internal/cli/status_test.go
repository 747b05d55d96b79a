package cli

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func TestStatusListsOnlyTheVerticesWithRowsAmiss(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed, Checkpoints: []store.Checkpoint{{
		ID: 1, Status: store.CheckpointCompleted,
		Parts: []protocol.Part{{Counts: map[string]protocol.RowCounts{"fastest": {Late: 3, Bad: 2, Ahead: 1}}}},
	}}})
	cluster.Put(gatewaytest.Job{ID: secondID, Source: gatewaytest.TopSpeed})
	against(t, cluster.URL, "status", firstID).succeeds(t, "VERTEX LATE ROWS BAD ROWS FAR-FUTURE ROWS fastest 3 2 1")
	if got := against(t, cluster.URL, "status", secondID); !strings.Contains(got.stdout, "VERTEX") || strings.Contains(got.stdout, "ROWS") {
		t.Errorf("a job with no such rows shows:\n%s", got.stdout)
	}
}

func TestStatusShowsTheDiagnosisAndTheLiveFigures(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.setJob(func(job *api.JobDetail) { job.Vertices[0].Backlog = new(int64(7)) })
	gateway.diagnose(api.DiagnosisCauseWATERMARKHELD, "the split a.csv holds the watermark")
	gateway.set(firstJob+"/activity", api.Activity{Progress: &api.InputProgress{Done: 0.29}, Vertices: []api.VertexActivity{
		{Id: "in", InRate: 1_234_567, OutRate: 999.7, Busy: 0.954, Backpressured: 0.04, Watermark: new(int64(86_400_000)), Backlog: new(int64(12345))},
		{Id: "out", InRate: 0.5},
	}})
	got := against(t, gateway.URL, "status", "abc")
	got.succeeds(t, "State: RUNNING Diagnosis: the split a.csv holds the watermark Input: 29% read Scheduler:")
	const table = `
VERTEX   IN/S  OUT/S  BUSY  BACKPRESSURE  WATERMARK             BACKLOG
in      1.23M     1k   95%            4%  1970-01-02T00:00:00Z   12,345
out       0.5      0    0%            0%  -                           -
`
	if !strings.Contains(got.stdout, table) || strings.Contains(got.stdout, "Backlog:") || got.stderr != "" {
		t.Errorf("got %+v, want the live backlog alone, in:%s", got, table)
	}
	asJSON := against(t, gateway.URL, "status", "abc", "--json")
	status := decodeOutput[jobStatus](t, asJSON)
	if status.Name != "orders" || status.Diagnosis.Cause != api.DiagnosisCauseWATERMARKHELD || status.Activity.Vertices[0].Busy != 0.954 ||
		strings.Contains(asJSON.stdout, "unavailable") {
		t.Errorf("--json printed %s", asJSON.stdout)
	}
}

func TestStatusWithoutADispatcher(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.setJob(func(job *api.JobDetail) {
		job.Waiting, job.Vertices[0].Backlog = new("it needs 2 more slots"), new(int64(7))
	})
	against(t, gateway.URL, "status", "abc").succeeds(t, "State: RUNNING", "Diagnosis: not available, nor are the live figures: "+dispatcherOut,
		"Waiting: it needs 2 more slots", "Backlog: in: 7 messages", "Checkpoint: none")
	status := decodeOutput[jobStatus](t, against(t, gateway.URL, "status", "abc", "--json"))
	if status.Diagnosis != nil || status.Activity != nil || status.Unavailable.Diagnosis != dispatcherOut || status.Unavailable.Activity != dispatcherOut {
		t.Errorf("--json printed %+v", status)
	}

	gateway.diagnose(api.DiagnosisCauseWAITINGFORSLOTS, "It needs 2 more slots; add some")
	got := against(t, gateway.URL, "status", "abc")
	got.succeeds(t, "Diagnosis: It needs 2 more slots; add some Live figures: not available: "+dispatcherOut)
	if strings.Contains(got.stdout, "Waiting:") {
		t.Errorf("the reason is given twice:\n%s", got.stdout)
	}
}
