//go:build integration

package compose_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/tests/harness"
)

// project is the repository's Compose file under a name, ports and a data folder of its own.
type project struct {
	t       *testing.T
	name    string
	dataDir string
}

func newProject(t *testing.T, dataDir string) *project {
	p := &project{t: t, name: "neap-test-" + protocol.RandomHex(4), dataDir: dataDir}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if t.Failed() {
			logs, _ := p.command(ctx, "logs", "--tail", "50").CombinedOutput() // Whatever there is helps.
			t.Logf("%s", logs)
		}
		if out, err := p.command(ctx, "down", "--volumes", "--rmi", "local").CombinedOutput(); err != nil {
			t.Errorf("cannot remove the project: %v\n%s", err, out)
		}
	})
	return p
}

func (p *project) command(ctx context.Context, args ...string) *exec.Cmd {
	file, checks := harness.InRepository(p.t, "docker-compose.yml"), harness.InRepository(p.t, "tests/integration/compose/check-responses.yml")
	cmd := exec.CommandContext(ctx, "docker", append([]string{"compose", "--file", file, "--file", checks, "--project-name", p.name}, args...)...)
	cmd.Env = append(os.Environ(), "NEAP_API_PORT=0", "NEAP_NATS_PORT=0", "NEAP_TOKEN=", "NEAP_DATA_DIR="+p.dataDir)
	if os.Getuid() > 0 { // Only root could delete another user's files afterwards.
		cmd.Env = append(cmd.Env, fmt.Sprintf("NEAP_USER=%d:%d", os.Getuid(), os.Getgid()))
	}
	return cmd
}

func (p *project) run(args ...string) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := p.command(p.t.Context(), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("docker compose %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// up returns once every container passes its health check.
func (p *project) up(flags ...string) *harness.Gateway {
	p.t.Helper()
	p.run(append([]string{"up", "--detach", "--wait"}, flags...)...)
	return harness.NewGateway(p.t, "http://"+p.run("port", "rest-gateway", "8081"))
}

// output is all that a container has printed, kept beyond its removal.
type output struct {
	mu    sync.Mutex
	text  bytes.Buffer
	ended chan struct{}
}

// follow reads the standard output of a service's one container, from its start.
func (p *project) follow(service string) *output {
	p.t.Helper()
	o := &output{ended: make(chan struct{})}
	cmd := exec.CommandContext(p.t.Context(), "docker", "logs", "--follow", p.run("ps", "--quiet", service))
	cmd.Stdout = o
	harness.Must(p.t, cmd.Start())
	go func() {
		defer close(o.ended)
		_ = cmd.Wait() // It ends with the container or with the test.
	}()
	return o
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *output) lines() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(harness.WholeLines(o.text.String()))
}

// wait returns every line of a container that has stopped.
func (o *output) wait() []string {
	<-o.ended
	return o.lines()
}
