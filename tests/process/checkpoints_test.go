package process

import (
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

func TestCheckpointFilesStayBounded(t *testing.T) {
	t.Parallel()
	// Each checkpoint writes a file, so without clean-up there would be one for each.
	const checkpoints, mostFiles = 200, 50
	s := harness.NewSandbox(t)
	run := s.StartRun(example(t), "--slots", "2", "-p", "rate=600", "-Dexecution.checkpointing.interval=50ms")
	job := s.ClusterOf(run).Gateway.OnlyJob()
	peak := 0
	job.AwaitWhileAlive("many checkpoints", func() bool {
		peak = max(peak, len(s.CheckpointEntries()))
		return job.Checkpoints().Counts.Completed >= checkpoints
	})
	t.Logf("at most %d files", peak)
	if peak == 0 || peak > mostFiles {
		t.Errorf("over %d checkpoints the folder held up to %d files, want 1 to %d", checkpoints, peak, mostFiles)
	}
	if stats := job.Checkpoints(); stats.Counts.Failed > 0 || stats.Latest.Completed.StateSize == 0 {
		t.Errorf("want checkpoints that hold state and never fail, and got %+v, the last %+v", stats.Counts, stats.Latest.Completed)
	}
}
