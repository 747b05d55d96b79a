package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/neap-stream/neap/services/restgateway"
)

// Binary is the path of a user's own neap command.
type Binary string

// BuildAsUser builds a package, or some files, in one of the repository's modules and outside the workspace.
// The binary has the race detector if the test has, and lasts as long as the test.
func BuildAsUser(t testing.TB, module string, targets ...string) Binary {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "own-neap")
	flags := []string{"build", fmt.Sprintf("-race=%t", raceDetectorIsOn()), "-o", binary}
	build := exec.CommandContext(t.Context(), "go", append(flags, targets...)...)
	build.Dir, build.Env = InRepository(t, module), append(os.Environ(), "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %q in %s: %v\n%s", targets, module, err, output)
	}
	return Binary(binary)
}

// StartBinary is [Sandbox.Start] for a user's binary.
func (s *Sandbox) StartBinary(binary Binary, command string, args ...string) *Process {
	s.t.Helper()
	cmd := exec.Command(string(binary), append([]string{command}, args...)...)
	cmd.Dir = s.Dir
	inherited := slices.DeleteFunc(cmd.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "NEAP_") })
	// By default the race detector holds up every exit for a second.
	cmd.Env = slices.Concat(inherited, []string{"GORACE=atexit_sleep_ms=0"}, s.Env)
	if !Benchmarking {
		cmd.Env = append(cmd.Env, restgateway.CheckResponsesVariable+"=1")
	}
	p := startProcess(s.t, cmd)
	s.processes = append(s.processes, p)
	return p
}

// AddTaskManagerOf is [Cluster.AddTaskManager] for a user's binary.
func (c *Cluster) AddTaskManagerOf(binary Binary, slots int) *Process {
	c.t.Helper()
	return c.StartBinary(binary, "taskmanager", "--nats", c.NATS, "--listen", FreePort, "--slots", strconv.Itoa(slots))
}
