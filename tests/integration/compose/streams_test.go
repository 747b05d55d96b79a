//go:build integration

package compose_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

// requirePageViews follows the docs' walk through JetStream, and compares the first total with the stream that it came from.
func requirePageViews(t *testing.T, sandbox *harness.Sandbox, project *compose.Project, gateway *harness.Gateway) {
	t.Helper()
	url := project.Run("port", "nats", "4222")
	ends := sandbox.StartBinary(harness.BuildAsUser(t, ".", "./examples/page-views"), "-nats", url)
	ends.AwaitLog("publishing")
	job := gateway.Submit(harness.InRepository(t, "examples/page-views/job.yaml"), nil)
	job.AwaitWhileAlive("a total", func() bool { return len(harness.WholeLines(ends.Stdout())) > 0 })
	harness.Kill(ends)
	job.Cancel()

	var total struct {
		Page  string    `json:"page"`
		Start time.Time `json:"window_start"`
		Views int       `json:"views"`
	}
	printed := strings.Fields(ends.Stdout())
	harness.Must(t, json.Unmarshal([]byte(printed[1]), &total))
	conn, err := nats.Connect(url, nats.Timeout(harness.Patience))
	harness.Must(t, err)
	defer conn.Close()
	streams, err := jetstream.New(conn, jetstream.WithDefaultTimeout(harness.Patience))
	harness.Must(t, err)
	views, err := streams.Stream(t.Context(), "VIEWS")
	harness.Must(t, err)
	want := 0
	for sequence := range views.CachedInfo().State.LastSeq {
		view, err := views.GetMsg(t.Context(), sequence+1)
		if harness.Must(t, err); view.Time.Truncate(5*time.Second).Equal(total.Start) && strings.Contains(string(view.Data), `"`+total.Page+`"`) {
			want++
		}
	}
	if printed[0] != "totals."+total.Page || total.Views != want {
		t.Errorf("got %s on %s, and the stream has %d such views", printed[1], printed[0], want)
	}
}
