package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// casesVariable names a folder of real cases: jobs/NAME.yaml, Apache Flink's output as expected/NAME.jsonl,
// data/cars.csv for top-speed and data/flights.jsonl for the others, and the program check, which takes
// an expected file and a sink's folder. Without it, the tests that need them skip.
const casesVariable = "NEAP_TEST_CASES"

const topSpeedCase = "top-speed"

// HasRealCase reports whether the real cases will run.
func HasRealCase() bool { return os.Getenv(casesVariable) != "" }

// CaseNames lists the real cases.
func CaseNames(t testing.TB) []string {
	t.Helper()
	files, err := os.ReadDir(inCases(t, "jobs"))
	Must(t, err)
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// RealCase returns the top-speed job on real traces.
func RealCase(s *Sandbox) *Workload {
	s.t.Helper()
	w := Case(s, topSpeedCase)
	w.Output = filepath.Join(s.Dir, "results")
	return w
}

// Case returns a job on real data, judged against Apache Flink's own output.
func Case(s *Sandbox, name string) *Workload {
	s.t.Helper()
	file, headers := "flights.jsonl", 0
	if name == topSpeedCase {
		file, headers = "cars.csv", 1
	}
	data, err := os.ReadFile(inCases(s.t, "data/"+file))
	Must(s.t, err)
	w := &Workload{
		t: s.t, JobFile: inCases(s.t, "jobs/"+name+".yaml"),
		Input: s.Write(file, string(data)), Output: filepath.Join(s.Dir, name), records: strings.Count(string(data), "\n") - headers,
	}
	w.judge = func() {
		s.t.Helper()
		verdict, err := exec.Command(inCases(s.t, "check"), inCases(s.t, "expected/"+name+".jsonl"), w.Output).CombinedOutput()
		if err != nil {
			s.t.Fatalf("check of %s: %v\n%s", name, err, verdict)
		}
		s.t.Logf("check of %s: %s", name, verdict)
	}
	return w
}

// inCases takes a relative folder from the repository's root, where make runs.
func inCases(t testing.TB, name string) string {
	t.Helper()
	if !HasRealCase() {
		t.Skip(casesVariable + " does not name a folder of real cases")
	}
	path := filepath.Join(os.Getenv(casesVariable), name)
	if filepath.IsAbs(path) {
		return path
	}
	return InRepository(t, path)
}
