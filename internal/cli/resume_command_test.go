package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func adviceFor(t *testing.T, from, keptID string, args ...string) string {
	t.Helper()
	cmd := newRunCommand(nil)
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	return resumeAdvice(cmd, from, keptID)
}

func TestTheResumeCommandNeedsItsCredentialsToBeSet(t *testing.T) {
	advice := adviceFor(t, "/a b", "", "job.yaml", "--database", "postgres://secret", "--token", "secret", "--drop-state", "v")
	echo := func(environment ...string) (string, error) {
		shell := exec.CommandContext(t.Context(), "sh", "-c", "echo "+strings.TrimPrefix(advice, "Resume with: "))
		shell.Env = environment
		printed, err := shell.CombinedOutput()
		return string(printed), err
	}
	if got, err := echo("NEAP_DATABASE=d", "NEAP_TOKEN=t"); err != nil || got != "run job.yaml --database d --token t --from /a b\n" {
		t.Errorf("%s gives %q, %v", advice, got, err)
	}
	for set, unset := range map[string]string{"NEAP_DATABASE=d": "NEAP_TOKEN", "NEAP_TOKEN=t": "NEAP_DATABASE"} {
		if got, err := echo(set); err == nil || !strings.Contains(got, unset) {
			t.Errorf("without %s, %s gives %q, %v", unset, advice, got, err)
		}
	}
	if got := adviceFor(t, "/s", "", "job.yaml", "--database="); got != "Resume with: run job.yaml --database '' --from /s\n" {
		t.Errorf("with no database, the advice is %q", got)
	}
}

func TestTheResumeAdviceNamesAnIDThatMustChange(t *testing.T) {
	wantPhrases(t, adviceFor(t, "/s", firstID, "job.yaml"), []string{"--from /s", "another id, or none", firstID})
	if got := adviceFor(t, "", firstID, "job.yaml"); got != "Resume with: run job.yaml\n" {
		t.Errorf("for a job that has not ended, the advice is %q", got)
	}
}
