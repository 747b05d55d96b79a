//go:build integration

// Package chart tests the Helm chart, and the table of the flags that it is made of.
//
// Releases are installed on a real kube-apiserver, which has no controllers and no nodes, so no pod runs.
// In its place a container's command runs as a process, with what a kubelet would give it.
package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

const (
	least      = "--values=testdata/least.yaml"
	everything = "--values=testdata/everything.yaml"
)

var (
	services      = []string{"dispatcher", "jobmaster", "rest-gateway", "taskmanager"}
	condaPackages = map[string]string{
		"helm": "kubernetes-helm", "kubectl": "kubernetes-client", "kube-apiserver": "kubernetes-server", "etcd": "etcd",
	}
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("this test needs %s on PATH; conda-forge has it as %s", name, condaPackages[name])
	}
	return path
}

func chartPath(t *testing.T) string { return harness.InRepository(t, "deployments/helm/neap") }

// tools runs helm and kubectl with a home of their own, so that the only cluster they can reach is the test's.
type tools struct {
	t    *testing.T
	home string
}

// offline returns tools that have no cluster.
func offline(t *testing.T) tools { return tools{t: t, home: t.TempDir()} }

func (c tools) kubeconfig() string { return filepath.Join(c.home, "kubeconfig") }

// try returns standard output, or after a failure both outputs.
func (c tools) try(name string, args ...string) (string, error) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), program(c.t, name), args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = []string{"HOME=" + c.home, "KUBECONFIG=" + c.kubeconfig()}, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return string(stdout) + stderr.String(), err
	}
	return string(stdout), nil
}

func (c tools) run(name string, args ...string) string {
	c.t.Helper()
	output, err := c.try(name, args...)
	if err != nil {
		c.t.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
	return output
}

func requireText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, phrase := range wanted {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is not in:\n%s", phrase, text)
		}
	}
}
