package plan_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
)

// compileShipped compiles a job that users copy, giving it the two paths that have no default.
func compileShipped(t *testing.T, name, source string) {
	t.Helper()
	params := map[string]string{}
	for _, param := range []string{"input", "output"} {
		if strings.Contains(source, "${"+param+"}") {
			params[param] = param
		}
	}
	_, p, err := plan.Compile([]byte(source), jobspec.Options{Filename: name, Params: params})
	if err != nil {
		t.Error(err)
		return
	}
	checkInvariants(t, p)
}

func read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}

func examples(t testing.TB) []string { return glob(t, "../../examples/*.yaml") }

func TestExamplesCompile(t *testing.T) {
	for _, name := range examples(t) {
		compileShipped(t, name, read(t, name))
	}
}

func TestReferenceJobsCompile(t *testing.T) {
	cases := os.Getenv("NEAP_TEST_CASES")
	if cases == "" {
		t.Skip("NEAP_TEST_CASES is not set")
	}
	for _, name := range glob(t, filepath.Join(cases, "jobs", "*.yaml")) {
		compileShipped(t, name, read(t, name))
	}
}

var (
	yamlBlock    = regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```")
	startsAsList = regexp.MustCompile(`^(?:\s|#.*\n)*- `)
)

// A block marked yaml is a whole job, or a list of vertices that is a whole graph. Other YAML is marked yml.
func TestDocumentedJobsCompile(t *testing.T) {
	blocks := 0
	for _, page := range append(glob(t, "../../docs/*.md"), "../../README.md") {
		text := read(t, page)
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(text, -1) {
			job := text[at[2]:at[3]]
			// Comment lines stand in for what precedes the block, so that a problem has the page's line number.
			above := strings.Repeat("#\n", strings.Count(text[:at[2]], "\n"))
			if startsAsList.MatchString(job) {
				above = strings.TrimSuffix(above, "#\n#\n") + "name: documented\nvertices:\n"
			}
			compileShipped(t, page, above+job)
			blocks++
		}
	}
	if blocks == 0 {
		t.Error("the docs show no job")
	}
}
