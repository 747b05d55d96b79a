package process

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

var flinkSavepoint = regexp.MustCompile(`Savepoint completed\. Path: (file:\S+)`)

func savepointIn(t *testing.T, printed string) string {
	t.Helper()
	match := flinkSavepoint.FindStringSubmatch(printed)
	if match == nil {
		t.Fatalf("Flink's client names no savepoint:\n%s", printed)
	}
	return match[1]
}

// It is not parallel, since each command starts a JVM.
func TestFlinksOwnClient(t *testing.T) {
	flink := harness.NewFlinkCLI(t)
	m := startMidway(t, 2)
	folder := filepath.Join(m.Dir, "saved")

	requireMentions(t, "flink list", flink.Run(m.Gateway, 0, "list"), m.job.ID, "(RUNNING)")
	requireMentions(t, "flink checkpoint", flink.Run(m.Gateway, 0, "checkpoint", m.job.ID), "completed")
	requireMentions(t, "flink savepoint", savepointIn(t, flink.Run(m.Gateway, 0, "savepoint", m.job.ID, folder)), folder)
	requireMentions(t, "a failing flink savepoint", flink.Run(m.Gateway, 1, "savepoint", m.job.ID, filepath.Join(m.Write("regular-file", ""), "saved")),
		"neap.Failure: ", "regular-file", "not a directory")

	savepoint := savepointIn(t, flink.Run(m.Gateway, 0, "stop", "--savepointPath", "file://"+folder, m.job.ID))
	m.job.AwaitState(api.JobStatusFINISHED)
	m.submittedBy(m.resume(0, savepoint)).AwaitState(api.JobStatusFINISHED)
	m.workload.RequireExactOutput()

	endless := m.Gateway.Submit(example(t), nil)
	endless.AwaitParallelism(2)
	requireMentions(t, "flink cancel", flink.Run(m.Gateway, 0, "cancel", endless.ID), "Cancelled job "+endless.ID)
	endless.AwaitState(api.JobStatusCANCELED)
}
