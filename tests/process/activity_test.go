package process

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestActivityFollowsABoundedJobThroughARescale(t *testing.T) {
	t.Parallel()
	c := serveSteadily(t, "1")
	// At the source's rate, each file outlasts any wait.
	const rows = 100_000
	var plain, packed bytes.Buffer
	plain.WriteString("k,noise,ts\n")
	for row, random := 0, rand.New(rand.NewPCG(1, 1)); row < rows; row++ {
		fmt.Fprintf(&plain, "%d,%d,%d\n", row%16, random.Int64(), 1767225600000+row*100)
	}
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(plain.Bytes())
	harness.Must(t, err)
	harness.Must(t, packer.Close())
	c.Write("in/a.csv", plain.String())
	c.Write("in/b.csv.gz", packed.String())
	job := c.Gateway.Submit(c.Write("job.yaml", `name: counts
config: {heartbeat.timeout: 3m}
vertices:
  - {id: in, source: {file: {path: in, format: csv}, columns: "k BIGINT, ts TIMESTAMP", event-time: {column: ts}, rate: 400}}
  - {id: counts, input: in, window: {key-by: k, tumble: 10s, select: "k, COUNT(*) AS n"}}
  - {id: out, input: counts, sink: {discard: {}}}
`), nil)
	flowsAt := func(parallelism int, past float64) api.Activity {
		t.Helper()
		return job.AwaitActivity(fmt.Sprintf("rows to flow at parallelism %d", parallelism), func(activity api.Activity) bool {
			for _, vertex := range activity.Vertices {
				if len(vertex.Subtasks) != parallelism || vertex.InRate == 0 || vertex.OutRate == 0 || vertex.Busy == 0 || vertex.Watermark == nil {
					return false
				}
			}
			return activity.Progress != nil && activity.Progress.Done > past && activity.Progress.Remaining != nil &&
				activity.Timeline[len(activity.Timeline)-1].Parallelism == parallelism
		})
	}
	before := flowsAt(1, 0)
	c.AddTaskManager(1)
	after := flowsAt(2, before.Progress.Done)
	if window := after.Vertices[1]; window.Subtasks[0].Taskmanager == window.Subtasks[1].Taskmanager || *window.Watermark <= *before.Vertices[1].Watermark {
		t.Errorf("after the rescale the window shows %+v", window)
	}
	if after.Progress.Done > 0.9 || !slices.ContainsFunc(after.Timeline, func(p api.ActivityPoint) bool { return p.Parallelism == 1 && p.ReadRate > 0 }) {
		t.Errorf("the progress is %+v, and the timeline %+v", after.Progress, after.Timeline)
	}

	job.Cancel()
	job.AwaitState(api.JobStatusCANCELED)
	job.AwaitDiagnosis(api.DiagnosisCauseENDED, "cancelled")
	ended, err := c.Gateway.API.GetActivityWithResponse(t.Context(), job.ID, &api.GetActivityParams{})
	harness.Must(t, err)
	if ended.JSON200 == nil || len(ended.JSON200.Vertices) > 0 || len(ended.JSON200.Timeline) < len(after.Timeline) {
		t.Errorf("once it has ended, the job's activity is %s", ended.Body)
	}
}
