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

func TestTheResumeCommandNeedsItsCredentialsAndKeepsThemOutOfItsArguments(t *testing.T) {
	advice := adviceFor(t, "/a b", "", "job.yaml", "--database", "postgres://secret", "--token", "secret", "--drop-state", "v")
	echo := func(environment ...string) (string, error) {
		shell := exec.CommandContext(t.Context(), "sh", "-c", `run() { echo "$NEAP_DATABASE $NEAP_TOKEN: $*"; }; `+strings.TrimPrefix(advice, "Resume with: "))
		shell.Env = environment
		printed, err := shell.CombinedOutput()
		return string(printed), err
	}
	if got, err := echo("NEAP_DATABASE=d", "NEAP_TOKEN=t"); err != nil || got != "d t: job.yaml --from /a b\n" {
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

func TestTheResumeCommandKeepsASwitchInOneWord(t *testing.T) {
	if got := adviceFor(t, "/s", "", "job.yaml", "--pprof"); got != "Resume with: run job.yaml --pprof=true --from /s\n" {
		t.Errorf("the advice is %q", got)
	}
}

func TestTheResumeCommandSpellsOutControlCharacters(t *testing.T) {
	const path = "/it's\x1b[2J\\n\u202e1"
	advice := adviceFor(t, path, "", "job.yaml")
	wantOnlyText(t, advice)
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	printed, err := exec.CommandContext(t.Context(), "bash", "-c", "printf '%s ' "+strings.TrimPrefix(advice, "Resume with: ")).Output()
	if err != nil || string(printed) != "run job.yaml --from "+path+" " {
		t.Errorf("%s gives %q, %v", advice, printed, err)
	}
}
