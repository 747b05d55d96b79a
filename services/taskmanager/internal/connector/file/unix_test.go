//go:build unix

package file_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestAPipeIsRefusedWithoutWaitingForIt(t *testing.T) {
	root := t.TempDir()
	pipe := filepath.Join(root, "pipe")
	must(t, syscall.Mkfifo(pipe, 0o666))
	for _, path := range []string{root, pipe} {
		source := newSource(path, jobspec.CSV)
		_, err := source.Discover()
		wantPermanent(t, err, pipe, "regular file")
		_, err = source.Open("pipe", nil, connector.FailOnBadRow)
		wantPermanent(t, err, pipe, "regular file")
	}
}

// leaveRoot makes the whole process an ordinary user until the test ends, since root has every permission.
func leaveRoot(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		must(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
}

func TestMissingPermissionsFailTheJob(t *testing.T) {
	locked := filepath.Join(t.TempDir(), "locked")
	must(t, os.Mkdir(locked, 0))
	leaveRoot(t)
	_, err := newSource(locked, jobspec.CSV).Discover()
	wantPermanent(t, err, locked, "permission denied")
	_, err = newSink(locked+"/out", "run", "out", 1).Open(0)
	wantPermanent(t, err, locked, "permission denied")
}
