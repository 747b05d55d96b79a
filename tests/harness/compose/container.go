package compose

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/neap-stream/neap/tests/harness"
)

// Container is one of a project's. Its methods may be called from any goroutine.
type Container struct {
	// Name is the service's, with the replica's number.
	Name    string
	Service string
	project *Project
}

// Containers returns a service's containers, running or not, in the order of their names.
func (p *Project) Containers(service string) []Container {
	p.t.Helper()
	listed, err := output(exec.CommandContext(p.t.Context(), "docker", "ps", "--all", "--format", "{{.Names}}",
		"--filter", "label=com.docker.compose.project="+p.name, "--filter", "label=com.docker.compose.service="+service))
	harness.Must(p.t, err)
	var containers []Container
	for _, name := range slices.Sorted(strings.FieldsSeq(listed)) {
		containers = append(containers, Container{Name: strings.TrimPrefix(name, p.name+"-"), Service: service, project: p})
	}
	return containers
}

func (c Container) fullName() string { return c.project.name + "-" + c.Name }

func (c Container) network() string { return c.project.name + "_default" }

// docker finishes even if the test has ended, so that no container is left paused.
func (c Container) docker(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.project.t.Context()), harness.Patience)
	defer cancel()
	return output(exec.CommandContext(ctx, "docker", args...))
}

func (c Container) do(command ...string) error {
	_, err := c.docker(append(command, c.fullName())...)
	return err
}

// Kill sends SIGKILL, and waits for the end. The restart policy does not undo it.
func (c Container) Kill() error {
	if err := c.do("kill"); err != nil {
		return err
	}
	return c.do("wait")
}

// Stop sends the container's stop signal, and kills it only after its grace period.
func (c Container) Stop() error { return c.do("stop") }

// Start undoes Kill and Stop.
func (c Container) Start() error { return c.do("start") }

// Pause freezes its processes. Their connections stay open.
func (c Container) Pause() error { return c.do("pause") }

// Unpause undoes Pause.
func (c Container) Unpause() error { return c.do("unpause") }

// Disconnect takes its network interface away, so that neither end of a connection is told.
func (c Container) Disconnect() error { return c.do("network", "disconnect", c.network()) }

// Connect undoes Disconnect, perhaps with another address.
func (c Container) Connect() error {
	return c.do("network", "connect", "--alias", c.Service, c.network())
}

// Exec runs a program in it.
func (c Container) Exec(command ...string) (string, error) {
	return c.docker(append([]string{"exec", c.fullName()}, command...)...)
}

// Address is its IP address on the project's network, or empty if it has none.
func (c Container) Address() (string, error) {
	return c.docker("inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", c.fullName())
}

// Published returns where a port is published now. That changes with each Start and Connect.
func (c Container) Published(port string) (string, error) {
	return c.docker("port", c.fullName(), port)
}

// CheckHealth returns nil if it runs and passes its health check.
func (c Container) CheckHealth() error {
	state, err := c.docker("inspect", "--format", "{{.State.Status}} and {{.State.Health.Status}}", c.fullName())
	if err == nil && state != "running and healthy" {
		return fmt.Errorf("%s is %s", c.Name, state)
	}
	return err
}

// Log returns all that it has written, over all its starts.
func (c Container) Log(ctx context.Context) (string, error) {
	log, err := exec.CommandContext(ctx, "docker", "logs", c.fullName()).CombinedOutput()
	return string(log), err
}
