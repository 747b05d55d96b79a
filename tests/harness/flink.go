package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const peerVariable = "NEAP_TEST_PEER"

// FlinkCLI is Apache Flink's own command-line client.
type FlinkCLI struct {
	t             testing.TB
	program, work string
}

// InPeer returns the path of a program that runs or measures Flink, or false if NEAP_TEST_PEER is not set.
func InPeer(t testing.TB, name string) (string, bool) {
	t.Helper()
	program := filepath.Join(os.Getenv(peerVariable), name)
	if !filepath.IsAbs(program) {
		program = InRepository(t, program)
	}
	return program, os.Getenv(peerVariable) != ""
}

// NewFlinkCLI skips the test unless NEAP_TEST_PEER names a folder with the program flink,
// which installs Flink when given "home", and runs its client when given "cli" and the client's arguments.
func NewFlinkCLI(t testing.TB) *FlinkCLI {
	t.Helper()
	program, found := InPeer(t, "flink")
	if !found {
		t.Skip(peerVariable + " does not name a folder that can run Flink")
	}
	if output, err := exec.CommandContext(t.Context(), program, "home").CombinedOutput(); err != nil {
		t.Fatalf("installing Flink: %v\n%s", err, output)
	}
	return &FlinkCLI{t: t, program: program, work: t.TempDir()}
}

// Run runs a command against a gateway, requires an exit code, and returns all that was printed.
func (f *FlinkCLI) Run(gateway *Gateway, code int, command string, args ...string) string {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, f.program, append([]string{"cli", command, "-m", strings.TrimPrefix(gateway.URL, "http://")}, args...)...)
	cmd.Env = append(cmd.Environ(), "FLINK_PEER_WORK="+f.work)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		f.t.Fatalf("flink %s %q: %v, want exit status %d\n%s", command, args, err, code, output)
	}
	return string(output)
}
