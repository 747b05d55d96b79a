package compat

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/tests/harness"
)

const summaryFile = "uninterrupted.txt"

// Output is the committed rows of each sink, sorted.
type Output map[string][]string

// OutputIn reads the sinks of a job whose parameter dir is the given one.
func OutputIn(t *testing.T, dir string) Output {
	t.Helper()
	sinks, err := os.ReadDir(filepath.Join(dir, "output"))
	harness.Must(t, err)
	output := Output{}
	for _, sink := range sinks {
		rows := harness.CommittedRows(t, filepath.Join(dir, "output", sink.Name()))
		slices.Sort(rows)
		output[sink.Name()] = rows
	}
	return output
}

func (o Output) summary() string {
	var lines strings.Builder
	for _, sink := range slices.Sorted(maps.Keys(o)) {
		fmt.Fprintf(&lines, "%x %4d %s\n", sha256.Sum256([]byte(strings.Join(o[sink], "\n"))), len(o[sink]), sink)
	}
	return lines.String()
}

// RecordUninterrupted keeps a digest of what the job gives when nothing stops it.
func (f Fixture) RecordUninterrupted(t *testing.T, output Output) {
	t.Helper()
	f.Write(t, summaryFile, []byte(output.summary()))
}

// RequireExact holds a resumed job's whole output to an uninterrupted run of this build, and that to one of the recording build.
func (f Fixture) RequireExact(t *testing.T, resumed, uninterrupted Output) {
	t.Helper()
	if diff := cmp.Diff(uninterrupted, resumed); diff != "" {
		t.Errorf("the saved state gives other rows (-uninterrupted +resumed):\n%s", diff)
	}
	if diff := cmp.Diff(string(f.Read(t, summaryFile)), uninterrupted.summary()); diff != "" {
		t.Errorf("the job gives other rows than it did (-then +now):\n%s", diff)
	}
}
