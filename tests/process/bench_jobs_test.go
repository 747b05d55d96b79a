package process

import (
	"path/filepath"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

// Only make bench runs these jobs, so nothing else would notice if they broke.
func TestTheBenchmarksJobsAreValid(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(harness.InRepository(t, "tests/bench/jobs/*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no job files: %v", err)
	}
	s := harness.NewSandbox(t)
	for _, file := range files {
		s.Start("validate", file).AwaitExit(0)
	}
}
