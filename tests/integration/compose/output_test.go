//go:build integration

package compose_test

import (
	"bytes"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

// output is all that a container has printed, kept beyond its removal.
type output struct {
	mu    sync.Mutex
	text  bytes.Buffer
	ended chan struct{}
}

// follow reads the standard output of a service's one container, from its start.
func follow(t *testing.T, project *compose.Project, service string) *output {
	t.Helper()
	o := &output{ended: make(chan struct{})}
	cmd := exec.CommandContext(t.Context(), "docker", "logs", "--follow", project.Run("ps", "--quiet", service))
	cmd.Stdout = o
	harness.Must(t, cmd.Start())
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
