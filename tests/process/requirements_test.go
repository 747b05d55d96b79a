package process

import (
	"testing"

	"github.com/neap-stream/neap/internal/api"
)

func TestRescaleAnAdaptiveJob(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 3, "-Dscheduler-mode=adaptive")
	m.succeed("rescale", m.job.ID, "--max", "1")
	m.job.AwaitParallelism(1)
	m.workload.AwaitProgress(m.job)

	m.succeed("rescale", m.job.ID, "--vertex", "top-speed", "--min", "2", "--max", "2")
	m.job.AwaitVertexParallelism(map[string]int{"cars": 1, "top-speed": 2, "results": 2})
	for _, rescale := range m.job.Rescales()[1:] {
		if rescale.Cause != api.RescaleCauseUPDATEREQUIREMENT {
			t.Errorf("deployment %d is put down to %s", rescale.Deployment, rescale.Cause)
		}
	}
	m.job.RequireExceptions(0)
	m.finish(t)
}

func TestAReactiveJobTakesBoundsOnceItIsUpgraded(t *testing.T) {
	t.Parallel()
	const remedy = "-Dscheduler-mode=adaptive"
	m := startMidway(t, 2)
	requireMentions(t, "the refusal", m.client(1, "rescale", m.job.ID, "--max", "1").Stderr(), "reactive", "neap upgrade", remedy)
	m.succeed("upgrade", append(m.workload.ParamsLasting(slowly).Flags(), m.job.ID, m.workload.JobFile, remedy)...)
	m.succeed("rescale", m.job.ID, "--max", "1")
	m.job.AwaitParallelism(1)
	m.finish(t)
}
