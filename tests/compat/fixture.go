// Package compat holds what earlier releases stored, and tests that this build opens it.
//
// A fixture is testdata/VERSION/KIND. Its folder "given" has what a user wrote, and "recorded" what a
// build made of that. Neither changes once it is committed: docs/compatibility.md says how to add another.
package compat

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

// recordingHost is the only host name that a fixture may hold. The names of processes start with it.
const recordingHost = "fixture"

var record = flag.Bool("record", false, "record the fixtures that have no recording yet; see tools/record-fixtures")

// Fixture is one version's fixture of one kind.
type Fixture struct {
	// Home is where its jobs keep their files. Saved state holds absolute paths, so it is the same on every machine.
	Home string
	dir  string
}

// Each tests every version's fixture of a kind. With -record, recorder first makes any recording that is missing.
func Each(t *testing.T, kind string, recorder, test func(*testing.T, Fixture)) {
	dirs, err := filepath.Glob(harness.InRepository(t, "tests/compat/testdata/*/"+kind))
	if err != nil || len(dirs) == 0 {
		t.Fatalf("there is no %s fixture: %v", kind, err)
	}
	for _, dir := range dirs {
		f, version := Fixture{Home: "/tmp/neap-fixture-" + kind, dir: dir}, filepath.Base(filepath.Dir(dir))
		if _, err := os.Stat(f.Recorded("")); errors.Is(err, fs.ErrNotExist) {
			if !*record {
				t.Fatalf("%s has no recording; make it with tools/record-fixtures", dir)
			}
			if !t.Run("recording "+version, func(t *testing.T) { f.record(t, recorder) }) {
				harness.Must(t, os.RemoveAll(f.Recorded("")))
				continue
			}
		}
		t.Run(version, func(t *testing.T) { test(t, f) })
	}
}

func (f Fixture) record(t *testing.T, recorder func(*testing.T, Fixture)) {
	if host, _ := os.Hostname(); host != recordingHost {
		t.Fatalf("the fixture would hold the host name %q; record it with tools/record-fixtures", host)
	}
	harness.Must(t, os.Mkdir(f.Recorded(""), 0o755))
	recorder(t, f)
	ownPaths := []string{filepath.Dir(t.TempDir()), harness.InRepository(t, "")}
	harness.Must(t, filepath.WalkDir(f.Recorded(""), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := os.ReadFile(path)
		for _, own := range ownPaths {
			if bytes.Contains(contents, []byte(own)) {
				t.Errorf("%s holds %s, which is on this machine alone", path, own)
			}
		}
		return err
	}))
}

// Given returns the path of something that a user wrote.
func (f Fixture) Given(name string) string { return filepath.Join(f.dir, "given", name) }

// Recorded returns the path of something that the recording build made.
func (f Fixture) Recorded(name string) string { return filepath.Join(f.dir, "recorded", name) }

// Read returns a recorded file.
func (f Fixture) Read(t *testing.T, name string) []byte {
	t.Helper()
	contents, err := os.ReadFile(f.Recorded(name))
	harness.Must(t, err)
	return contents
}

// Write records a file.
func (f Fixture) Write(t *testing.T, name string, contents []byte) {
	t.Helper()
	harness.Must(t, os.WriteFile(f.Recorded(name), contents, 0o644))
}

// Sandbox returns one whose folder is also at Home. Tests that need the same Home take turns, also across checkouts.
func (f Fixture) Sandbox(t *testing.T) *harness.Sandbox {
	t.Helper()
	lock, err := os.OpenFile(f.Home+".lock", os.O_RDONLY|os.O_CREATE, 0o644)
	if errors.Is(err, fs.ErrPermission) { // Linux may refuse O_CREAT on another user's file in /tmp.
		lock, err = os.Open(f.Home + ".lock")
	}
	harness.Must(t, err)
	t.Cleanup(func() { _ = lock.Close() })
	harness.Must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	if err := os.Remove(f.Home); !errors.Is(err, fs.ErrNotExist) { // A test that was killed leaves its link.
		harness.Must(t, err)
	}
	t.Cleanup(func() { _ = os.Remove(f.Home) })
	s := harness.NewSandbox(t)
	harness.Must(t, os.Symlink(s.Dir, f.Home))
	return s
}

// Copy copies a folder.
func Copy(t *testing.T, from, to string) {
	t.Helper()
	harness.Must(t, os.CopyFS(to, os.DirFS(from)))
}
