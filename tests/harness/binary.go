package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// binaryDir belongs to Main.
var binaryDir string

// InRepository returns the absolute form of a path that starts at the repository's root.
func InRepository(t testing.TB, path string) string {
	t.Helper()
	root, err := repositoryRoot()
	Must(t, err)
	return filepath.Join(root, path)
}

var repositoryRoot = sync.OnceValues(func() (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/neap-stream/neap").Output()
	if err != nil {
		return "", fmt.Errorf("go list cannot find the repository: %w", err)
	}
	return strings.TrimSpace(string(dir)), nil
})

var buildBinary = sync.OnceValues(func() (string, error) {
	if binaryDir == "" {
		return "", errors.New("this package starts processes, so its TestMain must call harness.Main")
	}
	root, err := repositoryRoot()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(binaryDir, "neap")
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", raceDetectorIsOn()), "-o", binary, "./cmd/neap")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building neap: %w\n%s", err, output)
	}
	return binary, dependOnSources(root)
})

func raceDetectorIsOn() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources keeps go test from reusing a result after the product has changed. Its cache
// watches the folders that a test lists, but only those whose paths start in the test's own module.
func dependOnSources(root string) error {
	viaThisModule := os.DirFS(filepath.Join(root, "tests") + "/..")
	var errs []error
	for _, dir := range []string{"cmd", "examples", "internal", "migrations", "openapi", "pkg", "services"} {
		errs = append(errs, fs.WalkDir(viaThisModule, dir, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	_, err := fs.Stat(viaThisModule, "go.mod")
	return errors.Join(append(errs, err)...)
}
