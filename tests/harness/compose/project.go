// Package compose runs the repository's Compose file for a test, and touches no container of another project.
package compose

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/tests/harness"
)

// Project is the Compose file under a name, ports and a data folder of its own.
type Project struct {
	t       *testing.T
	name    string
	dataDir string
	files   []string
}

// NewProject lays overrides, which are paths in the repository, over the Compose file. The project is removed with the test.
func NewProject(t *testing.T, dataDir string, overrides ...string) *Project {
	p := &Project{t: t, name: "neap-test-" + protocol.RandomHex(4), dataDir: dataDir}
	for _, file := range append([]string{"docker-compose.yml", "tests/harness/compose/check-responses.yml"}, overrides...) {
		p.files = append(p.files, harness.InRepository(t, file))
	}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if t.Failed() {
			logs, _ := p.command(ctx, "logs", "--tail", "50").CombinedOutput() // Whatever there is helps.
			t.Logf("%s", logs)
		}
		if _, err := output(p.command(ctx, "down", "--timeout", "0", "--volumes", "--rmi", "local")); err != nil {
			t.Errorf("cannot remove the project: %v", err)
		}
	})
	return p
}

func (p *Project) command(ctx context.Context, args ...string) *exec.Cmd {
	all := []string{"compose", "--project-name", p.name}
	for _, file := range p.files {
		all = append(all, "--file", file)
	}
	cmd := exec.CommandContext(ctx, "docker", append(all, args...)...)
	cmd.Env = append(os.Environ(), "NEAP_API_PORT=0", "NEAP_API_PORTS=0", "NEAP_NATS_PORT=0", "NEAP_TOKEN=", "NEAP_DATA_DIR="+p.dataDir)
	if os.Getuid() > 0 { // Only root could delete another user's files afterwards.
		cmd.Env = append(cmd.Env, fmt.Sprintf("NEAP_USER=%d:%d", os.Getuid(), os.Getgid()))
	}
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Run runs a command of docker compose, and returns what it printed.
func (p *Project) Run(args ...string) string {
	p.t.Helper()
	out, err := output(p.command(p.t.Context(), args...))
	harness.Must(p.t, err)
	return out
}

// Up returns once every container passes its health check.
func (p *Project) Up(flags ...string) *harness.Gateway {
	p.t.Helper()
	p.Run(append([]string{"up", "--detach", "--wait"}, flags...)...)
	return harness.NewGateway(p.t, "http://"+p.Run("port", "rest-gateway", "8081"))
}
