package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// FreePort makes a process choose its own loopback port.
const FreePort = "127.0.0.1:0"

// Sandbox is a test's folders, and the processes that run in them.
type Sandbox struct {
	t testing.TB
	// Dir is every process's working directory, and so the one folder that submitted jobs may use.
	Dir string
	// CheckpointDir is outside Dir.
	CheckpointDir string
	// Env holds NAME=VALUE pairs for the processes started from now on.
	Env []string

	processes []*Process
}

// NewSandbox returns an empty sandbox. If the test fails, it shows the log of each process, and where it stood.
func NewSandbox(t testing.TB) *Sandbox {
	s := &Sandbox{t: t, Dir: t.TempDir(), CheckpointDir: t.TempDir()}
	t.Cleanup(func() {
		for _, p := range slices.Backward(s.processes) {
			if t.Failed() {
				p.noteStacks()
			}
			p.reap()
		}
		if t.Failed() {
			for _, p := range s.processes {
				p.showLog()
			}
		}
	})
	return s
}

// Dismiss checks the log of a process that has ended, and leaves it out of the report of a later failure.
// It is for a test that starts hundreds.
func (s *Sandbox) Dismiss(p *Process) {
	s.t.Helper()
	p.reap()
	s.processes = slices.DeleteFunc(s.processes, func(other *Process) bool { return other == p })
}

// Write creates a file below Dir, and returns its absolute path.
func (s *Sandbox) Write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	Must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(s.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Start starts a neap command with exactly these arguments, and no NEAP_ variable but those in Env.
func (s *Sandbox) Start(command string, args ...string) *Process {
	s.t.Helper()
	binary, err := buildBinary()
	Must(s.t, err)
	return s.StartBinary(Binary(binary), command, args...)
}

// StartRun starts neap run, on free ports and with the sandbox's checkpoint folder.
func (s *Sandbox) StartRun(jobFile string, flags ...string) *Process {
	s.t.Helper()
	return s.Start("run", slices.Concat([]string{jobFile}, s.localFlags(), flags)...)
}

// Serve starts neap serve in the same way.
func (s *Sandbox) Serve(flags ...string) *Cluster {
	s.t.Helper()
	return s.ClusterOf(s.Start("serve", append(s.localFlags(), flags...)...))
}

func (s *Sandbox) localFlags() []string {
	return []string{"--listen", FreePort, "--nats-listen", FreePort, "--checkpoint-dir", s.CheckpointDir}
}

// CheckpointEntries lists the files and folders below CheckpointDir.
func (s *Sandbox) CheckpointEntries() []string {
	s.t.Helper()
	var entries []string
	Must(s.t, fs.WalkDir(os.DirFS(s.CheckpointDir), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != "." {
			entries = append(entries, path)
		}
		if errors.Is(err, fs.ErrNotExist) { // A clean-up is under way.
			return nil
		}
		return err
	}))
	return entries
}

// AwaitNoCheckpoints waits for CheckpointDir to be empty.
func (s *Sandbox) AwaitNoCheckpoints() {
	s.t.Helper()
	Eventually(s.t, "the checkpoint folder to be cleaned", func() error {
		if left := s.CheckpointEntries(); len(left) > 0 {
			return fmt.Errorf("it holds %q", left)
		}
		return nil
	})
}
