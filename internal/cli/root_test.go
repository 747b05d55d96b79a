package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// outcome is what one run of the command did.
type outcome struct {
	code           int
	stdout, stderr string
}

func invoke(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := Main(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code: code, stdout: stdout.String(), stderr: stderr.String()}
}

// succeeds checks that each phrase is on standard output, however that is aligned.
func (o outcome) succeeds(t *testing.T, phrases ...string) {
	t.Helper()
	if o.code != exitSuccess {
		t.Fatalf("exit code %d: %s", o.code, o.stderr)
	}
	wantPhrases(t, o.stdout, phrases)
}

// fails checks the exit code, that each phrase is on standard error, and that standard output is empty.
func (o outcome) fails(t *testing.T, code int, phrases ...string) {
	t.Helper()
	if o.code != code || o.stdout != "" {
		t.Errorf("exit code %d, want %d\nstdout: %s\nstderr: %s", o.code, code, o.stdout, o.stderr)
	}
	wantPhrases(t, o.stderr, phrases)
}

func wantPhrases(t *testing.T, text string, phrases []string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// probe runs a command that has a flag of each kind. It prints their values, or returns result if that is set.
func probe(t *testing.T, result error, args ...string) outcome {
	t.Helper()
	var job jobFlags
	cmd := &cobra.Command{Use: "probe", Args: takes()}
	job.register(cmd)
	dir := cmd.Flags().String("checkpoint-dir", "here", "")
	slots := cmd.Flags().Int("slots", 1, "")
	wait := cmd.Flags().Duration("wait", time.Second, "")
	paths := cmd.Flags().StringArray("allow-path", []string{"."}, "")
	cmd.Flags().Bool("json", false, "")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if result == nil {
			cmd.Printf("dir=%s slots=%d wait=%s paths=%q params=%q config=%q", *dir, *slots, *wait, *paths, job.params, job.config)
		}
		return result
	}
	var stdout, stderr bytes.Buffer
	root := newRoot([]*cobra.Command{cmd})
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := execute(t.Context(), root, append([]string{"probe"}, args...))
	return outcome{code: code, stdout: stdout.String(), stderr: stderr.String()}
}

func TestFlagsComeFromTheEnvironment(t *testing.T) {
	t.Setenv("NEAP_CHECKPOINT_DIR", "/there")
	t.Setenv("NEAP_SLOTS", "4")
	t.Setenv("NEAP_WAIT", "")
	t.Setenv("NEAP_ALLOW_PATH", "/a,b\n/c\n")
	t.Setenv("NEAP_PARAM", "a=1,2\nb=3")
	t.Setenv("NEAP_HELP", "not a flag of ours")
	probe(t, nil).succeeds(t, `dir=/there slots=4 wait=1s paths=["/a,b" "/c"] params=map["a":"1,2" "b":"3"]`)

	t.Setenv("NEAP_SLOTS", "ignored, since the flag wins")
	probe(t, nil, "--slots", "0", "--allow-path=/d", "-p", "c=4").succeeds(t, `slots=0 wait=1s paths=["/d"] params=map["c":"4"]`)
}

func TestBadValuesNameTheirPlace(t *testing.T) {
	for name, test := range map[string]struct{ variable, value, remedy string }{
		"slots":  {"NEAP_SLOTS", "many", "give a whole number"},
		"wait":   {"NEAP_WAIT", "5", "give a duration"},
		"json":   {"NEAP_JSON", "yes", "give true or false"},
		"param":  {"NEAP_PARAM", "limit", "write it as name=value"},
		"config": {"NEAP_CONFIG", "=1", "write it as name=value"},
	} {
		t.Run(name, func(t *testing.T) {
			complaint := fmt.Sprintf(" cannot be %q: %s", test.value, test.remedy)
			probe(t, nil, "--"+name+"="+test.value).fails(t, exitBadUsage, "--"+name+complaint)
			t.Setenv(test.variable, test.value)
			probe(t, nil).fails(t, exitBadUsage, test.variable+complaint)
		})
	}
}

func TestAssignmentsKeepTheirText(t *testing.T) {
	probe(t, nil, "-p", "a=old", "--param", `a=x,"y"=z`, "-pb=", "-Dk=v", "-D", "l=w").
		succeeds(t, `params=map["a":"x,\"y\"=z" "b":""] config=map["k":"v" "l":"w"]`)
}

func TestExitCodes(t *testing.T) {
	probe(t, errors.New("it broke")).fails(t, exitFailure, "neap: it broke")
	probe(t, fmt.Errorf("starting: %w", badUsage(errors.New("no")))).fails(t, exitBadUsage, "neap: starting: no")
	probe(t, nil, "--slot=2").fails(t, exitBadUsage, "unknown flag: --slot; did you mean --slots?", "neap probe --help")
	probe(t, nil, "-x").fails(t, exitBadUsage, "unknown shorthand flag")
	probe(t, nil, "--slots").fails(t, exitBadUsage, "needs an argument")
	probe(t, nil, "extra").fails(t, exitBadUsage, `unexpected argument "extra"`)
	invoke(t, "", "validate").fails(t, exitBadUsage, "JOB is missing")
	invoke(t, "", "valdate").fails(t, exitBadUsage, `unknown command "valdate"`, "validate")
	invoke(t, "", "help", "valdate").fails(t, exitBadUsage, `unknown command "valdate"`)
}

func TestSlipsGetASuggestion(t *testing.T) {
	for typed, advice := range map[string]string{
		"stauts":                   `did you mean "status"?`,
		"help stauts":              `did you mean "status"?`,
		"ps":                       `did you mean "list"?`,
		"task":                     `did you mean "taskmanager"?`,
		"s":                        `unknown command "s" See 'neap --help'`,
		"job.yaml":                 "'neap run job.yaml'",
		"--json list":              "flags go after the command",
		"list -url=x":              "did you mean --url?",
		"cancel abc --time":        "did you mean --timeout?",
		"completion zhs":           `did you mean "zsh"?`,
		"status a -w --interval=0": "must be at least 100ms",
	} {
		invoke(t, "", strings.Fields(typed)...).fails(t, exitBadUsage, advice)
	}
}

func TestEveryClientCommandHasTheSameFlags(t *testing.T) {
	for _, cmd := range commands(nil) {
		if isClient := cmd.GroupID == jobGroup && cmd.Name() != "example" || cmd.Name() == "cluster"; !isClient {
			continue
		}
		for _, name := range []string{"url", "token", "tls-ca", "json"} {
			if cmd.Flag(name) == nil {
				t.Errorf("neap %s lacks --%s", cmd.Name(), name)
			}
		}
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	for _, cmd := range append(commands(nil), newHelpCommand()) {
		invoke(t, "").succeeds(t, "Examples:", cmd.Name()+" "+cmd.Short)
		invoke(t, "", "help", cmd.Name()).succeeds(t, "Examples:", "environment variable")
		invoke(t, "", cmd.Name(), "--help").succeeds(t, "Examples:")
	}
}
