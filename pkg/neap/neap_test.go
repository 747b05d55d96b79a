package neap

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

// asNeap, if set in the environment, turns the test binary into the neap command.
const asNeap = "TEST_AS_NEAP"

func TestMain(m *testing.M) {
	if os.Getenv(asNeap) != "" {
		Main()
	}
	m.Run()
}

func TestASignalAsksTheCommandToEnd(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			var stderr bytes.Buffer
			cmd := exec.CommandContext(t.Context(), os.Args[0], "validate", "-")
			cmd.Env, cmd.Stderr = append(os.Environ(), asNeap+"=1"), &stderr
			stdin, err := cmd.StdinPipe()
			must(err)
			must(cmd.Start())
			// This is more than a pipe holds, so the write returns only once the command is reading.
			_, err = stdin.Write(make([]byte, jobspec.MaxSize))
			must(err)
			must(cmd.Process.Signal(signal))
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || stderr.String() != "neap: interrupted\n" {
				t.Errorf("the command ended with %v and printed %q", err, stderr.String())
			}
		})
	}
}
