package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/services/restgateway"
)

const logLinesShown = 200

// crashReport matches what the Go runtime and net/http write about a race or a panic, and a gateway about a wrong response.
var crashReport = regexp.MustCompile(`(?m)^WARNING: DATA RACE|^panic: |^fatal error: |goroutine \d+ \[running\]|` + restgateway.Nonconforming)

// Process is one run of the neap binary.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	reaped         chan struct{}
	// stacks says where the goroutines stood when the test failed.
	stacks []string
}

func startProcess(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, reaped: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &p.stdout, &p.stderr, diesWithParent()
	started := make(chan error)
	go func() {
		// To the kernel, the parent is the thread that started the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.reaped)
		started <- cmd.Start()
		_ = cmd.Wait() // The outcome is in ProcessState.
	}()
	Must(t, <-started)
	return p
}

func (p *Process) String() string {
	return fmt.Sprintf("neap %s (pid %d)", p.cmd.Args[1], p.PID())
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Exited reports whether the process has ended and all its output is in.
func (p *Process) Exited() bool {
	select {
	case <-p.reaped:
		return true
	default:
		return false
	}
}

// Signal sends a signal to a process that must still be running.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("cannot signal %s: %v", p, err)
	}
}

// AwaitExit waits for the process to end, and requires an exit code. That of a killed process is -1.
func (p *Process) AwaitExit(code int) {
	p.t.Helper()
	Eventually(p.t, p.String()+" to exit", func() error {
		if !p.Exited() {
			return errors.New("it is running")
		}
		return nil
	})
	if p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s ended with %s, want exit status %d", p, p.cmd.ProcessState, code)
	}
}

// Terminate sends SIGTERM, and requires a clean exit.
func (p *Process) Terminate() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.AwaitExit(0)
}

// Kill is kill -9. All the processes get the signal before any is waited for.
func Kill(processes ...*Process) {
	for _, p := range processes {
		p.t.Helper()
		p.Signal(syscall.SIGKILL)
	}
	for _, p := range processes {
		p.AwaitExit(-1)
	}
}

// AwaitLog waits for a pattern on standard error, and returns the text of its last group.
func (p *Process) AwaitLog(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	var match []string
	Eventually(p.t, fmt.Sprintf("%s to log %q", p, pattern), func() error {
		exited := p.Exited()
		match = wanted.FindStringSubmatch(p.Stderr())
		switch {
		case match != nil:
			return nil
		case exited:
			return Hopeless(fmt.Errorf("it ended with %s", p.cmd.ProcessState))
		}
		return errors.New("it has not")
	})
	return match[len(match)-1]
}

// Address waits for the process to listen for HTTP, and returns its host and port.
func (p *Process) Address() string {
	p.t.Helper()
	return p.AwaitLog(`(?: started" listen=|API: +https?://)(\S+)\n`)
}

// reap ends the process if need be, and fails the test if it reported a fault of its own.
func (p *Process) reap() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
	<-p.reaped
	log := p.Stderr()
	if at := crashReport.FindStringIndex(log); at != nil {
		lines := strings.SplitAfter(log[strings.LastIndexByte(log[:at[0]], '\n')+1:], "\n")
		p.t.Errorf("%s reported a race, a panic or a wrong response:\n%s", p, strings.Join(lines[:min(len(lines), logLinesShown)], ""))
	}
}

func (p *Process) showLog() {
	lines := strings.SplitAfter(p.Stderr(), "\n")
	p.t.Logf("%s, with %q, ended with %s. The end of its log:\n%s",
		p, p.cmd.Args[2:], p.cmd.ProcessState, strings.Join(lines[max(0, len(lines)-logLinesShown):], ""))
	if len(p.stacks) > 0 {
		p.t.Logf("its goroutines stood at:\n%s", strings.Join(p.stacks, "\n"))
	}
}

// transcript is output that may be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// cut removes and returns the text from the first marker on.
func (t *transcript) cut(marker string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, after, _ := strings.Cut(t.text.String(), marker)
	t.text.Reset()
	t.text.WriteString(before)
	return after
}
