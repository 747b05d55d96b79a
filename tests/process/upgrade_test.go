package process

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// upgrade switches to an edit of the workload's job file at full speed, and requires an exit code.
func (m midway) upgrade(t *testing.T, code int, edit func(string) string, flags ...string) *harness.Process {
	t.Helper()
	source, err := os.ReadFile(m.workload.JobFile)
	harness.Must(t, err)
	return m.client(code, "upgrade", slices.Concat([]string{m.job.ID, m.Write("edited.yaml", edit(string(source)))}, m.workload.Params().Flags(), flags)...)
}

// finish requires the job to be making progress, and then has it read the rest at full speed.
func (m midway) finish(t *testing.T) {
	t.Helper()
	m.workload.AwaitProgress(m.job)
	m.upgrade(t, 0, strings.Clone)
	m.job.AwaitState(api.JobStatusFINISHED)
	m.workload.RequireExactOutput()
}

func addSink(folder string) func(string) string {
	return func(source string) string {
		return source + fmt.Sprintf("  - {id: copy, input: top-speed, sink: {file: {path: %q, format: json}}}\n", folder)
	}
}

func changeKey(source string) string {
	return strings.Replace(source, "key-by: car", "key-by: speed", 1)
}

func TestAnUpgradeThatAddsASinkKeepsTheState(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	before, folder := m.workload.Committed(), filepath.Join(m.Dir, "copy")
	savepoint := strings.TrimSpace(m.upgrade(t, 0, addSink(folder), "--savepoint-dir", "kept").Stdout())
	if vertices := m.job.AwaitState(api.JobStatusFINISHED).Vertices; len(vertices) != 4 {
		t.Errorf("the upgraded job has the vertices %+v", vertices)
	}
	m.job.RequireExceptions(0)
	m.workload.RequireExactOutput()
	if copied, rest := len(harness.CommittedRows(t, folder)), m.workload.Committed()-before; copied == 0 || copied > rest {
		t.Errorf("the new sink has %d rows, want some of the last %d", copied, rest)
	}
	if _, err := os.Stat(savepoint); err != nil || filepath.Base(filepath.Dir(savepoint)) != "kept" {
		t.Errorf("the savepoint is at %q, want it in the folder kept: %v", savepoint, err)
	}
}

func TestAnUpgradeThatChangesTheKeyIsRefused(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	requireMentions(t, "the refusal", m.upgrade(t, 2, changeKey).Stderr(), `vertex "top-speed"`, "--drop-state top-speed")
	if deployments := m.job.Rescales(); len(deployments) != 1 {
		t.Errorf("a refused upgrade restarted the job: %+v", deployments)
	}
	m.finish(t)
}

func TestAnUpgradeMayDropStateThatDoesNotFit(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	m.upgrade(t, 0, changeKey, "--drop-state", "top-speed")
	m.job.AwaitState(api.JobStatusFINISHED)
	m.job.RequireExceptions(0)
	if !slices.ContainsFunc(m.job.Rescales(), func(r api.Rescale) bool { return r.Cause == api.RescaleCauseUPGRADE }) {
		t.Errorf("no deployment is due to the upgrade: %+v", m.job.Rescales())
	}
}

func TestAnUpgradeThatCannotStartGoesBack(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	folder := filepath.Join(m.Write("regular-file", ""), "copy")
	requireMentions(t, "the failure", m.upgrade(t, 1, addSink(folder)).Stderr(), "gone back", "regular-file")
	if vertices := m.job.AwaitParallelism(2).Vertices; len(vertices) != 3 {
		t.Errorf("the job went back to the vertices %+v", vertices)
	}
	m.finish(t)
}
