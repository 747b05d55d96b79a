package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// CommittedRows returns the lines of a JSON sink's final files. A folder that is not there yet has none.
func CommittedRows(t testing.TB, folder string) []string {
	t.Helper()
	var rows []string
	committed, _ := listOutput(t, folder)
	for _, name := range committed {
		text, err := os.ReadFile(filepath.Join(folder, name))
		Must(t, err)
		if !strings.HasSuffix(string(text), "\n") {
			t.Fatalf("committed file %s is empty or ends within a row", name)
		}
		rows = append(rows, WholeLines(string(text))...)
	}
	return rows
}

func listOutput(t testing.TB, folder string) (committed, uncommitted []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if !errors.Is(err, fs.ErrNotExist) {
		Must(t, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			uncommitted = append(uncommitted, entry.Name())
		} else {
			committed = append(committed, entry.Name())
		}
	}
	return committed, uncommitted
}

// WholeLines splits text into lines, and leaves out a last one that is still being written.
func WholeLines(text string) []string {
	lines := strings.Split(text, "\n")
	return lines[:len(lines)-1]
}
