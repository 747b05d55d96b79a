package process

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

func TestTheReleaseArchiveRunsAJobFromAnEmptyFolder(t *testing.T) {
	const version = "v9.8.7"
	dist, name := t.TempDir(), "neap-"+version+"-"+runtime.GOOS+"-"+runtime.GOARCH
	build := exec.CommandContext(t.Context(), harness.InRepository(t, "tools/dist"))
	build.Env = append(os.Environ(), "VERSION="+version, "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	if output, err := build.CombinedOutput(); strings.Contains(string(output), "is not GNU tar") {
		t.Skip("GNU tar is not installed")
	} else if err != nil {
		t.Fatalf("tools/dist: %v\n%s", err, output)
	}
	archive, archiveErr := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	sums, sumsErr := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	harness.Must(t, errors.Join(archiveErr, sumsErr))
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name); string(sums) != want {
		t.Errorf("the checksums are %q, want %q", sums, want)
	}
	harness.Must(t, exec.CommandContext(t.Context(), "tar", "-C", dist, "-xzf", filepath.Join(dist, name+".tar.gz")).Run())
	for _, file := range []string{"LICENSE", "README.md", "docs/jobs.md", "examples/top-speed-from-file.yaml"} {
		_, err := os.Stat(filepath.Join(dist, name, file))
		harness.Must(t, err)
	}

	s, neap := harness.NewSandbox(t), harness.Binary(filepath.Join(dist, name, "neap"))
	printed := func(command string) string {
		p := s.StartBinary(neap, command)
		p.AwaitExit(0)
		return p.Stdout()
	}
	requireMentions(t, "the version", printed("version"), "neap "+version+" (")
	s.Write("job.yaml", printed("example"))
	run := s.StartBinary(neap, "run", "job.yaml", "--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir)
	run.Gateway().OnlyJob().AwaitWhileAlive("a result", func() bool { return strings.Contains(run.Stdout(), `"speed":`) })
	run.Signal(os.Interrupt)
	run.AwaitExit(0)
}
